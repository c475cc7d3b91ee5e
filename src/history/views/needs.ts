import type { DuckDBConnection } from "@duckdb/node-api";
import { quoteLiteral } from "../../engines/quote.js";
import { ALL_TIME } from "../reads/job-source.js";
import { selectRows } from "../store/database.js";
import type { Span } from "../store/files.js";
import { serializePlan } from "./plan.js";

/** How much of a table a query can look at. Loading only this much is for speed: it guards nothing. */
export interface Needs {
  columns: Set<string>;
  /** For columns of timestamps: the milliseconds outside which no row matters. */
  spans: Map<string, Span>;
}

interface Filter {
  filter_type?: string;
  child_filters?: Filter[];
  comparison_type?: string;
  constant?: { type: { id: string }; value?: unknown };
}

interface Operator {
  type: string;
  children?: Operator[];
  names?: string[];
  column_indexes?: { index: number }[];
  /** A key is a position in `column_indexes`. */
  table_filters?: { filters?: { key: number; value: Filter }[] };
  function_data?: { schema?: string };
}

/** Those that hold for any data. The others would draw conclusions from the tables being empty. */
const OPTIMIZERS = [
  "expression_rewriter",
  "filter_pushdown",
  "cte_inlining",
  "cte_filter_pusher",
  "unused_columns",
];

/** Must run before the database is locked. */
export async function preparePlanner(db: DuckDBConnection): Promise<void> {
  const all = await selectRows<[string]>(db, "SELECT name FROM duckdb_optimizers()");
  const others = all.flat().filter((name) => !OPTIMIZERS.includes(name));
  await db.run(`SET disabled_optimizers = ${quoteLiteral(others.join(","))}`);
}

/** Asks DuckDB's planner, over empty tables, what the query needs of each schema. Undefined: it cannot say. */
export async function needsOf(db: DuckDBConnection, sql: string): Promise<Map<string, Needs> | undefined> {
  const json = await serializePlan(db, sql, { optimize: true });
  const { plans } = JSON.parse(json) as { plans?: Operator[] };
  if (!plans) return undefined;
  const bySchema = new Map<string, Needs>();
  for (const scan of plans.flatMap(scansOf)) {
    const schema = scan.function_data?.schema;
    if (schema === undefined) continue;
    const [needs, earlier] = [needsOfScan(scan), bySchema.get(schema)];
    bySchema.set(schema, earlier ? either(earlier, needs) : needs);
  }
  return bySchema;
}

function scansOf(operator: Operator): Operator[] {
  return operator.type === "LOGICAL_GET" ? [operator, ...below(operator)] : below(operator);
}

function below(operator: Operator): Operator[] {
  return (operator.children ?? []).flatMap(scansOf);
}

function needsOfScan({ names = [], column_indexes = [], table_filters }: Operator): Needs {
  const columns = column_indexes.map(({ index }) => names[index] ?? "");
  const spans = (table_filters?.filters ?? []).map(
    ({ key, value }) => [columns[key] ?? "", spanOf(value)] as const,
  );
  return { columns: new Set(columns), spans: new Map(spans) };
}

function spanOf(filter: Filter): Span {
  if (filter.filter_type?.endsWith("CONJUNCTION_AND")) {
    const spans = (filter.child_filters ?? []).map(spanOf);
    return {
      first: Math.max(...spans.map(({ first }) => first)),
      last: Math.min(...spans.map(({ last }) => last)),
    };
  }
  const { constant, comparison_type: comparison = "" } = filter;
  if (constant?.type.id !== "TIMESTAMP WITH TIME ZONE" || typeof constant.value !== "number") return ALL_TIME;
  const time = constant.value / 1000;
  return {
    first: /^COMPARE_(EQUAL$|GREATER)/.test(comparison) ? Math.floor(time) : ALL_TIME.first,
    last: /^COMPARE_(EQUAL$|LESS)/.test(comparison) ? Math.ceil(time) : ALL_TIME.last,
  };
}

function either(a: Needs, b: Needs): Needs {
  const spans = new Map<string, Span>();
  for (const [column, one] of a.spans) {
    const other = b.spans.get(column);
    if (other)
      spans.set(column, { first: Math.min(one.first, other.first), last: Math.max(one.last, other.last) });
  }
  return { columns: a.columns.union(b.columns), spans };
}
