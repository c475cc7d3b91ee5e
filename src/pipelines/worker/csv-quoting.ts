import { createReadStream } from "node:fs";
import {
  type CsvFile,
  type CsvRecord,
  faultAt,
  NULL_ROW_FIELD,
  TEXT_AFTER_QUOTE,
  UNCLOSED_QUOTE,
} from "./csv-records.js";

const [TAB, LF, CR, SPACE, APOSTROPHE, COMMA, MINUS, DIGIT_0, DIGIT_9] = [9, 10, 13, 32, 39, 44, 45, 48, 57];
const NULL_ROW_START = NULL_ROW_FIELD.charCodeAt(0);
const BOM = Buffer.from("\uFEFF");
const CHUNK_BYTES = 2 ** 20;

/** How one column's values are quoted, in all of a file's rows. */
interface ColumnQuoting {
  hasQuoted: boolean;
  /** Of a value with no delimiter, quote or line break, nor a comma if the writer quotes those. */
  hasNeedlessQuotes: boolean;
  hasUnquoted: boolean;
  hasUnquotedNumber: boolean;
  hasLeadingApostrophe: boolean;
}

/** What a file's quotes say, by the index of the field. */
export interface Quoting {
  /** These hold text, whatever their values look like. */
  textFields: number[];
  /** These are written as an extract writes text, and may hold escaped formulas. */
  escapedFields: number[];
}

export interface ScannedFile extends CsvFile {
  names: string[];
  skippedLines: number;
  header?: CsvRecord;
}

