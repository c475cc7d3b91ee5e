import { appendFileSync, globSync, mkdirSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../dev/postgres.js";
import { startProcess } from "../../dev/process.js";
import { fairslotWith } from "../cli/fairslot.js";
import { useCluster } from "../support/cluster.js";
import { many } from "../support/scenario.js";
import { policyFor } from "./given.js";

const MIB = 2 ** 20;
const VOLUME_MIB = 400;
const RESERVE_MIB = 32;

const cluster = useCluster();
let volume, volumePath;

/** Each row takes 8 bytes, however it is compressed. */
const selectRows = (mebibytes) => `SELECT hash(range + random()) AS h FROM range(${(mebibytes * MIB) / 8})`;
const getFreeMib = () => (statfsSync(volumePath).bavail * statfsSync(volumePath).bsize) / MIB;
const createCli = () =>
  fairslotWith({ KUBECONFIG: cluster.plane.kubeconfig, FAIRSLOT_SERVER: cluster.operator.url });
const STORAGE_REFUSAL = {
  reason: "quotaExceeded",
  message: expect.stringContaining("The limit storageBytes is"),
};

async function restartOnVolume() {
  await cluster.operator.stop("SIGKILL");
  await cluster.startOperator({
    wrapper: ["nsenter", `--target=${volume.pid}`, "--user", "--mount", "--preserve-credentials"],
  });
}

function fillVolume() {
  const path = join(volumePath, "filler");
  onTestFinished(() => rmSync(path, { force: true }));
  expect(() => {
    for (let count = 0; count <= VOLUME_MIB; count++) appendFileSync(path, Buffer.alloc(MIB));
  }).toThrow("ENOSPC");
}

// A small file system in a mount namespace of its own, which needs no privilege and ends with its process.
beforeAll(async () => {
  cluster.dataDir = join(cluster.plane.folder, "volume");
  mkdirSync(cluster.dataDir);
  const mount = `mount -t tmpfs -o size=${VOLUME_MIB}m volume "$0" && echo mounted && exec sleep 3600`;
  volume = startProcess("unshare", [
    "--user",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    mount,
    cluster.dataDir,
  ]);
  await volume.waitUntil(() => volume.output().includes("mounted"));
  volumePath = `/proc/${volume.pid}/root${cluster.dataDir}`;
  await restartOnVolume();
});
afterAll(() => volume?.stop("SIGKILL"));

test("a project that keeps creating tables is refused, others go on, and it can drop its tables", async () => {
  const s = await cluster.given();
  await s.run("b-table", "CREATE TABLE t (n INT)");
  const huge = await s.run("a-huge", `CREATE TABLE huge AS ${selectRows(2 * VOLUME_MIB)}`);
  expect(huge.errorResult).toMatchObject(STORAGE_REFUSAL);
  expect(getFreeMib()).toBeGreaterThan(0.9 * VOLUME_MIB);

  const tables = [];
  for (;;) {
    const table = `t${tables.length}`;
    const { errorResult } = await s.run(`a-${table}`, `CREATE TABLE ${table} AS ${selectRows(24)}`);
    if (errorResult) {
      expect(errorResult).toMatchObject(STORAGE_REFUSAL);
      break;
    }
    tables.push(table);
  }
  expect(tables.length).toBeGreaterThanOrEqual(5);
  expect(getFreeMib()).toBeGreaterThan(VOLUME_MIB / 3);
  expect(await createCli().ok("quota", "-n", s.id("a"))).toMatch(/storageBytes +\S+ +[\d.]+ Mi?B \(\d+%\)/);
  expect((await s.run("b-insert", "INSERT INTO t SELECT * FROM range(1000)")).errorResult).toBeUndefined();
  await s.run("b-select", "FROM t");
  expect(await createCli().json("results", "b-select", "-n", s.id("b"))).toHaveLength(1000);

  await policyFor(s, "a")({ storageBytes: "60Mi" });
  expect((await s.run("a-insert", "INSERT INTO t0 VALUES (1)")).errorResult.message).toContain(s.id("quota"));
  expect((await s.run("a-count", "SELECT count(*) > 0 FROM t0")).preview.rows).toEqual([["true"]]);
  // The last table stays, so the file cannot shrink and only its free blocks give room.
  const drops = tables.slice(0, -1).map((table) => `DROP TABLE ${table}`);
  expect((await s.run("a-drop", drops.join("; "))).errorResult).toBeUndefined();
  expect((await s.run("a-again", `CREATE TABLE again AS ${selectRows(16)}`)).errorResult).toBeUndefined();
  await s.run("a-clean", `DROP TABLE again; DROP TABLE ${tables.at(-1)}; CHECKPOINT`);
});

test("a project's large results, many at once, leave room for the others", async () => {
  const s = await cluster.given();
  const initialFreeMib = getFreeMib();
  let minFreeMib = initialFreeMib;
  const sampler = setInterval(() => (minFreeMib = Math.min(minFreeMib, getFreeMib())), 5);
  onTestFinished(() => clearInterval(sampler));
  const query = "SELECT repeat('x', 1000) || range FROM range(50000)";
  await Promise.all(many("a", 10).map((name) => s.run(name, query)));
  for (const name of many("a", 4, 11)) await s.run(name, query);
  expect(minFreeMib).toBeGreaterThan((initialFreeMib - RESERVE_MIB) / 2);
  expect((await s.run("b-table", `CREATE TABLE t AS ${selectRows(8)}`)).errorResult).toBeUndefined();
});

test("a job that kills its worker leaves no part of its result behind", async () => {
  const s = await cluster.given({ engine: { duckdb: { projectMemoryLimitMb: 64 } } });
  const query =
    "SELECT repeat('x', CASE WHEN range < 500000 THEN 1 WHEN range = 500000 THEN 900000000 END) FROM range(500001)";
  expect((await s.run("a-crash", query)).errorResult.reason).toBe("resourcesExceeded");
  await expect.poll(() => globSync(join(volumePath, "results/*.partial/*"))).toEqual([]);
});

test("on a volume that something else has filled, the operator starts, DROP works, and PostgreSQL jobs run", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const { host, port, database } = postgres.settings;
  const remote = await cluster.given({ engine: { postgres: { host, port, database, sslMode: "require" } } });
  await remote.setSecret("a", await postgres.createRole("team_a"));
  const local = await cluster.given();
  await local.run("a-table", `CREATE TABLE t AS ${selectRows(4)}`);

  fillVolume();
  await restartOnVolume();
  expect((await local.run("a-insert", "INSERT INTO t VALUES (1)")).errorResult).toMatchObject({
    reason: "resourcesExceeded",
    message: expect.stringContaining("the data volume is full"),
  });
  expect((await local.run("a-drop", "DROP TABLE t")).errorResult).toBeUndefined();
  expect(await createCli().ok("ls", "-n", local.id("a"))).toContain("a-drop");

  // The ballast is gone by now, so this leaves no byte.
  fillVolume();
  await restartOnVolume();
  const script = "CREATE TABLE t AS SELECT 7 AS n; SELECT n FROM t";
  expect((await remote.run("a-write", script)).preview.rows).toEqual([["7"]]);
});
