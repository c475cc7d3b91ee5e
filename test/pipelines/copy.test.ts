import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTrino, type Trino } from "../../dev/trino.js";
import { useCluster } from "../support/cluster.js";
import { useEngines } from "../support/engines.js";

const cluster = useCluster();
let trino: Trino;
beforeAll(async () => void (trino = await startTrino()));
afterAll(() => trino?.stop());

async function createTrinoScenario() {
  const { catalog } = trino.settings;
  const scenario = await cluster.given({ engine: null });
  const schema = scenario.id("a").replace("-", "_");
  await trino.sql(`CREATE SCHEMA ${catalog}.${schema}`);
  await scenario.setEngine({ trino: { url: trino.insecureUrl, catalog, schema } });
  await scenario.setSecret("a", { username: "team-a" });
  return scenario;
}

const engines = [...useEngines(cluster), { name: "Trino", given: createTrinoScenario }];

async function createFixture(engine) {
  const scenario = await engine.given();
  await scenario.apply("QuotaPolicy", "limits", {
    assignee: { project: await scenario.project("a") },
    limits: { tableUpdateRate: "unlimited" },
  });
  let jobCount = 0;
  const runJob = (spec) => scenario.run(`a-${++jobCount}`, { query: undefined, ...spec });
  const runQuery = async (query: string) => {
    const status = await runJob({ query });
    expect(status.errorResult, query).toBeUndefined();
    return status.preview?.rows;
  };
  const copyTable = async (
    sourceTable: string,
    destinationTable: string,
    writeDisposition = "WRITE_APPEND",
  ) => (await runJob({ copy: { sourceTable, destinationTable, writeDisposition } })).errorResult;
  return { scenario, runQuery, copyTable };
}

/** A value, its type in the source table, and the type of its column in the destination table. */
type Conversion = [value: string, sourceType: string, destinationType: string];

const LOSSY: Record<string, Conversion[]> = {
  all: [
    ["1.239", "decimal(6,3)", "decimal(6,2)"],
    ["1.239", "double precision", "decimal(6,2)"],
    ["1.5", "double precision", "integer"],
    ["16777217", "integer", "real"],
    ["9007199254740993", "bigint", "double precision"],
    ["9223372036854775807", "bigint", "double precision"],
    ["99999999999999.99", "decimal(20,2)", "double precision"],
    ["0.123456789012", "double precision", "real"],
    ["99999", "integer", "smallint"],
    ["'2027-01-01 10:00:00'", "timestamp", "date"],
    ["'2027-01-01 10:00:00.5'", "timestamp(6)", "timestamp(0)"],
    ["'007'", "varchar", "integer"],
  ],
  DuckDB: [
    ["[1.239]", "decimal(6,3)[]", "decimal(6,2)[]"],
    ["{a: 1, b: 2}", "struct(a int, b int)", "struct(a int)"],
    ["MAP {'k': 1.5}", "map(varchar, double)", "map(varchar, int)"],
    ["2", "integer", "boolean"],
    ["'2027-01-01 10:00:00.123456789'", "timestamp_ns", "timestamp"],
  ],
  PostgreSQL: [
    ["'{1.239}'", "numeric[]", "numeric(6,2)[]"],
    ["1.239", "numeric", "cents"],
    ["1.239", "numeric", "money"],
    ["'ab   '", "text", "varchar(3)"],
    ["'1 day 02:30'", "interval", "interval day to hour"],
    ["'2027-01-01 10:00:00'", "timestamp", "time"],
  ],
  Trino: [
    ["ARRAY[1.239]", "array(decimal(6,3))", "array(decimal(6,2))"],
    ["ROW(1.5)", 'row("a b" double)', 'row("a b" integer)'],
    ["'abcd'", "varchar", "varchar(3)"],
    ["'2027-01-01 10:00:00 +02:00'", "timestamp(3) with time zone", "timestamp(3)"],
  ],
};

const LOSSLESS: Record<string, Conversion[]> = {
  all: [
    ["1.239", "decimal(6,3)", "decimal(6,3)"],
    ["1.25", "decimal(6,2)", "decimal(12,4)"],
    ["7", "integer", "bigint"],
    ["7", "bigint", "smallint"],
    ["7", "integer", "double precision"],
    ["0.5", "real", "double precision"],
    ["'NaN'", "real", "double precision"],
    ["19.99", "double precision", "decimal(6,2)"],
    ["123456789012.34", "decimal(38,9)", "double precision"],
    ["'2027-01-01'", "date", "timestamp"],
    ["'2027-01-01 10:00:00.5'", "timestamp(3)", "timestamp(6)"],
    ["'ab'", "varchar(2)", "varchar"],
    ["'ab'", "varchar(2)", "char(5)"],
  ],
  DuckDB: [
    ["[1, NULL]", "int[]", "bigint[]"],
    ["{'a b': 1}", 'struct("a b" int)', 'struct("a b" bigint)'],
    ["'it''s'", "enum('it''s')", "varchar"],
    ["'{\"a\": 1}'", "json", "varchar"],
  ],
  PostgreSQL: [
    ["'{1,NULL}'", "int[]", "bigint[]"],
    ["1.2", "numeric", "cents"],
    ["5", "integer", "money"],
    ["'{\"a\":1}'", "json", "jsonb"],
    ["'ab'", "char(2)", "text"],
  ],
  Trino: [
    ["ARRAY[1, NULL]", "array(integer)", "array(bigint)"],
    ["ROW(1)", 'row("a b" integer)', 'row("a b" bigint)'],
    ["MAP(ARRAY['k'], ARRAY[1])", "map(varchar, integer)", "map(varchar, bigint)"],
  ],
};

