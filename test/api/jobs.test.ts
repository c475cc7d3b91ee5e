import { BigQuery } from "@google-cloud/bigquery";
import { expect, test } from "vitest";
import { KINDS } from "../../operator/resources/kinds.js";
import { useCluster } from "../support/cluster.js";
import { FOREVER, pool } from "../support/scenario.js";
import { EDITOR, givenProject, JOB_USER, newUser, refused, VIEWER } from "./clients.js";

const cluster = useCluster();
const stateOf = async (job) => (await job.getMetadata())[0].status.state;

test("nothing but health answers without a token that Kubernetes accepts", async () => {
  const { as, projectId } = await givenProject(cluster);
  const { url } = cluster.operator;
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  for (const path of [
    "/bigquery/v2/projects",
    `/bigquery/v2/projects/${projectId}/jobs`,
    "/v1/projects/p/locations/l/reservations",
    "/no/such",
  ]) {
    const reply = await fetch(url + path);
    expect(await reply.json()).toMatchObject({ error: refused(401, "required") });
  }
  expect(await as({ token: "expired" }).call("jobs")).toMatchObject({ code: 401, reason: "authError" });
});

test("a query runs with its parameters bound, and its values arrive with every digit", async () => {
  const { rows } = await givenProject(cluster);
  const query = `SELECT $text AS text, $n + 1 AS n, 9223372036854775807 AS big, $at AS "at", NULL::INT AS "nothing",
    12345678901234567890.123456789::DECIMAL(29, 9) AS exact, 170141183460469231731687303715884105727::HUGEINT AS huge,
    '-inf'::DOUBLE AS low, 0.1::DOUBLE AS tenth, true AS yes, DATE '2027-01-02' AS day, '\\x00a\\x5C\\xFF'::BLOB AS bytes,
    TIMESTAMP '2027-01-02 03:04:05.000006' AS wall, 1 AS twice, 2 AS twice`;
  const params = { text: `'"]\\\n😀`, n: 41, at: BigQuery.timestamp("2027-01-02T03:04:05.678901Z") };
  const [row] = await rows({ query, params, wrapIntegers: true });
  expect(row).toMatchObject({
    text: params.text,
    n: { value: "42" },
    big: { value: "9223372036854775807" },
    at: { value: "2027-01-02T03:04:05.678901000Z" },
    nothing: null,
    low: -Infinity,
    tenth: 0.1,
    yes: true,
    day: { value: "2027-01-02" },
    bytes: Buffer.from([0, 97, 92, 255]),
    wall: { value: "2027-01-02T03:04:05.000006" },
    twice: { value: "1" },
    twice_1: { value: "2" },
  });
  expect([row.exact.toFixed(), row.huge.toFixed()]).toEqual([
    "12345678901234567890.123456789",
    "170141183460469231731687303715884105727",
  ]);
  expect(await rows({ query: "SELECT ? - ? AS d", params: [5, 3] })).toEqual([{ d: 2 }]);
  await expect(rows("SELEC 1")).rejects.toMatchObject(refused(400, "invalidQuery", "SELEC"));
});

test("a result is paged in order, from any row", async () => {
  const { bigquery, rows } = await givenProject(cluster);
  const query = "SELECT range AS n FROM range(2500)";
  const all = Array.from({ length: 2500 }, (_, n) => ({ n }));
  expect(await rows(query)).toEqual(all);

  const [job] = await bigquery.createQueryJob(query);
  const pages = [];
  for (let next = { maxResults: 1000, autoPaginate: false }; next;)
    [pages[pages.length], next] = await job.getQueryResults(next);
  expect(pages.map((page) => page.length)).toEqual([1000, 1000, 500]);
  expect(pages.flat()).toEqual(all);
  expect((await job.getQueryResults({ startIndex: "2498" }))[0]).toEqual(all.slice(2498));
  expect(await bigquery.createQueryStream({ query, maxResults: 2500 }).toArray()).toEqual(all);
});

