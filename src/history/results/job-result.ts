import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ifPresent } from "../../disk.js";
import type { Column, Failed, Row } from "../../engines/engine.js";
import { RESULT_FORMAT_VERSION, type ResultHeader } from "../../engines/result-file.js";
import { Refusal } from "../../jobs/errors.js";
import { failureOf } from "../answer.js";
import type { JobRecord } from "../record.js";
import { describeLostRows } from "./lost-rows.js";

export interface PageRequest {
  /** From an earlier page. It goes straight to its row, where `startRow` must count lines. */
  pageToken?: string;
  startRow?: number;
  maxRows?: number;
  /** A page ends with the row that passes this. Default and most: 10 MiB. */
  maxBytes?: number;
}

export interface ResultPage {
  kind: "page";
  /** Whole lines, each a JSON array of strings or null. */
  lines: Buffer;
  rowCount: number;
  nextPageToken?: string;
}

/** Where a page's lines are, for `readRange`. */
export interface PageRange extends Omit<ResultPage, "kind" | "lines"> {
  offset: number;
  byteCount: number;
}

/** The lines of the rows, from `offset` on. */
type Source = (offset: number) => AsyncIterable<Buffer> | Iterable<Buffer>;

/** Creates the error for rows that cannot be read. `cause` continues "its result …". */
type ReportLoss = (cause: string) => Refusal;

const INCOMPLETE = "is incomplete on disk, as after a power cut";
const NEWLINE = 10;
const CHUNK_BYTES = 128 * 1024;
const MAX_PAGE_BYTES = 10 * 2 ** 20;
/** `page` holds its lines in memory. `readRange` and `stream` have no such limit. */
const MAX_ROW_BYTES = 64 * 2 ** 20;

/** A result that can be read. It holds no file open between calls, and parses no row. */
export class JobResult {
  readonly kind = "result";
  /** The size of the rows, if they are in memory and not in a file. */
  bufferedBytes: number | undefined;

  private constructor(
    readonly columns: Column[],
    readonly totalRows: number,
    private readonly source: Source,
    private readonly reportLoss: ReportLoss,
  ) {}

  static ofRows(columns: Column[], rows: Row[]): JobResult {
    const lines = Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    const result = new JobResult(
      columns,
      rows.length,
      (offset) => splitBuffer(lines, offset),
      createLossReporter(),
    );
    result.bufferedBytes = lines.length;
    return result;
  }

  /** Undefined if there is no such file. */
  static async ofFile(
    path: string,
    record: Pick<JobRecord, "result" | "statistics"> & { name?: string },
  ): Promise<JobResult | Failed | undefined> {
    const reportLoss = createLossReporter(record.name);
    const readFile: Source = (offset) => readFrom(path, offset, reportLoss);
    try {
      const size = (await ifPresent(stat(path)))?.size;
      if (size === undefined) return undefined;
      if (size !== (record.result?.bytes ?? size)) throw reportLoss(INCOMPLETE);
      const header = await scanLines(readFile(0), { skipCount: 0, maxRows: 1, maxBytes: Infinity });
      if (header.rowCount === 0) throw reportLoss(INCOMPLETE);
      const headerLine = await buffer(takeBytes(readFile(0), header.byteCount, reportLoss));
      const { version, columns } = JSON.parse(headerLine.toString()) as ResultHeader;
      if (version > RESULT_FORMAT_VERSION) {
        throw new Refusal(
          "invalid",
          `The result has format version ${version}, from a newer fairslot than this.`,
        );
      }
      const source: Source = (offset) => readFile(header.byteCount + offset);
      // A job whose end was worked out after a crash has no statistics.
      return new JobResult(
        columns,
        record.statistics.totalRows ?? (await countLines(source(0))),
        source,
        reportLoss,
      );
    } catch (error) {
      return failureOf(error instanceof SyntaxError ? reportLoss(INCOMPLETE) : error);
    }
  }

  /** Every row's line, in pieces that may end anywhere. It throws a `Refusal` rather than end short. */
  async *stream(): AsyncGenerator<Buffer> {
    let rowCount = 0;
    for await (const chunk of this.source(0)) {
      rowCount += newlinesIn(chunk);
      yield chunk;
    }
    if (rowCount !== this.totalRows) throw this.reportLoss(INCOMPLETE);
  }

  /** Reads a whole page into memory. */
  async page(request: PageRequest = {}): Promise<ResultPage | Failed> {
    try {
      const range = await this.findPage(request);
      if (range.byteCount > MAX_PAGE_BYTES + MAX_ROW_BYTES) {
        throw new Refusal(
          "responseTooLarge",
          `A row is longer than ${MAX_ROW_BYTES} bytes, too long for a page.`,
        );
      }
      const { rowCount, nextPageToken } = range;
      return { kind: "page", lines: await buffer(this.readRange(range)), rowCount, nextPageToken };
    } catch (error) {
      return failureOf(error);
    }
  }

