import { afterAll, beforeEach, expect, test } from "vitest";
import { failedWith } from "../driver.js";
import { startEngine } from "./given.js";

const { sql, remove } = startEngine();
afterAll(remove);
beforeEach(() =>
  sql.must("CREATE OR REPLACE TABLE acct AS SELECT range + 1 AS id FROM range(3)").then(() => {}),
);

const getIds = async () => (await sql.rows("SELECT id FROM acct ORDER BY id")).flat();
const SPELLINGS = [
  "id = @`id`",
  "id=@`ID`",
  'id = @"id"',
  "id = @id",
  "id=-@id*-1",
  "id = /* é */ @id",
  "id = /* c */@id",
  "id\u00a0=\u00a0@id\u00a0AND true",
  "'🦆@id' <> '' AND id = @id",
  "id = $id",
  "id = $`id`",
];

test.each(SPELLINGS)("%s binds the parameter", async (condition) => {
  const parameters = [{ name: "id", type: "INT64", value: "2" }];
  await sql.must(`DELETE FROM acct WHERE ${condition}`, { parameters });
  expect(await getIds()).toEqual(["1", "3"]);
});

test.each(SPELLINGS)("%s with no value is refused", async (condition) => {
  for (const parameters of [undefined, [{ name: "other", value: 2 }]])
    expect((await sql.write(`DELETE FROM acct WHERE ${condition}`, { parameters })).kind).toBe("failed");
  expect(await getIds()).toEqual(["1", "2", "3"]);
});

test("operators that contain @ keep their meaning", async () => {
  const query = "SELECT @ n, @(n), @2, l <@l, l@>l, 'a@b' FROM (SELECT -1 AS n, [1] AS l)";
  expect(await sql.rows(query)).toEqual([["1", "1", "2", "true", "true", "a@b"]]);
});

test.each([
  ["DELETE FROM acct", "Parameter 1"],
  ["DELETE FROM acct WHERE id = ?", "Parameter 2"],
  ["DELETE FROM acct WHERE id = $2", "Parameter 1"],
  ["DELETE FROM acct WHERE id = $1; DELETE FROM acct WHERE id = $1", "Parameter 2"],
  ["DELETE FROM acct WHERE id IN ($1, $2); DELETE FROM acct WHERE id = ?", "mixes ?"],
])("%s with two values is refused", async (query, message) => {
  const ending = await sql.write(query, { parameters: [{ value: 1 }, { value: 2 }] });
  expect(ending).toMatchObject(failedWith("invalidQuery", message));
  expect(await getIds()).toEqual(["1", "2", "3"]);
});

test.each(["SELECT $1; SELECT $2", "SELECT ?; SELECT ?", "SELECT ?2, ?1; SELECT ?2;"])(
  "positions count through the script %s",
  async (query) => {
    expect(await sql.rows(query, { parameters: [{ value: "a" }, { value: "b" }] })).toEqual([["b"]]);
  },
);

test("a JSON parameter is JSON", async () => {
  const select = (value) =>
    sql.read("SELECT json_object('k', @j)", { parameters: [{ name: "j", type: "JSON", value }] });
  expect((await select('{"a":9007199254740993}')).preview.rows).toEqual([['{"k":{"a":9007199254740993}}']]);
  expect(await select("{")).toMatchObject(failedWith("invalid", "not a valid JSON"));
});

test.each([
  ["DATE", "DATE"],
  ["STRING", "VARCHAR"],
  ["INT64", "BIGINT"],
  ["NUMERIC", "DECIMAL(38,9)"],
  ["TIMESTAMP", "TIMESTAMP WITH TIME ZONE"],
  ["BYTES", "BLOB"],
  ["JSON", "JSON"],
])("a NULL %s parameter has the type %s", async (type, expectedType) => {
  const { preview } = await sql.read("SELECT ? AS v", { parameters: [{ type }] });
  expect(preview).toMatchObject({ columns: [{ type: expectedType }], rows: [[null]] });
});

test.each([
  ["PREPARE q AS SELECT 'copy'; EXECUTE q", "copy"],
  ["PREPARE q AS SELECT $1 AS export; EXECUTE q('a')", "a"],
  [
    "CREATE OR REPLACE TABLE e (export text); EXPLAIN ANALYZE INSERT INTO e VALUES ('attach'); FROM e",
    "attach",
  ],
  ["CREATE OR REPLACE TABLE g AS SELECT 1 AS global; UPDATE g SET global = 2; FROM g", "2"],
])("%s runs", async (query, expected) => expect(await sql.rows(query)).toEqual([[expected]]));

test.each(["PREPARE q AS COPY acct TO 'x'", "EXPLAIN (ANALYZE, FORMAT json) ATTACH ':memory:' AS m"])(
  "%s is refused",
  async (query) => expect(await sql.write(query)).toMatchObject(failedWith("accessDenied", "is not allowed")),
);

test("a script can set its own time zone, and no other job's", async () => {
  const localDate = "SELECT TIMESTAMPTZ '2027-01-01 02:00Z'::DATE";
  for (const setting of ["SET TimeZone =", "SET TIME ZONE", "PRAGMA TimeZone ="])
    expect(await sql.rows(`${setting} 'America/New_York'; ${localDate}`)).toEqual([["2026-12-31"]]);
  for (const prefix of ["", "EXPLAIN ANALYZE "]) {
    const ending = await sql.write(`${prefix}SET /**/ GLOBAL TimeZone = 'America/New_York'`);
    expect(ending).toMatchObject(failedWith("accessDenied", "GLOBAL"));
  }
  expect(await sql.rows(localDate)).toEqual([["2027-01-01"]]);
});

test("a CASE in EXPLAIN ANALYZE leaves the script one transaction", async () => {
  const script = "DELETE FROM acct; EXPLAIN ANALYZE SELECT CASE WHEN true THEN 1 END; FROM nowhere";
  expect(await sql.write(script)).toMatchObject(failedWith("notFound"));
  expect(await getIds()).toEqual(["1", "2", "3"]);
});
