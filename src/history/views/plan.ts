import type { DuckDBConnection } from "@duckdb/node-api";
import { quoteLiteral } from "../../engines/quote.js";
import { selectRows } from "../store/database.js";

/** Returns DuckDB's plan of `sql` as JSON text. */
export async function serializePlan(
  db: DuckDBConnection,
  sql: string,
  { optimize }: { optimize: boolean },
): Promise<string> {
  const [row] = await selectRows<[string]>(
    db,
    `SELECT json_serialize_plan(${quoteLiteral(sql)}, optimize := ${String(optimize)})`,
  );
  // DuckDB writes these constants bare, which is not JSON.
  return (row?.[0] ?? "{}").replace(/:-?(Infinity|NaN)\b/gi, ":null");
}