test("a job queues, its poll is held, and it runs once the job ahead is cancelled", async () => {
  const { bigquery, call, scenario, user, audited } = await givenProject(cluster, pool(1));
  const [ahead] = await bigquery.createQueryJob(FOREVER);
  const [job] = await bigquery.createQueryJob({
    query: "SELECT 1 AS one",
    priority: "BATCH",
    labels: { team: "ads" },
  });
  expect(job.metadata.status).toEqual({ state: "PENDING" });
  expect(job.metadata.statistics.startTime).toBeUndefined();
  const results = job.getQueryResults();
  expect(await call(`queries/${job.id}?timeoutMs=200`)).toMatchObject({ code: 200, jobComplete: false });
  expect((await bigquery.getJobs({ stateFilter: "pending" }))[0].map(({ id }) => id)).toEqual([job.id]);

  await ahead.cancel();
  expect((await results)[0]).toEqual([{ one: 1 }]);
  await expect(ahead.getQueryResults()).rejects.toMatchObject(refused(499, "stopped"));
  expect(audited("jobservice.getqueryresults").length).toBeLessThan(10);
  expect((await job.getMetadata())[0]).toMatchObject({
    user_email: user.name,
    configuration: { labels: { team: "ads" }, query: { priority: "BATCH" } },
    statistics: { reservation_id: expect.stringContaining(scenario.id("prod")) },
  });
});

test("a job id is kept as given and never runs twice, also after its QueryJob is gone", async () => {
  const { bigquery, rows, projectId } = await givenProject(cluster);
  await rows("CREATE TABLE runs (n INT)");
  const insert = (jobId: string) => bigquery.createQueryJob({ jobId, query: "INSERT INTO runs VALUES (1)" });
  const outcomes = await Promise.allSettled([
    insert("_Daily_Run"),
    insert("_Daily_Run"),
    insert("_daily_run"),
  ]);
  expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual([409, undefined, undefined]);
  for (const id of ["_Daily_Run", "_daily_run"]) await bigquery.job(id).getQueryResults();

  const objects = () => cluster.client.list(KINDS.QueryJob, { namespace: projectId });
  for (const { metadata } of await objects())
    await cluster.client.patch(KINDS.QueryJob, metadata, { spec: { ttlSecondsAfterFinished: 0 } });
  await expect.poll(objects).toEqual([]);
  await expect(insert("_Daily_Run")).rejects.toMatchObject(refused(409, "duplicate", "_Daily_Run"));
  expect((await bigquery.job("_Daily_Run").getMetadata())[0].statistics.query.numDmlAffectedRows).toBe("1");
  expect((await bigquery.getJobs())[0].map(({ id }) => id)).toEqual(
    expect.arrayContaining(["_Daily_Run", "_daily_run"]),
  );
  expect(await rows("SELECT count(*) AS n FROM INFORMATION_SCHEMA.JOBS WHERE job_id = '_Daily_Run'")).toEqual(
    [{ n: 1 }],
  );
  expect(await rows("SELECT count(*) AS n FROM runs")).toEqual([{ n: 2 }]);
});

test("jobs.list marks a query that it cuts, so that its start cannot pass for the whole", async () => {
  const { call, rows } = await givenProject(cluster);
  const longQuery = `SELECT 1 ${" ".repeat(5000)} WHERE false`;
  for (const query of ["SELECT 1", longQuery]) await rows(query);
  const [long, short] = (await call("jobs?projection=full")).jobs;
  expect(short.configuration.query.query).toBe("SELECT 1");
  expect(long.configuration.query.query).toMatch(/^\[incomplete: use jobs.get] SELECT 1/);
  expect((await call(`jobs/${long.jobReference.jobId}`)).configuration.query.query).toBe(longQuery);
});

test("a repeated request id gives the first request's job", async () => {
  const { call, rows } = await givenProject(cluster);
  await rows("CREATE TABLE runs (n INT)");
  const request = { query: "INSERT INTO runs VALUES (1)", requestId: "once", timeoutMs: 60_000 };
  const replies = [
    ...(await Promise.all([call("queries", request), call("queries", request)])),
    await call("queries", request),
  ];
  for (const reply of replies)
    expect(reply).toMatchObject({ jobReference: replies[0].jobReference, numDmlAffectedRows: "1" });
  expect(await rows("SELECT count(*) AS n FROM runs")).toEqual([{ n: 1 }]);
});

test("a dry run gives the schema and changes nothing, and a destination's rows are the result", async () => {
  const { bigquery, rows, scenario } = await givenProject(cluster);
  const destination = bigquery.dataset("main").table("Made");
  const [dry] = await bigquery.createQueryJob({ query: "SELECT 1 AS one", dryRun: true });
  expect(dry.metadata.statistics.query.schema.fields).toMatchObject([{ name: "one", type: "INTEGER" }]);
  await bigquery.createQueryJob({ query: "CREATE TABLE made (n INT)", dryRun: true });
  expect(await destination.exists()).toEqual([false]);
  expect(await rows({ query: "SELECT 1 AS one", destination })).toEqual([{ one: 1 }]);
  const into = (engine) =>
    rows({ query: "SELECT 2 AS two", destination: bigquery.dataset(`${engine}:main`).table("there") });
  expect(await into(scenario.engine)).toEqual([{ two: 2 }]);
  await expect(into("other")).rejects.toMatchObject(refused(400, "invalid", 'whose location is "other"'));
});

