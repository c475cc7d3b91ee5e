import { randomUUID } from "node:crypto";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type ObjectStorage, startStorage } from "../../dev/storage.js";
import { startTcpProxy } from "../../dev/tcp-proxy.js";
import { LAYOUT } from "../../operator/data-directory.js";
import { KINDS } from "../../operator/resources/kinds.js";
import { putObject } from "../../src/pipelines/worker/storage.js";
import { fairslotWith } from "../cli/fairslot.js";
import { useCluster } from "../support/cluster.js";
import { useEngines } from "../support/engines.js";
import { createArbitraryTable, selectAsText, selectRows } from "./arbitrary-tables.js";

const cluster = useCluster();
const engines = useEngines(cluster);
let storage: ObjectStorage;
beforeAll(async () => {
  storage = await startStorage(["ours", "theirs"]);
});
afterAll(() => storage?.stop());

const put = (Key: string, Body: string | Buffer, Bucket = "ours") =>
  storage.admin.send(new PutObjectCommand({ Bucket, Key, Body }));

/** Project a of a scenario, with keys to the bucket `ours`. */
async function given(scenario = cluster.given()) {
  const s = await scenario;
  const namespace = await s.project("a");
  await cluster.client.patch(
    KINDS.Engine,
    { name: s.engine },
    { spec: { storage: { endpoint: storage.endpoint } } },
  );
  await cluster.client.apply(KINDS.Secret, {
    metadata: { name: "fairslot-storage", namespace },
    stringData: storage.keys.ours,
  });
  await s.apply("ProjectOptions", "engine", { defaultEngine: s.engine }, "a");
  const limit = (limits) =>
    s.apply("QuotaPolicy", "limits", {
      assignee: { project: namespace },
      limits: { tableUpdateRate: "unlimited", ...limits },
    });
  await limit({});
  let jobs = 0;
  const run = (spec) => s.run(`a-${++jobs}`, { query: undefined, ...spec });
  const ok = async (spec) => {
    const status = await run(spec);
    expect(status.errorResult).toBeUndefined();
    return status;
  };
  const env = { KUBECONFIG: cluster.plane.kubeconfig, FAIRSLOT_SERVER: cluster.operator.url };
  return {
    ...{ s, namespace, run, ok, limit },
    cli: fairslotWith(env, ["-n", namespace]),
    error: async (spec) => (await run(spec)).errorResult,
    rows: async (query: string) => (await ok({ query })).preview.rows,
  };
}

const load = (key: string, more = {}) => ({
  load: { destinationTable: "sales", sourceUris: [`s3://ours/${key}`], ...more },
});

