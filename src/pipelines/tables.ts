import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Begun, Column, Done, Ending, ResultTarget, Row, Unavailable, Work } from "../engines/engine.js";
import type { ResultHeader } from "../engines/result-file.js";
import { quoteLiteral } from "../engines/quote.js";
import { parseTableName, quoteTableName, type TableName } from "../engines/table-name.js";
import { Refusal } from "../jobs/errors.js";
import type { Dialect } from "../sql/statement.js";
import type { Attempt } from "./context.js";
import { Halt } from "./file-workers.js";
import { selectPostgresColumnTypes, selectPostgresDeclarations } from "./postgres-declarations.js";
import type { Destination } from "./spec.js";

export const RESULT_FILE = "result.ndjson";

export interface TableRows {
  columns: Column[];
  /** With any, they are in the attempt's `RESULT_FILE`. */
  totalRows: number;
  /** Whether the engine knew the query to have no effect. */
  isEffectFree: boolean;
}

export interface TableColumn extends Column {
  /** The engine works out its values, and takes none. */
  generated?: boolean;
}

/** What a result does not say of a table's columns: rows of a name, a fuller type, and whether it is generated. */
const DECLARATIONS: Partial<Record<Dialect, (name: TableName) => string>> = {
  duckdb: ({ schema = "main", table }) => `SELECT column_name, NULL, true FROM system.main.duckdb_columns()
    WHERE is_generated AND database_name = current_database()
      AND lower(schema_name) = lower(${quoteLiteral(schema)}) AND lower(table_name) = lower(${quoteLiteral(table)})`,
  postgres: selectPostgresDeclarations,
};

/** Queries for each column's name and full type. Trino needs none, since its results have full types. */
const COLUMN_TYPES: Partial<Record<Dialect, (name: TableName) => string>> = {
  duckdb: (name) => `SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM ${quoteTableName(name)})`,
  postgres: selectPostgresColumnTypes,
};

/** A bare name, as the engine's own SQL would read it. */
export function fold({ dialect }: Pick<Attempt, "dialect">, name: string): string {
  return dialect === "duckdb" ? name : name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

function tableName(attempt: Attempt, table: string): TableName {
  const name = parseTableName(table, (bare) => fold(attempt, bare));
  if (name.kind === "failed")
    throw new Refusal("invalid", name.error.message.replace("destinationTable", "The table"));
  return name;
}

export const selectAll = (attempt: Attempt, table: string): string =>
  `SELECT * FROM ${quoteTableName(tableName(attempt, table))}`;

/** Returns the work that writes the rows of `query` to the attempt's `RESULT_FILE`. */
export function createReadWork(
  { files, folder, work }: Attempt,
  query: string,
): Work & { results: ResultTarget } {
  const results = { path: join(folder, RESULT_FILE), maxBytes: files.room(work.project) };
  return { ...work, spec: { query, previewRows: 0 }, results };
}

/** `begun` is the engine's `begin` of `createReadWork` for the same `query`, if the caller needed its token. */
export async function readRows(attempt: Attempt, query: string, begun?: Begun): Promise<TableRows> {
  const work = createReadWork(attempt, query);
  const { results } = work;
  const { statistics, preview, result, isEffectFree } = await select(attempt, work, begun);
  if (result?.complete === false) throw attempt.files.noRoom(work.project, results.maxBytes + 1);
  // A preview leaves out the columns of a very wide table.
  const columns = result
    ? (JSON.parse((await firstLines(results.path))[0] ?? "") as ResultHeader).columns
    : (preview?.columns ?? []);
  return { columns, totalRows: statistics.totalRows ?? 0, isEffectFree };
}

/** Undefined if the table is yet to be made. */
export async function destinationColumns(
  attempt: Attempt,
  destination: Destination,
): Promise<Column[] | undefined> {
  const { destinationTable, createDisposition } = destination;
  try {
    return (await readRows(attempt, `${selectAll(attempt, destinationTable)} LIMIT 0`)).columns;
  } catch (error) {
    const ending = error instanceof Halt ? error.ending : undefined;
    if (ending?.kind !== "failed" || ending.error.reason !== "notFound") throw error;
    if (createDisposition !== "CREATE_NEVER") return undefined;
    throw new Refusal(
      "notFound",
      `Not found: Table ${destinationTable}. Create it, or set createDisposition to CREATE_IF_NEEDED.`,
    );
  }
}

export async function asDeclared(attempt: Attempt, table: string, columns: Column[]): Promise<TableColumn[]> {
  const query = DECLARATIONS[attempt.dialect]?.(tableName(attempt, table));
  if (query === undefined || (await readRows(attempt, query)).totalRows === 0) return columns;
  const [, ...lines] = await firstLines(join(attempt.folder, RESULT_FILE));
  const declared = new Map(lines.map((line) => JSON.parse(line) as Row).map((row) => [row[0], row]));
  return columns.map(({ name, type }) => {
    const [, fullType, generated] = declared.get(name) ?? [];
    return { name, type: fullType ?? type, generated: generated === "true" };
  });
}

/** Returns the columns with their types as a CAST spells them, or none if the table does not exist. */
export async function fetchColumnTypes(attempt: Attempt, table: string): Promise<Column[]> {
  const query = COLUMN_TYPES[attempt.dialect]?.(tableName(attempt, table));
  try {
    if (query === undefined) return (await readRows(attempt, `${selectAll(attempt, table)} LIMIT 0`)).columns;
    const { totalRows } = await readRows(attempt, query);
    if (totalRows === 0) return [];
    const [, ...lines] = await firstLines(join(attempt.folder, RESULT_FILE));
    if (lines.length < totalRows)
      throw new Refusal("resourcesExceeded", `The column definitions of ${table} exceed 1 MiB.`);
    return lines.map((line) => JSON.parse(line) as [string, string]).map(([name, type]) => ({ name, type }));
  } catch (error) {
    const ending = error instanceof Halt ? error.ending : undefined;
    if (ending?.kind === "failed" && ending.error.reason === "notFound") return [];
    throw error;
  }
}

async function select(
  attempt: Attempt,
  work: Work,
  begun?: Begun,
): Promise<Done & { isEffectFree: boolean }> {
  const short = attempt.shortReads && !begun ? await attempt.engine.read(work, attempt.signal) : undefined;
  const ending = short && short.kind !== "mayWrite" ? short : await selectTheLongWay(attempt, work, begun);
  if (ending.kind !== "done") throw new Halt(ending);
  return { ...ending, isEffectFree: ending === short };
}

async function selectTheLongWay(
  { engine, signal }: Attempt,
  work: Work,
  existing?: Begun,
): Promise<Ending | Unavailable> {
  const begun = existing ?? (await engine.begin(work));
  if (begun.kind !== "begun") return begun;
  return begun.run(signal).finally(() => engine.forget?.(work.project, begun.token));
}

async function firstLines(path: string): Promise<string[]> {
  const file = await open(path);
  try {
    // The operator reads this much and no further: a row can be of any size (rule S5).
    const { buffer } = await file.read(Buffer.alloc(2 ** 20), { position: 0 });
    return buffer.toString("utf8", 0, buffer.lastIndexOf("\n")).split("\n");
  } finally {
    await file.close();
  }
}
