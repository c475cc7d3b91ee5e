import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { PARTIAL } from "./disk.js";
import { parseJson } from "./json.js";

/** The file is compacted once this much has been appended, and at least as much as it held before. */
const COMPACT_AFTER = { lineCount: 10_000, length: 16 * 2 ** 20 };

const toLines = (values: unknown[]): string => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** A file of JSON lines after a version header. Writes are synchronous, so what is appended survives a kill. */
export class LineLog {
  /** What may be appended before the next compaction. Undefined while the file may end in half a line. */
  private remaining: typeof COMPACT_AFTER | undefined;

  constructor(
    readonly path: string,
    private readonly formatVersion: number,
    /** Returns the values that together replace all that was appended. */
    private readonly getSnapshot: () => unknown[],
  ) {}

  /** Returns the values, oldest first, with undefined for each line that is not JSON. */
  read(): unknown[] {
    if (!existsSync(this.path)) return [];
    const [header, ...values] = readFileSync(this.path, "utf8").split("\n").filter(Boolean).map(parseJson);
    const { version = this.formatVersion } = (header ?? {}) as { version?: number };
    if (version > this.formatVersion)
      throw new Error(`${this.path} was written by a later release (format ${version})`);
    return values;
  }

  /** The snapshot must already reflect `values`. After it has thrown, the next call writes the snapshot. */
  append(values: unknown[]): void {
    const { remaining } = this;
    if (!remaining || remaining.lineCount < 0 || remaining.length < 0) return this.compact();
    const lines = toLines(values);
    this.remaining = undefined;
    appendFileSync(this.path, lines);
    this.remaining = {
      lineCount: remaining.lineCount - values.length,
      length: remaining.length - lines.length,
    };
  }

  compact(): void {
    this.remaining = undefined;
    const values = this.getSnapshot();
    const lines = toLines([{ version: this.formatVersion }, ...values]);
    mkdirSync(dirname(this.path), { recursive: true });
    try {
      writeFileSync(this.path + PARTIAL, lines, { flush: true, mode: 0o600 });
    } catch (error) {
      // On a full volume it would hold the last free blocks.
      rmSync(this.path + PARTIAL, { force: true });
      throw error;
    }
    renameSync(this.path + PARTIAL, this.path);
    this.remaining = {
      lineCount: Math.max(COMPACT_AFTER.lineCount, values.length),
      length: Math.max(COMPACT_AFTER.length, lines.length),
    };
  }
}
