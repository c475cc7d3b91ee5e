import { setMaxListeners } from "node:events";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { HEADROOM, limitsOf, WORKER_MEMORY_MB } from "../../../src/engines/duckdb/limits.js";
import { givenEngine, newProject } from "./given.js";

const SLEEP = "SELECT sleep_ms(600000)";

test.each([512, 1024, 4096, 65_536])("the limits add up to no more than %i MiB", (memoryLimitMb) => {
  const limits = limitsOf({ dataDir: "", slots: 4, memoryLimitMb });
  const workers = limits.openDatabases * WORKER_MEMORY_MB;
  expect(workers + limits.openDatabases * limits.projectMemoryMb * HEADROOM).toBeLessThanOrEqual(
    memoryLimitMb,
  );
});

test("202 jobs run at once", async () => {
  const { sql } = givenEngine();
  const stops = Array.from({ length: 202 }, () => new AbortController());
  const endings = Promise.all(stops.map(({ signal }) => sql.read(SLEEP, { signal })));
  await expect.poll(() => sql.rows("FROM duckdb_connection_count()")).toEqual([["203"]]);
  stops.forEach((stop) => stop.abort());
  expect(await endings).toEqual(Array(202).fill({ kind: "stopped" }));
});

test("a worker's threads follow the engine's concurrency, also after that has risen", async () => {
  let concurrency = 4;
  const { engine, sql } = givenEngine({ getConcurrency: () => concurrency });
  await sql.rows("SELECT 1");
  expect(readdirSync(`/proc/${engine.workerPids[0]}/task`).length).toBeLessThan(100);
  concurrency = 100;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const endings = Promise.all(Array.from({ length: 99 }, () => sql.read(SLEEP, { signal: stop.signal })));
  await expect.poll(() => sql.rows("FROM duckdb_connection_count()")).toEqual([["100"]]);
  stop.abort();
  await endings;
});

test("at its storage limit a project can read and remove data, and add none", async () => {
  const { engine, sql } = givenEngine();
  await sql.must("CREATE TABLE t AS SELECT range AS a, range AS b FROM range(10)");
  const runAtLimit = async (query) => {
    const begun = await engine.begin({ ...sql.work(query), storageLimit: { bytes: 1, policy: "p" } });
    return (await begun.run(new AbortController().signal)).error?.reason;
  };
  for (const query of [
    "WITH old AS (SELECT 1 AS a) DELETE FROM t WHERE a IN (FROM old)",
    "PRAGMA database_size; WITH x AS (FROM t) FROM x",
    "ALTER TABLE main.t DROP COLUMN b",
  ])
    expect(await runAtLimit(query), query).toBeUndefined();
  for (const query of [
    "ALTER TABLE t ADD COLUMN drop INT DEFAULT 1",
    "WITH x AS (SELECT 1) INSERT INTO t FROM x",
    "DELETE FROM t; UPDATE t SET a = 1",
  ])
    expect(await runAtLimit(query), query).toBe("quotaExceeded");
});

test("more projects than can be open all run, and keep their data", async () => {
  const { engine, sql } = givenEngine({ memoryLimitMb: 900 });
  const projects = Array.from({ length: 12 }, (_, n) => newProject(`team-${n}`));
  async function run(query: string, project) {
    const ending = await sql.write(query, { project });
    return ending.kind === "unavailable" ? run(query, project) : ending.preview?.rows;
  }
  await Promise.all(projects.map((project) => run(`CREATE TABLE t AS SELECT '${project.name}'`, project)));
  const names = await Promise.all(projects.map((project) => run("FROM t", project)));
  expect(names.flat(2)).toEqual(projects.map(({ name }) => name));
  expect(engine.workerPids.length).toBeLessThanOrEqual(3);
});

test("a project for which no database can be closed waits, and is told why", async () => {
  const { engine, sql } = givenEngine({ memoryLimitMb: 500 });
  const stop = new AbortController();
  const holder = sql.read(SLEEP, { signal: stop.signal });
  const project = newProject("team-b");
  expect(await sql.read("SELECT 1", { project })).toEqual({ kind: "unavailable" });
  expect(engine.health.unavailableTo.get("team-b")).toContain("memoryLimitMb");
  stop.abort();
  await holder;
  expect(await sql.rows("SELECT 1", { project })).toEqual([["1"]]);
});

test("threads follow the project's slots once it is idle", async () => {
  const { sql } = givenEngine();
  const threads = async (project: number) =>
    Number(
      (
        await sql.rows("SELECT current_setting('threads'), sleep_ms(300)", { slots: { project, job: 1 } })
      )[0][0],
    );
  expect([await threads(1), await threads(2)]).toEqual([1, Math.min(2, availableParallelism())]);
});

test("a result far larger than the worker's memory streams through it", async () => {
  const { sql, dataDir } = givenEngine({ projectMemoryLimitMb: 64 });
  const results = { path: `${dataDir}/result`, maxBytes: 300e6 };
  expect(await sql.read("SELECT repeat('x', 1000) || range FROM range(400000)", { results })).toMatchObject({
    statistics: { totalRows: 400_000 },
    result: { complete: false },
  });
});

test("a sort larger than the project's memory spills", async () => {
  const { sql } = givenEngine({ projectMemoryLimitMb: 64 });
  await sql.must("CREATE TABLE t AS SELECT hash(range) AS h FROM range(6000000) ORDER BY h");
  expect(await sql.rows("SELECT count(*) FROM t")).toEqual([["6000000"]]);
});