test("what is not supported is refused by name, and so is a body that is too large or not JSON", async () => {
  const { bigquery, call, rows } = await givenProject(cluster);
  const query = "SELECT 1";
  await expect(rows({ query, clustering: { fields: ["a"] } })).rejects.toMatchObject(
    refused(400, "invalid", "configuration.query.clustering"),
  );
  await expect(rows({ query, useLegacySql: true })).rejects.toMatchObject(
    refused(400, "invalid", "useLegacySql"),
  );
  await expect(bigquery.dataset("d").query(query)).rejects.toMatchObject(
    refused(400, "invalid", "defaultDataset"),
  );
  await expect(rows({ query, params: [[1]] })).rejects.toMatchObject(refused(400, "invalid", "arrayType"));
  await expect(rows({ query, location: "US" })).rejects.toMatchObject(
    refused(404, "notFound", 'Engine "us"'),
  );
  expect((await call("jobs?parentJobId=x")).message).toContain("parentJobId");
  expect((await call("jobs", { configuration: { load: {} } })).message).toContain("configuration.load");
  expect(await call("queries", { query: "x".repeat(2 ** 21) })).toMatchObject({
    code: 413,
    reason: "invalid",
  });
  expect(await call("queries", "[".repeat(100_000))).toMatchObject({
    code: 400,
    message: expect.stringContaining("nested"),
  });
  expect(await call("queries", "{query")).toMatchObject({ code: 400, reason: "invalid" });
});

test("the caller's own rights decide what they run, see and read", async () => {
  const { bigquery, as, call, scenario, projectId } = await givenProject(cluster);
  const [job] = await bigquery.createQueryJob("SELECT 'private' AS word");
  await job.getQueryResults();
  const stranger = as(await newUser(cluster, JOB_USER, await scenario.project("b")));
  const viewer = as(await newUser(cluster, VIEWER));
  const denied = { code: 403, reason: "accessDenied" };

  for (const path of ["jobs", `jobs/${job.id}`, "jobs/none", `queries/${job.id}`])
    expect(await stranger.call(path)).toMatchObject(denied);
  expect(await stranger.call("queries", { query: "SELECT * FROM INFORMATION_SCHEMA.JOBS" })).toMatchObject(
    denied,
  );
  expect(await stateOf(viewer.bigquery.job(job.id))).toBe("DONE");
  expect(await viewer.call(`queries/${job.id}`)).toMatchObject(denied);
  for (const other of [stranger, viewer]) {
    expect(await other.call("queries", { query: "SELECT 1" })).toMatchObject(denied);
    expect(await other.call(`jobs/${job.id}/cancel`, "")).toMatchObject(denied);
    expect(await other.call("datasets/main/tables/t/data")).toMatchObject(denied);
    expect(await other.call("datasets/main/tables/t/insertAll", { rows: [{ json: {} }] })).toMatchObject(
      denied,
    );
  }
  expect((await call("/bigquery/v2/projects")).projects.map(({ id }) => id)).toEqual([projectId]);

  const [wide] = await viewer.bigquery.createQueryJob(
    "SELECT job_id FROM INFORMATION_SCHEMA.JOBS_BY_ORGANIZATION",
  );
  expect((await wide.getQueryResults())[0]).toContainEqual({ job_id: job.id });
  expect(await call(`queries/${wide.id}`)).toMatchObject({ code: 404 });
});

test("an error that quotes a row is shown to the project's members, and to a viewer only by its reason", async () => {
  const { bigquery, as, call, projectId } = await givenProject(cluster);
  const [job] = await bigquery.createQueryJob("SELECT reverse('terces')::INTEGER");
  await expect(job.getQueryResults()).rejects.toThrow("secret");
  const viewer = as(await newUser(cluster, VIEWER));
  const own = `/fairslot/v1/projects/${projectId}/jobs/${job.id}`;
  const view = (name) => ["queries", { query: `SELECT error_result FROM INFORMATION_SCHEMA.${name}` }];

  for (const request of [
    ...[[`jobs/${job.id}`], ["jobs?allUsers=true"], [own], [`${own}/why`]],
    ...[[`/fairslot/v1/jobs?project=${projectId}`], view("JOBS"), view("JOBS_TIMELINE_BY_ORGANIZATION")],
  ]) {
    expect(JSON.stringify(await call(...request)), request[0]).toContain("secret");
    const shown = JSON.stringify(await viewer.call(...request));
    expect(shown, request[0]).toContain("invalidQuery");
    expect(shown, request[0]).not.toContain("secret");
  }
});

