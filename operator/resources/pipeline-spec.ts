import { z } from "zod";
import { PARAMETER_TYPES, WRITE_DISPOSITIONS } from "../../src/jobs/spec.js";
import {
  COMPRESSIONS,
  type CopySpec,
  CREATE_DISPOSITIONS,
  DATE_ORDERS,
  DECIMAL_MARKS,
  type ExtractSpec,
  FILE_FORMATS,
  type LoadSpec,
  MAX_SOURCE_FILES,
  S3_URI,
  UPLOAD_URI,
} from "../../src/pipelines/spec.js";
import { ATOMIC } from "./rules.js";

// Patterns and no CEL here: the API server would run a rule again on each status write.
const table = z
  .string()
  .max(255)
  .regex(/^[^.]+([.][^.]+)?$/);
const sourceTable = table.describe("The table or view to read, as table or schema.table.");
const fieldDelimiter = z
  .string()
  .regex(/^[\t -!#-~]$/)
  .optional();

const destination = {
  destinationTable: table.describe("The table to write, as table or schema.table."),
  createDisposition: z
    .enum(CREATE_DISPOSITIONS)
    .optional()
    .describe("CREATE_NEVER fails if the table does not exist. Left out: CREATE_IF_NEEDED."),
};
const writeDisposition = (
  leftOut: string,
): z.ZodOptional<z.ZodEnum<{ [Each in (typeof WRITE_DISPOSITIONS)[number]]: Each }>> =>
  z
    .enum(WRITE_DISPOSITIONS)
    .optional()
    .describe(
      `If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE replaces them and the columns, and WRITE_APPEND adds to them. Left out: ${leftOut}.`,
    );

const load = z.object({
  sourceUris: z
    .array(
      z
        .string()
        .max(1024)
        .regex(new RegExp(`${S3_URI.source}|${UPLOAD_URI.source}`)),
    )
    .min(1)
    .max(MAX_SOURCE_FILES)
    .describe(
      "Each is s3://BUCKET/KEY in the Engine's storage, with at most one * in the key. `fairslot load` writes upload:// ones.",
    ),
  ...destination,
  writeDisposition: writeDisposition("WRITE_APPEND"),
  sourceFormat: z.enum(FILE_FORMATS).optional().describe("Left out: by the files' extension, else CSV."),
  schema: z
    .array(
      z.object({
        name: z.string().min(1).max(63).describe("The column's name."),
        type: z.enum(PARAMETER_TYPES).describe("Its type."),
      }),
    )
    .min(1)
    .max(500)
    .optional()
    .describe("The columns of a new table. Left out: those that the files show."),
  fieldDelimiter: fieldDelimiter.describe(
    "CSV: one character. Left out: a comma, semicolon, tab or bar, as the file shows.",
  ),
  quote: z
    .string()
    .regex(/^[!-~]?$/)
    .optional()
    .describe(
      "CSV: the character that encloses a value, or an empty string for none. Left out: a double quote.",
    ),
  skipLeadingRows: z
    .int()
    .min(0)
    .max(10_000)
    .optional()
    .describe(
      "CSV: the number of lines before the first row, of which the last is the header. Left out: the header is found.",
    ),
  encoding: z
    .string()
    .max(40)
    .optional()
    .describe("CSV and JSON: windows-1252, say. A BOM overrides it. Left out: utf-8."),
  dateOrder: z
    .enum(DATE_ORDERS)
    .optional()
    .describe("How to read 01/02/2027. Needed only if the file does not show it."),
  decimalMark: z
    .enum(DECIMAL_MARKS)
    .optional()
    .describe("How to read 1,234 and 1.234. Needed only if the file does not show it."),
  twoDigitYearStart: z
    .int()
    .min(1000)
    .max(9900)
    .optional()
    .describe(
      "The earliest year that two digits stand for: 1950 reads 50 as 1950, and 49 as 2049. Needed only for such dates.",
    ),
  escapeFormulas: z
    .boolean()
    .optional()
    .describe("CSV: whether the ' that an extract puts before a formula is removed. Left out: true."),
}) satisfies z.ZodType<LoadSpec>;

const copy = z.object({
  sourceTable,
  ...destination,
  writeDisposition: writeDisposition("WRITE_EMPTY"),
}) satisfies z.ZodType<CopySpec>;

const extract = z.object({
  sourceTable,
  destinationUri: z
    .string()
    .max(400)
    .regex(new RegExp(S3_URI.source.replace("(.+)", "([^*]+)")))
    .optional()
    .describe(
      "One object in the Engine's storage, as s3://BUCKET/KEY, with no *. Left out: the operator keeps the file for `fairslot extract`.",
    ),
  destinationFormat: z.enum(FILE_FORMATS).optional().describe("Left out: by the extension, else CSV."),
  fieldDelimiter: fieldDelimiter.describe("CSV: one character. Left out: a tab for .tsv, else a comma."),
  compression: z
    .enum(COMPRESSIONS)
    .optional()
    .describe(
      "GZIP compresses a CSV or JSON file, or the pages of a Parquet file. Left out: GZIP for .gz, else NONE.",
    ),
  printHeader: z
    .boolean()
    .optional()
    .describe("CSV: whether the first line names the columns. Left out: true."),
  escapeFormulas: z
    .boolean()
    .optional()
    .describe(
      "CSV: whether a text that a spreadsheet would run as a formula gets a ' before it, which a load removes. Left out: true.",
    ),
}) satisfies z.ZodType<ExtractSpec>;

export const pipelineFields = {
  load: load.meta(ATOMIC).optional().describe("In place of query: loads files into a table, all or nothing."),
  copy: copy.meta(ATOMIC).optional().describe("In place of query: copies one table to another."),
  extract: extract.meta(ATOMIC).optional().describe("In place of query: writes a table to a file."),
};