async function stagedFiles() {
  const entries = await readdir(cluster.dataDir, { recursive: true, withFileTypes: true }).catch(
    () => undefined,
  );
  return entries
    ?.filter((entry) => entry.isFile() && /\/(files|spill)\//.test(entry.parentPath))
    .map(({ name }) => name);
}

/** A table `sales` to which each row takes this long to add. */
const slowTable = (engine: string, ms: number) =>
  `CREATE TABLE sales (x integer, pause text DEFAULT ${engine === "DuckDB" ? `sleep_ms(${ms})` : `pg_sleep(${ms / 1000})`}::text)`;
const WRITING = { state: "RUNNING", execution: { token: expect.any(String) } };

describe.each(engines)("on $name", (engine) => {
  test("files are loaded as the dispositions say, all or nothing", async () => {
    const { ok, error, rows } = await given(engine.given());
    await put("sales/1.csv", "Id,zip\n1,01234\n");
    await put("sales/2.csv", "Sales\n\nid;zip\n2;\n");
    await put("sales/notes.txt", "not this one");
    await put("again.csv", "zip,id\n7,3\n8,3\n");
    expect(await error(load("sales/*.csv", { createDisposition: "CREATE_NEVER" }))).toMatchObject({
      reason: "notFound",
    });
    expect((await ok(load("sales/*.csv"))).statistics).toMatchObject({
      totalRows: 2,
      totalBytesProcessed: 32,
    });
    expect(await error(load("again.csv", { writeDisposition: "WRITE_EMPTY" }))).toMatchObject({
      reason: "duplicate",
    });
    await ok({ query: "CREATE UNIQUE INDEX one_each ON sales (id)" });
    expect((await error(load("again.csv"))).message).toMatch(/duplicate key/i);
    expect(await rows("SELECT * FROM sales ORDER BY id")).toEqual([
      ["1", "01234"],
      ["2", null],
    ]);
    await ok(load("again.csv", { writeDisposition: "WRITE_TRUNCATE" }));
    await ok({ copy: { sourceTable: "sales", destinationTable: "kept" } });
    await ok(load("sales/1.csv", { destinationTable: "kept" }));
    expect(await rows("SELECT * FROM kept ORDER BY zip")).toEqual([
      ["7", "3"],
      ["8", "3"],
      ["1234", "1"],
    ]);
  });

  test("a large file's last row still decides a type, or is refused with its line", async () => {
    const { ok, error, rows } = await given(engine.given());
    const usual = `zip,day,note\n${`1,2027-01-31,${"long".repeat(50)}\n`.repeat(25_000)}`;
    await put("usual.csv", `${usual}2,NA,"\\."\n`);
    await put("zeros.csv", `${usual}007,2027-01-31,\n`);
    await put("no-day.csv", `${usual}3,2027-02-30,\n`);
    expect((await ok(load("usual.csv"))).execution.attempt).toBe(1);
    expect((await error(load("no-day.csv"))).message).toContain('line 25002: "2027-02-30" in column day');
    expect(await rows("SELECT count(*), count(day), sum(zip) FROM sales")).toEqual([
      ["25001", "25000", "25002"],
    ]);
    await ok(load("zeros.csv", { writeDisposition: "WRITE_TRUNCATE" }));
    expect(await rows("SELECT count(*), min(zip) FROM sales")).toEqual([["25001", "007"]]);
  });

  test("a running load or extract is cancelled, and leaves nothing behind", async () => {
    const { s, ok, rows } = await given(engine.given());
    await put("two.csv", "x\n1\n2\n");
    await ok({
      query: `${slowTable(engine.name, 600_000)}; CREATE VIEW endless AS SELECT 1 AS x ${engine.sleep(600_000)}`,
    });
    const extract = { extract: { sourceTable: "endless", destinationUri: "s3://ours/never.csv" } };
    for (const [name, spec] of Object.entries({ "a-load": load("two.csv"), "a-extract": extract })) {
      await s.submit(name, { query: undefined, ...spec });
      await s.until(name, WRITING);
      expect((await s.cancel(name)).errorResult.reason).toBe("stopped");
    }
    expect(await rows("SELECT x FROM sales")).toEqual([]);
    const never = storage.admin.send(new GetObjectCommand({ Bucket: "ours", Key: "never.csv" }));
    await expect(never).rejects.toMatchObject({ name: "NoSuchKey" });
    await expect.poll(stagedFiles).toEqual([]);
  });

  /** Makes a table, and gives what loads a file's text into it. */
  async function givenTable(columns: string) {
    const scenario = await given(engine.given());
    await scenario.ok({ query: `CREATE TABLE sales (${columns})` });
    const loading = async (name: string, text: string, more = {}) => {
      await put(name, text);
      return (await scenario.error(load(name, more)))?.message;
    };
    return { ...scenario, loading };
  }
  const onPostgres = engine.name === "PostgreSQL";

  test("a value that does not fit its column is refused with its line", async () => {
    const { s, ok, error, loading, rows } = await givenTable(
      "id smallint NOT NULL, p decimal(6,2), t time, u uuid, j json, s varchar(3)",
    );
    const refusals = [
      ["2,1.239,,,,", '"1.239" in column p has more decimals'],
      ["2,99999,,,,", '"99999" in column p does not fit its type'],
      ["99999,1,,,,", '"99999" in column id does not fit its type'],
      ["2,,N/A,,,", '"N/A" in column t does not fit its type'],
      ["2,,,N/A,,", '"N/A" in column u does not fit its type'],
      ["2,,,,{a,", '"{a" in column j does not fit its type'],
      [",1,,,,", "the value in column id is missing, and the column is NOT NULL"],
      ...(onPostgres
        ? [["2,,,,,four", '"four" in column s does not fit its type, character varying(3)']]
        : []),
    ];
    for (const [row, message] of refusals)
      expect(await loading("bad.csv", `id,p,t,u,j,s\n1,1.5,10:00,,1,N/A\n${row}\n`)).toContain(
        `bad.csv, line 3: ${message}`,
      );
    expect(await loading("bad.jsonl", '{"id":1}\n\n{"p":1}\n')).toContain(
      "bad.jsonl, line 3: the value in column id",
    );
    await ok({
      query: "CREATE TABLE other AS SELECT * FROM (VALUES (1, 0.5::float8), (2, 0.004)) v (id, p)",
    });
    await ok({ extract: { sourceTable: "other", destinationUri: `s3://ours/${s.engine}.parquet` } });
    expect((await error(load(`${s.engine}.parquet`))).message).toContain(
      '.parquet, row 2: "0.004" in column p',
    );
    expect(await rows("SELECT id FROM sales")).toEqual([]);
  });

  test("JSON keeps its digits and its types, and an array goes into an array", async () => {
    const { loading, rows } = await givenTable(
      "id int, p decimal(38,9), j json, s text[], n decimal(20,2)[][]",
    );
    const lines = [
      String.raw`{"id":1,"p":12345678901234567.89,"j":{"a":1.10},"s":["a,b","\"\\\n","NULL",null,"[é]"],"n":[[12345678901234567.89],[1]]}`,
      '{"id":2,"j":"true","s":[]}',
    ];
    expect(await loading("exact.jsonl", lines.join("\n"))).toBeUndefined();
    expect(
      await rows("SELECT p, j, s[1], s[2], s[3], s[4], s[5], n[1][1], s IS NULL FROM sales ORDER BY id"),
    ).toEqual([
      [
        "12345678901234567.890000000",
        '{"a":1.10}',
        "a,b",
        '"\\\n',
        "NULL",
        null,
        "[é]",
        "12345678901234567.89",
        "false",
      ],
      [null, '"true"', null, null, null, null, null, null, "false"],
    ]);
  });

  test("a file that made a table loads into it again", async () => {
    const { loading, rows } = await givenTable("x int");
    const long = "é".repeat(40);
    const file = `,${long}\n0,x\n`;
    expect(await loading("again.csv", file, { writeDisposition: "WRITE_TRUNCATE" })).toBeUndefined();
    expect(await loading("again.csv", file)).toBeUndefined();
    expect(await rows(`SELECT column1, "${long}" FROM sales`)).toEqual([
      ["0", "x"],
      ["0", "x"],
    ]);
    if (onPostgres)
      expect(await loading("two.csv", `${long}1,${long}2\nx,y\n`)).toContain("only after the 63 bytes");
  });

  test("a header alone makes no table of texts, and a generated column is left to its table", async () => {
    const generated = `g int GENERATED ALWAYS AS (n + 1)${onPostgres ? " STORED" : ""}`;
    const { loading, ok, rows } = await givenTable(`n int, ${generated}`);
    expect(await loading("generated.csv", "n,g\n1,2\n")).toBeUndefined();
    expect(await rows("SELECT * FROM sales")).toEqual([["1", "2"]]);
    await ok({ query: "INSERT INTO t VALUES (1)" });
    expect(await loading("header.csv", "n,g\n")).toBeUndefined();
    expect(await loading("header.csv", "n,g\n", { destinationTable: "fresh" })).toContain(
      "a header and no rows",
    );
    expect(
      await loading("header.csv", "x\n", { destinationTable: "t", writeDisposition: "WRITE_TRUNCATE" }),
    ).toBeUndefined();
    const { preview } = await ok({ query: "SELECT x FROM t" });
    expect([preview.rows, preview.columns[0].type.toLowerCase()]).toEqual([[], "integer"]);
  });

  test.each([
    ["one column", "x int", "(1), (NULL), (3)"],
    ["texts", "a text, b text", String.raw`('x', 'y'), (NULL, NULL), ('', ''), ('', NULL), ('\N', '\N')`],
    [
      "odd values",
      `r real, d float8, j ${onPostgres ? "jsonb" : "json"}, i interval, l float8[], x ${onPostgres ? "money" : "timestamp_ns"}`,
      `(0.1, 'NaN', '{"amount":12345678901234567.89,"price":1.10}', '-1 day', ARRAY['NaN'::float8, 0.1], '${onPostgres ? "-3.00" : "2027-01-01 10:00:00.123456789"}'),
        ('-Infinity', 1e300, '"str"', '-02:00:00', NULL, NULL), (1, 1, '"true"', NULL, NULL, NULL),
        (2, 2, '"123"', NULL, NULL, NULL), (3, 3, '123', NULL, NULL, NULL), (NULL, NULL, NULL, NULL, NULL, NULL)`,
    ],
  ])("%s, with a row of NULLs, loads back from each format", async (name, columns, values) => {
    const { s, ok, rows } = await givenTable(columns);
    await ok({ query: `INSERT INTO sales VALUES ${values}` });
    const expected = await rows("SELECT * FROM sales");
    for (const format of ["csv", "parquet", "jsonl"]) {
      const key = `${s.engine}.${format}`;
      await ok({ extract: { sourceTable: "sales", destinationUri: `s3://ours/${key}` } });
      await ok({ query: "DELETE FROM sales" });
      await ok(load(key));
      expect(await rows("SELECT * FROM sales"), format).toEqual(expected);
    }
    const { Body } = await storage.admin.send(
      new GetObjectCommand({ Bucket: "ours", Key: `${s.engine}.jsonl` }),
    );
    const [first] = (await Body.transformToString())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    if (name === "odd values") expect(first).toMatchObject({ r: 0.1, d: "NaN" });
  });

  test.each(["csv", "jsonl.gz", "parquet"])(
    "any table loads back from %s into a new one",
    async (extension) => {
      const { s, ok, rows } = await given(engine.given());
      const key = `${s.engine}.${extension}`;
      const property = fc.asyncProperty(createArbitraryTable(60, 60), async (columns) => {
        await ok({
          query: selectRows(columns),
          destinationTable: "source",
          writeDisposition: "WRITE_TRUNCATE",
        });
        await ok({ extract: { sourceTable: "source", destinationUri: `s3://ours/${key}` } });
        await ok(load(key, { writeDisposition: "WRITE_TRUNCATE" }));
        const expected = await rows(selectAsText(columns, "source"));
        expect(expected).toHaveLength(columns[0].values.length);
        expect(await rows(selectAsText(columns, "sales"))).toEqual(expected);
      });
      await fc.assert(property, { seed: 1, numRuns: 2, endOnFailure: true });
    },
  );

  test("a value that the engine would round is refused with its line", async () => {
    const [seconds, cents] = onPostgres
      ? ["timestamp(0)", "money"]
      : ["timestamp_s", "struct(a decimal(6,2))"];
    const { loading, rows } = await givenTable(`r real, t ${seconds}, l decimal(6,2)[], m ${cents}`);
    const inexact = {
      r: 16777217,
      t: "2027-01-01 10:00:00.5",
      l: [1.239],
      m: onPostgres ? 1.239 : { a: 1.239 },
    };
    const exact = { r: 0.1, t: "2027-01-01 10:00:00.0", l: [1.25], m: onPostgres ? 1.25 : { a: 1.25 } };
    for (const [name, value] of Object.entries(inexact))
      expect(
        await loading("round.jsonl", `${JSON.stringify(exact)}\n${JSON.stringify({ [name]: value })}\n`),
      ).toMatch(new RegExp(`line 2: .* in column ${name} `));
    expect(await loading("round.jsonl", JSON.stringify(exact))).toBeUndefined();
    expect(await rows("SELECT r, l[1] FROM sales")).toEqual([["0.1", "1.25"]]);
  });

  test("a field that the engine would round is refused with its line", async () => {
    const { ok, error } = await given(engine.given());
    await ok({
      query: `CREATE TYPE item AS ${onPostgres ? "" : "STRUCT"}(s text, n decimal(6,2)); CREATE TABLE sales (v item)`,
    });
    const [exact, inexact] = ["1.25", "1.239"].map((n) =>
      onPostgres ? `"(""a,1.239"",${n})"` : `"{'s': 'a', 'n': ${n}}"`,
    );
    await put("fields.csv", `v\n${exact}\n${inexact}\n`);
    expect((await error(load("fields.csv"))).message).toContain("fields.csv, line 3");
  });

  test("an extract in each format loads back as it was", async () => {
    const { s, ok, rows } = await given(engine.given());
    await ok({
      query: `CREATE TABLE source (n bigint, d decimal(20,2), s text, at_time timestamptz, b bytea, ok boolean);
        INSERT INTO source VALUES (9007199254740993, 123456789012345678.91, ' a,"b"\n\\.', '2027-01-02 03:04:05.678+00', '\\xff', true),
          (2, NULL, '', NULL, NULL, NULL)`,
    });
    const expected = await rows("SELECT * FROM source ORDER BY n");
    for (const format of ["csv", "json", "parquet"]) {
      const key = `${s.engine}.${format}`;
      await ok({ extract: { sourceTable: "source", destinationUri: `s3://ours/${key}` } });
      await ok({ query: `CREATE TABLE back_${format} AS SELECT * FROM source LIMIT 0` });
      await ok(load(key, { destinationTable: `back_${format}` }));
      expect(await rows(`SELECT * FROM back_${format} ORDER BY n`), format).toEqual(expected);
    }
  });
});

test("PostgreSQL rounds nothing inside a domain, a nested type or an interval of few fields", async () => {
  const { ok, error } = await given(engines[1].given());
  await ok({
    query: `CREATE DOMAIN cents AS numeric(6,2); CREATE DOMAIN price AS cents; CREATE TYPE item AS (id int, p price);
      CREATE TABLE sales (a price, b price[], c item[], d interval day to hour)`,
  });
  const exact = ["1.25", "{1.25}", '"{""(1,1.25)""}"', "1 day 02:00:00"];
  for (const [index, name] of [..."abcd"].entries()) {
    const inexact = exact.with(index, exact[index].replace("1.25", "1.239").replace(":00:", ":30:"));
    await put("nested.csv", `a,b,c,d\n${exact.join()}\n${inexact.join()}\n`);
    expect((await error(load("nested.csv"))).message).toMatch(new RegExp(`line 3: .* in column ${name} `));
  }
  await put("nested.csv", `a,b,c,d\n${exact.join()}\n`);
  await ok(load("nested.csv"));
});

test("the CLI loads, copies and extracts local files, in the PIPELINE reservation, and leaves nothing behind", async () => {
  const { s, cli, namespace } = await given(cluster.given({ reservations: { etl: { slotCapacity: 2 } } }));
  await s.apply("Assignment", "etl", {
    reservation: s.id("etl"),
    assignee: { project: namespace },
    jobType: "PIPELINE",
  });
  const [input, output] = [join(cluster.plane.folder, "my sales.csv"), join(cluster.plane.folder, "out.csv")];
  await writeFile(input, "day;note\r\n01/02/2027;=1+1\r\n");
  expect(await cli.fails("load", "sales", input)).toContain('my sales.csv, line 2: "01/02/2027"');
  expect(await cli.ok("load", "sales", input, "--date_order=dmy")).toBe("Loaded 1 row to sales.\n");
  const jobsSoFar = await cluster.client.list(KINDS.QueryJob, { namespace });
  const loaded = jobsSoFar.find(({ status }) => !status.errorResult);
  expect(await cli.ok("results", loaded.metadata.name)).toBe("");
  expect(await cli.ok("cp", "sales", "kept")).toBe("Copied 1 row to kept.\n");
  expect(await cli.ok("extract", "kept", output)).toContain("does not run them: 1.");
  expect(await readFile(output, "utf8")).toBe(`day,"note"\n2027-02-01,"'=1+1"\n`);
  const copied =
    "SELECT t.table_id FROM INFORMATION_SCHEMA.JOBS, UNNEST(referenced_tables) AS t WHERE job_type = 'COPY'";
  expect(await cli.json("query", copied)).toEqual([{ table_id: "sales" }]);
  const jobs = await cli.json(
    "query",
    "SELECT job_type, reservation_id FROM INFORMATION_SCHEMA.JOBS ORDER BY creation_time",
  );
  expect(jobs).toEqual(
    ["LOAD", "LOAD", "COPY", "EXTRACT"].map((job_type) => ({
      job_type,
      reservation_id: expect.stringContaining(s.id("etl")),
    })),
  );
  await expect.poll(stagedFiles).toEqual([]);
});

test("the CLI loads and extracts gzip, with no quote character", async () => {
  const { cli, rows } = await given();
  const path = join(cluster.plane.folder, "notes.tsv.gz");
  await writeFile(path, gzipSync('id\tnote\n1\t"5 inch\n2\t+47 555 0100\n3\tends 7"\n'));
  expect(await cli.ok("load", "notes", path, "--quote", "")).toBe("Loaded 3 rows to notes.\n");
  await cli.ok("extract", "notes", path);
  expect(gunzipSync(await readFile(path)).toString()).toContain('2\t"+47 555 0100"\n');
  await cli.ok("load", "again", path);
  expect(await rows("FROM again")).toEqual(await rows("FROM notes"));
});

test("the CLI loads 1,000 local files, and refuses more at once", async () => {
  const { cli } = await given();
  const files = Array.from({ length: 1001 }, (_, at) => join(cluster.plane.folder, `many-${at}.jsonl`));
  for (const [at, file] of files.entries()) await writeFile(file, `{"n":${at}}\n`);
  expect(await cli.fails("load", "sales", ...files)).toContain("One job may load 1000 files");
  expect(await cli.ok("load", "sales", ...files.slice(1))).toBe("Loaded 1,000 rows to sales.\n");
});

test("an extract that cannot be what its name or format says is refused", async () => {
  const { ok, error } = await given();
  await ok({ query: `CREATE TABLE t AS SELECT 1 AS small, ${2n ** 127n - 1n}::HUGEINT AS huge` });
  const to = async (key: string) =>
    (await error({ extract: { sourceTable: "t", destinationUri: `s3://ours/${key}` } })).message;
  expect(await to("t.csv.zip")).toContain("an extract is CSV or JSON");
  expect(await to("folder/")).toContain("is a folder");
  expect(await to("t.parquet")).toContain("in column huge has no counterpart in PARQUET");
});

test("an error that has no line shows none of our SQL", async () => {
  const { ok, error } = await given();
  await put("nested.jsonl", '{"l":[1,"x"]}\n');
  await ok({ query: "CREATE TABLE sales (l int[])" });
  expect((await error(load("nested.jsonl"))).message).not.toMatch(/LINE 1|getvariable|SELECT/);
});

test("a project has its own keys and uploads, and no one else's", async () => {
  const { s, namespace, error } = await given();
  await put("private.csv", "a\nx\n", "theirs");
  const from = (uri: string) => ({ query: undefined, load: { destinationTable: "t", sourceUris: [uri] } });
  expect(await error(from("s3://theirs/private.csv"))).toMatchObject({ reason: "accessDenied" });
  expect(await error(from("s3://ours/../theirs/private.csv"))).toMatchObject({ reason: "invalid" });
  expect(await error(from("s3://ours/none/*"))).toMatchObject({ reason: "notFound" });

  const id = randomUUID();
  const upload = async (token: string, bytes: number) => {
    const url = `${cluster.operator.url}/fairslot/v1/projects/${namespace}/jobs/b-2/uploads/${id}?bytes=${bytes}`;
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/octet-stream" };
    return (await fetch(url, { method: "POST", headers, body: "a\nx\n" })).status;
  };
  const stranger = await cluster.plane.tokenFor({ user: "stranger" });
  const { token } = cluster.plane;
  expect([
    await upload(stranger, 4),
    await upload(token, 3),
    await upload(token, 5),
    await upload(token, 1e12),
    await upload(token, 4),
  ]).toEqual([403, 400, 400, 403, 200]);
  expect((await s.run("b-2", from(`upload://${id}/t.csv`))).errorResult).toMatchObject({
    reason: "notFound",
  });
});

test("jobs wait for their storage Secret, also across a restart, and hold no place", async () => {
  const { s } = await given(cluster.given({ engine: { slots: 1 } }));
  await put("late.csv", "x\n1\n");
  await s.submit("b-load", { query: undefined, ...load("late.csv") });
  const extract = { sourceTable: "sales", destinationUri: "s3://ours/late.json" };
  await s.submit("b-extract", { query: undefined, extract });
  for (const name of ["b-load", "b-extract"]) {
    expect((await s.waiting(name, "ProjectBlocked")).conditions[0].message).toContain(
      `Secret "fairslot-storage" in namespace "${s.id("b")}" does not exist`,
    );
  }
  await cluster.restartOperator("SIGTERM");
  expect((await s.run("b-query", "SELECT 1")).errorResult).toBeUndefined();
  expect((await s.status("b-load")).state).toBe("PENDING");

  const metadata = { name: "fairslot-storage", namespace: s.id("b") };
  await cluster.client.apply(KINDS.Secret, { metadata, stringData: storage.keys.ours });
  expect((await s.done("b-extract")).statistics.totalRows).toBe(1);
});

describe("with storage that fails", () => {
  async function givenProxied() {
    const { s, ok } = await given();
    const proxy = await startTcpProxy(Number(new URL(storage.endpoint).port));
    onTestFinished(() => proxy.stop());
    await s.setEngine({ storage: { endpoint: `http://127.0.0.1:${proxy.port}` } });
    const key = `${randomUUID()}.csv`;
    const extract = { query: undefined, extract: { sourceTable: "t", destinationUri: `s3://ours/${key}` } };
    return { s, ok, proxy, key, extract };
  }

  test("a job names the storage as it gives up, and is known to have written nothing", async () => {
    const { s, ok, proxy, key, extract } = await givenProxied();
    await ok({ query: "CREATE TABLE t AS SELECT 1 AS n" });
    proxy.refuse();
    await s.submit("a-extract", extract);
    await expect.poll(() => proxy.connections).toBeGreaterThan(0);
    expect((await s.cancel("a-extract")).errorResult.reason).toBe("stopped");

    await s.submit("a-load", { query: undefined, ...load(key) });
    await expect
      .poll(async () => (await s.status("a-load")).errorResult, { timeout: 100_000 })
      .toMatchObject({
        reason: "backendError",
        message: expect.stringContaining(`storage failed for s3://ours/${key}`),
      });
  });

  test("an extract whose upload was cut says what it waits for, and a cancel keeps the old object", async () => {
    const { s, ok, proxy, key, extract } = await givenProxied();
    await ok({ query: "CREATE TABLE t AS SELECT 1 AS n" });
    await put(key, "old");
    const cut = proxy.cutBefore("PUT /ours/").then(() => proxy.refuse());
    await s.submit("a-extract", extract);
    await cut;
    const conditions = [{ reason: "Recovering", message: expect.stringContaining("storage failed") }];
    await s.until("a-extract", { conditions });
    await cluster.client.patch(KINDS.QueryJob, s.ref("a-extract"), { spec: { cancel: true } });
    await ok({ query: "SELECT 'the cancel has been seen'" });
    proxy.heal();
    // An object that was written in the job's own second could be another's newer one.
    expect((await s.done("a-extract")).errorResult.reason).toMatch(/^(stopped|outcomeUnknown)$/);
    const { Body } = await storage.admin.send(new GetObjectCommand({ Bucket: "ours", Key: key }));
    expect(await Body.transformToString()).toBe("old");
  });

  test("an upload that is stopped is not sent again", async () => {
    const { proxy, key } = await givenProxied();
    const path = join(cluster.plane.folder, key);
    await Promise.all([put(key, "old"), writeFile(path, "new")]);
    const stopping = new AbortController();
    void proxy.cutBefore("PUT /ours/").then(() => stopping.abort());
    const through = {
      endpoint: `http://127.0.0.1:${proxy.port}`,
      region: "us-east-1",
      credentials: { ...storage.keys.ours },
    };
    await expect(
      putObject({ storage: through, uri: `s3://ours/${key}`, path, jobUid: "a" }, stopping.signal),
    ).rejects.toThrow("aborted");
    const { Body } = await storage.admin.send(new GetObjectCommand({ Bucket: "ours", Key: key }));
    expect(await Body.transformToString()).toBe("old");
  });
});

test("jobs.insert takes these jobs, and refuses by name what they cannot do", async () => {
  const { s, namespace } = await given();
  await put("api.csv", 'x\n"1\n');
  const table = (tableId: string) => ({ projectId: namespace, datasetId: "main", tableId });
  const insert = async (jobId: string, configuration: object) => {
    const reply = await fetch(`${cluster.operator.url}/bigquery/v2/projects/${namespace}/jobs`, {
      method: "POST",
      headers: { authorization: `Bearer ${cluster.plane.token}`, "content-type": "application/json" },
      body: JSON.stringify({ jobReference: { jobId }, configuration }),
    });
    return reply.ok ? (await s.done(jobId)).errorResult?.message : (await reply.json()).error.message;
  };
  const load = {
    sourceUris: ["s3://ours/api.csv"],
    destinationTable: table("t"),
    autodetect: true,
    quote: "",
  };
  expect(await insert("a-no", { load: { ...load, maxBadRecords: 1 } })).toContain(
    "configuration.load.maxBadRecords",
  );
  expect(await insert("a-load", { load })).toBeUndefined();
  expect(
    await insert("a-copy", { copy: { sourceTables: [table("t")], destinationTable: table("u") } }),
  ).toBeUndefined();
  expect(
    await insert("a-extract", {
      extract: { sourceTable: table("u"), destinationUris: ["s3://ours/api.json"], compression: "GZIP" },
    }),
  ).toBeUndefined();
  const { Body } = await storage.admin.send(new GetObjectCommand({ Bucket: "ours", Key: "api.json" }));
  expect(JSON.parse(gunzipSync(await Body.transformToByteArray()).toString())).toEqual({ x: '"1' });
});

describe("quotas", () => {
  const copy = { copy: { sourceTable: "t", destinationTable: "sales", writeDisposition: "WRITE_APPEND" } };
  const extract = { extract: { sourceTable: "t", destinationUri: "s3://ours/quota-out.csv" } };
  test.each([
    ["loadJobsPerDay", 1, load("one.csv"), load("one.csv")],
    ["copyJobsPerDay", 1, copy, copy],
    ["extractJobsPerDay", 1, extract, extract],
    ["extractBytesPerDay", 1, extract, extract],
    ["tableModificationsPerDay", 1, copy, load("one.csv")],
    ["csvWithQuotedNewlinesBytes", 5, load("one.csv"), load("broken.csv")],
    ["stagedFileBytes", 200_000, load("one.csv"), load("large.csv")],
    ["stagedFileBytes", 200_000, load("one.csv"), load("large.csv.gz")],
  ])("%s is reached, refuses, and recovers", async (quota, most, allowed, refused) => {
    const { ok, error, limit } = await given();
    await Promise.all([
      put("one.csv", "x\nsome\n"),
      put("broken.csv", 'x\n"a\nb"\n'),
      put("large.csv.gz", gzipSync(`x\n${"long\n".repeat(50_000)}`)),
      put("large.csv", `x\n${"long\n".repeat(50_000)}`),
    ]);
    await ok({ query: "CREATE TABLE t AS SELECT 'some' AS x" });
    await limit({ [quota]: most });
    await ok(allowed);
    expect((await error(refused))?.message).toContain(`The limit ${quota} is`);
    await limit({ [quota]: "unlimited" });
    await ok(refused);
  });
});

describe("after a crash", () => {
  /** Puts a job's status back to what was stored just before it took effect. */
  async function forgetEnd(s, name: string) {
    const { metadata, status } = await cluster.client.get(KINDS.QueryJob, s.ref(name));
    const running = { ...status, state: "RUNNING", endTime: undefined, conditions: [] };
    await cluster.client.replaceStatus(KINDS.QueryJob, metadata, metadata, running);
  }

  test("an uploaded file that DuckDB was loading is added once", async () => {
    const { s, ok, rows, cli } = await given();
    const file = join(cluster.plane.folder, "two.csv");
    await writeFile(file, "x\n1\n2\n");
    await ok({ query: slowTable("DuckDB", 1500) });
    await cli.ok("load", "sales", file, "--async", "--job-id", "a-load");
    await s.until("a-load", WRITING);
    await cluster.restartOperator("SIGKILL");
    expect((await s.done("a-load")).errorResult).toBeUndefined();
    expect(await rows("SELECT x FROM sales ORDER BY x")).toEqual([["1"], ["2"]]);
  });

  test("a load that was cut short adds its rows once, and an extract is known by its object", async () => {
    const { s, ok, rows } = await given(engines[1].given());
    await put("slow.csv", "x\n1\n2\n");
    await ok({
      query: `CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1.5); RETURN NEW; END';
        CREATE TRIGGER slowly BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION slowly()`,
    });
    const extract = (key: string, sourceTable = "t") => ({
      query: undefined,
      extract: { sourceTable, destinationUri: `s3://ours/${key}` },
    });
    await ok({ query: "CREATE VIEW notifying AS SELECT pg_notify('c', 'x')::text AS x" });
    await s.run("a-effect", extract("effect.csv", "notifying"));
    await s.run("a-written", extract("written.csv"));
    await s.run("a-replaced", extract("replaced.csv"));
    await s.submit("a-load", { query: undefined, ...load("slow.csv", { destinationTable: "t" }) });
    await s.until("a-load", WRITING);
    await cluster.restartOperator("SIGKILL", async () => {
      for (const name of ["a-written", "a-replaced", "a-effect"]) await forgetEnd(s, name);
      // A job that is interrupted has no history record. One that has a record is restored from it, not recovered.
      await rm(join(cluster.dataDir, LAYOUT.history), { recursive: true });
      await storage.admin.send(new DeleteObjectCommand({ Bucket: "ours", Key: "effect.csv" }));
      await put("replaced.csv", "someone else's");
    });
    expect((await s.done("a-load")).errorResult).toBeUndefined();
    expect(await rows("SELECT x FROM t ORDER BY x")).toEqual([["1"], ["2"]]);
    expect((await s.done("a-written")).conditions[0].reason).toBe("Recovered");
    for (const name of ["a-replaced", "a-effect"])
      expect((await s.done(name)).errorResult.reason).toBe("outcomeUnknown");
    const { Body } = await storage.admin.send(new GetObjectCommand({ Bucket: "ours", Key: "replaced.csv" }));
    expect(await Body.transformToString()).toBe("someone else's");
  });
});
