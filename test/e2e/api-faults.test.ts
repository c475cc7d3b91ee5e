import { afterAll, beforeAll, expect, test } from "vitest";
import { type FaultProxy, startFaultProxy } from "../../dev/fault-proxy.js";
import { KINDS } from "../../operator/resources/kinds.js";
import { useCluster } from "../support/cluster.js";
import { pool } from "../support/scenario.js";

const cluster = useCluster({ controllerManager: true });
let proxy: FaultProxy;
const throughProxy = () => cluster.startOperator({ kubeconfig: proxy.kubeconfig });

beforeAll(async () => {
  proxy = await startFaultProxy(cluster.plane);
  await cluster.operator.stop();
  await throughProxy();
});
afterAll(() => proxy?.stop());

const INSERT = { query: "INSERT INTO t VALUES (1)" };
const statusOf = (job) => ({ match: new RegExp(`/${job}/status`) });
const countOf = async (s, job = "a-count") => (await s.run(job, "SELECT count(*) FROM t")).preview.rows[0][0];

async function givenTable(setting = {}) {
  const s = await cluster.given(setting);
  await s.run("a-table", "CREATE TABLE t (x INTEGER)");
  return s;
}

test.each([
  ["429 with Retry-After", { status: 429, retryAfterSeconds: 1 }],
  ["500", { status: 500 }],
  ["a passing 404", { status: 404 }],
  ["a lost request", { lose: "request" }],
  ["a lost reply", { lose: "reply" }],
])("a write runs once though its statuses meet %s", async (_, fault) => {
  const s = await givenTable();
  const injected = proxy.inject(fault, { ...statusOf("a-insert"), times: 2 });
  expect((await s.run("a-insert", INSERT)).statistics.affectedRows).toBe(1);
  expect([injected.hits, await countOf(s)]).toEqual([2, "1"]);
});

test("statuses that cannot be stored hold up no other project's job", async () => {
  const s = await cluster.given({});
  const stuck = Array.from({ length: 12 }, (_, index) => `a-stuck-${index}`);
  const injected = proxy.inject({ status: 403 }, { ...statusOf("a-stuck-\\d+"), times: Infinity });
  const ends = stuck.map((job) => s.run(job, "SELECT 1"));
  await expect.poll(() => injected.hits).toBeGreaterThan(2 * stuck.length);
  expect((await s.run("b-other", "SELECT 2")).preview.rows).toEqual([["2"]]);
  proxy.heal();
  expect((await Promise.all(ends)).map(({ preview }) => preview.rows)).toEqual(stuck.map(() => [["1"]]));
});

test("when deleting falls behind, more expired jobs are deleted at once", async () => {
  const s = await cluster.given({});
  const jobs = Array.from({ length: 6 }, (_, index) => `a-expired-${index}`);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const deletes = /^DELETE .*a-expired/;
  proxy.inject({ hold: () => released }, { match: deletes, times: Infinity });
  await Promise.all(jobs.map((job) => s.run(job, { query: "SELECT 1", ttlSecondsAfterFinished: 0 })));
  await expect
    .poll(() => new Set(proxy.requests.filter((line) => deletes.test(line))).size)
    .toBe(jobs.length);
  release();
  for (const job of jobs)
    await expect.poll(() => cluster.client.get(KINDS.QueryJob, s.ref(job))).toBeUndefined();
});

test("S1: no write is sent until RUNNING is stored, and an edit meanwhile is kept or obeyed", async () => {
  const s = await givenTable();
  const edit = (job, patch) => async () => {
    expect(await countOf(s, `${job}-before`)).toBe("0");
    await cluster.client.patch(KINDS.QueryJob, s.ref(job), patch);
  };
  proxy.inject({ hold: edit("a-cancel", { spec: { cancel: true } }) }, statusOf("a-cancel"));
  expect((await s.run("a-cancel", INSERT)).errorResult.reason).toBe("stopped");

  const patch = { metadata: { labels: { team: "x" } }, spec: { ttlSecondsAfterFinished: 999 } };
  proxy.inject({ hold: edit("a-label", patch) }, statusOf("a-label"));
  expect(await s.run("a-label", INSERT)).toMatchObject({
    observedGeneration: 2,
    statistics: { affectedRows: 1 },
  });
  expect(await cluster.client.get(KINDS.QueryJob, s.ref("a-label"))).toMatchObject(patch);
  expect(await countOf(s)).toBe("1");
});

