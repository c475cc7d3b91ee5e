import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { KINDS } from "../../operator/resources/kinds.js";
import { fairslotWith } from "../cli/fairslot.js";
import { useCluster } from "../support/cluster.js";
import { FOREVER } from "../support/scenario.js";

// Each test goes on from where the one before left the two clusters.
const first = useCluster();
const second = useCluster();

const INSERT = "INSERT INTO t VALUES (1), (-1)";
const HELD = { state: "PENDING", conditions: [{ reason: "HeldAfterRestore" }] };

function on(cluster: typeof first) {
  const ref = (name: string, namespace = "team") => ({ name, namespace });
  const status = async (name: string, namespace?: string) =>
    (await cluster.client.get(KINDS.QueryJob, ref(name, namespace))).status;
  let queries = 0;
  const self = {
    fairslot: (kubeconfig = cluster.plane.kubeconfig) =>
      fairslotWith({ KUBECONFIG: kubeconfig, FAIRSLOT_SERVER: cluster.operator.url }),
    engine: (name: string) =>
      cluster.client.create(KINDS.Engine, { metadata: { name }, spec: { duckdb: {}, slots: 8 } }),
    namespace: (name: string) => cluster.client.create(KINDS.Namespace, { metadata: { name } }),
    submit: (name: string, query: string, { namespace = "team", engine = "default", labels = {} } = {}) =>
      cluster.client.create(KINDS.QueryJob, {
        metadata: { name, namespace, labels },
        spec: { query, engine },
      }),
    remove: (name: string) => cluster.client.delete(KINDS.QueryJob, ref(name)),
    async until(name: string, expected: object, namespace?: string) {
      await vi.waitFor(async () => expect(await status(name, namespace)).toMatchObject(expected), 60_000);
      return status(name, namespace);
    },
    async run(name: string, query: string, where = {}) {
      await self.submit(name, query, where);
      return self.until(name, { state: "DONE" }, where.namespace);
    },
    async row(query: string, where = {}) {
      const { preview, errorResult } = await self.run(
        `q${cluster === first ? 1 : 2}-${++queries}`,
        query,
        where,
      );
      return preview?.rows[0].join() ?? errorResult.reason;
    },
    /** No controller manager runs, so this does its part. */
    async recreate(name: string) {
      await cluster.client.request("DELETE", `/apis/fairslot.dev/v1alpha1/namespaces/${name}/queryjobs`);
      await cluster.client.delete(KINDS.Namespace, { name });
      const namespace = await cluster.client.get(KINDS.Namespace, { name });
      await cluster.client.request("PUT", `/api/v1/namespaces/${name}/finalize`, {
        body: { ...namespace, spec: {} },
      });
      await self.namespace(name);
    },
  };
  return self;
}

const [a, b] = [on(first), on(second)];
const file = (name: string) => join(first.plane.folder, name);
const COUNT = "SELECT count(*) FROM t";
let inserted, failed, writesBefore: number;

beforeAll(async () => {
  await Promise.all([a.engine("default"), a.engine("retired"), a.namespace("team"), a.namespace("late")]);
  await Promise.all([
    a.run("create", "CREATE TABLE t (n INT)"),
    a.run("old", "CREATE TABLE t AS SELECT 7 AS n", { engine: "retired" }),
    a.run("create", "CREATE TABLE t AS SELECT 8 AS n", { namespace: "late" }),
    a.run("many", "SELECT * FROM range(5000)"),
  ]);
  await first.client.delete(KINDS.Engine, { name: "retired" });
  inserted = await a.run("insert", INSERT);
  failed = await a.run("typo", "SELECT nonsense");
  await a.run("edited", "SELECT 1");
  await a.run("from-cli", INSERT, { labels: { "fairslot.dev/submitted-via": "cli" } });
  await a.submit("running", FOREVER);
  await a.until("running", { state: "RUNNING" });
});

describe("backup", () => {
  test("copies the data while jobs write", async () => {
    let [writes, backingUp] = [1, true];
    const write = () => a.run(`write-${++writes}`, INSERT);
    await write();
    writesBefore = writes;
    const writer = (async () => {
      while (backingUp) await write();
    })();
    await a
      .fairslot()
      .ok("backup", file("live.tar.gz"))
      .finally(() => (backingUp = false));
    await writer;
    expect(statSync(file("live.tar.gz")).mode & 0o777).toBe(0o600);
    await expect.poll(() => readdirSync(join(first.dataDir, "scratch"))).toEqual([]);
  });

  test("works from the data directory too", async () => {
    await a.fairslot().ok("backup", "--data-dir", first.dataDir, file("direct.tar.gz"));
    expect(await a.fairslot().fails("backup", file("direct.tar.gz"))).toContain("exists already");
  });

  test("is for admins only, as is all else here", async () => {
    const user = { user: "ann" };
    await first.plane.kubectl("create clusterrole jobs --verb=* --resource=queryjobs".split(" "));
    await first.plane.kubectl("create clusterrolebinding ann --clusterrole=jobs --user=ann".split(" "));
    const headers = { authorization: `Bearer ${await first.plane.tokenFor(user)}` };
    for (const call of [
      "GET restore",
      "POST restore",
      "GET data",
      "POST data/team/adopt",
      "POST data/team/delete",
    ]) {
      const [method, path] = call.split(" ");
      expect((await fetch(`${first.operator.url}/fairslot/v1/${path}`, { method, headers })).status).toBe(
        403,
      );
    }
    const ann = a.fairslot(await first.plane.kubeconfigFor(user));
    expect(await ann.fails("backup", file("ann.tar.gz"))).toContain("may not get projectdata");
    expect(readdirSync(first.plane.folder).filter((name) => name.startsWith("ann.tar"))).toEqual([]);
  });
});

