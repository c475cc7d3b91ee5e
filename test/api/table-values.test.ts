import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.js";
import { refused } from "./clients.js";
import { useTables } from "./given-table.js";
import { expectKept, expectRefused, HI, type Kept, type Refused } from "./table-values.js";

const givenTable = useTables(useCluster());

const TYPES = {
  duckdb: `CREATE TYPE mood AS ENUM ('a', 'it''s ?, (b'); CREATE TYPE pair AS STRUCT(a INT, b TEXT, c BLOB);`,
  postgres: `CREATE TYPE mood AS ENUM ('a', 'it''s ?, (b'); CREATE TYPE pair AS (a INT, b TEXT, c BYTEA);
    CREATE DOMAIN bytes AS BYTEA; CREATE DOMAIN price AS NUMERIC(5, 2); CREATE DOMAIN doc AS JSONB;
    CREATE TYPE blob AS ENUM ('a'); CREATE TYPE "odd ""t" AS ("a ""$1" pair[], d doc);`,
};

// prettier-ignore
const KEPT: Record<string, Kept[]> = {
  duckdb: [
    ["BLOB[]", [HI, null, Buffer.from([0, 255])], String.raw`[hi, NULL, '\\x00\\xFF']`],
    ["pair", { a: 1, B: "x", c: HI }, "{'a': 1, 'b': x, 'c': hi}"],
    ["pair", { a: 1 }, "{'a': 1, 'b': NULL, 'c': NULL}"],
    ["pair[]", [{}, null], "[{'a': NULL, 'b': NULL, 'c': NULL}, NULL]"],
    [`STRUCT("a ""?, (" BLOB[2], s STRUCT(j JSON))`, { 'a "?, (': [HI, HI], s: { j: { k: 1 } } }, `{'a "?, (': [hi, hi], 's': {'j': '{"k":1}'}}`],
    ["MAP(INT, BLOB[])", { 1: [HI], 2: null }, "{1=[hi], 2=NULL}"],
    ["MAP(TEXT, INT)", {}, "{}"],
    ["UNION(i INT, b BLOB)[]", [{ b: HI }, { i: 1 }, null], "[hi, 1, NULL]"],
    ["mood[]", ["a"], "[a]"],
    ["INT[][]", [[1], [], null], "[[1], [], NULL]"],
    ["TEXT[]", ["NULL", null, "[1]"], "['NULL', NULL, '[1]']"],
    ["DECIMAL(29, 9)[]", "[12345678901234567890.123456789]", "[12345678901234567890.123456789]"],
    ["TIMESTAMPTZ[]", ["2020-01-01T02:00:00+02:00", 1.5], "['2020-01-01 00:00:00+00', '1970-01-01 00:00:01.5+00']"],
    ["HUGEINT", 1e23, "100000000000000000000000"],
    ["UBIGINT", "18446744073709551615", "18446744073709551615"],
    ["DECIMAL(5, 2)", "1.2500", "1.25"],
    ["TIMESTAMP_NS", "2020-01-01T00:00:00.123456789", "2020-01-01 00:00:00.123456789"],
    ["INTERVAL", "1.5 hours", "01:30:00"],
    ["INTERVAL", "1.5 days", "1 day 12:00:00"],
    ["JSON", "null", "null"],
    ["FLOAT", "-inf", "-Infinity"],
  ],
  postgres: [
    ["BYTEA[]", [HI, null], String.raw`{"\\x6869",NULL}`],
    ["bytes[]", [HI], String.raw`{"\\x6869"}`],
    ["bytes", HI, "aGk="],
    ["mood[]", ["a", "it's ?, (b"], `{a,"it's ?, (b"}`],
    ["pair", { a: 1, B: "x", c: HI }, String.raw`(1,x,"\\x6869")`],
    ["pair[]", [{ a: 1 }, null], `{"(1,,)",NULL}`],
    [`"odd ""t"`, { 'a "$1': [{ a: 1 }], d: [2] }, `("{""(1,,)""}",[2])`],
    ["INT[]", [[1, 2], [3, null]], "{{1,2},{3,NULL}}"],
    ["JSONB[]", [[1], [2], '"x"', null], String.raw`{[1],[2],"\"x\"",NULL}`],
    ["TEXT[]", ["NULL", null, "a,b"], `{"NULL",NULL,"a,b"}`],
    ["NUMERIC[]", "[12345678901234567890.123456789]", "{12345678901234567890.123456789}"],
    ["TIMESTAMPTZ(3)[]", ["2020-01-01T02:00:00+02:00", 1.5], `{"2020-01-01 00:00:00+00","1970-01-01 00:00:01.5+00"}`],
    ["INT[]", [], "{}"],
    ["JSON[]", [], "{}"],
    ["INTERVAL", "1.5 hours", "01:30:00"],
    ["INTERVAL YEAR TO MONTH", "1 year 2 mons", "1 year 2 mons"],
    ["MONEY", "1.25", "$1.25"],
    ["blob", "a", "a"],
    ["TIMETZ", "12:00:00+02:00", "12:00:00+02"],
    ["price", "125e-2", "1.25"],
  ],
};