test("admin DDL runs with the caller's rights, and its id stays taken across a restart", async () => {
  const { as, rows, scenario } = await givenProject(cluster);
  const query = `CREATE RESERVATION \`admin.region-${scenario.engine}.${scenario.id("made")}\` OPTIONS (slot_capacity = 3)`;
  await expect(rows(query)).rejects.toMatchObject(refused(403, "accessDenied"));
  const editor = await newUser(cluster, EDITOR);
  expect(await as(editor).rows({ query, jobId: "make" })).toMatchObject([
    { change: "created", name: scenario.id("made") },
  ]);

  await scenario.remove("Reservation", "made");
  await cluster.restartOperator("SIGKILL");
  await expect(as(editor).rows({ query, jobId: "make" })).rejects.toMatchObject(refused(409, "duplicate"));
});

test("the record of admin DDL is not taken for the data of a namespace that is gone", async () => {
  const { as, projectId, scenario } = await givenProject(cluster);
  const editor = as(await newUser(cluster, EDITOR));
  await editor.rows(`CREATE RESERVATION \`region-${scenario.engine}.${scenario.id("made")}\``);

  const headers = { authorization: `Bearer ${cluster.plane.token}` };
  const orphans = await (await fetch(`${cluster.operator.url}/fairslot/v1/data`, { headers })).json();
  expect(orphans.filter(({ name }) => name === projectId)).toEqual([]);
});

test("Google's client manages reservations and assignments", async () => {
  const { as, scenario, projectId, reservations } = await givenProject(cluster);
  const client = as(await newUser(cluster, EDITOR)).reservations();
  const parent = `projects/admin/locations/${scenario.engine.toUpperCase()}`;
  const make = async (name: string, reservation: object, by = client) =>
    (await by.createReservation({ parent, reservationId: scenario.id(name), reservation }))[0];
  const prod = await make("prod", {
    slotCapacity: 8,
    concurrency: 5,
    edition: "ENTERPRISE_PLUS",
    autoscale: { maxSlots: 2 },
  });
  const spare = await make("spare", {});
  expect(prod).toMatchObject({
    slotCapacity: "8",
    concurrency: "5",
    edition: "ENTERPRISE_PLUS",
    autoscale: { maxSlots: "2" },
  });
  await expect(make("prod", {})).rejects.toThrow("already exists");
  await expect(make("cheap", { edition: "STANDARD", concurrency: 1 })).rejects.toThrow("STANDARD");
  await expect(make("far", { secondaryLocation: "EU" })).rejects.toThrow("secondaryLocation");
  await expect(make("own", {}, reservations())).rejects.toThrow("forbidden");

  await client.updateReservation({
    reservation: { name: prod.name, slotCapacity: 1, ignoreIdleSlots: true },
    updateMask: { paths: ["concurrency", "ignore_idle_slots"] },
  });
  expect((await client.getReservation({ name: prod.name }))[0]).toMatchObject({
    slotCapacity: "8",
    concurrency: "0",
    ignoreIdleSlots: true,
  });
  const paged = client.listReservationsAsync({ parent, pageSize: 1 }, { autoPaginate: false });
  expect((await paged[Symbol.asyncIterator]().next()).value.name).toBe(prod.name);
  expect((await client.listReservations({ parent }))[0].map(({ name }) => name)).toEqual([
    prod.name,
    spare.name,
  ]);

  const assign = async (assignee: string) =>
    (await client.createAssignment({ parent: prod.name, assignment: { assignee, jobType: "QUERY" } }))[0];
  const search = async () =>
    (await client.searchAllAssignments({ parent, query: `assignee=projects/${projectId}` }))[0].map(
      ({ name }) => name,
    );
  const everyone = await assign("organizations/1");
  const own = await assign(`projects/${projectId}`);
  const [moved] = await client.moveAssignment({ name: own.name, destinationId: spare.name });
  expect(await search()).toEqual([own.name.replace(prod.name, spare.name)]);
  expect((await client.listAssignments({ parent: spare.name }))[0]).toMatchObject([
    { assignee: `projects/${projectId}`, jobType: "QUERY" },
  ]);
  await client.deleteAssignment({ name: moved.name });
  expect(await search()).toEqual([everyone.name]);
  await client.deleteReservation({ name: spare.name });
  await expect(client.getReservation({ name: spare.name })).rejects.toThrow("not found");
});