describe("restore into a new cluster", () => {
  test("refuses a cut archive, and one with other files, and keeps nothing of them", async () => {
    const other = pack();
    other.entry({ name: "history/../../outside" }, "text");
    other.finalize();
    const archives = [
      readFileSync(file("live.tar.gz")).subarray(0, -4),
      gzipSync(await buffer(other)),
      "text",
    ];
    const headers = {
      authorization: `Bearer ${second.plane.token}`,
      "content-type": "application/octet-stream",
    };
    for (const body of archives) {
      const reply = await fetch(`${second.operator.url}/fairslot/v1/restore`, {
        method: "POST",
        headers,
        body,
      });
      expect((await reply.json()).error.message).toContain("not a whole fairslot backup");
    }
    expect(readdirSync(join(second.dataDir, "scratch"))).toEqual([]);
    expect(existsSync(join(second.dataDir, "restore-staged"))).toBe(false);
    writeFileSync(file("cut.tar.gz"), archives[0]);
    expect(await b.fairslot().fails("restore", file("cut.tar.gz"))).toContain("not a whole fairslot backup");
  });

  test("gives each namespace its databases, whole, by name", async () => {
    await first.operator.stop("SIGKILL");
    await Promise.all([b.engine("default"), b.namespace("team")]);
    await b.fairslot().ok("restore", file("live.tar.gz"));
    await Promise.all([b.engine("retired"), b.namespace("late")]);
    expect(await b.row(`SELECT sum(n), count(*) >= ${2 * writesBefore} FROM t`)).toBe("0,true");
    expect(await b.row("FROM t", { engine: "retired" })).toBe("7");
    expect(await b.row("FROM t", { namespace: "late" })).toBe("8");
    const rows = await b.fairslot().ok("results", "many", "-n", "team", "-o", "csv");
    expect(rows.trim().split("\n")).toHaveLength(5001);
  });

  test("gives a job that had ended its old status, and holds one that had not", async () => {
    const count = await b.row(COUNT);
    for (const [name, query, { startTime, endTime, statistics, errorResult }] of [
      ["insert", INSERT, inserted],
      ["typo", "SELECT nonsense", failed],
    ]) {
      const status = await b.run(name, query);
      expect([status.startTime, status.endTime, status.statistics, status.errorResult]).toEqual([
        startTime,
        endTime,
        statistics,
        errorResult,
      ]);
    }
    await b.submit("running", FOREVER);
    await b.until("running", HELD);
    expect(await b.row(COUNT)).toBe(count);
    const sql = "SELECT count(*) AS n FROM `region-default`.INFORMATION_SCHEMA.JOBS WHERE job_id = 'insert'";
    expect(await b.fairslot().ok("query", sql, "-n", "team", "-o", "csv")).toMatch(/^n\s+1\s*$/);
  });

  test("runs a query of the CLI that has the id and SQL of a job in the backup", async () => {
    const count = Number(await b.row(COUNT));
    await b.fairslot().ok("query", INSERT, "--job-id", "from-cli", "-n", "team");
    expect(await b.row(COUNT)).toBe(String(count + 2));
  });

  test("runs a job that is then created again, also after a restart, and one with other SQL", async () => {
    const count = Number(await b.row(COUNT));
    await b.remove("insert");
    await second.restartOperator("SIGKILL");
    expect((await b.run("insert", INSERT)).origin).toBeUndefined();
    expect(await b.row(COUNT)).toBe(String(count + 2));
    expect((await b.run("edited", "SELECT 2")).preview.rows).toEqual([["2"]]);
    await b.until("running", HELD);
  });
});

describe("the data of a namespace that was deleted", () => {
  const late = { namespace: "late" };

  test("is not its successor's, until an admin has that adopt it", async () => {
    await b.recreate("late");
    expect(await b.row("FROM t", late)).not.toBe("8");
    const labels = { "velero.io/restore-name": "r" };
    await b.submit("create", "CREATE TABLE t AS SELECT 8 AS n", { ...late, labels });
    await b.until("create", HELD, "late");
    expect(await b.fairslot().ok("data", "ls")).toMatch(/late +\S+ +created again +default/);

    expect(await b.fairslot().fails("data", "adopt", "late")).toContain("--replace");
    await b.fairslot().ok("data", "adopt", "--all", "--replace");
    expect(await b.row("FROM t", late)).toBe("8");
    await b.until("create", { state: "DONE", conditions: [{ reason: "Restored" }] }, "late");
  });

  test("can be deleted, unlike a living one's", async () => {
    expect(await b.fairslot().fails("data", "rm", "team", "--force")).toContain("No data of team");
    await b.fairslot().ok("data", "rm", "late", "--force");
    expect(await b.fairslot().json("data", "ls")).toMatchObject([{ name: "late", engines: [], bytes: 0 }]);
    expect(await b.row("FROM t", late)).toBe("8");
  });
});

test("a restore over data is refused, or with --replace keeps that aside", async () => {
  await b.run("newer", "CREATE TABLE newer AS SELECT 9");
  expect(await b.fairslot().fails("restore", file("direct.tar.gz"))).toContain("--replace");
  const input = readFileSync(file("direct.tar.gz"));
  const { code, stderr } = await b
    .fairslot()
    .start(["restore", "-", "--data-dir", second.dataDir, "--replace"], input).ended;
  expect(code, stderr).toBe(0);
  await second.restartOperator("SIGKILL");
  expect(await b.row("SELECT sum(n) FROM t")).toBe("0");
  expect(await b.row("FROM newer")).not.toBe("9");
  expect(readdirSync(join(/kept in (\S+)\./.exec(stderr)[1], "engines", "default", "projects"))).toContain(
    "team",
  );
});
