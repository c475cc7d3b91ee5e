import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { QUOTA_NAMES, QUOTAS } from "../../src/quotas/catalogue.js";
import { JobQuotas } from "../../src/quotas/job-quotas.js";
import { limitsUnder } from "../../src/quotas/limits.js";
import { Quotas } from "../../src/quotas/quotas.js";

const SUBJECT = { project: "a", engine: "e", table: "t", user: "ann", method: "jobs.get" };
const HOUR = 3_600_000;

function given(limits = {}) {
  const dir = mkdtempSync(join(tmpdir(), "quotas-"));
  const path = join(dir, "use.ndjson");
  const clock = { now: Date.parse("2027-01-31T23:00:00Z"), stepMs: 0, projectCreatedAt: 0 };
  const inForce = limitsUnder([{ name: "policy", limits }]);
  const open = () =>
    new Quotas({
      limitsOf: () => inForce,
      path,
      log: pino({ enabled: false }),
      now: () => clock.now + clock.stepMs,
      monotonicNow: () => clock.now,
      createdAt: () => clock.projectCreatedAt,
    });
  const quotas = open();
  onTestFinished(() => {
    quotas.save();
    rmSync(dir, { recursive: true });
  });
  return { quotas, clock, open, path };
}

const ofKind = (...kinds: string[]) =>
  QUOTA_NAMES.filter((name) => kinds.includes(QUOTAS[name].limiter.kind));
const limitToTest = (name: string) => (QUOTAS[name].limit === Infinity ? 1e12 : QUOTAS[name].limit);

test.each(ofKind("refilling", "calendar"))(
  "%s is reached, refuses, and recovers when it said it would",
  (name) => {
    const limit = limitToTest(name);
    const { quotas, clock } = given({ [name]: limit });
    expect(quotas.charge(SUBJECT, { [name]: limit })).toBeUndefined();
    const more = { [name]: Math.ceil(limit / 2) };
    const { error, retryAfterMs } = quotas.charge(SUBJECT, more);
    expect(error).toMatchObject({ reason: QUOTAS[name].reason, code: 403 });
    expect(error.message).toMatch(new RegExp(`The limit ${name} is .*QuotaPolicy "policy".* Retry in `));
    expect(error.message).not.toMatch(/[{}]|undefined/);
    const [part] = QUOTAS[name].per.slice(-1);
    expect(quotas.check({ ...SUBJECT, [part]: "another" }, more)).toBeUndefined();
    clock.now += retryAfterMs - 1;
    expect(quotas.check(SUBJECT, more)).toBeDefined();
    clock.now += 1;
    expect(quotas.charge(SUBJECT, more)).toBeUndefined();
  },
);

test.each(ofKind("size"))("%s refuses only what is larger", (name) => {
  const limit = limitToTest(name);
  const { quotas } = given({ [name]: limit });
  expect(quotas.charge(SUBJECT, { [name]: limit + 1 })).toMatchObject({
    quota: name,
    retryAfterMs: undefined,
  });
  expect(quotas.charge(SUBJECT, { [name]: limit })).toBeUndefined();
});

test("a count at once recovers by release, and not by time", () => {
  const { quotas, clock } = given();
  quotas.charge(SUBJECT, { concurrentApiRequests: 300 });
  clock.now += HOUR;
  expect(quotas.charge({ ...SUBJECT, project: "b" }, { concurrentApiRequests: 1 }).error.reason).toBe(
    "quotaExceeded",
  );
  quotas.release(SUBJECT, { concurrentApiRequests: 1 });
  expect(quotas.charge(SUBJECT, { concurrentApiRequests: 1 })).toBeUndefined();
});

test("a refused charge takes nothing, and one above the whole limit is not told to retry", () => {
  const { quotas } = given({ copyJobsPerDay: 0 });
  const { error } = quotas.charge(SUBJECT, { loadJobsPerDay: 1, copyJobsPerDay: 1 });
  expect(error.message).toContain("waiting will not help");
  expect(quotas.inUse()).toEqual([]);
});

test("a refund after midnight takes nothing from the new day, and a clock that steps back gives nothing", () => {
  const { quotas, clock } = given();
  const chargedAt = clock.now;
  quotas.charge(SUBJECT, { queryBytesPerDay: 100 });
  clock.now += 2 * HOUR;
  quotas.charge(SUBJECT, { queryBytesPerDay: 30 });
  quotas.release(SUBJECT, { queryBytesPerDay: 100 }, chargedAt);
  clock.now = chargedAt;
  expect(quotas.used("queryBytesPerDay", SUBJECT)).toBe(30);
});