test("each call has an audit line, with no token and no SQL value in the log", async () => {
  const { call, audited, user, projectId } = await givenProject(cluster);
  await call("queries", { query: "SELECT 'swordfish'::INT", timeoutMs: 60_000 });
  await call(`jobs?access_token=${user.token}`);
  await expect.poll(() => audited("jobservice.list")).toHaveLength(1);
  expect(audited("jobservice.query")).toMatchObject([
    {
      resourceName: expect.stringContaining(`projects/${projectId}/jobs/`),
      authenticationInfo: { principalEmail: user.name },
      status: { code: 3 },
    },
  ]);
  for (const secret of ["swordfish", user.token]) expect(cluster.operator.output()).not.toContain(secret);
});

test("a full queue answers 403 at submit, the client does not retry, and the id stays free", async () => {
  const { bigquery, limit, audited } = await givenProject(cluster, pool(1));
  await limit({ queuedInteractiveJobs: 1 });
  const [running] = await bigquery.createQueryJob(FOREVER);
  const [queued] = await bigquery.createQueryJob("SELECT 1");
  const third = { query: "SELECT 3 AS n", jobId: "third" };
  await expect(bigquery.createQueryJob(third)).rejects.toMatchObject(
    refused(403, "quotaExceeded", "jobs that can be queued per project"),
  );
  await expect.poll(() => audited("jobservice.insert").map(({ status }) => status.code)).toEqual([0, 0, 7]);
  expect(audited("jobservice.insert")[2].status.message).toContain("Quota exceeded");

  await running.cancel();
  await queued.getQueryResults();
  expect((await bigquery.query(third))[0]).toEqual([{ n: 3 }]);
});

test("the client retries a rate limit until it recovers", async () => {
  const { bigquery, call, limit, audited } = await givenProject(cluster);
  await limit({ apiRequestsPerSecond: 0 });
  const listed = bigquery.getJobs();
  await expect.poll(() => audited("jobservice.list")[0]?.status.reason).toBe("rateLimitExceeded");
  await limit({ apiRequestsPerSecond: 1 });
  expect((await listed)[0]).toEqual([]);

  await expect.poll(() => call("jobs/none")).toMatchObject({ code: 403, reason: "rateLimitExceeded" });
  await expect.poll(() => call("jobs/none")).toMatchObject({ code: 404 });
});

test("a job that a table's rate refuses is retried under its request id, and runs", async () => {
  const { rows, limit, audited } = await givenProject(cluster);
  await limit({ tableUpdateRate: 0 });
  const created = rows("CREATE TABLE t (n INT)");
  await expect.poll(() => audited("jobservice.query")[0]?.status.reason).toBe("rateLimitExceeded");
  await limit({ tableUpdateRate: 5 });
  await created;
  expect(await rows("SELECT * FROM t")).toEqual([]);
});

test("requests at once are limited, and a caller who leaves frees their place", async () => {
  const { bigquery, call, limit, user, projectId } = await givenProject(cluster);
  const [job] = await bigquery.createQueryJob(FOREVER);
  await limit({ concurrentApiRequests: 1 });
  const leave = new AbortController();
  const url = `${cluster.operator.url}/bigquery/v2/projects/${projectId}/queries/${job.id}?timeoutMs=100000`;
  const hold = () =>
    fetch(url, { headers: { authorization: `Bearer ${user.token}` }, signal: leave.signal }).then(
      hold,
      () => undefined,
    );
  const held = hold();
  await expect.poll(() => call(`jobs/${job.id}`)).toMatchObject({ code: 403, reason: "quotaExceeded" });
  leave.abort();
  await held;
  await expect.poll(() => call(`jobs/${job.id}`)).toMatchObject({ code: 200 });
});

test("projects.list has a rate of its own", async () => {
  const { call, scenario } = await givenProject(cluster);
  await scenario.apply("QuotaPolicy", "all", {
    assignee: { organization: true },
    limits: { projectsListPerSecond: 1 },
  });
  await expect
    .poll(() => call("/bigquery/v2/projects"))
    .toMatchObject({ reason: "quotaExceeded", message: expect.stringContaining("project.lists") });
  await expect.poll(() => call("/bigquery/v2/projects")).toMatchObject({ code: 200 });
  await scenario.remove("QuotaPolicy", "all");
});
