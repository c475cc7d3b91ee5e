import { finished } from "node:stream/promises";
import { CsvError, parse } from "csv-parse";
import { Refusal } from "../../jobs/errors.js";
import { readText, type TextFile } from "./unpack.js";

/** As DuckDB allows. */
export const MAX_ROW_BYTES = 2_000_000;

/** In every field, and with no quotes, it is a row of NULLs. Empty fields would be a spreadsheet's blank row. */
export const NULL_ROW_FIELD = "\\N";

export interface CsvFile extends TextFile {
  delimiter: string;
  /** Empty: no value is quoted. */
  quote: string;
  /** Whether a row of nothing but empty texts is a row. Where every field has quotes, it is a blank one. */
  keepsEmptyTexts?: boolean;
}

export interface CsvRecord {
  /** Null is an empty field with no quotes. */
  fields: (string | null)[];
  /** Where it starts and ends, from 1. */
  line: number;
  lastLine: number;
  /** Whether each field has quotes. */
  quoted: boolean[];
}

export const filled = ({ fields }: CsvRecord): string[] => fields.filter((field): field is string => !!field);

export const faultAt = ({ name }: Pick<CsvFile, "name">, line: number, cause: string): Refusal =>
  new Refusal("invalid", `${name}, line ${line}: ${cause}`);

export const TEXT_AFTER_QUOTE = `text follows the quote that closes a value. Enclose the whole value in quotes and double those inside it, or set quote to '' (--quote '') if the file quotes no value.`;
export const UNCLOSED_QUOTE = `a quote opens here and never closes. Close it, or set quote to '' (--quote '') if the file quotes no value.`;

/** A file's records with their lines, which DuckDB does not give. Blank ones are left out. */
export async function* recordsOf(file: CsvFile): AsyncGenerator<CsvRecord> {
  let parsedLines = 0;
  let quoted: boolean[] = [];
  const parsed: CsvRecord[] = [];
  const parser = parse({
    delimiter: file.delimiter,
    quote: file.quote || false,
    escape: file.quote || null,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    max_record_size: MAX_ROW_BYTES,
    cast: (value, { quoting }) => {
      quoted.push(quoting);
      return value === "" && !quoting ? null : value;
    },
    on_record: (fields, { lines }) => {
      parsed.push({ fields, line: parsedLines + 1, lastLine: lines, quoted });
      [parsedLines, quoted] = [lines, []];
      return null;
    },
  });
  // Read as a stream, the parser drops the records that precede an error in the same chunk.
  async function* parseRecords(): AsyncGenerator<CsvRecord> {
    const ended = finished(parser.resume()).catch((error: unknown) => error as Error);
    for await (const text of readText(file)) {
      const error = await new Promise((resolve) => parser.write(text, resolve));
      yield* parsed.splice(0);
      if (error) break;
    }
    parser.end();
    const error = await ended;
    yield* parsed;
    if (error) throw error;
  }
  try {
    for await (const record of parseRecords()) {
      const { fields } = record;
      const hasQuotes = record.quoted.includes(true);
      if (!hasQuotes && fields.every((field) => field === NULL_ROW_FIELD))
        yield { ...record, fields: fields.map(() => null) };
      else if (fields.some(Boolean) || (hasQuotes && file.keepsEmptyTexts)) yield record;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const causes: Partial<Record<string, string>> = {
      CSV_QUOTE_NOT_CLOSED: UNCLOSED_QUOTE,
      CSV_NON_TRIMABLE_CHAR_AFTER_CLOSING_QUOTE: TEXT_AFTER_QUOTE,
      CSV_INVALID_CLOSING_QUOTE: TEXT_AFTER_QUOTE,
      CSV_MAX_RECORD_SIZE: `the row is over ${MAX_ROW_BYTES} bytes, or a quote opens here and never closes.`,
    };
    throw faultAt(file, parsedLines + 1, causes[error.code] ?? error.message);
  }
}