  /** Locates a page, holding one chunk at a time. Rejects with a `Refusal` for a bad token or a damaged file. */
  async findPage(request: PageRequest): Promise<PageRange> {
    const { row, offset, skip } = this.placeOf(request);
    const maxRows = Math.max(0, Math.min(request.maxRows ?? Infinity, this.totalRows - row));
    const maxBytes = Math.min(request.maxBytes ?? Infinity, MAX_PAGE_BYTES);
    // The byte before a token's offset shows whether a line begins there.
    const start = Math.max(0, offset - 1);
    const { rowCount, skippedBytes, byteCount, isComplete } = await scanLines(this.source(start), {
      skipCount: skip + offset - start,
      maxRows,
      maxBytes,
    });
    if (offset > 0 && skippedBytes !== 1) throw badToken();
    if (!isComplete) throw this.reportLoss(INCOMPLETE);
    const nextRow = row + rowCount;
    const nextPageToken =
      nextRow < this.totalRows ? `${nextRow}_${start + skippedBytes + byteCount}` : undefined;
    return { offset: start + skippedBytes, byteCount, rowCount, nextPageToken };
  }

  /** Yields a page's lines, in chunks that may end anywhere. */
  readRange({ offset, byteCount }: PageRange): AsyncGenerator<Buffer> {
    return takeBytes(this.source(offset), byteCount, this.reportLoss);
  }

  private placeOf({
    pageToken,
    startRow = 0,
    maxRows = 0,
  }: PageRequest): Record<"row" | "offset" | "skip", number> {
    if (![startRow, maxRows].every((count) => Number.isInteger(count) && count >= 0)) {
      throw new Refusal("invalid", "The first row and the number of rows must be whole numbers from 0.");
    }
    if (!pageToken) return { row: startRow, offset: 0, skip: startRow < this.totalRows ? startRow : 0 };
    const [, row, offset] = /^(\d{1,15})_(\d{1,15})$/.exec(pageToken) ?? [];
    if (offset === undefined || Number(row) >= this.totalRows) throw badToken();
    return { row: Number(row), offset: Number(offset), skip: 0 };
  }
}

async function* readFrom(path: string, start: number, reportLoss: ReportLoss): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { start, highWaterMark: CHUNK_BYTES });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw reportLoss("has just expired, or given way to newer ones");
  }
}

function* splitBuffer(lines: Buffer, start: number): Generator<Buffer> {
  for (let offset = start; offset < lines.length; offset += CHUNK_BYTES)
    yield lines.subarray(offset, offset + CHUNK_BYTES);
}

async function* takeBytes(
  chunks: ReturnType<Source>,
  byteCount: number,
  reportLoss: ReportLoss,
): AsyncGenerator<Buffer> {
  let remainingBytes = byteCount;
  if (remainingBytes === 0) return;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, remainingBytes);
    remainingBytes -= chunk.length;
    if (remainingBytes <= 0) return;
  }
  throw reportLoss(INCOMPLETE);
}

/** Skips `skipCount` lines, and measures those that follow. `isComplete` is false if the input ends first. */
async function scanLines(
  chunks: ReturnType<Source>,
  { skipCount, maxRows, maxBytes }: Record<"skipCount" | "maxRows" | "maxBytes", number>,
): Promise<{ rowCount: number; skippedBytes: number; byteCount: number; isComplete: boolean }> {
  // Offsets count from the start of the chunks: `end` is just past the last whole line.
  let [lineCount, chunkOffset, skippedBytes, end] = [0, 0, 0, 0];
  const isFull = (): boolean =>
    lineCount - skipCount >= maxRows || (lineCount > skipCount && end - skippedBytes >= maxBytes);
  for await (const chunk of chunks) {
    for (
      let index = chunk.indexOf(NEWLINE);
      index >= 0 && !isFull();
      index = chunk.indexOf(NEWLINE, index + 1)
    ) {
      end = chunkOffset + index + 1;
      if (++lineCount <= skipCount) skippedBytes = end;
    }
    chunkOffset += chunk.length;
    if (isFull()) break;
  }
  return {
    rowCount: lineCount - skipCount,
    skippedBytes,
    byteCount: end - skippedBytes,
    isComplete: isFull(),
  };
}

function newlinesIn(chunk: Buffer): number {
  let count = 0;
  for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

async function countLines(chunks: ReturnType<Source>): Promise<number> {
  let count = 0;
  for await (const chunk of chunks) count += newlinesIn(chunk);
  return count;
}

/** Without `jobName`, the rows are those of a table call. */
function createLossReporter(jobName?: string): ReportLoss {
  return (cause) =>
    new Refusal("notFound", jobName ? describeLostRows(jobName, cause) : `The result ${cause}.`);
}

function badToken(): Refusal {
  return new Refusal("invalid", "The page token is not one that this result gave.");
}