/** Whether an extract must quote a column's name, whatever the column's type. */
export const needsQuotes = (name: string, delimiter: string): boolean =>
  /[",;|\t\r\n]|^[-+\d\s'#`\uFEFF]|\s$|^(?:true|false|sep=.?|\\N)$/i.test(name) || name.includes(delimiter);

/** Whether the file's writer quotes every name, and perhaps every value. */
export const quotesEveryName = ({ fields, quoted }: CsvRecord, delimiter: string): boolean =>
  !quoted.includes(false) && fields.some((name) => !needsQuotes(name ?? "", delimiter));

/**
 * Checks every quote of a file, and finds the columns that it marks as text. DuckDB does not say which values had
 * quotes, and csv-parse is too slow for a large file. `mayJoinRows` accepts a quoted value that spans whole rows.
 */
export async function scanQuoting(file: ScannedFile, mayJoinRows: boolean): Promise<Quoting> {
  if (file.quote === "" || !(await containsQuote(file))) return { textFields: [], escapedFields: [] };
  const { columns, joinedRowsLine } = await scanFields(file);
  const { header, delimiter } = file;
  const quotesEveryValue = !columns.some(({ hasUnquoted }) => hasUnquoted);
  // An extract quotes every text, and never every name unless each needs it. With texts in several columns it
  // quotes at least one name, which PostgreSQL's FORCE_QUOTE * does not.
  const isLikeExtract =
    header !== undefined &&
    !quotesEveryName(header, delimiter) &&
    (header.quoted.includes(true) || (quotesEveryValue && columns.length === 1));
  if (joinedRowsLine !== undefined && !mayJoinRows && !isLikeExtract && !quotesEveryValue)
    throw faultAt(
      file,
      joinedRowsLine,
      `a quote opens here and closes on a later line, so that whole rows would become one value. Set quote to '' (--quote '') if they are rows, or to '"' if they are one value.`,
    );
  const marksText = isLikeExtract || columns.some(({ hasUnquotedNumber }) => hasUnquotedNumber);
  const findFields = (predicate: (column: ColumnQuoting) => boolean): number[] =>
    columns.flatMap((column, index) => (predicate(column) ? index : []));
  return {
    textFields: findFields(
      ({ hasNeedlessQuotes, hasQuoted, hasUnquoted }) =>
        (marksText && hasNeedlessQuotes) || (isLikeExtract && hasQuoted && !hasUnquoted),
    ),
    escapedFields: findFields(
      ({ hasLeadingApostrophe, hasUnquoted }) =>
        (isLikeExtract || !header) && hasLeadingApostrophe && !hasUnquoted,
    ),
  };
}

async function containsQuote({ path, quote }: CsvFile): Promise<boolean> {
  for await (const chunk of readChunks(path)) if (chunk.includes(quote.charCodeAt(0))) return true;
  return false;
}

const readChunks = (path: string): AsyncIterable<Buffer> =>
  createReadStream(path, { highWaterMark: CHUNK_BYTES });

async function scanFields(file: ScannedFile): Promise<FieldScanner> {
  const scanner = new FieldScanner(file);
  let isFirstChunk = true;
  for await (const chunk of readChunks(file.path)) {
    scanner.scanChunk(
      isFirstChunk && BOM.equals(chunk.subarray(0, BOM.length)) ? chunk.subarray(BOM.length) : chunk,
    );
    isFirstChunk = false;
  }
  scanner.endFile();
  return scanner;
}

/** `closed` follows a quote inside a quoted value, which ends it unless another quote comes next. */
const STATE = { fieldStart: 0, unquoted: 1, quoted: 2, closed: 3, afterValue: 4 };

/** A state machine over UTF-8 bytes, which builds no values. */
class FieldScanner {
  readonly columns: ColumnQuoting[];
  /** In a tab-separated file, the first quoted value whose lines each have the fields of a row. */
  joinedRowsLine: number | undefined;
  private state = STATE.fieldStart;
  private previousByte = 0;
  private line = 1;
  private fieldIndex = 0;
  /** Of the current quoted value. */
  private value = { line: 0, firstByte: -1, delimiterCount: 0, hasQuote: false, hasComma: false };
  /** Excel quotes a value with a comma in tab-separated text too. Unlike an extract, it leaves the names unquoted. */
  private readonly quotesCommas: boolean;

  constructor(private readonly file: ScannedFile) {
    this.quotesCommas = file.delimiter === "\t" && file.header?.quoted.includes(true) === false;
    this.columns = file.names.map(() => ({
      hasQuoted: false,
      hasNeedlessQuotes: false,
      hasUnquoted: false,
      hasUnquotedNumber: false,
      hasLeadingApostrophe: false,
    }));
  }

  scanChunk(chunk: Buffer): void {
    const [quote, delimiter] = [this.file.quote.charCodeAt(0), this.file.delimiter.charCodeAt(0)];
    const isSyntax = new Uint8Array(256);
    for (const byte of [quote, delimiter, LF, CR]) isSyntax[byte] = 1;
    if (this.quotesCommas) isSyntax[COMMA] = 1;
    const lastOffset = chunk.length - 1;
    let { state, previousByte } = this;
    for (let offset = 0; offset < chunk.length; offset++) {
      // Most bytes are inside a value, and change nothing.
      if (state === STATE.unquoted || (state === STATE.quoted && this.value.firstByte >= 0)) {
        const start = offset;
        while (offset < lastOffset && isSyntax[chunk[offset] ?? 0] === 0) offset++;
        if (offset > start) previousByte = 0;
      }
      const byte = chunk[offset] ?? 0;
      const isLineBreak = byte === LF || byte === CR;
      if (this.line <= this.file.skippedLines) {
        // The titles and the header are no values.
      } else if (state === STATE.quoted) {
        if (byte === quote) state = STATE.closed;
        else if (byte === delimiter) this.value.delimiterCount++;
        else if (byte === COMMA) this.value.hasComma = this.quotesCommas;
        if (this.value.firstByte < 0 && byte !== quote) this.value.firstByte = byte;
      } else if (state === STATE.closed && byte === quote) {
        this.value.hasQuote = true;
        state = STATE.quoted;
      } else if (byte === delimiter || isLineBreak) {
        if (state >= STATE.closed) this.endQuotedValue();
        this.fieldIndex = isLineBreak ? 0 : this.fieldIndex + 1;
        state = STATE.fieldStart;
      } else if (state === STATE.unquoted) {
        // A quote here is an ordinary character, as in 5" nails.
      } else if (byte === SPACE || byte === TAB) {
        if (state === STATE.closed) state = STATE.afterValue;
      } else if (state !== STATE.fieldStart) {
        throw faultAt(this.file, this.value.line, TEXT_AFTER_QUOTE);
      } else if (byte === quote) {
        this.value = { line: this.line, firstByte: -1, delimiterCount: 0, hasQuote: false, hasComma: false };
        state = STATE.quoted;
      } else {
        this.startUnquotedValue(byte);
        state = STATE.unquoted;
      }
      if (isLineBreak && !(byte === LF && previousByte === CR)) this.line++;
      previousByte = byte;
    }
    Object.assign(this, { state, previousByte });
  }

  endFile(): void {
    if (this.state === STATE.quoted) throw faultAt(this.file, this.value.line, UNCLOSED_QUOTE);
    if (this.state >= STATE.closed) this.endQuotedValue();
  }

  private startUnquotedValue(firstByte: number): void {
    const column = this.columns[this.fieldIndex];
    if (!column || firstByte === NULL_ROW_START) return;
    column.hasUnquoted = true;
    column.hasUnquotedNumber ||= firstByte === MINUS || (firstByte >= DIGIT_0 && firstByte <= DIGIT_9);
  }

  private endQuotedValue(): void {
    const column = this.columns[this.fieldIndex];
    if (!column) return;
    const { line, firstByte, delimiterCount, hasQuote, hasComma } = this.value;
    const lineBreakCount = this.line - line;
    column.hasQuoted = true;
    column.hasNeedlessQuotes ||=
      firstByte >= 0 && !hasQuote && !hasComma && delimiterCount + lineBreakCount === 0;
    column.hasLeadingApostrophe ||= firstByte === APOSTROPHE;
    const spansRows = delimiterCount > 0 && delimiterCount === lineBreakCount * (this.columns.length - 1);
    if (spansRows && this.file.delimiter === "\t") this.joinedRowsLine ??= line;
  }
}
