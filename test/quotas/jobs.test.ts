import { describe, expect, test } from "vitest";
import { fairslotWith } from "../cli/fairslot.js";
import { useCluster } from "../support/cluster.js";
import { FOREVER, many } from "../support/scenario.js";
import { policyFor } from "./given.js";

const cluster = useCluster();

/** Project `a`, with a table whose column `n` holds 800,000 bytes. */
async function givenTable(setting = {}) {
  const s = await cluster.given(setting);
  await s.run("a-setup", "CREATE TABLE t AS SELECT range AS n, 'abcd' || range % 10 AS s FROM range(100000)");
  return { s, limit: policyFor(s, "a") };
}
const SCAN = "SELECT sum(n) FROM t";
const refused = (reason: string, code: number, message: string) => ({
  reason,
  code,
  message: expect.stringContaining(message),
});

describe("bytes", () => {
  test("a dry run estimates the columns that are scanned, in views and scripts too", async () => {
    const { s } = await givenTable();
    await s.run("a-view", 'CREATE VIEW "My view" AS SELECT n FROM t');
    const estimates = [
      [{ query: "SELECT 1" }, 0],
      [{ query: SCAN }, 800_000],
      [
        { query: "SELECT sum(n) FROM t WHERE s = $x", parameters: [{ name: "x", value: "abcd1" }] },
        1_300_000,
      ],
      [{ query: 'CREATE TABLE u AS FROM "My view"' }, 800_000],
      [{ query: `SELECT ';'; ${SCAN}` }, 800_000],
      [{ query: 'CREATE VIEW a AS FROM "My view"; CREATE OR REPLACE VIEW b AS FROM a; FROM b' }, 800_000],
      [{ query: 'ALTER VIEW "My view" RENAME TO z; FROM z' }, 800_000],
      [{ query: "CREATE VIEW unread AS FROM t; SELECT 1" }, 0],
      [{ query: 'CREATE TEMP TABLE x (n INT); INSERT INTO t (n) FROM x JOIN "My view" USING (n)' }, 800_000],
    ];
    for (const [index, [spec, bytes]] of estimates.entries()) {
      const { statistics } = await s.run(`a-${index}`, { ...spec, dryRun: true });
      expect(statistics.totalBytesProcessed, spec.query).toBe(bytes);
    }
  });

  test("maximumBytesBilled fails a job before it writes, and a policy's holds too", async () => {
    const { s, limit } = await givenTable();
    const query = `CREATE TABLE u AS ${SCAN}`;
    expect((await s.run("a-1", { query, maximumBytesBilled: 799_999 })).errorResult).toEqual(
      refused(
        "bytesBilledLimitExceeded",
        400,
        "Query exceeded limit for bytes billed: 799999. 800000 or higher required.",
      ),
    );
    expect((await s.run("a-2", { query, maximumBytesBilled: 800_000 })).errorResult).toBeUndefined();
    await limit({ maximumBytesBilled: "1k" });
    expect((await s.run("a-3", { query: SCAN, maximumBytesBilled: 1e9 })).errorResult.message).toContain(
      s.id("quota"),
    );
  });

  test("in a reservation, a daily limit on bytes says that it is not enforced, and an estimate is reported", async () => {
    const { s, limit } = await givenTable();
    await limit({ queryBytesPerDay: 1 });
    await s.set({ engine: null, reservations: { prod: { slotCapacity: 2 } }, assignments: { a: "prod" } });
    await expect
      .poll(() => s.statusOf("QuotaPolicy", "quota"))
      .toMatchObject({
        notEnforced: [
          { quota: "queryBytesPerDay", engine: s.engine, message: expect.stringContaining(s.id("prod")) },
        ],
        conditions: [{ reason: "NotEnforced" }],
      });
    const { statistics } = await s.run("a-1", { query: SCAN, maximumBytesBilled: 1e9 });
    expect(statistics.totalBytesProcessed).toBe(800_000);
  });

  test.each([
    ["queryBytesPerDay", "custom quota for QueryUsagePerDay"],
    ["freeQueryBytesPerMonth", "Your project exceeded quota for free query bytes scanned"],
  ])("%s lets through only as many simultaneous jobs as fit", async (quota, message) => {
    const { s, limit } = await givenTable();
    await limit({ [quota]: "2.5MB" }, { paused: true });
    await s.flood(many("a", 8), { query: SCAN });
    await limit({ [quota]: "2.5MB" });
    const errors = (await Promise.all(many("a", 8).map((job) => s.done(job)))).flatMap(
      (job) => job.errorResult ?? [],
    );
    expect(errors).toEqual(Array(5).fill(refused("quotaExceeded", 403, message)));
    await limit({ [quota]: "4MB" });
    expect((await s.run("a-again", SCAN)).statistics.totalBytesProcessed).toBe(800_000);
  });

  test("each user has bytes of their own, a failed job costs none, and a reservation is exempt", async () => {
    const { s, limit } = await givenTable({ reservations: { prod: { slotCapacity: 1 } } });
    await limit({ queryBytesPerUserPerDay: "1MB" });
    const as = async (user: string, job: string, query = SCAN) => {
      await s.submit(job, { query }, { annotations: { "fairslot.dev/created-by": user } });
      return (await s.done(job)).errorResult;
    };
    expect((await as("ann", "a-0", "SELECT sum(n), error('no' || sum(n)) FROM t")).reason).toBe(
      "invalidQuery",
    );
    expect(await as("ann", "a-1")).toBeUndefined();
    expect(await as("ann", "a-2")).toEqual(refused("quotaExceeded", 403, "QueryUsagePerUserPerDay"));
    expect(await as("bob", "a-3")).toBeUndefined();
    await s.assign("a", "prod");
    expect(await as("ann", "a-4")).toBeUndefined();
  });

  test("spillBytes stops a sort that outgrows it", async () => {
    const s = await cluster.given({ engine: { slots: 1, duckdb: { projectMemoryLimitMb: 64 } } });
    const limit = policyFor(s, "a");
    const query =
      "SELECT max(r) FROM (SELECT row_number() OVER (ORDER BY x) + strlen(x) AS r FROM (SELECT range || repeat('x', 200) AS x FROM range(500000)))";
    await limit({ spillBytes: "1Mi" });
    expect((await s.run("a-1", query)).errorResult).toEqual(
      refused("quotaExceeded", 403, "total shuffle size limit"),
    );
    await limit({ spillBytes: "unlimited" });
    expect((await s.run("a-2", query)).errorResult).toBeUndefined();
  });
});

