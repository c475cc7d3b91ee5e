import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startControlPlane } from "../../dev/control-plane.js";
import { startScheduledQueries } from "../../operator/controllers/scheduled-queries.js";
import { TTL_UNTIL_RECORDED } from "../../operator/controllers/scheduled-query/jobs.js";
import { KubeClient } from "../../operator/kube/client.js";
import { retrying } from "../../operator/kube/retry.js";
import { CREATED_BY, KINDS, SCHEDULED_BY } from "../../operator/resources/kinds.js";
import { log, throughProxy, untilTestEnds } from "../kube/widgets.js";

let plane, admin;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.installCrds();
  admin = await KubeClient.connect(plane);
});
afterAll(async () => {
  await admin?.close();
  await plane?.stop();
});

const Y = new Date().getUTCFullYear() + 1;
const manifest = (metadata, spec) => ({
  metadata,
  spec: { schedule: "@yearly", jitterSeconds: 0, job: { query: "select 1" }, ...spec },
});

/** A yearly schedule, a controller whose clock the test sets, and the test in the place of an engine. */
async function givenSchedule(spec = {}, { annotations, held } = {}) {
  const name = `s${randomUUID().slice(0, 8)}`;
  const { proxy, client } = await throughProxy(plane);
  const created = await admin.create(KINDS.ScheduledQuery, manifest({ name, annotations }, spec));
  let time = Date.parse(created.metadata.creationTimestamp);
  let stop;
  let ends = 0;
  const jobs = () => admin.list(KINDS.QueryJob, { labelSelector: `${SCHEDULED_BY}=${name}` });
  const status = async () => (await admin.get(KINDS.ScheduledQuery, { name })).status;
  const job = (run) =>
    admin.get(KINDS.QueryJob, { name: `${name}-${typeof run === "number" ? `${Y + run}0101-0000` : run}` });
  const short = ({ metadata }) => {
    const stamp = metadata.name.slice(name.length + 1);
    return stamp.endsWith("0101-0000") ? Number(stamp.slice(0, 4)) - Y : stamp;
  };
  const schedule = {
    name,
    proxy,
    created,
    job,
    status,
    start() {
      const controller = new AbortController();
      const running = startScheduledQueries({
        client,
        log,
        signal: controller.signal,
        held,
        now: () => time,
      });
      stop = () => (controller.abort(), running);
    },
    stop: () => stop(),
    /** Sets the clock to the summer after due time `n`; the first is 0. */
    pass: (n) => (time = Date.UTC(Y + n, 6)),
    /** Waits until the controller has acted on the edit. */
    async edit(change) {
      const { metadata } = await admin.patch(KINDS.ScheduledQuery, { name }, { spec: change });
      await expect.poll(status).toMatchObject({ observedGeneration: metadata.generation });
    },
    look: () => schedule.edit({ job: { query: `select '${randomUUID()}'` } }),
    hasJobs: (...runs) => expect.poll(async () => (await jobs()).map(short)).toEqual(runs),
    says: (reason, message = "") =>
      expect
        .poll(async () => (await status()).conditions?.[0])
        .toMatchObject({ reason, message: expect.stringContaining(message) }),
    async end(run, reason?) {
      const endTime = new Date(Date.now() + ++ends * 1000).toISOString();
      const errorResult = reason && { reason, message: reason, code: 400 };
      const done = { observedGeneration: 1, state: "DONE", endTime, errorResult };
      await expect.poll(() => job(run)).toBeDefined();
      const write = async () => {
        const { metadata } = await job(run);
        await admin.replaceStatus(KINDS.QueryJob, metadata, metadata, done);
      };
      await retrying(write, { log, signal: untilTestEnds(), when: (error) => error.status === 409 });
    },
  };
  schedule.start();
  onTestFinished(async () => {
    await stop();
    await admin.delete(KINDS.ScheduledQuery, { name });
  });
  await expect.poll(() => proxy.requests.some((line) => line.includes("labelSelector=fairslot"))).toBe(true);
  if (!held) await expect.poll(status).toMatchObject({ observedGeneration: 1 });
  return schedule;
}

const CREATE_JOB = /^POST .*queryjobs/;
const WRITE_STATUS = /scheduledqueries.*status/;