test("a job that is created again under its name does not get its predecessor's status", async () => {
  const s = await cluster.given();
  const replace = async () => {
    await cluster.client.delete(KINDS.QueryJob, s.ref("a-reused"));
    await s.submit("a-reused", { query: "SELECT 'new'" });
  };
  proxy.inject({ hold: replace }, statusOf("a-reused"));
  expect((await s.run("a-reused", "SELECT 'old'")).preview.rows).toEqual([["new"]]);
});

test("jobs that are deleted or replaced while the operator is down free their places", async () => {
  const s = await cluster.given(pool(2));
  await s.submit(["a-deleted", "a-replaced", "a-waits"]);
  await s.running("a-deleted", "a-replaced");
  await cluster.operator.stop("SIGKILL");
  for (const job of ["a-deleted", "a-replaced"]) await cluster.client.delete(KINDS.QueryJob, s.ref(job));
  await s.submit("a-replaced");
  await throughProxy();
  await s.running("a-replaced", "a-waits");
  expect((await s.status("a-replaced")).execution.attempt).toBe(1);
});

test("what happens while the watch is lost is found by listing again", async () => {
  const s = await cluster.given(pool(2));
  await s.submit(["a-deleted", "a-cancelled", "a-waits"]);
  await s.running("a-deleted", "a-cancelled");
  proxy.network.refuse();
  proxy.network.cut();
  await cluster.client.delete(KINDS.QueryJob, s.ref("a-deleted"));
  await cluster.client.patch(KINDS.QueryJob, s.ref("a-cancelled"), { spec: { cancel: true } });
  await s.submit("a-new");
  const compacted = proxy.inject({ status: 410 }, { match: /queryjobs\?(?!.*labelSelector).*watch=true/ });
  proxy.network.heal();
  await s.running("a-new", "a-waits");
  expect(compacted.hits).toBe(1);
  await expect.poll(cluster.operator.output).toMatch(new RegExp(`jobcompleted.*${s.id("a")}/jobs/a-deleted`));
});

test("S4: deleting a namespace stops its jobs, and a new one of its name has none of its data", async () => {
  const s = await givenTable(pool(1));
  await s.submit(["a-1", "a-2"]);
  await s.running("a-1");
  await cluster.client.delete(KINDS.Namespace, { name: s.id("a") });
  expect((await s.run("b-1", "SELECT 1")).errorResult).toBeUndefined();
  await expect.poll(() => cluster.client.get(KINDS.Namespace, { name: s.id("a") })).toBeUndefined();
  await cluster.client.create(KINDS.Namespace, { metadata: { name: s.id("a") } });
  expect((await s.run("a-3", "FROM t")).errorResult.reason).toBe("notFound");
  await expect.poll(() => s.statusOf("Engine", "engine")).toMatchObject({ runningJobs: 0, pendingJobs: 0 });
});

test("a malformed job stops no other, and still ends", async () => {
  const s = await cluster.given(pool(1));
  await cluster.operator.stop();
  const statuses = {
    "a-no-engine": { state: "RUNNING" },
    "a-bad-token": {
      state: "RUNNING",
      engine: s.engine,
      placeInLine: "x",
      execution: { operator: "x", attempt: 1, token: "?" },
    },
    "a-bad-place": {
      state: "PENDING",
      placeInLine: "first",
      statement: { type: "SELECT", read: true },
      reservation: "gone",
    },
  };
  for (const [name, status] of Object.entries(statuses)) {
    await s.submit(name, { query: "SELECT 1" });
    const { metadata } = await cluster.client.get(KINDS.QueryJob, s.ref(name));
    await cluster.client.replaceStatus(KINDS.QueryJob, metadata, metadata, {
      observedGeneration: 1,
      ...status,
    });
  }
  await throughProxy();
  expect((await s.run("a-fine", "SELECT 1")).errorResult).toBeUndefined();
  expect((await s.done("a-bad-token")).errorResult.reason).toBe("outcomeUnknown");
  for (const job of ["a-no-engine", "a-bad-place"]) expect((await s.done(job)).preview.rows).toEqual([["1"]]);
});
