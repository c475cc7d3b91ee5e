import { rm } from "node:fs/promises";
import type { DuckDBConnection, DuckDBType } from "@duckdb/node-api";
import type { Column, Row } from "../../engines/engine.js";
import { quoteIdentifier, quoteLiteral } from "../../engines/quote.js";
import { messageOf, Refusal } from "../../jobs/errors.js";
import { JobSource, type Reading } from "../reads/job-source.js";
import { withDatabase } from "../store/database.js";
import type { QueryResult } from "./context.js";
import { checkPlan } from "./googlesql/plan-checks.js";
import { invalid, notOneSelect, reworded } from "./googlesql/refusals.js";
import { prepareDatabase, syntaxErrorOf, translate } from "./googlesql/translate.js";
import { INTERVAL_AS_TEXT, withoutTrailingZeros } from "./googlesql/types.js";
import { needsOf, preparePlanner } from "./needs.js";
import type { ResolvedQuery } from "./resolve.js";
import { compareReservationsByName } from "./rewrites.js";
import { emptyTable, loadedTable } from "./tables.js";

export interface QueryRequest extends ResolvedQuery {
  resultBytes: number;
}

interface ResultColumn extends Column {
  /** Its value in the result, as SQL over the translated query. */
  sql: string;
}

/** From here on the database cannot open a file, attach, load an extension, or undo this. */
const LOCK = "SET enable_external_access = false; SET lock_configuration = true;";
/** What a row costs in memory beside its text, so that many tiny ones count too. */
const ROW_OVERHEAD_BYTES = 32;

/**
 * The caller's SQL only ever meets a locked database: first one with empty tables, to learn what it
 * needs, then one that holds a copy of the rows that the caller may see, and nothing else.
 */
export async function runQuery(reading: Reading, request: QueryRequest): Promise<QueryResult> {
  const { now, limits } = reading;
  const sql = await blamingQuery(() => translate(compareReservationsByName(request.sql)));

  const { columns, needs } = await withDatabase({ ...limits, threads: 1 }, async (db) => {
    await prepareDatabase(db, now);
    await db.run(request.tables.map(emptyTable).join(""));
    await preparePlanner(db);
    await db.run(LOCK);
    return blamingQuery(async () => {
      const columns = await columnsOf(db, sql, request.sql);
      const needs = await needsOf(db, sql);
      await checkPlan(db, sql);
      return { columns, needs };
    });
  });

  return withDatabase(limits, async (db) => {
    const source = await JobSource.capture(reading);
    await prepareDatabase(db, now);
    await db.run("SET preserve_insertion_order = false");
    for (const table of request.tables) {
      await db
        .run(loadedTable(table, { source, now, needs: needs?.get(table.schema) }))
        .catch((error: unknown) => {
          throw outOfRoom(error) ?? error;
        });
    }
    await rm(reading.scratch, { recursive: true });
    await db.run(`RESET preserve_insertion_order; ${LOCK}`);
    const rows = await blamingQuery(() => rowsOf(db, asLines(sql, columns), request.resultBytes));
    return { kind: "rows", columns: named(columns, request.sql), rows };
  });
}

async function columnsOf(db: DuckDBConnection, sql: string, googleSql: string): Promise<ResultColumn[]> {
  const { StatementType } = await import("@duckdb/node-api");
  const statement = await db.prepare(sql).catch(async (error: unknown) => {
    const placed = messageOf(error).includes("Parser Error") ? await syntaxErrorOf(googleSql) : undefined;
    throw placed ? invalid(placed) : error;
  });
  try {
    if (statement.statementType !== StatementType.SELECT) throw notOneSelect();
    return Array.from({ length: statement.columnCount }, (_, index) => {
      const type = statement.columnType(index);
      return {
        name: statement.columnName(index),
        type: type.toString(),
        sql: getResultValue(`#${index + 1}`, type),
      };
    });
  } finally {
    statement.destroySync();
  }
}

/** SQL for a value as a result has it, in which a NULL array is an empty one, at any depth. */
function getResultValue(value: string, type: DuckDBType, depth = 0): string {
  if (type.toString() === "INTERVAL") throw invalid(INTERVAL_AS_TEXT);
  if ("valueType" in type) {
    const item = `_item${depth}`;
    return `coalesce(list_transform(${value}, lambda ${item}: ${getResultValue(item, type.valueType, depth + 1)}), [])`;
  }
  if (!("entryTypes" in type) || !/\]|INTERVAL/.test(type.toString())) return value;
  const names = "entryNames" in type ? type.entryNames : [];
  const fields = type.entryTypes.map((fieldType, index) => {
    const field = getResultValue(`struct_extract_at(${value}, ${index + 1})`, fieldType, depth);
    return names[index] ? `${quoteIdentifier(names[index])} := ${field}` : field;
  });
  return `if(${value} IS NULL, NULL, ${names[0] ? "struct_pack" : "row"}(${fields.join(", ")}))`;
}

/** DuckDB names a column with no alias by its translated SQL. BigQuery counts them: f0_, f1_. */
function named(columns: Column[], googleSql: string): Column[] {
  let unnamed = 0;
  return columns.map(({ name, type }) => {
    const given = /^(?!(null|true|false)$)[a-z_]\w*$/i.test(name) || googleSql.includes(`\`${name}\``);
    return { name: given ? name : `f${unnamed++}_`, type };
  });
}

/** Each row as a JSON array of strings, in which nested values are JSON too. */
function asLines(sql: string, columns: ResultColumn[]): string {
  const cells = columns.map(({ type, sql: value }) => {
    if (/^(STRUCT|MAP|TUPLE)|]$/.test(type)) return `to_json(${value})::VARCHAR`;
    const text = `${value}::VARCHAR`;
    return type.startsWith("DECIMAL") ? withoutTrailingZeros(text) : text;
  });
  return `SELECT to_json([${cells.join(", ")}])::VARCHAR FROM query(${quoteLiteral(sql)})`;
}

async function rowsOf(db: DuckDBConnection, sql: string, maxBytes: number): Promise<Row[]> {
  const rows: Row[] = [];
  let bytes = 0;
  for await (const chunk of (await db.stream(sql)).yieldRows()) {
    for (const [line] of chunk as [string][]) {
      bytes += Buffer.byteLength(line) + ROW_OVERHEAD_BYTES;
      if (bytes > maxBytes) {
        const advice = "Select fewer rows or columns, or aggregate them.";
        throw new Refusal("responseTooLarge", `The result is larger than ${maxBytes} bytes. ${advice}`);
      }
      rows.push(JSON.parse(line) as Row);
    }
  }
  return rows;
}

async function blamingQuery<Result>(task: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await task();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw outOfRoom(error) ?? invalid(reworded(messageOf(error)));
  }
}

function outOfRoom(error: unknown): Refusal | undefined {
  if (!messageOf(error).includes("Out of Memory Error")) return undefined;
  const message = "Resources exceeded during query execution: out of memory. Narrow the query's time range.";
  return new Refusal("resourcesExceeded", message);
}
