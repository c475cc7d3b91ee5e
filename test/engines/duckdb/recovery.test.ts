import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failedWith } from "../driver.js";
import { givenEngine, newFolder, newProject } from "./given.js";

const SLEEP = "SELECT sleep_ms(600000)";
const never = () => new AbortController().signal;

async function givenTable(settings = {}) {
  const given = givenEngine(settings);
  const { engine, sql } = given;
  await sql.must("CREATE TABLE t (n int)");
  const begin = (query: string) => engine.begin(sql.work(query));
  const count = async (table = "t") => Number(await sql.rows(`SELECT count(*) FROM ${table}`));
  const killWorkers = () => engine.workerPids.forEach((pid) => process.kill(pid, "SIGKILL"));
  return { ...given, begin, count, killWorkers };
}

test("after a kill, each token tells the truth", async () => {
  const { engine, project, begin, count, killWorkers } = await givenTable();
  const committed = await begin("INSERT INTO t VALUES (1)");
  const cut = await begin(`INSERT INTO t VALUES (2); ${SLEEP}`);
  const partly = await begin(`BEGIN; INSERT INTO t VALUES (3); COMMIT; ${SLEEP}`);
  await committed.run(never());
  const endings = Promise.all([cut.run(never()), partly.run(never())]);
  await expect.poll(() => count()).toBe(2);
  killWorkers();
  expect(await endings).toMatchObject([{ kind: "lost" }, { kind: "lost" }]);
  const outcomes = [committed, cut, partly].map(({ token }) => engine.outcome(project, token));
  expect(await Promise.all(outcomes)).toEqual(["committed", "rolledBack", "unknown"]);
  expect(await count()).toBe(2);
});

test("work that was said to be rolled back can no longer run", async () => {
  const { engine, project, begin, count } = await givenTable();
  const begun = await begin("INSERT INTO t VALUES (1)");
  expect(await engine.outcome(project, begun.token)).toBe("rolledBack");
  expect(await begun.run(never())).toEqual({ kind: "stopped" });
  expect(await count()).toBe(0);
});

test("a marker table that was dropped, replaced or emptied means unknown", async () => {
  const { engine, project, sql, begin } = await givenTable();
  for (const query of [
    "DROP SCHEMA _fairslot CASCADE",
    "CREATE OR REPLACE TABLE _fairslot.commits_v1 (other int)",
    "TRUNCATE _fairslot.commits_v1",
  ]) {
    const begun = await begin("INSERT INTO t VALUES (1)");
    expect(await begun.run(never())).toMatchObject({ kind: "done" });
    await sql.must(`BEGIN; ${query}; COMMIT`);
    expect(await engine.outcome(project, begun.token), query).toBe("unknown");
  }
});

test("markers do not pile up", async () => {
  const { engine, project, begin, count } = await givenTable();
  for (let n = 0; n < 220; n++) {
    const begun = await begin(`INSERT INTO t VALUES (${n})`);
    await begun.run(never());
    engine.forget(project, begun.token);
  }
  expect(await count("_fairslot.commits_v1")).toBeLessThan(30);
});

test("a script's own transactions are respected", async () => {
  const { sql, count } = await givenTable();
  await sql.must("BEGIN; INSERT INTO t VALUES (1); ROLLBACK; INSERT INTO t VALUES (2)");
  expect(await sql.write("BEGIN; INSERT INTO t VALUES (3)")).toMatchObject(
    failedWith("invalidQuery", "COMMIT"),
  );
  await sql.write("INSERT INTO t SELECT CASE WHEN true THEN 4 END; FROM nowhere");
  expect(await count()).toBe(1);
});

test("updates that race for a row all take effect", async () => {
  const { sql } = await givenTable();
  await sql.must("INSERT INTO t VALUES (0)");
  await Promise.all([1, 2, 3].map(() => sql.must("UPDATE t SET n = n + 1; SELECT sleep_ms(10)")));
  expect(await sql.rows("FROM t")).toEqual([["3"]]);
});

