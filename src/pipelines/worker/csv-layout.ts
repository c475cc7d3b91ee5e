import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { Refusal } from "../../jobs/errors.js";
import type { LoadSpec } from "../spec.js";
import { type Quoting, quotesEveryName, type ScannedFile, scanQuoting } from "./csv-quoting.js";
import { type CsvFile, type CsvRecord, faultAt, filled, recordsOf } from "./csv-records.js";
import { unescapeFormula } from "./formulas.js";
import { MISSING } from "./readings.js";
import { namesAny } from "./targets.js";
import { createEncodingError, type TextFile } from "./unpack.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEAD_RECORDS = 100;
const TAIL_BYTES = 16 * 1024;

/** A number, a date or a time, which few people would call a column. */
const VALUE = /^(?:[-+]?\d[-\d.,:/ TZ+]*|true|false)$/i;
/** What a program writes where it has no number. */
const NO_NUMBER = /^(?:nan|-?inf(?:inity)?|#[A-Z/0]+[!?])$/i;
/** Lines above a header which even a table of one column cannot be taken to begin with. */
const NOTE = /^(?:#.*: |sep=.?$)/;
/** Excel's way to name the delimiter. */
const SEP_LINE = /^"?sep=([\t -!#-~])"?[\r\n]/;
const TOTAL = /^[\s,;|"]*((?:grand |sub)?totals?|sum|summe|gesamt):?"?\s*[,;|\t].*\d/i;

/** Where the table is in a file. */
interface Table extends ScannedFile {
  /** One for each field. Empty if it has none. */
  names: string[];
  /** The lines before the first row: titles and the header. */
  skippedLines: number;
}

export type Layout = Table & Quoting;

/** The first records of a file, as one delimiter splits them. */
interface Trial {
  file: CsvFile;
  head: CsvRecord[];
  /** Why the record after `head` could not be read. */
  error?: Refusal;
}

/** `known` names the columns of the schema or the table, if there is one. */
export async function layoutOf(source: TextFile, load: LoadSpec, known?: string[]): Promise<Layout> {
  const { file, head, error } = await chooseDelimiter({ ...source, quote: load.quote ?? '"' }, load);
  if (error) throw error;
  const [first] = head;
  if (!first) throw new Refusal("invalid", `${file.name} is empty.`);
  // UTF-16 with no BOM is valid UTF-8 if its characters are ASCII.
  if (load.skipLeadingRows !== 0 && first.fields.some((field) => field?.includes("\0")))
    throw createEncodingError(file.name, first.line);
  const { skipLeadingRows } = load;
  const table =
    skipLeadingRows === undefined ? findTable(file, head, known) : asTold(file, head, skipLeadingRows, known);
  const quoting = await scanQuoting(table, load.quote !== undefined);
  if (skipLeadingRows === undefined) {
    await checkForTotals(file, quoting);
    const { header } = table;
    if (header) checkForSecondHeader(file, head.slice(head.indexOf(header) + 1), quoting);
  }
  return { ...table, ...quoting, ...(load.escapeFormulas === false && { escapedFields: [] }) };
}

function findTable(file: CsvFile, head: CsvRecord[], known?: string[]): Table {
  const header = headerOf(file, head, known) ?? head[0];
  if (!header) throw new Refusal("invalid", `${file.name} is empty.`);
  const fence = head
    .slice(0, head.indexOf(header) + 1)
    .find(({ fields, quoted }) => fields[0]?.startsWith("```") && !quoted[0]);
  if (fence)
    throw faultAt(file, fence.line, "it is a Markdown fence. Remove it, and the one that closes it.");
  const names = namesIn(header);
  const matches = namesAny(names, known);
  if (!matches && hasValues(header, head)) {
    if (known?.length === widthOf(head))
      return { ...file, names: known, skippedLines: 0, keepsEmptyTexts: true };
    const cause = `it holds values, so it may be a row or the header. Set skipLeadingRows to ${header.lastLine} if it is the header, or to 0 if there is none.`;
    throw faultAt(file, header.line, cause);
  }
  if (known && !matches) {
    const cause = `it names none of the columns (${known.join(", ")}). To load by position, set skipLeadingRows to the number of lines before the first row.`;
    throw faultAt(file, header.line, cause);
  }
  const keepsEmptyTexts = !quotesEveryName(header, file.delimiter);
  return { ...file, names, header, skippedLines: header.lastLine, keepsEmptyTexts };
}

const namesIn = ({ fields, quoted }: CsvRecord): string[] =>
  fields.map((field, index) => {
    const name = field?.replaceAll("\0", "") ?? "";
    return (quoted[index] ? unescapeFormula(name) : name).trim();
  });

/** A quoted "2027" is a name if it stands above a value with no quotes in `records`. */
const hasValues = (record: CsvRecord, records: CsvRecord[] = []): boolean =>
  record.fields.some((field, index) => {
    if (!VALUE.test(field ?? "")) return false;
    const isUnquoted = ({ fields, quoted }: CsvRecord): boolean => !!fields[index] && !quoted[index];
    return !record.quoted[index] || /[,;|]/.test(field ?? "") || !records.some(isUnquoted);
  });

/** The delimiter is the one that is given, or that a first line such as `sep=;` names, or that splits the most rows alike. */
async function chooseDelimiter(source: Omit<CsvFile, "delimiter">, load: LoadSpec): Promise<Trial> {
  const tryDelimiter = async (delimiter: string): Promise<Trial> => {
    const trial: Trial = { file: { ...source, delimiter }, head: [] };
    try {
      for await (const record of recordsOf(trial.file)) {
        if (record.lastLine >= (load.skipLeadingRows ?? 0) && trial.head.push(record) === HEAD_RECORDS) break;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      trial.error = error;
    }
    return trial;
  };
  const delimiter =
    load.fieldDelimiter ?? SEP_LINE.exec(await text(createReadStream(source.path, { end: 15 })))?.[1];
  if (delimiter === source.quote)
    throw new Refusal(
      "invalid",
      `quote and fieldDelimiter are both ${JSON.stringify(delimiter)}. Change one.`,
    );
  if (delimiter !== undefined) return tryDelimiter(delimiter);

  const trials = await Promise.all(DELIMITERS.filter((each) => each !== source.quote).map(tryDelimiter));
  const scored = trials.map((trial) => {
    const { head, error } = trial;
    const width = widthOf(head);
    const alike = head.filter(({ fields }) => fields.length === width).length / head.length;
    // A wrong delimiter leaves the quotes of other fields inside its values.
    const hasStrayQuotes = head.some(({ fields, quoted }) =>
      fields.some((field, index) => source.quote !== "" && !quoted[index] && field?.includes(source.quote)),
    );
    return { ...trial, width, alike, penalty: error ? 2 : Number(hasStrayQuotes) };
  });
  const [best, second] = scored
    .filter(({ width }) => width > 1)
    .sort((a, b) => b.alike - a.alike || a.penalty - b.penalty || b.width - a.width);
  // One column, unless some delimiter shows a broken quote in the first line.
  if (!best)
    return (
      trials.find(({ head, error }) => error && head.length === 0) ??
      tryDelimiter(trials[0]?.file.delimiter ?? ",")
    );
  if (
    !best.error &&
    second?.alike === best.alike &&
    second.penalty === best.penalty &&
    second.width === best.width
  ) {
    const both = [best, second].map(({ file }) => JSON.stringify(file.delimiter)).join(" and ");
    throw faultAt(
      source,
      best.head[0]?.line ?? 1,
      `${both} split the rows equally well. Set fieldDelimiter.`,
    );
  }
  return best;
}

/** The commonest number of fields. */
function widthOf(head: CsvRecord[]): number {
  const counts = new Map<number, number>();
  for (const { fields } of head) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

function asTold(file: CsvFile, head: CsvRecord[], skippedLines: number, known?: string[]): Table {
  const header = head.find(({ line }) => line <= skippedLines);
  const names = header ? namesIn(header) : Array.from({ length: widthOf(head) }, () => "");
  const byName = header && namesAny(names, known);
  return {
    ...file,
    header,
    names: known && !byName ? known : names,
    skippedLines: header?.lastLine ?? skippedLines,
    keepsEmptyTexts: !header || !quotesEveryName(header, file.delimiter),
  };
}

/** The first row that is no title or note. Those fill little of the table's width, or stand apart from it. */
function headerOf(file: CsvFile, records: CsvRecord[], known?: string[]): CsvRecord | undefined {
  const isNote = (record: CsvRecord): boolean =>
    filled(record).length === 1 && NOTE.test(record.fields[0] ?? "");
  const head = records.slice(records.findIndex((record) => !isNote(record)));
  const reach = ({ fields }: CsvRecord): number => fields.findLastIndex(Boolean) + 1;
  const width = Math.min(widthOf(head), Math.max(...head.map(reach)));
  const full = head.findIndex((record) => reach(record) >= width);
  const afterGap = head.findLastIndex(
    ({ line }, at) => at <= full && line > (head[at - 1]?.lastLine ?? line) + 1,
  );
  const block = head.slice(Math.max(afterGap, 0));
  const at = block.findIndex((record) => reach(record) >= width || filled(record).length > width / 2);
  const header = block[at];
  // What stands above a row of values is no title: it is the header, or a row itself.
  if (!header || hasValues(header, block)) return undefined;
  if (namesAny(namesIn(header), known)) return header;
  // A header whose last columns have no names is as short as a title.
  const above = block.slice(0, at);
  const named = above.find((record) => namesAny(namesIn(record), known));
  const rival = above.find(mayBeHeader);
  if (named) return named;
  if (!rival || headsValues(header, block.slice(at + 1))) return header;
  const cause = `it may be a title, or a header whose last columns have no names. Set skipLeadingRows to ${rival.lastLine} if it is the header, or to ${header.lastLine} if line ${header.line} is.`;
  throw faultAt(file, rival.line, cause);
}

/** A title is one cell, and a note has a label with a colon, or a value such as a date. */
const mayBeHeader = (record: CsvRecord): boolean =>
  filled(record).length > 1 && !hasValues(record) && !record.fields[0]?.endsWith(":");

/** Whether one of its words stands above nothing but values, which shows that it is no row. */
function headsValues({ fields }: CsvRecord, rows: CsvRecord[]): boolean {
  const says = (field?: string | null): field is string =>
    !!field && !MISSING.includes(field) && !NO_NUMBER.test(field);
  return fields.some((word, at) => {
    const below = rows.map((row) => row.fields[at]).filter(says);
    return says(word) && below.length > 1 && below.every((field) => VALUE.test(field));
  });
}

function checkForSecondHeader(file: CsvFile, [first, ...rest]: CsvRecord[], { textFields }: Quoting): void {
  if (!first || rest.length < 2 || hasValues(first)) return;
  const word = first.fields.find(
    (field, at) =>
      field &&
      !textFields.includes(at) &&
      !MISSING.includes(field) &&
      !NO_NUMBER.test(field) &&
      rest.every(({ fields }) => /^-?(0|[1-9]\d*)([.,]\d+)?$/.test(fields[at] ?? "")),
  );
  if (!word) return;
  const cause = `"${word}" stands above numbers, as in a row of units or a second header. Remove the line, or set skipLeadingRows to ${first.lastLine} if it is the header, or to ${first.line - 1} if it is a row.`;
  throw faultAt(file, first.line, cause);
}

async function checkForTotals(file: CsvFile, { textFields }: Quoting): Promise<void> {
  const handle = await open(file.path);
  const position = Math.max(0, (await handle.stat()).size - TAIL_BYTES);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(TAIL_BYTES), { position })
    .finally(() => handle.close());
  const lines = buffer
    .toString("latin1", 0, bytesRead)
    .split(/[\r\n]/)
    .filter((line) => /\w/.test(line));
  const labels = lines.map((line) => TOTAL.exec(line)?.[1]);
  const label = labels.at(-1);
  // A label that other rows have too is an ordinary value.
  if (label === undefined || labels.indexOf(label) < labels.length - 1) return;
  let last: CsvRecord | undefined;
  for await (const record of recordsOf(file)) last = record;
  // A program that quotes its texts wrote this as a row, and so it did a line inside a quoted value.
  const labelIndex =
    last?.fields.findIndex((field) => field?.toLowerCase().startsWith(label.toLowerCase())) ?? -1;
  if (labelIndex < 0 || (last?.quoted[labelIndex] && textFields.includes(labelIndex))) return;
  const cause = `"${label}" looks like a row of totals, which would count everything twice. Remove the line or, if it is a row, set skipLeadingRows to the header's line.`;
  throw faultAt(file, last?.line ?? 1, cause);
}