test.each([-HOUR, 7 * HOUR])(
  "a rate refills by elapsed time when the time of day steps by %i ms",
  (stepMs) => {
    const { quotas, clock } = given();
    quotas.charge(SUBJECT, { tableUpdateRate: 5 });
    clock.stepMs = stepMs;
    expect(quotas.used("tableUpdateRate", SUBJECT)).toBe(5);
    clock.now += 4000;
    expect(quotas.used("tableUpdateRate", SUBJECT)).toBe(3);
  },
);

test("a charge is on disk at once, in a file that stays small and outlives a torn line", () => {
  const { quotas, open, path } = given();
  for (let job = 0; job < 12_000; job++) quotas.charge(SUBJECT, { loadJobsPerDay: 1 });
  expect(readFileSync(path, "utf8").split("\n").length).toBeLessThan(3000);
  appendFileSync(path, '{"quota":"loadJobsPer');
  open().charge(SUBJECT, { loadJobsPerDay: 1 });
  expect(open().used("loadJobsPerDay", SUBJECT)).toBe(12_001);
  writeFileSync(path, '{"version":2}\n');
  expect(open).toThrow("a later release");
});

test("quotas hold while their file cannot be written, and are saved once it can", () => {
  const { quotas, open, path } = given({ loadJobsPerDay: 1 });
  mkdirSync(`${path}.partial`);
  expect(quotas.charge(SUBJECT, { loadJobsPerDay: 1 })).toBeUndefined();
  expect(quotas.charge(SUBJECT, { loadJobsPerDay: 1 })).toBeDefined();
  rmSync(`${path}.partial`, { recursive: true });
  quotas.save();
  expect(open().used("loadJobsPerDay", SUBJECT)).toBe(1);
});

const jobOf = (statement: object, rest = {}) => ({
  ...SUBJECT,
  jobType: "QUERY",
  keys: [],
  statement,
  ...rest,
});

test("a stream of DML uses up the update rate, and starves no job that waits for it", () => {
  const { quotas, clock } = given();
  const jobs = new JobQuotas(quotas);
  const insert = () => jobs.start(jobOf({ type: "INSERT", table: "t" }));
  const alter = () => jobs.start(jobOf({ type: "ALTER_TABLE", table: "t" }));
  for (let count = 0; count < 2000; count++) expect(insert()).toBeUndefined();
  expect(alter()).toMatchObject({ quota: "tableUpdateRate", retryAfterMs: 2000 });
  for (let step = 0; step < 20; step++, clock.now += 100) insert();
  expect(alter()).toBeUndefined();
  expect(quotas.used("tableModificationsPerDay", SUBJECT)).toBe(0);
});

test("jobs with no estimate take turns under a limit on bytes, and are charged afterwards", () => {
  const jobs = new JobQuotas(given({ queryBytesPerDay: 100 }).quotas);
  const [first, second] = [1, 2].map(() => jobOf({ type: "SELECT" }));
  const reserve = (job, spec = {}) => jobs.reserveBytes(job, { query: "", ...spec }, undefined);
  expect([reserve(first), reserve(second), reserve(first)]).toEqual(["takeTurns", "takeTurns", undefined]);
  expect(first.keys).toEqual(second.keys);
  jobs.settle(first, { statistics: { totalBytesProcessed: 150 } });
  expect(reserve(second)).toMatchObject({ reason: "quotaExceeded" });
  expect(reserve(second, { maximumBytesBilled: 1 })).toMatchObject({ reason: "invalid" });
});

test("a project that is created again has none of the old one's use, tables or users", () => {
  const { quotas, clock } = given();
  quotas.charge(SUBJECT, { tableModificationsPerDay: 5, queryBytesPerUserPerDay: 16 });
  expect(quotas.inUse()).toHaveLength(2);
  clock.projectCreatedAt = clock.now += 1000;
  expect(quotas.inUse()).toEqual([]);
  quotas.charge(SUBJECT, { queryBytesPerUserPerDay: 1 });
  expect(quotas.inUse()).toMatchObject([{ used: 1 }]);
});