test("a due time gets a job that knows its owner, its creator and its time", async () => {
  const parameters = [
    { name: "at", from: "DueTime" },
    { name: "day", from: "DueDate" },
    { name: "n", value: 7 },
  ];
  const job = { query: "select $at, $day, $n", priority: "BATCH", parameters, ttlSecondsAfterFinished: 90 };
  const s = await givenSchedule({ timeZone: "Asia/Tokyo", job }, { annotations: { [CREATED_BY]: "ann" } });
  const [year] = (await s.status()).nextStartTime.split("-");
  s.pass(Number(year) + 1 - Y);

  await expect
    .poll(() => s.job(`${year}1231-1500`))
    .toMatchObject({
      metadata: {
        annotations: { [CREATED_BY]: "ann" },
        ownerReferences: [{ kind: "ScheduledQuery", uid: s.created.metadata.uid, controller: true }],
      },
      spec: {
        ...job,
        parameters: [
          { name: "at", type: "TIMESTAMP", value: `${year}-12-31 15:00:00+00:00` },
          { name: "day", type: "DATE", value: `${Number(year) + 1}-01-01` },
          { name: "n", value: 7 },
        ],
      },
    });
  expect(await s.status()).toMatchObject({ activeJobs: 1, lastJob: `${s.name}-${year}1231-1500` });
  expect(await plane.kubectl(["get", "sq", s.name])).toMatch(/@yearly +Asia\/Tokyo +True +Scheduled +1/);
});

test("after an outage Forbid runs every missed time in order, and history limits prune", async () => {
  const s = await givenSchedule({ successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 1 });
  await s.stop();
  s.pass(3);
  s.start();
  await s.says("Waiting", `${s.name}-${Y}0101-0000`);
  await s.hasJobs(0);
  await s.end(0);
  await s.end(1, "invalidQuery");
  await s.end(2);
  await s.hasJobs(1, 2, 3);
  await s.end(3, "timeout");
  await s.hasJobs(2, 3);
  expect(await s.status()).toMatchObject({
    activeJobs: 0,
    lastResult: { reason: "timeout" },
    lastSuccessfulTime: (await s.job(2)).status.endTime,
  });
});

test("a removed job does not come back after a restart, or when the clock goes back and forth", async () => {
  const s = await givenSchedule({ successfulJobsHistoryLimit: 0 });
  s.pass(0);
  await s.end(0);
  await s.hasJobs();
  await s.stop();
  s.pass(-1);
  s.start();
  await s.edit({ schedule: "0 0 1 1 *" });
  s.pass(0);
  await s.look();
  expect(s.proxy.writes(CREATE_JOB)).toBe(1);
});

test("until the status records a job, neither a TTL nor a history limit may remove it", async () => {
  const job = { query: "select 1", ttlSecondsAfterFinished: 0 };
  const s = await givenSchedule({ job, failedJobsHistoryLimit: 0, concurrencyPolicy: "Replace" });
  const fault = s.proxy.inject({ status: 500 }, { match: WRITE_STATUS, times: Infinity });
  s.pass(0);
  await expect.poll(() => fault.hits).toBeGreaterThan(1);
  await s.end(0, "timeout");
  const { hits } = fault;
  await expect.poll(() => fault.hits).toBeGreaterThan(hits + 1);
  await s.stop();
  expect((await s.job(0)).spec).toMatchObject({ cancel: false, ttlSecondsAfterFinished: TTL_UNTIL_RECORDED });

  s.proxy.heal();
  s.start();
  await s.hasJobs();
  await s.look();
  expect(s.proxy.writes(CREATE_JOB)).toBe(1);
});

