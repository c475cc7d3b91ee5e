import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startControlPlane } from "../../dev/control-plane.js";
import { FAIRSLOT, startOperator } from "../../dev/operator.js";
import { run } from "../../dev/process.js";
import { buildReleasedVersion } from "../../dev/released.js";
import { KubeClient } from "../../operator/kube/client.js";
import { KINDS } from "../../operator/resources/kinds.js";

/** Together they exceed the size at which history seals its log into a segment. */
const LONG_JOB_COUNT = 52;
const HISTORY_QUERY = `SELECT job_id, statement_type, state, creation_time, end_time, length(query) AS query_length,
  error_result.reason, total_bytes_processed FROM \`region-default\`.INFORMATION_SCHEMA.JOBS
  WHERE job_id LIKE 'stored-%' ORDER BY job_id`;

let plane, client, operator, program, released;
const getPath = (name) => join(plane.folder, name);

async function switchOperator(nextProgram, dataDirectory) {
  await operator?.stop("SIGKILL");
  program = nextProgram;
  operator = await startOperator({ program, kubeconfig: plane.kubeconfig, dataDir: getPath(dataDirectory) });
}

function runCli(...args) {
  const env = { KUBECONFIG: plane.kubeconfig, FAIRSLOT_SERVER: operator.url };
  return run(process.execPath, [program, ...args], { env });
}

const submitJob = (name, query, spec = {}) =>
  client.create(KINDS.QueryJob, { metadata: { name, namespace: "team" }, spec: { query, ...spec } });

function waitForState(name, state) {
  return vi.waitFor(async () => {
    const { status } = await client.get(KINDS.QueryJob, { name, namespace: "team" });
    expect(status.state).toBe(state);
    return status;
  }, 120_000);
}

const runJob = (name, query) => submitJob(name, query).then(() => waitForState(name, "DONE"));

async function readStoredData() {
  const { quotas } = JSON.parse(await runCli("quota", "-n", "team", "-o", "json"));
  return {
    history: await runCli("query", HISTORY_QUERY, "-n", "team", "-o", "csv"),
    result: await runCli("results", "stored-result", "-n", "team", "-o", "csv"),
    preview: await runCli("results", "stored-preview", "-n", "team", "-o", "csv"),
    bytesUsed: quotas.find(({ quota }) => quota === "queryBytesPerDay").uses[0]?.used,
  };
}

beforeAll(async () => {
  const [directory] = await Promise.all([
    buildReleasedVersion(),
    startControlPlane().then((started) => (plane = started)),
  ]);
  await plane.installCrds(join(directory, "crds"));
  client = await KubeClient.connect({ kubeconfig: plane.kubeconfig });
  await client.create(KINDS.Namespace, { metadata: { name: "team" } });
  await client.create(KINDS.Engine, { metadata: { name: "default" }, spec: { duckdb: {}, slots: 4 } });
  const spec = { assignee: { project: "team" }, limits: { queryBytesPerDay: "1Gi" } };
  await client.create(KINDS.QuotaPolicy, { metadata: { name: "budget" }, spec });
  await switchOperator(join(directory, "dist/operator/cli/main.js"), "data");

  await runJob("stored-table", "CREATE TABLE t AS SELECT range AS n, 'é' || range AS label FROM range(5000)");
  await runJob("stored-preview", "SELECT sum(n) AS total FROM t");
  await runJob("stored-failure", "SELECT nonsense");
  for (let index = 0; index < LONG_JOB_COUNT; index++)
    await runJob(`stored-long-${index}`, `SELECT '${"x".repeat(170_000)}' = ''`);
  await runJob("stored-result", "SELECT * FROM t ORDER BY n");
  await vi.waitFor(() => expect(readdirSync(getPath("data/history")).join()).toContain(".parquet"), 60_000);
  for (const name of ["stored-preview", "stored-result"])
    await client.delete(KINDS.QueryJob, { name, namespace: "team" });
  released = await readStoredData();
  await runCli("backup", getPath("released.tar.gz"));

  await submitJob("interrupted", "CREATE TABLE late AS SELECT 1 AS n WHERE sleep_ms(3000) IS NULL");
  await waitForState("interrupted", "RUNNING");
  await operator.stop("SIGKILL");
  await submitJob("queued", "SELECT 2");
  await plane.installCrds();
}, 900_000);

afterAll(async () => {
  await operator?.stop("SIGKILL");
  await client?.close();
  await plane?.stop();
});

test("the released version stored every kind of data", () => {
  expect(released.history.trim().split("\n")).toHaveLength(1 + 4 + LONG_JOB_COUNT);
  expect(released.result.trim().split("\n")).toHaveLength(5001);
  expect(released.preview).toMatch(/^total\s+12497500\s*$/);
  expect(released.bytesUsed).toBeGreaterThan(0);
});

describe.each([
  ["its data directory", "upgraded", () => switchOperator(FAIRSLOT, "data")],
  [
    "its backup",
    "restored",
    async () => {
      await switchOperator(FAIRSLOT, "empty");
      await runCli("restore", "--replace", getPath("released.tar.gz"));
    },
  ],
])("this version opens %s", (_, prefix, open) => {
  beforeAll(open);

  test("history, results and quota use are unchanged", async () => {
    expect(await readStoredData()).toEqual(released);
  });

  test("the project's database is whole and writable", async () => {
    const script = "INSERT INTO t VALUES (-1, 'new'); SELECT count(*), sum(n), max(label) FROM t";
    expect((await runJob(`${prefix}-write`, script)).preview.rows).toEqual([["5001", "12497499", "é999"]]);
  });

  test("the jobs that it left unfinished have run once", async () => {
    expect((await waitForState("queued", "DONE")).preview.rows).toEqual([["2"]]);
    expect(await waitForState("interrupted", "DONE")).toMatchObject({ conditions: [{ type: "Complete" }] });
  });
});
