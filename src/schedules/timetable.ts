import { Cron } from "croner";
import { createHash } from "node:crypto";
import { DAY_MS, MINUTE_MS } from "../time.js";

/** No `*` or step in the minute or the hour. */
const FIXED_TIMES = /^[-,\d]+\s+[-,\d]+\s/;

export interface TimetableSpec {
  /** Five cron fields, or a nickname such as `@daily`. */
  schedule: string;
  timeZone: string;
  jitterSeconds: number;
}

/** When a schedule is due, and when each due time starts. Times are milliseconds since the epoch. */
export class Timetable {
  private readonly cron: Cron;
  /** For a schedule of fixed times: the same in local time that is read as UTC, and so has no gaps. */
  private readonly naiveCron: Cron | undefined;
  /** Where in the jitter window this schedule starts: from 0, and below 1. */
  private readonly phase: number;

  /** Throws if the schedule or the zone makes no sense. The same `seed` always gives the same jitter. */
  constructor(
    private readonly spec: TimetableSpec,
    seed: string,
  ) {
    localDate(0, spec.timeZone);
    const schedule = spec.schedule.trim();
    const options = {
      mode: "5-part",
      // When summer time begins or ends, `30 2,14 * * *` is neither skipped nor repeated.
      fixedTimeRule: "no-wildcard",
      // `5/20`, which a CronJob accepts too.
      sloppyRanges: true,
    } as const;
    this.cron = new Cron(schedule, { ...options, timezone: spec.timeZone });
    if (FIXED_TIMES.test(schedule)) this.naiveCron = new Cron(schedule, { ...options, timezone: "UTC" });
    this.phase = createHash("sha256").update(seed).digest().readUInt32BE() / 2 ** 32;
    if (this.dueAfter(0) === Infinity) throw new Error("no date matches it");
  }

  dueAfter(time: number): number {
    const next = this.cron.nextRun(new Date(time))?.getTime() ?? Infinity;
    return this.findDueBeforeGap(time, next) ?? next;
  }

  /**
   * The cron library skips a fixed time in a summer-time gap that ends at midnight. It is due in the last minute
   * before the gap instead, which keeps its date.
   */
  private findDueBeforeGap(after: number, before: number): number | undefined {
    if (!this.naiveCron || before === Infinity) return undefined;
    let zoned = Temporal.Instant.fromEpochMilliseconds(Math.floor(after)).toZonedDateTimeISO(
      this.spec.timeZone,
    );
    for (;;) {
      const transition = zoned.getTimeZoneTransition("next");
      if (!transition || transition.epochMilliseconds > before) return undefined;
      const [gapStart = 0, gapEnd = 0] = [zoned, transition].map(
        ({ offsetNanoseconds }) => transition.epochMilliseconds + offsetNanoseconds / 1e6,
      );
      const skipped = this.naiveCron.nextRun(new Date(gapStart - 1))?.getTime() ?? Infinity;
      const due = transition.epochMilliseconds - MINUTE_MS;
      if (gapEnd % DAY_MS === 0 && skipped < gapEnd && due > after) return due;
      zoned = transition;
    }
  }

  /** A whole second, and always before the next due time, however wide the jitter. */
  startOf(due: number): number {
    const windowSeconds = Math.min(this.spec.jitterSeconds, (this.dueAfter(due) - due) / 1000);
    return due + Math.floor(this.phase * windowSeconds) * 1000;
  }

  /** The last due time whose start has come. */
  latestAt(now: number): number {
    const recent = this.cron.previousRuns(2, new Date(now + 1)).map((date) => date.getTime());
    const latest = recent.find((due) => this.startOf(due) <= now);
    if (latest === undefined) return -Infinity;
    const beforeGap = this.findDueBeforeGap(latest, now + MINUTE_MS);
    return beforeGap !== undefined && this.startOf(beforeGap) <= now ? beforeGap : latest;
  }
}

/** As YYYY-MM-DD, which is how Swedish writes dates. */
export function localDate(time: number, timeZone: string): string {
  return new Date(time).toLocaleDateString("sv-SE", { timeZone });
}