describe("tables", () => {
  const append = { query: "SELECT 1 AS n", destinationTable: "log", writeDisposition: "WRITE_APPEND" };

  test("by default one table's updates all take effect, 20 wait, and the next is refused", async () => {
    const { s } = await givenTable();
    await s.submit("a-0", { query: `UPDATE t SET n = 5 WHERE n = 0; ${FOREVER}` });
    await s.running("a-0");
    await s.flood(many("a", 20), { query: "UPDATE main.T SET n = n - 1 WHERE n <= 0" });
    expect((await s.waiting("a-20", "KeyLimit")).conditions[0].message).toContain(
      "1 of 1 UPDATE, DELETE and MERGE jobs on table t",
    );
    expect((await s.run("a-21", "DELETE FROM t")).errorResult).toEqual(
      refused("resourcesExceeded", 400, "Too many DML statements outstanding against table t, limit is 20."),
    );
    expect((await s.run("a-insert", "INSERT INTO t VALUES (7, '')")).errorResult).toBeUndefined();
    await s.cancel("a-0");
    await Promise.all(many("a", 20).map((job) => s.done(job)));
    expect((await s.run("a-min", "SELECT min(n) FROM t")).preview.rows).toEqual([["-20"]]);
  });

  test("the update rate holds a job until there is room, refuses the API's, and never holds DML", async () => {
    const s = await cluster.given();
    await policyFor(s, "a")({ tableUpdateRate: 1 });
    await s.submit(["a-1", "a-2"], append);
    await s.submit("a-api", append, { labels: { "fairslot.dev/submitted-via": "api" } });
    expect((await s.done("a-api")).errorResult).toEqual(
      refused(
        "rateLimitExceeded",
        403,
        "Exceeded rate limits: too many table update operations for this table",
      ),
    );
    expect((await s.waiting("a-2", "RateLimit")).conditions[0].message).toContain("table log");
    const first = await s.done("a-1");
    expect((await s.run("a-insert", "INSERT INTO log VALUES (2)")).errorResult).toBeUndefined();
    const second = await s.done("a-2");
    expect(second.errorResult).toBeUndefined();
    expect(Date.parse(second.startTime) - Date.parse(first.startTime)).toBeGreaterThan(9000);
  });

  test("a script's CREATE TABLE AS statements each count, but for temporary tables", async () => {
    const s = await cluster.given();
    await policyFor(s, "a")({ tableModificationsPerDay: 3 });
    const twice = (table: string) => `CREATE OR REPLACE ${table} AS SELECT 1;`.repeat(2);
    const script = twice("TABLE kept") + twice("TEMP TABLE scratch").repeat(2);
    expect((await s.run("a-1", script)).errorResult).toBeUndefined();
    expect((await s.run("a-2", script)).errorResult).toEqual(
      refused("quotaExceeded", 403, "tableModificationsPerDay"),
    );
  });

  test("modifications and CREATE MODEL count though they fail, and their use outlives a kill", async () => {
    const s = await cluster.given();
    const limit = policyFor(s, "a");
    const model = "/* train */ create or replace model m AS SELECT 1";
    await limit({ tableModificationsPerDay: 2, createModelStatements: 1 });
    await s.run("a-1", append);
    await s.run("a-dry", { ...append, dryRun: true });
    expect((await s.run("a-2", { ...append, query: "SELEKT" })).errorResult.reason).toBe("invalidQuery");
    expect((await s.run("a-m1", model)).errorResult.reason).toBe("invalidQuery");
    await cluster.restartOperator("SIGKILL");

    expect((await s.run("a-3", append)).errorResult).toEqual(
      refused("quotaExceeded", 403, "Your table exceeded quota for imports or query appends per table"),
    );
    expect((await s.run("a-m2", model)).errorResult).toEqual(
      refused("quotaExceeded", 403, "CREATE MODEL queries per project"),
    );
    expect((await s.run("a-4", "INSERT INTO log VALUES (2)")).errorResult).toBeUndefined();
    await s.remove("QuotaPolicy", "quota");
    await limit({});
    expect((await s.run("a-5", append)).errorResult).toBeUndefined();
    expect((await s.run("a-m3", model)).errorResult.reason).toBe("invalidQuery");
  });
});