test("a full disk fails the job that hit it, and corrupts nothing", async () => {
  const { engine, sql, count } = await givenTable();
  await sql.must("INSERT INTO t VALUES (1)");
  // A limit on the size of files stands in for the disk: DuckDB's writes fail in the same way.
  const limit = (bytes) => execFileSync("prlimit", [`--pid=${engine.workerPids[0]}`, `--fsize=${bytes}:`]);
  limit(100_000);
  for (const rows of [50_000, 2_000_000]) {
    const ending = await sql.write(`INSERT INTO t SELECT hash(range) % 1000000000 FROM range(${rows})`);
    expect(ending).toMatchObject(failedWith("resourcesExceeded"));
    expect(await count()).toBe(1);
  }
  limit("unlimited");
  await sql.must("INSERT INTO t VALUES (2)");
  expect(await count()).toBe(2);
});

test("a query that exhausts memory fails alone", async () => {
  const { sql } = givenEngine({ projectMemoryLimitMb: 32 });
  expect(await sql.read("SELECT list(range) FROM range(50000000)")).toMatchObject(
    failedWith("resourcesExceeded"),
  );
  const stop = new AbortController();
  const losses = {};
  const other = newProject("team-b");
  await sql.rows("SELECT 1", { project: other });
  async function retrying(uid: string, query: string, project?) {
    for (losses[uid] = 0; ; losses[uid]++) {
      const ending = await sql.read(query, { job: { name: uid, uid }, project, signal: stop.signal });
      if (ending.kind !== "lost") return ending;
    }
  }
  const bystanders = Promise.all([retrying("own", SLEEP), retrying("other", SLEEP, other)]);
  const culprit = await retrying(
    "culprit",
    "SELECT length(repeat('x', 900000000 + range::int)) FROM range(1)",
  );
  stop.abort();
  expect(culprit).toMatchObject(failedWith("resourcesExceeded"));
  expect(await bystanders).toEqual([{ kind: "stopped" }, { kind: "stopped" }]);
  expect(losses.other).toBe(0);
  expect(losses.own).toBeLessThanOrEqual(3);
});

test("another project's crash does not interrupt a script between its transactions", async () => {
  const { sql, count } = await givenTable({ memoryLimitMb: 1076 });
  const stop = new AbortController();
  const script = sql.write(`BEGIN; INSERT INTO t VALUES (1); COMMIT; ${SLEEP}`, { signal: stop.signal });
  await expect.poll(() => count()).toBe(1);
  const huge = "SELECT length(repeat('x', 900000000 + range::int)) FROM range(1)";
  expect(await sql.read(huge, { project: newProject("team-b") })).toMatchObject(
    failedWith("resourcesExceeded"),
  );
  stop.abort();
  expect(await script).toEqual({ kind: "stopped", doubt: expect.stringContaining("stay committed") });
});

test("a snapshot taken while jobs run holds whole transactions", async () => {
  const { engine, project, sql } = await givenTable();
  let writing = true;
  let acknowledged = 0;
  const writer = (async () => {
    for (; writing; acknowledged++) {
      await sql.must("INSERT INTO t VALUES (1); INSERT INTO t VALUES (-1)");
      if (acknowledged % 7 === 0) await sql.write("CHECKPOINT");
    }
  })();
  await expect.poll(() => acknowledged).toBeGreaterThan(10);
  const [atLeast, dataDir] = [acknowledged, newFolder()];
  await engine.snapshot(dataDir).finally(() => (writing = false));
  await writer;
  const [[sum, rows]] = await givenEngine({ dataDir, project }).sql.rows("SELECT sum(n), count(*) FROM t");
  expect(sum).toBe("0");
  expect(Number(rows)).toBeGreaterThanOrEqual(2 * atLeast);
});

test("a database whose making was cut short is made again", async () => {
  const { sql, dataDir, project } = givenEngine();
  const folder = join(dataDir, "projects", project.name, project.uid);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "project_db.duckdb"), "");
  expect(await sql.rows("SELECT 1")).toEqual([["1"]]);
});

test("a folder of a later format is left alone, and jobs wait", async () => {
  const dataDir = newFolder();
  writeFileSync(join(dataDir, "format.json"), '{"version": 2, "id": "a"}');
  const { engine, sql } = givenEngine({ dataDir });
  expect(await sql.read("SELECT 1")).toEqual({ kind: "unavailable" });
  expect(engine.health.unavailable).toContain("format 2");
});
