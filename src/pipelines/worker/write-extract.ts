import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Column } from "../../engines/engine.js";
import { quoteIdentifier, quoteLiteral } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import { clamp, MIB } from "../../memory.js";
import { shielded, shieldNumber, unshielded, withFiniteNumbers } from "../../sql/json-numbers.js";
import type { Dialect } from "../../sql/statement.js";
import { hasNanoseconds, isJson, kindOfType, typeIn } from "../column-types.js";
import type { ExtractSpec, FileFormat } from "../spec.js";
import { needsQuotes } from "./csv-quoting.js";
import { NULL_ROW_FIELD } from "./csv-records.js";
import { escapeFormula, escapeFormulaSql } from "./formulas.js";
import { escapeMarkedTexts, markText } from "./json-text.js";
import { pathSql, Sandbox, type SandboxSettings } from "./sandbox.js";

const ESCAPE_COUNTER = "escaped_cells";
/** A group of Parquet rows is held in memory until it is whole. */
const ROW_GROUP = { bytes: 16 * MIB, minRows: 2048, maxRows: 32_768 };
/** DuckDB's own nested types, of plain names only, so that the type can stand in SQL as it is. */
const isPlainNested = (type: string): boolean =>
  /^[\w ,()[\]]+$/.test(type.replace(/"\w+"/g, "x")) && !/HUGEINT|UNION|\b(SELECT|FROM)\b(?!")/i.test(type);

/** Each engine's text for bytes, as a BLOB. */
const BYTES: Record<Dialect, (text: string) => string> = {
  duckdb: (text) => `CAST(${text} AS BLOB)`,
  postgres: (text) => `unhex(substr(${text}, 3))`,
  trino: (text) => `from_base64(${text})`,
};

export interface ExtractRequest extends SandboxSettings {
  /** The result file, which is there only if it has rows. */
  rows: { file: string; count: number };
  output: string;
  columns: Column[];
  dialect: Dialect;
  format: FileFormat;
  extract: ExtractSpec;
}

/** Turns a result file, which every engine can write, into the file that was asked for. */
export async function writeExtract(
  request: ExtractRequest,
): Promise<{ bytes: number; escapedCells: number }> {
  const { folder, rows, output, format } = request;
  const sandbox = await Sandbox.open(request);
  await sandbox.rows(`CREATE SEQUENCE ${ESCAPE_COUNTER}`);
  const from =
    rows.count > 0
      ? `(SELECT from_json(json, '["VARCHAR"]') AS fields FROM read_ndjson_objects(${pathSql(rows.file)}) WHERE prefix(json, '['))`
      : "(SELECT CAST(NULL AS VARCHAR[]) AS fields WHERE false)";
  try {
    await WRITERS[format](sandbox, from, request);
  } catch (error) {
    if (error instanceof Refusal && format !== "CSV") await refuseUnwritable(sandbox, from, request);
    throw error;
  }
  const [counter] = await sandbox.rows<[bigint]>(`SELECT nextval('${ESCAPE_COUNTER}') - 1`);
  const escapedNames =
    format === "CSV"
      ? getHeaderNames(request).filter((name, index) => name !== request.columns[index]?.name)
      : [];
  return {
    bytes: (await stat(join(folder, output))).size,
    escapedCells: Number(counter?.[0]) + escapedNames.length,
  };
}

/** DuckDB's message names the value, and not the column. */
async function refuseUnwritable(sandbox: Sandbox, from: string, request: ExtractRequest): Promise<void> {
  const { columns, format } = request;
  const faults = columns.map(({ type }, at) => {
    const value = (format === "PARQUET" ? typedOf : jsonOf)(type, fieldAt(at), request);
    return `any_value(${fieldAt(at)}) FILTER (try(${value}) IS NULL)`;
  });
  const [values = []] = await sandbox.rows<(string | null)[]>(`SELECT ${faults.join(", ")} FROM ${from}`);
  const at = values.findIndex((value) => value !== null);
  if (at < 0) return;
  throw new Refusal(
    "invalid",
    `${JSON.stringify(values[at]?.slice(0, 100))} in column ${columns[at]?.name ?? ""} has no counterpart in ${format}. Extract as CSV, or from a view that casts the column to text.`,
  );
}

type Writer = (sandbox: Sandbox, from: string, request: ExtractRequest) => Promise<void>;

const fieldAt = (at: number): string => `fields[${at + 1}]`;

/** DuckDB's own writer has one spelling of NULL, and a row of nothing else needs another. */
const writeCsv: Writer = (sandbox, from, request) => {
  const { columns, extract, output } = request;
  const { fieldDelimiter = ",", compression } = extract;
  const delimiter = quoteLiteral(fieldDelimiter);
  const fields = columns.map(({ type: own }, at) => {
    const type = typeIn("duckdb", own);
    const text = type === "BLOB" ? base64Of(fieldAt(at), request) : addFraction(type, fieldAt(at));
    // Quotes mark a value as text, keep its spaces, and tell an empty one from NULL.
    if (isQuotedType(own))
      return quotedSql(extract.escapeFormulas === false ? text : escapeFormulaSql(text, ESCAPE_COUNTER));
    return `CASE WHEN contains(${text}, ${delimiter}) THEN ${quotedSql(text)} ELSE ${text} END`;
  });
  const nullRow = quoteLiteral(columns.map(() => NULL_ROW_FIELD).join(fieldDelimiter));
  const line = `CASE WHEN fields[1] IS NULL AND list_count(fields) = 0 THEN ${nullRow} ELSE concat(${fields.join(`, ${delimiter}, `)}) END`;
  return sandbox.writeLines(output, line, from, { header: headerOf(request, fieldDelimiter), compression });
};

const isQuotedType = (own: string): boolean =>
  kindOfType(own) !== "number" && ["VARCHAR", "JSON", "BLOB"].includes(typeIn("duckdb", own));

/** PostgreSQL prints the float 1 as an integer, which a load would take it for. */
const addFraction = (type: string, text: string): string =>
  type === "FLOAT" || type === "DOUBLE" ? String.raw`regexp_replace(${text}, '^-?\d+$', '\0.0')` : text;

function getHeaderNames({ columns, extract }: ExtractRequest): string[] {
  if (extract.printHeader === false) return [];
  return columns.map(({ name }) => (extract.escapeFormulas === false ? name : escapeFormula(name)));
}

/** Quotes the names of texts too, unless every name would then have quotes, as in a file that quotes its numbers. */
function headerOf(request: ExtractRequest, delimiter: string): string | undefined {
  const names = getHeaderNames(request);
  if (names.length === 0) return undefined;
  const required = names.map((name) => needsQuotes(name, delimiter));
  const marked = request.columns.map(({ type }, index) => required[index] || isQuotedType(type));
  let quoted = marked.includes(false) ? marked : required;
  // With no quoted name, a table of only texts would look like PostgreSQL's FORCE_QUOTE *, which quotes numbers.
  if (!marked.includes(false) && !quoted.includes(true) && names.length > 1) quoted = quoted.with(0, true);
  return names.map((name, index) => (quoted[index] ? quoteIdentifier(name) : name)).join(delimiter);
}

/** DuckDB's own writer rounds the numbers in a JSON value, and leaves NaN bare. */
const writeJson: Writer = (sandbox, from, request) => {
  const { columns, output, extract } = request;
  const members = columns.map(
    ({ name, type }, at) => `${quoteLiteral(name)}, ${jsonOf(type, fieldAt(at), request)}`,
  );
  const object = `json_object(${members.join(", ")})`;
  const isShielded = columns.some(({ type }) => comesAsJson(type, request) || isDecimal(type));
  const objects = `(SELECT ${isShielded ? unshielded(object) : object} AS object FROM ${from})`;
  return sandbox.writeLines(output, escapeMarkedTexts(withFiniteNumbers("object")), objects, {
    compression: extract.compression,
  });
};

const isDecimal = (own: string): boolean =>
  /^(?:decimal|numeric)(?:\([^)]*\))?$|^u?hugeint$|^ubigint$/i.test(own);