describe.each(engines)("on $name", (engine) => {
  async function createCopyFixture() {
    const fixture = await createFixture(engine);
    if (engine.name === "PostgreSQL") await fixture.runQuery("CREATE DOMAIN cents AS numeric(6,2)");
    return fixture;
  }

  test("a copy that would change a value fails, names the column, and adds no row", async () => {
    const { runQuery, copyTable } = await createCopyFixture();
    for (const [index, conversion] of [...LOSSY.all, ...LOSSY[engine.name]].entries()) {
      const [value, sourceType, destinationType] = conversion;
      await runQuery(`CREATE TABLE source_${index} (id integer, "unit price" ${sourceType});
        INSERT INTO source_${index} VALUES (1, NULL), (2, CAST(${value} AS ${sourceType}));
        CREATE TABLE destination_${index} ("unit price" ${destinationType}, id bigint)`);
      const disposition = index % 2 === 0 ? "WRITE_APPEND" : "WRITE_EMPTY";
      const error = await copyTable(`source_${index}`, `destination_${index}`, disposition);
      expect.soft(error, conversion.join()).toMatchObject({
        reason: "invalid",
        message: expect.stringMatching(/^Cannot copy .* column unit price \(/),
      });
      // Trino's type errors name no column, so the message lists each converted one.
      if (!error?.message.includes("TYPE_MISMATCH"))
        expect.soft(error?.message, conversion.join()).not.toMatch(/column id|fairslot_/);
      expect.soft(await runQuery(`SELECT count(*) FROM destination_${index}`)).toEqual([["0"]]);
    }
  });

  test("a copy into other types succeeds if it changes no value", async () => {
    const { runQuery, copyTable } = await createCopyFixture();
    for (const [index, conversion] of [...LOSSLESS.all, ...LOSSLESS[engine.name]].entries()) {
      const [value, sourceType, destinationType] = conversion;
      await runQuery(`CREATE TABLE source_${index} (id integer, v ${sourceType});
        INSERT INTO source_${index} VALUES (1, NULL), (2, CAST(${value} AS ${sourceType}));
        CREATE TABLE destination_${index} (extra integer, V ${destinationType}, id integer)`);
      expect
        .soft(await copyTable(`source_${index}`, `destination_${index}`), conversion.join())
        .toBeUndefined();
      const query = `SELECT count(*), count(v), max(id) FILTER (WHERE v IS NOT NULL) FROM destination_${index}`;
      expect.soft(await runQuery(query), conversion.join()).toEqual([["2", "1", "2"]]);
    }
  });

  test("a view's constants are checked, and WRITE_TRUNCATE takes the source's types", async () => {
    const { runQuery, copyTable } = await createCopyFixture();
    await runQuery(`CREATE VIEW exact AS SELECT 1.250 AS price; CREATE VIEW inexact AS SELECT 1.239 AS price;
      CREATE TABLE sales (price decimal(6,2))`);
    expect(await copyTable("exact", "sales")).toBeUndefined();
    expect((await copyTable("inexact", "sales")).message).toContain("a value would change in column price");
    expect((await copyTable("missing", "sales")).reason).toBe("notFound");
    expect(await runQuery("SELECT * FROM sales")).toEqual([["1.25"]]);
    expect(await copyTable("inexact", "sales", "WRITE_TRUNCATE")).toBeUndefined();
    expect(await copyTable("inexact", "created")).toBeUndefined();
    expect(await runQuery("SELECT * FROM sales, created")).toEqual([["1.239", "1.239"]]);
  });
});

test("an interrupted extract on Trino runs again only if its source has no effects", async () => {
  const { scenario, runQuery } = await createFixture({ given: createTrinoScenario });
  const slowQuery = "SELECT sum(a.quantity * b.quantity) AS n FROM tpch.sf1.lineitem a, tpch.tiny.lineitem b";
  await runQuery(`CREATE VIEW plain AS ${slowQuery};
    CREATE VIEW calling AS ${slowQuery}, TABLE (sequence(1, 2))`);
  for (const sourceTable of ["plain", "calling"])
    await scenario.submit(`a-${sourceTable}`, { query: undefined, extract: { sourceTable } });
  const listRunningReads = () =>
    trino.sql(`SELECT query_id FROM system.runtime.queries
      WHERE state = 'RUNNING' AND regexp_like(query, '^SELECT . FROM "(plain|calling)"$')`);
  await expect.poll(listRunningReads).toHaveLength(2);
  await cluster.restartOperator("SIGKILL");

  expect((await scenario.done("a-calling")).errorResult.reason).toBe("outcomeUnknown");
  await scenario.until("a-plain", { state: "RUNNING", execution: { attempt: 2 } });
  expect((await scenario.cancel("a-plain")).errorResult.reason).toBe("stopped");
  await expect.poll(listRunningReads).toEqual([]);
});
