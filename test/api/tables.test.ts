import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.js";
import { refused } from "./clients.js";
import { useTables } from "./given-table.js";

const cluster = useCluster();
const givenTable = useTables(cluster);

describe.each(["duckdb", "postgres"])("on %s", (engine) => {
  test("streamed values come back as they were sent", async () => {
    const columns = `id BIGINT, "a ""text" TEXT, price DECIMAL(29, 9), ratio FLOAT8, yes BOOLEAN, day DATE, "at" TIMESTAMPTZ, bytes BYTEA, doc JSON, tags TEXT[]`;
    const { table, call, path, stored } = await givenTable(columns, engine);
    const row = {
      id: 1,
      'a "text': "'); DROP TABLE t; --\\\n😀",
      ratio: 0.1,
      yes: false,
      bytes: Buffer.from([0, 92, 255]),
      doc: { a: [1] },
    };
    await table.insert({
      ...row,
      DAY: "2027-01-02",
      at: new Date("1969-12-31T23:59:59.250Z"),
      tags: ['a"\n,b'],
    });
    const exact = `{"rows": [{"json": {"id": 9223372036854775807, "price": 12345678901234567890.123456789, "at": 1798859045.678901}}]}`;
    expect(await call(`${path}/insertAll`, exact)).toMatchObject({ code: 200 });

    expect((await table.getRows({ parseJSON: true }))[0][0]).toMatchObject({
      ...row,
      day: { value: "2027-01-02" },
    });
    expect((await stored("id, tags[1] AS tag"))[0].tag).toBe('a"\n,b');
    const { rows } = await call(`${path}/data?selectedFields=at,price,id`);
    expect(rows.map(({ f }) => f.map(({ v }) => v))).toEqual([
      ["1", null, "-0.750000"],
      ["9223372036854775807", "12345678901234567890.123456789", "1798859045.678901"],
    ]);
  });

  test("a left-out field takes its default, and a request that the engine refuses writes nothing", async () => {
    const { insert, stored } = await givenTable("id INT PRIMARY KEY, kind TEXT DEFAULT 'plain'", engine);
    await insert([{ json: { id: 1 } }, { json: { id: 2, kind: null } }, { json: { id: 3, kind: "own" } }]);
    expect(
      await insert([{ insertId: "x", json: { id: 4 } }, { json: { id: 1, kind: "again" } }]),
    ).toMatchObject({ code: 400, reason: "invalid" });
    await insert([{ insertId: "x", json: { id: 5 } }]);
    expect((await stored()).map(Object.values)).toEqual([
      [1, "plain"],
      [2, null],
      [3, "own"],
      [5, "plain"],
    ]);
  });

  test("pages hold each row once though the table changes between them, and a view is not listed", async () => {
    const { table, rows, bigquery, schema } = await givenTable("n INT", engine);
    await rows(
      `INSERT INTO "my ""t" SELECT * FROM generate_series(1, 5000); CREATE VIEW v AS SELECT 1 AS one`,
    );
    const [first, next, { totalRows }] = await table.getRows({ maxResults: 3000, autoPaginate: false });
    await rows(`DELETE FROM "my ""t" WHERE n <= 10`);
    const [second, end] = await table.getRows({ ...next, autoPaginate: false });
    expect([totalRows, end, new Set([...first, ...second].map(({ n }) => n)).size]).toEqual([
      "5000",
      null,
      5000,
    ]);
    expect((await table.getRows({ startIndex: "4989" }))[0]).toHaveLength(1);

    const view = bigquery.dataset(schema).table("v");
    expect((await view.getMetadata())[0]).toMatchObject({
      type: "VIEW",
      schema: { fields: [{ name: "one", type: "INTEGER" }] },
    });
    await expect(view.getRows()).rejects.toMatchObject(refused(400, "invalid", "VIEW"));
    await expect(bigquery.dataset(schema).table("none").insert({ n: 1 })).rejects.toMatchObject({
      code: 404,
    });
  });
});