describe("jobs", () => {
  test("queries that call a remote function take turns, and hold no other", async () => {
    const s = await cluster.given({ engine: { remoteFunctions: ["main.Sleep_ms"] } });
    await policyFor(s, "a")({ remoteFunctionQueries: 1 });
    await s.submit(["a-1", "a-2"]);
    expect((await s.waiting("a-2", "KeyLimit")).conditions[0].message).toContain("remote functions");
    await s.submit("a-api", {}, { labels: { "fairslot.dev/submitted-via": "api" } });
    expect((await s.done("a-api")).errorResult).toEqual(
      refused("rateLimitExceeded", 403, "too many concurrent queries with remote functions for this project"),
    );
    expect((await s.run("a-3", "SELECT 1 AS sleep_ms")).errorResult).toBeUndefined();
    await s.cancel("a-1");
    await s.running("a-2");
  });

  test("run time and query length", async () => {
    const s = await cluster.given();
    const limit = policyFor(s, "a");
    await limit({ runTimeMs: 50, queryLength: FOREVER.length });
    expect((await s.run("a-1", FOREVER)).errorResult).toEqual(
      refused("timeout", 400, "timed out after 50 ms"),
    );
    expect((await s.run("a-2", `${FOREVER};`)).errorResult).toEqual(
      refused("invalid", 400, "The query is too large"),
    );
    await limit({ runTimeMs: "unlimited" });
    expect((await s.run("a-3", "SELECT sleep_ms(100) AS longer")).errorResult).toBeUndefined();
  });

  test("a paused project's jobs wait, as many as its queues hold, and a narrower policy lifts the pause", async () => {
    const s = await cluster.given();
    const labels = { [s.id("tier")]: "trial" };
    await Promise.all([s.project("a", labels), s.project("b")]);
    const limits = { queuedInteractiveJobs: 1, queuedBatchJobs: 0 };
    await s.apply("QuotaPolicy", "trial", {
      assignee: { selector: { matchLabels: labels } },
      paused: true,
      limits,
    });
    await s.submit("a-1", { query: "SELECT 1" });
    expect((await s.waiting("a-1", "ProjectPaused")).conditions[0].message).toContain(s.id("trial"));
    for (const priority of ["INTERACTIVE", "BATCH"]) {
      expect((await s.run(`a-${priority.toLowerCase()}`, { priority })).errorResult).toEqual(
        refused("quotaExceeded", 403, "max number of jobs that can be queued per project"),
      );
    }
    expect((await s.run("b-1", "SELECT 1")).errorResult).toBeUndefined();
    await policyFor(s, "a")({}, { paused: false });
    expect((await s.done("a-1")).errorResult).toBeUndefined();
    expect((await s.run("a-2", { query: "SELECT 1", priority: "BATCH" })).errorResult).toBeUndefined();
  });

  test("a policy's status says where it has no effect", async () => {
    const s = await cluster.given();
    await policyFor(s, "a")({ partitionModificationsPerDay: 5, loadJobsPerDay: 1 });
    await s.apply("QuotaPolicy", "second", {
      assignee: { project: s.id("a") },
      limits: { loadJobsPerDay: 2 },
    });
    const { notEnforced, conditions } = await s.statusOf("QuotaPolicy", "quota");
    expect(notEnforced).toContainEqual({
      quota: "partitionModificationsPerDay",
      engine: s.engine,
      message: expect.any(String),
    });
    expect(conditions).toMatchObject([{ status: "True", reason: "NotEnforced" }]);
    expect((await s.statusOf("QuotaPolicy", "second")).conditions[0].message).toContain(
      "decides loadJobsPerDay",
    );
  });
});