const writeParquet: Writer = async (sandbox, from, request) => {
  const { folder, output, columns } = request;
  const list = columns.map(
    ({ name, type }, at) => `${typedOf(type, fieldAt(at), request)} AS ${quoteIdentifier(name)}`,
  );
  await sandbox.rows(`COPY (SELECT ${list.join(", ")} FROM ${from}) TO ${quoteLiteral(join(folder, output))}
    (FORMAT parquet, ROW_GROUP_SIZE ${await rowsPerGroup(request)}${request.extract.compression === "GZIP" ? ", COMPRESSION gzip" : ""})`);
};

const WRITERS: Record<FileFormat, Writer> = {
  CSV: writeCsv,
  NEWLINE_DELIMITED_JSON: writeJson,
  PARQUET: writeParquet,
};

const quotedSql = (text: string): string => `'"' || replace(${text}, '"', '""') || '"'`;
const base64Of = (text: string, { dialect }: ExtractRequest): string => `to_base64(${BYTES[dialect](text)})`;

/** Trino gives nested values as JSON, and the others in a syntax of their own. */
const comesAsJson = (own: string, { dialect }: ExtractRequest): boolean =>
  isJson(own) || (dialect === "trino" && typeIn("duckdb", own) === "JSON");

function typedOf(own: string, text: string, request: ExtractRequest): string {
  const { dialect } = request;
  const type = typeIn("duckdb", own);
  if (type === "BLOB") return BYTES[dialect](text);
  if (type === "JSON" && !comesAsJson(own, request))
    return dialect === "duckdb" && isPlainNested(own) ? `CAST(${text} AS ${own})` : text;
  if (own === "TIMESTAMP_NS") return `CAST(${text} AS ${own})`;
  // These would lose their last digits.
  return hasNanoseconds(own) ? text : `CAST(${text} AS ${type})`;
}

function jsonOf(own: string, text: string, request: ExtractRequest): string {
  const type = typeIn("duckdb", own);
  if (type === "BLOB") return base64Of(text, request);
  if (comesAsJson(own, request)) return `CAST(${shielded(text)} AS JSON)`;
  if (isDecimal(own)) return shieldNumber(text);
  if (type === "VARCHAR") return markText(text);
  if (/^(TIME|DATE)/.test(type)) return text;
  // A real that is widened gains digits, and one that is read as a double from its text does not.
  return typedOf(type === "FLOAT" ? "DOUBLE" : own.replace(/\bFLOAT\b(?!")/g, "DOUBLE"), text, request);
}

async function rowsPerGroup({ folder, rows }: ExtractRequest): Promise<number> {
  if (rows.count === 0) return ROW_GROUP.maxRows;
  const rowBytes = (await stat(join(folder, rows.file))).size / rows.count;
  return clamp(ROW_GROUP.bytes / rowBytes, ROW_GROUP.minRows, ROW_GROUP.maxRows);
}
