import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { startFaultProxy } from "../../dev/fault-proxy.js";
import { useCluster } from "../support/cluster.js";
import { FOREVER } from "../support/scenario.js";
import { givenProject, JOB_USER, newUser, refused } from "./clients.js";

const cluster = useCluster();
const MIB = 2 ** 20;

/** Starts a request on its own connection. Nothing reads its reply until the test does. */
function openRequest({ user, projectId }, path: string, { headers = {}, ...options } = {}) {
  const url =
    cluster.operator.url + (path.startsWith("/") ? path : `/bigquery/v2/projects/${projectId}/${path}`);
  const outgoing = request(url, {
    agent: false,
    headers: { authorization: `Bearer ${user.token}`, ...headers },
    ...options,
  });
  outgoing.on("error", () => undefined);
  onTestFinished(() => void outgoing.destroy());
  return outgoing;
}

async function sendRequest(project, path: string, { body = undefined, ...options } = {}) {
  const [response] = await once(openRequest(project, path, options).end(body), "response");
  return response;
}

async function getResidentBytes() {
  const status = await readFile(`/proc/${cluster.operator.pid}/status`, "utf8");
  return Number(/VmRSS:\s+(\d+)/.exec(status)[1]) * 1024;
}

test("clients that do not read a 40 MB row hold little memory, and delay no other project", async () => {
  const [busy, quiet] = [await givenProject(cluster), await givenProject(cluster)];
  await busy.rows("CREATE TABLE wide AS SELECT repeat('x', 40000000) AS text");
  const [job] = await busy.bigquery.createQueryJob("FROM wide");
  await job.getQueryResults({ maxResults: 0, autoPaginate: false });
  const residentBytes = await getResidentBytes();

  const page = `queries/${job.id}`;
  const stream = `/fairslot/v1/projects/${busy.projectId}/jobs/${job.id}/result`;
  const paths = [
    ...Array(25).fill(page),
    ...Array(3).fill("datasets/main/tables/wide/data"),
    ...Array(10).fill(stream),
  ];
  const stalled = await Promise.all(paths.map((path) => sendRequest(busy, path)));
  expect(stalled.map(({ statusCode }) => statusCode)).toEqual(paths.map(() => 200));
  expect((await getResidentBytes()) - residentBytes).toBeLessThan(300 * MIB);

  const overLimit = await Promise.all(Array.from({ length: 30 }, () => sendRequest(busy, stream)));
  expect(await json(overLimit.find(({ statusCode }) => statusCode !== 200))).toMatchObject({
    error: refused(403, "rateLimitExceeded", `project ${busy.projectId}`),
  });
  expect(await quiet.rows("FROM range(50000)")).toHaveLength(50_000);

  for (const response of [stalled[0], stalled[25]])
    expect((await json(response)).rows[0].f[0].v === "x".repeat(40_000_000)).toBe(true);
  await expect.poll(async () => (await sendRequest(busy, stream)).statusCode).toBe(200);
});

test("bodies that are never finished use up only their sender's share", async () => {
  const [busy, quiet] = [await givenProject(cluster), await givenProject(cluster)];
  const outsider = { user: await newUser(cluster, JOB_USER, busy.projectId), projectId: quiet.projectId };
  const options = {
    method: "POST",
    headers: { "content-type": "application/json", "content-length": 2 * MIB },
  };
  const query = `SELECT 1 -- ${"x".repeat(1000)}`;
  const largeBody = JSON.stringify({ query }).padEnd(2 * MIB);
  for (const sender of [busy, outsider]) {
    const uploads = Array.from({ length: 20 }, () => openRequest(sender, "queries", options));
    for (const upload of uploads) upload.write("{");
    const [response] = await Promise.any(uploads.map((upload) => once(upload, "response")));
    expect(await json(response)).toMatchObject({ error: refused(403, "rateLimitExceeded", "bodies") });
    expect(await quiet.call("queries", largeBody)).toMatchObject({ code: 200 });
  }
});

test("held polls are charged to their project", async () => {
  const [busy, quiet] = [await givenProject(cluster), await givenProject(cluster)];
  await busy.limit({ apiRequestsPerSecond: 10_000 });
  const [job] = await busy.bigquery.createQueryJob(`${FOREVER} -- ${"x".repeat(170_000)}`);
  const polls = Array.from({ length: 230 }, () =>
    openRequest(busy, `queries/${job.id}?timeoutMs=200000`).end(),
  );
  const [response] = await Promise.any(polls.map((poll) => once(poll, "response")));
  expect(await json(response)).toMatchObject({ error: refused(403, "rateLimitExceeded", "open requests") });
  expect(await quiet.rows("SELECT 1 AS one")).toEqual([{ one: 1 }]);
});

