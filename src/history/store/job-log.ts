import { closeSync, fdatasyncSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { appendFile, open, readFile, writeFile } from "node:fs/promises";
import { ifPresent, syncPath, writeWhole } from "../../disk.js";
import { parseJson } from "../../json.js";
import { type JobRecord, timeSpan } from "../record.js";
import { logPath, type Span } from "./files.js";
import { nameKey } from "./key-index.js";

export interface Entry {
  record: JobRecord;
  line: string;
}

/** One log file, with its records in memory. Writes are synchronous, so no query can hold one up. */
export class JobLog {
  readonly path: string;
  readonly byUid = new Map<string, JobRecord>();
  readonly byName = new Map<string, JobRecord[]>();
  readonly span: Span = { first: Infinity, last: -Infinity };
  earliestEnd = Infinity;
  bytes = 0;
  /** A failed write may have left part of a line. */
  private torn = false;

  private constructor(
    dir: string,
    readonly number: number,
  ) {
    this.path = logPath(dir, number);
  }

  /** Opens or creates it. A last line without its end was never acknowledged, and is dropped. */
  static async open(dir: string, number: number, warn: (message: string) => void): Promise<JobLog> {
    const log = new JobLog(dir, number);
    const stored = (await ifPresent(readFile(log.path))) ?? Buffer.alloc(0);
    const lines = stored.toString().split("\n").slice(0, -1);
    const entries = lines.map(parseEntry);
    const damaged = lines.filter((_, index) => !entries[index]);
    const whole = entries.filter((entry) => entry !== undefined);
    const data = textOf(whole);
    if (damaged.length > 0) {
      await appendFile(`${log.path}.damaged`, `${damaged.join("\n")}\n`);
      warn(`Moved ${damaged.length} unreadable lines of the job history to ${log.path}.damaged.`);
    }
    if (!data.equals(stored.subarray(0, data.length))) {
      await writeWhole(log.path, (partial) => writeFile(partial, data));
    } else {
      // This needs no free space. It also makes durable what a killed writer had written and not yet flushed.
      await using file = await open(log.path, "a");
      await file.truncate(data.length);
      await Promise.all([file.sync(), syncPath(dir)]);
    }
    log.remember(whole, data.length);
    return log;
  }

  append(entries: Entry[]): void {
    const data = textOf(entries);
    const file = openSync(this.path, "a");
    try {
      if (this.torn) ftruncateSync(file, this.bytes);
      this.torn = true;
      writeFileSync(file, data);
      fdatasyncSync(file);
      this.torn = false;
    } finally {
      closeSync(file);
    }
    this.remember(entries, data.length);
  }

  private remember(entries: Entry[], bytes: number): void {
    this.bytes += bytes;
    for (const { record } of entries) {
      const key = nameKey(record.project, record.name);
      const { first, last } = timeSpan(record);
      this.byUid.set(record.uid, record);
      if (!this.byName.get(key)?.push(record)) this.byName.set(key, [record]);
      this.span.first = Math.min(this.span.first, first);
      this.span.last = Math.max(this.span.last, last);
      this.earliestEnd = Math.min(this.earliestEnd, last);
    }
  }
}

export function parseEntry(line: string): Entry | undefined {
  const record = parseJson(line) as JobRecord | null | undefined;
  return record && Number.isFinite(record.creationTime) ? { record, line } : undefined;
}

function textOf(entries: Entry[]): Buffer {
  return Buffer.from(entries.map(({ line }) => `${line}\n`).join(""));
}
