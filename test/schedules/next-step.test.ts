import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_ACTIVE_JOBS, nextStep } from "../../src/schedules/next-step.js";
import { localDate, Timetable } from "../../src/schedules/timetable.js";

const at = Date.parse;
const MINUTE = 60_000;
const timetableOf = (schedule, { timeZone = "UTC", jitterSeconds = 0, seed = "a/b" } = {}) =>
  new Timetable({ schedule, timeZone, jitterSeconds }, seed);

function dueTimes(timetable, from, count) {
  let due = at(from);
  return Array.from({ length: count }, () => {
    due = timetable.dueAfter(due);
    return new Date(due).toISOString().slice(5, 16);
  });
}

describe("a timetable", () => {
  test.each([
    [
      "a skipped time runs after the gap",
      "30 2 * * *",
      "2027-03-27",
      ["03-27T01:30", "03-28T01:00", "03-29T00:30"],
    ],
    ["a repeated time runs once", "30 2 * * *", "2027-10-30", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]],
    ["so does one of a list", "30 2,14 * * *", "2027-10-31", ["10-31T00:30", "10-31T13:30", "11-01T01:30"]],
    [
      "every hour means every real hour",
      "30 * * * *",
      "2027-10-31",
      ["10-31T00:30", "10-31T01:30", "10-31T02:30"],
    ],
  ])("in Oslo, %s", (_, schedule, from, expected) => {
    expect(dueTimes(timetableOf(schedule, { timeZone: "Europe/Oslo" }), from, 3)).toEqual(expected);
  });

  test.each([
    ["@weekly", ["01-10T00:00", "01-17T00:00"]],
    [" 0  9 * * mon-fri\n", ["01-04T09:00", "01-05T09:00"]],
    ["0 0 L * *", ["01-31T00:00", "02-28T00:00"]],
    ["5/20 * * * *", ["01-04T00:05", "01-04T00:25"]],
    ["0 0 13 * 5", ["01-08T00:00", "01-13T00:00"]],
  ])("reads %j", (schedule, expected) => {
    expect(dueTimes(timetableOf(schedule), "2027-01-04", 2)).toEqual(expected);
  });

  test.each([
    ["0 0 31 2 *", "UTC", "no date matches"],
    ["61 * * * *", "UTC", "61"],
    ["* * * * *", "Mars/Olympus", "Mars/Olympus"],
  ])("refuses %j in %s", (schedule, timeZone, message) => {
    expect(() => timetableOf(schedule, { timeZone })).toThrow(message);
  });

  test("jitter is stable, spreads schedules out, and ends before the next due time", () => {
    const due = at("2027-01-04T03:00Z");
    const delays = (schedule) =>
      Array.from({ length: 200 }, (_, i) =>
        timetableOf(schedule, { jitterSeconds: 600, seed: `a/${i}` }),
      ).map((timetable) => timetable.startOf(due) - due);
    const hourly = delays("@hourly");
    expect(delays("@hourly")).toEqual(hourly);
    expect(new Set(hourly.map((delay) => Math.floor(delay / MINUTE))).size).toBe(10);
    expect(Math.max(...delays("* * * * *"))).toBeLessThan(MINUTE);
  });

  test("a due date is the zone's", () => {
    expect(localDate(at("2027-01-04T23:30Z"), "Europe/Oslo")).toBe("2027-01-05");
  });
});

describe("the next step", () => {
  const base = {
    timetable: timetableOf("@hourly"),
    concurrencyPolicy: "Forbid",
    missedRuns: "RunAll",
    handledUntil: at("2027-01-04T00:00Z"),
    requested: undefined,
    activeJobs: 0,
  };
  const hour = (n) => base.handledUntil + n * 60 * MINUTE;
  const run = (action, n, manual = false) => ({ action, run: { due: hour(n), manual } });

  test.each([
    ["the oldest missed run starts", {}, run("start", 1)],
    ["or only the latest", { missedRuns: "RunLatest" }, run("start", 3)],
    ["Forbid waits", { activeJobs: 1 }, run("wait", 1)],
    ["Allow does not", { activeJobs: 1, concurrencyPolicy: "Allow" }, run("start", 1)],
    ["until its limit", { activeJobs: MAX_ACTIVE_JOBS, concurrencyPolicy: "Allow" }, run("wait", 1)],
    ["Replace cancels, for the latest", { activeJobs: 1, concurrencyPolicy: "Replace" }, run("cancel", 3)],
    [
      "a manual run needs no timetable",
      { timetable: undefined, requested: hour(-9) },
      run("start", -9, true),
    ],
    ["nothing is due", { handledUntil: hour(3) }, { action: "sleep", until: hour(4) }],
    ["suspended", { timetable: undefined }, { action: "sleep", until: Infinity }],
  ])("%s", (_, state, expected) => {
    expect(nextStep({ ...base, ...state }, hour(3))).toEqual(expected);
  });

  test("however the clock jumps, no due time starts twice or early, and RunAll leaves none out", async () => {
    const scenario = fc.record({
      schedule: fc.constantFrom("*/20 * * * *", "30 2 * * *", "0 0-3 * * *"),
      timeZone: fc.constantFrom("UTC", "Europe/Oslo", "Australia/Lord_Howe"),
      jitterSeconds: fc.constantFrom(0, 60, 86_400),
      missedRuns: fc.constantFrom("RunAll", "RunLatest"),
      from: fc.constantFrom("2027-03-27T22:00Z", "2027-10-30T22:00Z", "2027-04-03T12:00Z").map(at),
      jumps: fc.array(fc.integer({ min: -12, max: 24 }), { minLength: 3, maxLength: 8 }),
    });
    const property = fc.property(scenario, ({ schedule, missedRuns, from, jumps, ...zone }) => {
      const timetable = timetableOf(schedule, zone);
      const state = { ...base, timetable, missedRuns, handledUntil: from };
      let now = from;
      let unseen = timetable.dueAfter(from);
      for (const jump of jumps) {
        now += jump * 10 * MINUTE;
        const passed = [];
        for (; timetable.startOf(unseen) <= now; unseen = timetable.dueAfter(unseen)) passed.push(unseen);
        const started = [];
        for (let step; (step = nextStep(state, now)).action === "start";) {
          started.push((state.handledUntil = step.run.due));
        }
        expect(started).toEqual(missedRuns === "RunAll" ? passed : passed.slice(-1));
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 150 });
  });
});

test("a fixed time in a gap that ends at midnight is due once, on its own date", () => {
  const timetable = new Timetable(
    { schedule: "30 23 * * *", timeZone: "America/Nuuk", jitterSeconds: 0 },
    "",
  );
  const dues = [Date.parse("2027-03-26T12:00Z")];
  for (let index = 0; index < 3; index++) dues.push(timetable.dueAfter(dues.at(-1)));
  expect(
    dues.slice(1).map((due) => new Date(due).toLocaleString("sv-SE", { timeZone: "America/Nuuk" })),
  ).toEqual(["2027-03-26 23:30:00", "2027-03-27 22:59:00", "2027-03-28 23:30:00"]);
  expect([dues[2] - 1, dues[2], dues[3] - 1].map((now) => timetable.latestAt(now))).toEqual([
    dues[1],
    dues[2],
    dues[2],
  ]);
});