test("the result of a job is reported, though it is removed the moment that it ends", async () => {
  const s = await givenSchedule();
  s.pass(0);
  await expect.poll(async () => (await s.job(0))?.metadata.generation).toBe(2);
  s.proxy.inject({ status: 500 }, { match: /^GET .*scheduledqueries\//, times: Infinity });
  await s.end(0, "timeout");
  await admin.delete(KINDS.QueryJob, (await s.job(0)).metadata);
  s.proxy.heal();
  await expect.poll(s.status).toMatchObject({ activeJobs: 0, lastResult: { reason: "timeout" } });
});

test("lost replies make no second job", async () => {
  const s = await givenSchedule();
  s.proxy.inject({ lose: "reply" }, { match: CREATE_JOB });
  s.proxy.inject({ lose: "reply" }, { match: WRITE_STATUS });
  s.pass(0);
  await expect.poll(async () => (await s.job(0))?.metadata.generation).toBe(2);
  expect((await s.job(0)).spec).not.toHaveProperty("ttlSecondsAfterFinished");
  expect(s.proxy.writes(CREATE_JOB)).toBe(1);
});

test("Allow starts jobs side by side, up to its limit", async () => {
  const s = await givenSchedule({ concurrencyPolicy: "Allow" });
  s.pass(30);
  await s.says("Waiting");
  await s.hasJobs(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
});

test("Replace cancels the active job, and starts the latest once that has ended", async () => {
  const s = await givenSchedule({ concurrencyPolicy: "Replace" });
  s.pass(0);
  await s.hasJobs(0);
  s.pass(2);
  await s.says("Waiting");
  await s.hasJobs(0);
  expect((await s.job(0)).spec.cancel).toBe(true);
  await s.end(0, "stopped");
  await s.hasJobs(0, 2);
});

test("times that pass while it is suspended, or before an edit, are never run", async () => {
  const s = await givenSchedule({ suspend: true, concurrencyPolicy: "Allow" });
  await s.says("Suspended");
  s.pass(1);
  await s.edit({ suspend: false });
  s.pass(2);
  await s.hasJobs(2);
  await s.edit({ schedule: "1 * * * *" });
  expect((await s.status()).nextStartTime).toBe(`${Y + 2}-07-01T00:01:00Z`);
  await s.hasJobs(2);
});

test("runNow runs once for each change, but not for the value that it was created with", async () => {
  const s = await givenSchedule({
    suspend: true,
    runNow: "2020-01-01T00:00:00Z",
    successfulJobsHistoryLimit: 0,
  });
  await s.edit({ runNow: "2021-02-03T05:06:07+01:00" });
  await s.end("20210203-040607-now1");
  await s.hasJobs();
  await s.look();
  expect(s.proxy.writes(CREATE_JOB)).toBe(1);
});

test("a day that was run by hand can be run again, while its first job is still kept", async () => {
  const s = await givenSchedule({ suspend: true });
  const runs = [
    ["2021-02-03T00:00:00Z", "20210203-000000-now1"],
    ["2021-02-04T00:00:00Z", "20210204-000000-now2"],
    ["2021-02-03T00:00:00Z", "20210203-000000-now3"],
  ];
  await s.look();
  for (const [runNow, job] of runs) {
    await s.edit({ runNow });
    await s.end(job);
  }
  await s.edit({ runNow: null });
  await s.edit({ runNow: "2021-02-03T00:00:00Z" });
  await s.end("20210203-000000-now4");
  expect(s.proxy.writes(CREATE_JOB)).toBe(4);
});

test("a runNow that would replace a waiting one is refused, so seven days give seven runs", async () => {
  const s = await givenSchedule({ suspend: true });
  const getTime = (day) => ({ runNow: `2021-02-0${day}T00:00:00Z` });
  await s.look();
  await s.edit(getTime(1));
  for (let day = 2; day <= 7; day++) {
    await s.edit(getTime(day));
    await expect(s.edit(getTime(8))).rejects.toThrow("wait until status.lastRunNow shows it");
    await s.end(`2021020${day - 1}-000000-now${day - 1}`);
    await expect.poll(s.status).toMatchObject({ lastRunNow: getTime(day).runNow });
  }
  expect(s.proxy.writes(CREATE_JOB)).toBe(7);
});

test("a job that is refused is named in the status, and created once it is let in", async () => {
  const s = await givenSchedule();
  s.proxy.inject({ status: 403 }, { match: CREATE_JOB, times: Infinity });
  s.pass(0);
  await s.says("JobRefused", "answered 403");
  s.proxy.heal();
  await s.says("Scheduled");
  await s.hasJobs(0);
});

test("a schedule that never comes is stalled until it is corrected", async () => {
  const s = await givenSchedule({ schedule: "0 0 31 2 *" });
  await s.says("InvalidSchedule", "no date matches");
  expect((await s.status()).conditions[1]).toMatchObject({ type: "Stalled", status: "True" });
  await s.edit({ schedule: "@yearly" });
  expect((await s.status()).conditions).toMatchObject([{ type: "Ready", status: "True" }]);
});

test("an operator that does not lead writes nothing", async () => {
  let asked = 0;
  const s = await givenSchedule({}, { held: () => (asked++, false) });
  s.pass(0);
  await expect.poll(() => asked).toBeGreaterThan(3);
  expect(s.proxy.writes()).toBe(0);
});

test.each([
  [{ schedule: "* * * * * *" }, "five cron fields"],
  [{ schedule: "TZ=UTC 0 3 * *" }, "five cron fields"],
  [{ timeZone: "Europe/Olso" }, "IANA time zone"],
  [{ timeZone: "+02:00" }, "IANA time zone"],
  [{ runNow: "2027-01-04T03:00:00+99:00" }, "spec.runNow"],
  [{ job: { query: "x", writeDisposition: "WRITE_APPEND" } }, "set destinationTable"],
  [{ job: { query: "x", parameters: [{ from: "DueTime", value: 1 }] } }, "from or value"],
  [{ name: "n".repeat(64) }, "at most 63"],
])("the API server refuses %j", async ({ name = "bad", ...spec }, message) => {
  await expect(admin.create(KINDS.ScheduledQuery, manifest({ name }, spec))).rejects.toThrow(message);
});