test("rows with one insertId are written once, also when they arrive together", async () => {
  const { insert, stored } = await givenTable("n INT");
  const row = (insertId: string | undefined, n: number) => ({ insertId, json: { n } });
  await Promise.all([1, 2, 3].map(() => insert([row("a", 1), row("a", 1), row("b", 2)])));
  await insert([row("b", 2), row("c", 3), row(undefined, 4), row(undefined, 4)]);
  expect((await stored()).map(({ n }) => n)).toEqual([1, 2, 3, 4, 4]);
});

test("an invalid row stops the others, unless the request says to skip it", async () => {
  const { table, stored } = await givenTable("n INT");
  const rows = [{ n: 1 }, { n: 1.5 }, { n: 3, extra: true }];
  const reasons = (options = {}) =>
    table
      .insert(rows, { partialRetries: 0, ...options })
      .catch(({ errors }) => errors.map(({ row, errors }) => [row.n, errors[0].reason]));
  expect(await reasons()).toEqual([
    [1.5, "invalid"],
    [3, "invalid"],
    [1, "stopped"],
  ]);
  expect(await stored()).toEqual([]);
  expect(await reasons({ skipInvalidRows: true, ignoreUnknownValues: true })).toEqual([[1.5, "invalid"]]);
  expect(await stored()).toEqual([{ n: 1 }, { n: 3 }]);
});

test.each([
  ["streamingBytesPerSecond", 40, undefined, "quotaExceeded"],
  ["streamingRowsPerSecond", 1, "id", "rateLimitExceeded"],
  ["streamingTableRowsPerSecond", 1, "id", "rateLimitExceeded"],
  ["streamingTableBytesPerSecond", 60, "id", "rateLimitExceeded"],
])("%s is reached, refuses, and recovers", async (quota, most, insertId, reason) => {
  const { insert, limit } = await givenTable("n INT");
  await limit({ [quota]: most });
  const one = () => insert([{ insertId, json: { n: 1 } }]);
  await expect
    .poll(() => Promise.all([one(), one()]))
    .toContainEqual(expect.objectContaining({ code: 403, reason, message: expect.stringContaining(quota) }));
  await expect.poll(one).toMatchObject({ code: 200 });
});

test("one request's rows and bytes are limited, and tabledata.list's bytes are", async () => {
  const { insert, limit, call, path } = await givenTable("word TEXT");
  await limit({ insertAllRows: 2, insertAllBytes: 200, tabledataListBytesPerMinute: 60 });
  const words = (...given: string[]) => insert(given.map((word) => ({ json: { word } })));
  expect(await words("a", "b", "c")).toMatchObject({
    code: 400,
    message: expect.stringContaining("insertAllRows"),
  });
  expect(await words("a".repeat(200))).toMatchObject({
    code: 400,
    message: expect.stringContaining("insertAllBytes"),
  });
  expect(await words("a".repeat(45))).toMatchObject({ code: 200 });
  await expect.poll(() => call(`${path}/data`)).toMatchObject({ code: 403, reason: "rateLimitExceeded" });
  await limit({ tabledataListBytesPerMinute: 6000 });
  await expect.poll(() => call(`${path}/data`)).toMatchObject({ code: 200 });
});

test("a project over its storageBytes cannot stream", async () => {
  const { insert, limit, rows, stored } = await givenTable("n INT");
  await rows("CREATE TABLE filler AS SELECT md5(range::TEXT) AS text FROM range(100000)");
  await limit({ storageBytes: 1 });
  expect(await insert([{ json: { n: 1 } }])).toMatchObject({ code: 403, reason: "quotaExceeded" });
  expect(await stored()).toEqual([]);
});

test("a paused project cannot stream, and STREAMING_TIMELINE shows it after a restart", async () => {
  const { insert, limit, as, user, scenario } = await givenTable("n INT");
  await insert([{ json: { n: 1 } }, { json: { n: 2 } }]);
  await limit({}, { paused: true });
  expect(await insert([{ json: { n: 3 } }])).toMatchObject({ code: 403, reason: "quotaExceeded" });
  await cluster.restartOperator("SIGTERM");
  const query = `SELECT error_code, total_requests, total_rows FROM \`region-${scenario.engine}\`.INFORMATION_SCHEMA.STREAMING_TIMELINE ORDER BY total_rows`;
  expect((await as(user).rows(query)).map(Object.values)).toEqual([
    ["QUOTA_EXCEEDED", 1, 1],
    [null, 1, 2],
  ]);
});