test("fairslot quota shows a project's use to those who may see its jobs", async () => {
  const { s, limit } = await givenTable();
  await limit({ queryBytesPerDay: "8MB" });
  await s.run("a-1", SCAN);
  await s.submit(["a-2", "a-3"], { query: `DELETE FROM t WHERE false; ${FOREVER}` });
  await s.waiting("a-3", "KeyLimit");
  const as = (KUBECONFIG: string) =>
    fairslotWith({ KUBECONFIG, FAIRSLOT_SERVER: cluster.operator.url }, ["-n", s.id("a")]);

  const text = await as(cluster.plane.kubeconfig).ok("quota");
  expect(text).toMatch(new RegExp(`queryBytesPerDay +- +800 kB \\(10%\\) +8 MB a day +${s.id("quota")}`));
  expect(text).toMatch(/runningDmlPerTable +\S+ t +1 statement \(100%\) +1 statement/);
  expect(text).toMatch(/queuedDmlPerTable +\S+ t +1 statement \(5%\) +20 statements/);
  expect(text).toContain(`partitionModificationsPerDay is not enforced on engine "${s.engine}"`);
  expect(
    await as(cluster.plane.kubeconfig).fails(
      "query",
      "--engine",
      s.engine,
      "--maximum_bytes_billed=1k",
      SCAN,
    ),
  ).toContain("800000 or higher");
  expect(await as(await cluster.plane.kubeconfigFor({ user: "stranger" })).fails("quota")).toContain(
    "jobrecords",
  );
});
