import { appendFileSync, closeSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { PARTIAL } from "../disk.js";
import { getAvailableBytes, getDirectorySize } from "../volume.js";
import type { Column, ResultTarget, StoredResult } from "./engine.js";

export const RESULT_FORMAT_VERSION = 1;
/** How often a file that grows to its limit looks at the room that others have left. */
const CHECK_COUNT = 256;

/** The first line of a result file. Each further line is one row: a JSON array of strings or null. */
export interface ResultHeader {
  version: number;
  columns: Column[];
}

/**
 * A full result on disk, which has its name only once it is whole. Writes are synchronous, so the
 * engine is read no faster than the disk takes it. For workers only.
 */
export class ResultFile {
  dropped = false;
  private readonly partialPath: string;
  private descriptor?: number;
  private bytes = 0;
  private nextCheckBytes = 0;

  constructor(
    private readonly target: ResultTarget,
    columns: Column[],
  ) {
    this.partialPath = target.partialPath ?? target.path + PARTIAL;
    const header: ResultHeader = { version: RESULT_FORMAT_VERSION, columns };
    this.orDrop(() => {
      for (const path of [target.path, this.partialPath]) mkdirSync(dirname(path), { recursive: true });
      this.descriptor = openSync(this.partialPath, "w", 0o600);
    });
    this.write(`${JSON.stringify(header)}\n`);
  }

  write(lines: string | Uint8Array): void {
    const { descriptor } = this;
    if (descriptor === undefined) return;
    const data = typeof lines === "string" ? Buffer.from(lines) : lines;
    this.bytes += data.length;
    this.orDrop(() => (this.hasRoom(data.length) ? appendFileSync(descriptor, data) : this.drop()));
  }

  finish(): StoredResult {
    if (!this.dropped) {
      this.orDrop(() => {
        this.close();
        renameSync(this.partialPath, this.target.path);
      });
    }
    return this.dropped ? { bytes: 0, complete: false } : { bytes: this.bytes, complete: true };
  }

  drop(): void {
    this.dropped = true;
    try {
      this.close();
      for (const path of [this.partialPath, this.target.path]) rmSync(path, { force: true });
    } catch {
      // A disk that refuses even this must not fail the job: its result already reads as incomplete.
    }
  }

  /** Other processes write to the volume and to the shared directory, so both are measured again at intervals. */
  private hasRoom(unwrittenBytes: number): boolean {
    const { maxBytes, partialPath } = this.target;
    if (this.bytes > maxBytes) return false;
    if (this.bytes < this.nextCheckBytes) return true;
    this.nextCheckBytes = this.bytes + maxBytes / CHECK_COUNT;
    const directory = dirname(this.partialPath);
    if (partialPath !== undefined && getDirectorySize(directory) + unwrittenBytes > maxBytes) return false;
    return unwrittenBytes <= getAvailableBytes(directory);
  }

  private close(): void {
    const { descriptor } = this;
    this.descriptor = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }

  private orDrop(step: () => void): void {
    try {
      step();
    } catch {
      this.drop();
    }
  }
}
