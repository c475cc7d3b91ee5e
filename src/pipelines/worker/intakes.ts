import { join } from "node:path";
import type { Input } from "../../engines/engine.js";
import { quoteIdentifier, quoteLiteral } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import type { Dialect } from "../../sql/statement.js";
import { isJson, isList, kindOfType, typeIn } from "../column-types.js";
import { asPostgresArray, unquoted } from "./json-text.js";
import type { Reading } from "./readings.js";
import type { Sandbox } from "./sandbox.js";
import type { Source, SourceColumn } from "./source.js";

const ROWS_FILE = "rows.csv";
/** Trino's query.max-length is 1,000,000 by default. */
const MAX_TRINO_CHARACTERS = 900_000;

export interface LoadedColumn {
  name: string;
  /** The engine's own if the column `exists`, and otherwise DuckDB's. */
  type: string;
  exists?: boolean;
  sql: string;
  /** Left out: `sql` is text, or was read from text. */
  sourceType?: string;
  /** How its text is read. */
  reading?: Reading;
  /** Whether its values decided `type`. */
  isInferred?: boolean;
  /** Left out: the file does not have it. */
  origin?: { index: number; column: SourceColumn };
}

/** How an engine takes in the rows that the sandbox has learnt to read. */
type Intake = (
  sandbox: Sandbox,
  source: Source,
  columns: LoadedColumn[],
) => Promise<{ query: string; input?: Input }>;

/** Files hold bytes as base64, as BigQuery's do. */
function valueOf({ sql, type, sourceType }: LoadedColumn): string {
  return kindOfType(type) === "bytes" && sourceType === undefined ? `from_base64(${sql})` : sql;
}

function textOf(column: LoadedColumn, hexPrefix: string): string {
  const value = valueOf(column);
  if (kindOfType(column.type) === "bytes") return `${quoteLiteral(hexPrefix)} || hex(${value})`;
  const { sourceType = "VARCHAR" } = column;
  const nested = !isJson(sourceType) && typeIn("duckdb", sourceType) === "JSON";
  return `CAST(${nested ? `to_json(${value})` : value} AS VARCHAR)`;
}

function postgresTextOf(column: LoadedColumn): string {
  const { type, exists, sourceType = "VARCHAR" } = column;
  const text = textOf(column, "\\x");
  // JSON has no one spelling for bytes, so an array of them is taken only in PostgreSQL's.
  if (!exists || !isList(type) || type === "bytea[]") return text;
  return asPostgresArray(isJson(sourceType) ? unquoted(text) : text, isJson(type.slice(0, -2)));
}

const typeFor = (dialect: Dialect, { type, exists }: LoadedColumn): string =>
  exists ? type : typeIn(dialect, type);

const selectList = (columns: LoadedColumn[], value: (column: LoadedColumn, at: number) => string): string =>
  columns.map((column, at) => `${value(column, at)} AS ${quoteIdentifier(column.name)}`).join(", ");

/** It reads the files itself, so the rows are written once. */
const duckdb: Intake = ({ folder }, { from, files }, columns) => {
  const value = (column: LoadedColumn): string =>
    column.exists || column.type === column.sourceType
      ? valueOf(column)
      : `CAST(${valueOf(column)} AS ${typeIn("duckdb", column.type)})`;
  return Promise.resolve({
    query: `SELECT ${selectList(columns, value)} FROM ${from}`,
    input: { folder, files, columns: columns.map(({ name }) => name) },
  });
};

/** The query gives only the columns, and COPY then brings the rows. */
const postgres: Intake = async (sandbox, { from }, columns) => {
  const { folder } = sandbox;
  // Before version 18, a line of nothing but \. ends the rows.
  const quoting = columns.length === 1 ? ", FORCE_QUOTE *" : "";
  await sandbox.rows(`COPY (SELECT ${columns.map((column, at) => `${postgresTextOf(column)} AS v${at}`).join(", ")} FROM ${from})
    TO ${quoteLiteral(join(folder, ROWS_FILE))} (FORMAT csv, HEADER false${quoting})`);
  // An INSERT gives a bare NULL the type of its column.
  const list = selectList(columns, (column) =>
    column.exists ? "NULL" : `CAST(NULL AS ${typeIn("postgres", column.type)})`,
  );
  return {
    query: `SELECT ${list} WHERE false`,
    input: { folder, files: [ROWS_FILE], columns: columns.map(({ name }) => name) },
  };
};

/** Its protocol has no way to send rows, and only one statement is sure to be all or nothing. */
const trino: Intake = async (sandbox, { from }, columns) => {
  const rows = `(SELECT to_json([${columns.map((column) => textOf(column, "")).join(", ")}]) AS line FROM ${from})`;
  const [total] = await sandbox.rows(`SELECT sum(length(line) + 1) FROM ${rows}`);
  const characters = Number(total?.[0]);
  if (characters > MAX_TRINO_CHARACTERS) {
    throw new Refusal(
      "invalid",
      `Trino takes a load as one statement, of at most ${MAX_TRINO_CHARACTERS} characters, and these rows have ${characters}. ` +
        "Put larger files where one of its connectors reads them, and use a query.",
    );
  }
  const json = `[${(await sandbox.rows<[string]>(`SELECT CAST(line AS VARCHAR) FROM ${rows}`)).join(",")}]`;
  const value = (column: LoadedColumn, at: number): string => {
    const text = `fields[${at + 1}]`;
    const type = typeFor("trino", column);
    if (type === "varbinary") return `from_hex(${text})`;
    // A cast would cut a text that is too long for its column, which an INSERT refuses.
    if (/^(var)?char/.test(type)) return text;
    return type === "json" ? `json_parse(${text})` : `CAST(${text} AS ${type})`;
  };
  return {
    query: `SELECT ${selectList(columns, value)} FROM UNNEST(CAST(json_parse(${quoteLiteral(json)}) AS array(array(varchar)))) AS file (fields)`,
  };
};

export const INTAKES: Record<Dialect, Intake> = { duckdb, postgres, trino };
