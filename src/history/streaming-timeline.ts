import { appendFile, readFile, rename, writeFile } from "node:fs/promises";
import type { Logger } from "pino";
import { ifPresent } from "../disk.js";
import { DAY_MS, MINUTE_MS } from "../time.js";
import type { StreamingMinute } from "./views/context.js";

const FORMAT_VERSION = 1;
const MAX_MINUTES = 50_000;

export interface TimelineOptions {
  log: Logger;
  retentionDays: number;
}

type Insert = Omit<StreamingMinute, "startTime" | "requests">;

const lineOf = (minute: StreamingMinute): string =>
  `${JSON.stringify({ version: FORMAT_VERSION, ...minute })}\n`;

/** The rows of STREAMING_TIMELINE. Each minute is appended to a file once it is over, and a crash loses that one. */
export class StreamingTimeline {
  private readonly byKey = new Map<string, StreamingMinute>();
  private readonly keysByProject = new Map<string, Set<string>>();
  private readonly unsaved = new Set<StreamingMinute>();
  private linesInFile = 0;
  private saving = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly path: string,
    private readonly options: TimelineOptions,
  ) {}

  static async open(path: string, options: TimelineOptions): Promise<StreamingTimeline> {
    const timeline = new StreamingTimeline(path, options);
    const lines = ((await ifPresent(readFile(path, "utf8"))) ?? "").split("\n");
    // What follows the last newline was cut short by a crash. A later line for a minute replaces an earlier one.
    for (const line of lines.slice(0, -1)) {
      const { version, ...minute } = JSON.parse(line) as StreamingMinute & { version: number };
      if (version > FORMAT_VERSION) throw new Error(`${path} is from a newer fairslot than this.`);
      timeline.keep(minute);
    }
    // So that the next save starts the file afresh.
    timeline.linesInFile = Infinity;
    return timeline;
  }

  get minutes(): StreamingMinute[] {
    const since = Date.now() - this.options.retentionDays * DAY_MS;
    return [...this.byKey.values()].filter(({ startTime }) => startTime >= since);
  }

  count({ rows, inputBytes, ...where }: Insert): void {
    const fresh = {
      ...where,
      startTime: Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS,
      requests: 0,
      rows: 0,
      inputBytes: 0,
    };
    const minute = this.byKey.get(keyOf(fresh)) ?? this.keep(fresh);
    minute.requests++;
    minute.rows += rows;
    minute.inputBytes += inputBytes;
    this.unsaved.add(minute);
    this.timer ??= setTimeout(() => void this.save(), fresh.startTime + MINUTE_MS - Date.now()).unref();
  }

  /** Never rejects. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const changed = [...this.unsaved];
    this.unsaved.clear();
    if (changed.length === 0) return this.saving;
    return (this.saving = this.saving.then(() => this.write(changed)));
  }

  private async write(changed: StreamingMinute[]): Promise<void> {
    try {
      this.linesInFile += changed.length;
      if (this.linesInFile <= 2 * MAX_MINUTES) {
        await appendFile(this.path, changed.map(lineOf).join(""));
        return;
      }
      await writeFile(`${this.path}.partial`, this.minutes.map(lineOf).join(""), { flush: true });
      await rename(`${this.path}.partial`, this.path);
      this.linesInFile = this.byKey.size;
    } catch (error) {
      this.linesInFile = Infinity;
      this.options.log.error({ err: error }, "Cannot write the streaming timeline");
    }
  }

  private keep(minute: StreamingMinute): StreamingMinute {
    this.byKey.set(keyOf(minute), minute);
    this.keysByProject.getOrInsertComputed(minute.projectUid, () => new Set()).add(keyOf(minute));
    if (this.byKey.size > MAX_MINUTES) this.evictMinute();
    return minute;
  }

  /** Removes the oldest row of the project that has the most, so that one project's tables push out no other's. */
  private evictMinute(): void {
    const [projectUid, keys] = this.keysByProject.entries().reduce((a, b) => (b[1].size > a[1].size ? b : a));
    const [oldest = ""] = keys;
    this.byKey.delete(oldest);
    keys.delete(oldest);
    if (keys.size === 0) this.keysByProject.delete(projectUid);
  }
}

function keyOf({ projectUid, engine, dataset, table, errorCode, startTime }: StreamingMinute): string {
  return JSON.stringify([projectUid, engine, dataset, table, errorCode, startTime]);
}