// prettier-ignore
const REFUSED_ON_BOTH: Refused[] = [
  ["INT[]", [1, 1.5], "[1]"], ["INT[]", "{1}"], ["TEXT[]", [{ a: 1 }], "[0]"],
  ["pair", { a: 1.5 }, ".a"], ["pair[]", [{ z: 1 }], "[0].z"], ["pair", [1]],
  ["DECIMAL(5, 2)", 1.005], ["DECIMAL(5, 2)[]", ["1e-3"], "[0]"], ["REAL", 1e40], ["BYTEA", "hello"],
  ["DATE[]", ["2020-01-01T23:00:00-05:00"], "[0]"], ["TIMESTAMP[]", ["2020-01-01 00:00:00+02:00"], "[0]"],
  ["TIMESTAMP(3)", "2020-01-01 00:00:00.0005"], ["TIMESTAMP(0)", "2020-01-01 00:00:00.6"], ["TIMETZ", "12:00:00.1234567"],
  ["INTERVAL", "0.0000001 seconds"], ["INTERVAL", "0.1 years"], ["INTERVAL", "1.5 microseconds"],
];
// prettier-ignore
const REFUSED: Record<string, Refused[]> = {
  duckdb: [
    ["HUGEINT", "1.5"], ["UBIGINT", "1.5"], ["BIGNUM", "1.5"], ["TIMESTAMP_NS", "2020-01-01 00:00:00+02:00"],
    ["MAP(TEXT, INT)", { k: 1.5 }, ".k"], ["MAP(INT, INT)", { 1.5: 1 }, ".1.5"], ["INT[2]", [1]],
    ["UNION(i INT, s TEXT)", { i: 1, s: "x" }],
  ],
  postgres: [
    ["price[]", [1.005], "[0]"], ["NUMERIC(5, -2)", 150], ["INT[]", [[1.5]], "[0][0]"],
    ["JSONB", "null"], ["MONEY", "1.005"], ["INTERVAL(0)", "00:00:00.5"], ["INTERVAL DAY", "1 day 2 hours"], ["INTERVAL", "P0.1M"],
  ],
};

describe.each(["duckdb", "postgres"])("on %s", (engine) => {
  const given = (columns: string) => givenTable(columns, engine, TYPES[engine]);

  test("a value is listed as it was inserted, at any depth", () => expectKept(given, KEPT[engine]));

  test("a value that its type would change is its row's error, at any depth", () =>
    expectRefused(given, [...REFUSED_ON_BOTH, ...REFUSED[engine]]));

  test("ignoreUnknownValues also drops a struct's unknown field", async () => {
    const { table, stored } = await given("v pair");
    await table.insert({ v: { a: 1, z: 2 } }, { ignoreUnknownValues: true });
    expect(await stored("(v).a AS a")).toEqual([{ a: 1 }]);
  });

  test("a table of 1,000 columns with defaults takes a row", async () => {
    const more = Array.from({ length: 999 }, (_, place) => `a_rather_long_name_${place} INT DEFAULT 7`);
    const { table, stored } = await given(`v pair, ${more.join()}`);
    await table.insert({ v: { a: 1 } });
    expect(await stored("(v).a AS a, a_rather_long_name_998 AS last")).toEqual([{ a: 1, last: 7 }]);
  });

  test("what only the engine refuses is told without our SQL", async () => {
    const { insert } = await given("v INT[]");
    const { code, message } = await insert([{ json: { v: [2 ** 40] } }]);
    expect([code, message]).toEqual([400, expect.stringContaining(String(2 ** 40))]);
    expect(message).not.toMatch(/LINE|json/);
  });

  test("a date or time that BigQuery's type cannot hold fails the page", async () => {
    const { table, rows } = await given("day DATE");
    // prettier-ignore
    for (const value of [
      "DATE 'infinity'", "DATE '-infinity'", "DATE '10000-01-01'", "DATE '0001-01-01' - 1", "TIME '24:00:00'",
      "TIMESTAMP 'infinity'", "TIMESTAMP '0001-01-01' - INTERVAL '1 day'",
    ])
      await expect(rows(`SELECT ${value} AS v`), value).rejects.toMatchObject(refused(400, "invalid", 'Column "v"'));
    expect(await rows("SELECT DATE '0001-01-01' AS a, TIMESTAMP '9999-12-31 23:59:59.5' AS b")).toMatchObject(
      [{ a: { value: "0001-01-01" }, b: { value: "9999-12-31T23:59:59.5" } }],
    );
    await rows(`INSERT INTO "my ""t" VALUES ('infinity')`);
    await expect(table.getRows()).rejects.toMatchObject(refused(400, "invalid", "infinity"));
  });
});

test("on DuckDB, two spellings of one key of a map are refused", async () => {
  const { insert } = await givenTable("v MAP(INT, INT)");
  expect(await insert([{ json: { v: { "1": 1, "01": 2 } } }])).toMatchObject({ code: 400 });
});

test("on PostgreSQL, a left-out field takes its domain's default, and a null is still refused", async () => {
  const domain = "CREATE DOMAIN nn AS INT NOT NULL DEFAULT 4;";
  const { table, rows, stored } = await givenTable("gone INT, a INT, b nn", "postgres", domain);
  await rows(`ALTER TABLE "my ""t" DROP gone`);
  await table.insert([{ a: 1 }, { a: 2, b: 5 }]);
  await expect(table.insert({ a: 3, b: null })).rejects.toMatchObject({ code: 400 });
  expect(await stored()).toEqual([
    { a: 1, b: 4 },
    { a: 2, b: 5 },
  ]);
});
