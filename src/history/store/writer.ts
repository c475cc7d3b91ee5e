import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { FairMutex } from "../../fair-mutex.js";
import { messageOf } from "../../jobs/errors.js";
import { HOUR_MS } from "../../time.js";
import { CREATION_TIME_SLACK_MS, type JobRecord, RESULT_LIFE_MS, timeSpan } from "../record.js";
import { list, overlaps, type Segment, segmentAt } from "./files.js";
import { type Entry, JobLog, parseEntry } from "./job-log.js";
import { hashOf, KeyIndex, nameKey } from "./key-index.js";
import { jobsNamed, type NameQuery, uidsHeld, writeSegment } from "./segments.js";

export interface WriterSettings {
  dir: string;
  retentionMs: number;
  /** Every read parses the open log, so it is sealed at this size. */
  logBytes: number;
}

/** A quiet log is sealed too, since only a segment's previews and jobs can be removed. */
const MAX_LOG_AGE_MS = 12 * HOUR_MS;
/** Expired files stay for longer than any read that may have listed them. */
const REMOVAL_GRACE_MS = 10 * 60_000;
const RETRY_MS = 60_000;
/** For more uids than this, reading a segment is about as quick, and does not block appends. */
const MAX_INDEX_PROBES = 2000;

/** The only one that changes the history's files. */
export class Writer {
  private readonly index = new KeyIndex();
  /** Oldest first. The last takes the appends, and the others wait to be sealed. */
  private logs: JobLog[] = [];
  private segments: Segment[] = [];
  private readonly changes = pLimit(1);
  /** Each opens a DuckDB, so many at once would take the memory and threads that appends need. */
  private readonly lookups = new FairMutex();
  private nextScan?: { wanted: string[][]; held: Promise<Set<string>> };
  private upkeep: Promise<void> = Promise.resolve();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly settings: WriterSettings,
    private readonly warn: (message: string) => void,
  ) {}

  async open(): Promise<void> {
    const { segments, logs, paths } = await list(this.settings.dir);
    const newest = Math.max(segments[0]?.number ?? 0, ...logs);
    for (const number of logs.includes(newest) ? logs : [...logs, newest + 1]) await this.openLog(number);
    this.segments = segments;
    await this.index.cover(segments);
    const inUse = new Set([
      ...this.logs.map(({ path }) => path),
      ...segments.flatMap(({ keys, previews }) => [keys, previews]),
    ]);
    // What a crash left of a seal or a removal.
    for (const path of paths) {
      if (/\.(log|keys|previews|partial)$/.test(path) && !inUse.has(path)) await rm(path, { force: true });
    }
    this.startUpkeep();
  }

  append(lines: string): Promise<void> {
    return this.changes(async () => {
      const entries = await this.unseen(lines.split("\n").slice(0, -1).map(parseEntry));
      if (entries.length === 0) return;
      const log = this.openOne();
      const before = log.bytes;
      log.append(entries);
      const filled = before < this.settings.logBytes && log.bytes >= this.settings.logBytes;
      if (before === 0 || filled) this.startUpkeep();
    });
  }

  /** Calls that come while a scan runs share the next one, so asking page by page costs little more. */
  async missing(uids: string[]): Promise<string[]> {
    const unlogged = uids.filter((uid) => !this.logged(uid));
    if (!this.nextScan) {
      const wanted: string[][] = [];
      const held = this.lookups.run("", () => {
        this.nextScan = undefined;
        return this.held(wanted.flat());
      });
      this.nextScan = { wanted, held };
    }
    this.nextScan.wanted.push(unlogged);
    const held = await this.nextScan.held;
    return unlogged.filter((uid) => !held.has(uid));
  }

  async find(wanted: NameQuery): Promise<JobRecord[]> {
    const now = Date.now();
    const key = nameKey(wanted.project, wanted.name);
    const hash = hashOf(key);
    const logged = this.logs.flatMap((log) => log.byName.get(key) ?? []);
    const segments = this.retained().filter((segment) => this.index.mayHold(segment, hash));
    const previews = segments
      .filter((segment) => segment.last + RESULT_LIFE_MS > now && existsSync(segment.previews))
      .map((segment) => segment.previews);
    const sealed =
      segments.length > 0
        ? await this.lookups.run(wanted.projectUid, () => jobsNamed(segments, wanted, previews))
        : [];
    return [...logged, ...sealed]
      .filter((record) => record.projectUid === wanted.projectUid)
      .filter((record) => timeSpan(record).last >= now - this.settings.retentionMs)
      .sort((a, b) => b.creationTime - a.creationTime || timeSpan(b).last - timeSpan(a).last)
      .slice(0, wanted.limit)
      .map((record) =>
        timeSpan(record).last + RESULT_LIFE_MS > now ? record : { ...record, preview: undefined },
      );
  }

  private async held(uids: string[]): Promise<Set<string>> {
    const hashes = uids.map(hashOf);
    const mayHold = (segment: Segment): boolean =>
      hashes.length > MAX_INDEX_PROBES || hashes.some((hash) => this.index.mayHold(segment, hash));
    return uidsHeld(this.retained().filter(mayHold), uids);
  }

  private async unseen(entries: (Entry | undefined)[]): Promise<Entry[]> {
    const fresh = new Map<string, Entry>();
    const suspects = new Set<Segment>();
    const segments = this.retained();
    const cutoff = Date.now() - this.settings.retentionMs;
    for (const entry of entries) {
      if (!entry) throw new Error("A job record is unreadable.");
      const { uid, creationTime } = entry.record;
      if (fresh.has(uid) || this.logged(uid) || timeSpan(entry.record).last < cutoff) continue;
      fresh.set(uid, entry);
      const hash = hashOf(uid);
      const around = {
        first: creationTime - CREATION_TIME_SLACK_MS,
        last: creationTime + CREATION_TIME_SLACK_MS,
      };
      for (const segment of segments) {
        if (overlaps(segment, around) && this.index.mayHold(segment, hash)) suspects.add(segment);
      }
    }
    for (const uid of await uidsHeld([...suspects], [...fresh.keys()])) fresh.delete(uid);
    return [...fresh.values()];
  }

  private logged(uid: string): boolean {
    return this.logs.some((log) => log.byUid.has(uid));
  }

  private retained(): Segment[] {
    const cutoff = Date.now() - this.settings.retentionMs;
    return this.segments.filter(({ last }) => last >= cutoff);
  }

  private openOne(): JobLog {
    const log = this.logs.at(-1);
    if (!log) throw new Error("The job history is not open.");
    return log;
  }

  private async openLog(number: number): Promise<void> {
    const log = await JobLog.open(this.settings.dir, number, this.warn);
    this.logs.push(log);
  }

  private async rotateIfDue(): Promise<void> {
    const log = this.openOne();
    const due = log.bytes >= this.settings.logBytes || log.earliestEnd + MAX_LOG_AGE_MS <= Date.now();
    if (due) await this.openLog(log.number + 1);
  }

  /** Seals and removes what is due, beside the appends, then sleeps until more will be. */
  private startUpkeep(): void {
    this.upkeep = this.upkeep.then(async () => {
      const due = await this.keepUp().catch((error: unknown) => {
        this.warn(`Could not tidy the job history, and will try again: ${messageOf(error)}`);
        return Date.now() + RETRY_MS;
      });
      clearTimeout(this.timer);
      if (due === Infinity) return;
      this.timer = setTimeout(() => this.startUpkeep(), Math.min(due - Date.now(), MAX_LOG_AGE_MS));
    });
  }

  private async keepUp(): Promise<number> {
    // Removal comes first: it makes room on a disk too full for a seal.
    await this.removeExpired();
    await this.changes(() => this.rotateIfDue());
    for (const log of this.logs.slice(0, -1)) await this.seal(log);
    return Math.min(await this.removeExpired(), this.openOne().earliestEnd + MAX_LOG_AGE_MS);
  }

  private async seal(log: JobLog): Promise<void> {
    if (log.bytes > 0) {
      const segment = segmentAt(this.settings.dir, log.number, log.span);
      await writeSegment(log, segment);
      await this.index.cover([segment, ...this.segments]);
      this.segments = [segment, ...this.segments];
    }
    this.logs = this.logs.filter((other) => other !== log);
    await rm(log.path);
  }

  /** Gives the time of the next removal. */
  private async removeExpired(): Promise<number> {
    const { dir, retentionMs } = this.settings;
    const { paths } = await list(dir);
    const now = Date.now();
    const lives = [
      ["jobs", retentionMs],
      ["keys", retentionMs],
      ["previews", Math.min(RESULT_LIFE_MS, retentionMs)],
    ] as const;
    let next = Infinity;
    for (const segment of this.segments) {
      for (const [file, life] of lives) {
        const due = segment.last + life + REMOVAL_GRACE_MS;
        if (due > now) next = Math.min(next, due);
        else if (paths.has(segment[file])) await rm(segment[file]);
      }
    }
    this.segments = this.segments.filter(({ last }) => last + retentionMs + REMOVAL_GRACE_MS > now);
    return next;
  }
}