test("a gzip body is limited by its decompressed size, and a damaged one is refused", async () => {
  const project = await givenProject(cluster);
  const post = async (body: Buffer, encoding = "gzip") => {
    const headers = { "content-type": "application/json", "content-encoding": encoding };
    return json(await sendRequest(project, "queries", { method: "POST", headers, body }));
  };
  const body = gzipSync(JSON.stringify({ query: "SELECT 7", timeoutMs: 60_000 }));
  expect(await post(body)).toMatchObject({ rows: [{ f: [{ v: "7" }] }] });
  expect(await post(gzipSync(Buffer.alloc(20 * MIB, " ")))).toMatchObject({ error: refused(413, "invalid") });
  expect(await post(body.subarray(0, -10))).toMatchObject({
    error: refused(400, "invalid", "not valid gzip"),
  });
  expect(await post(body, "br")).toMatchObject({ error: refused(400, "invalid", "Content-Encoding: br") });
  for (const [type, unread] of [
    ["text/csv", "not gzip"],
    [undefined, ""],
  ]) {
    const headers = { "content-encoding": "gzip", ...(type && { "content-type": type }) };
    for (const path of ["queries", `/fairslot/v1/projects/${project.projectId}/jobs/j/cancel`])
      expect(
        await json(await sendRequest(project, path, { method: "POST", headers, body: unread })),
      ).toHaveProperty("error");
  }
  expect(await post(body)).toMatchObject({ rows: [{ f: [{ v: "7" }] }] });
});

test.each([
  ["DELETE", "datasets/main/tables/t", {}, "tables.delete"],
  ["POST", "datasets/main/tables/t", { "x-http-method-override": "PATCH" }, "tables.patch"],
  ["GET", "datasets/main", {}, "datasets.get"],
  ["DELETE", "jobs/j/delete", {}, "jobs.delete"],
  ["POST", "/upload/bigquery/v2/projects/p/jobs", {}, "jobs.insert with an upload"],
  ["GET", "/v1/projects/p/locations/l/biReservation", {}, "GET /v1/projects/p/locations/l/biReservation"],
])("%s %s is refused by name, and not as missing", async (method, path, headers, name) => {
  const project = { user: { token: cluster.plane.token }, projectId: "default" };
  expect(await json(await sendRequest(project, path, { method, headers }))).toMatchObject({
    error: { ...refused(400, "notImplemented", name), status: "UNIMPLEMENTED" },
  });
});

test("the request that submits a write succeeds though its rows cannot be read", async () => {
  const { call, rows } = await givenProject(cluster);
  await rows("CREATE TABLE days (day DATE)");
  const reply = await call("queries", {
    query: "INSERT INTO days VALUES ('infinity') RETURNING day",
    timeoutMs: 60_000,
  });
  expect(reply).toMatchObject({ code: 200, jobComplete: false });
  const results = `queries/${reply.jobReference.jobId}`;
  expect(await call(`${results}?maxResults=0`)).toMatchObject({ jobComplete: true, numDmlAffectedRows: "1" });
  expect(await call(results)).toMatchObject({
    code: 400,
    reason: "resultUnavailable",
    message: expect.stringMatching(/committed.*infinity/),
  });
});

test("the destinationTable of a write names its Engine, if that is not the project's default", async () => {
  const { call, scenario, bigquery } = await givenProject(cluster);
  await scenario.apply("ProjectOptions", "options", { defaultEngine: "other" }, "a");
  const [job] = await bigquery.createQueryJob({
    query: "SELECT 5 AS n",
    destination: bigquery.dataset("_default").table("t"),
  });
  await job.getQueryResults();
  const getDataset = async () => (await job.getMetadata())[0].configuration.query.destinationTable.datasetId;
  await expect.poll(getDataset).toBe(`${scenario.engine}:_default`);
  expect(await call(`datasets/${await getDataset()}/tables/t/data`)).toMatchObject({
    rows: [{ f: [{ v: "5" }] }],
  });
});

test("a job that was created is never answered with an error that a client retries", async () => {
  const proxy = await startFaultProxy(cluster.plane);
  onTestFinished(() => proxy.stop());
  await cluster.operator.stop("SIGKILL");
  await cluster.startOperator({ kubeconfig: proxy.kubeconfig });
  const { call, rows } = await givenProject(cluster);
  await rows("CREATE TABLE runs (n INT)");
  const insert = (jobId: string) =>
    call("jobs", {
      jobReference: { jobId },
      configuration: { query: { query: "INSERT INTO runs VALUES (1)" } },
    });

  const lostReply = proxy.inject({ lose: "reply" }, { match: /^POST .*\/queryjobs/ });
  expect(await insert("first")).toMatchObject({ code: 200 });
  proxy.inject({ status: 504 }, { match: /^POST .*\/queryjobs/ });
  expect(await insert("timed-out")).toMatchObject({ code: 200 });
  let failedRead;
  const hold = async () =>
    void (failedRead = proxy.inject({ status: 503 }, { match: /^GET .*\/queryjobs\/second/ }));
  proxy.inject({ hold }, { match: /^POST .*\/queryjobs/ });
  expect(await insert("second")).toMatchObject({ code: 200 });

  expect([lostReply.hits, failedRead.hits]).toEqual([1, 1]);
  await expect.poll(() => rows("SELECT count(*) AS n FROM runs")).toEqual([{ n: 3 }]);
});
