import type { DuckDBConnection } from "@duckdb/node-api";
import { query } from "./clauses.js";
import { registerUnicodeFunctions } from "./functions/unicode.js";
import { NUMBER_MACROS } from "./numbers.js";
import { TRACKING_MACRO } from "./plan-checks.js";
import { notOneSelect } from "./refusals.js";
import { is, treeOf } from "./tree.js";

/** What a translated query relies on. The clock stands still, so that all of a query sees one moment. */
export async function prepareDatabase(db: DuckDBConnection, now: number): Promise<void> {
  await db.run(`SET TimeZone = 'UTC'; SET ieee_floating_point_ops = false;
    SET default_null_order = 'nulls_first_on_asc_last_on_desc';
    SET VARIABLE now = make_timestamptz(${now}000); ${NUMBER_MACROS} ${TRACKING_MACRO}`);
  await registerUnicodeFunctions(db);
}

/** From GoogleSQL to DuckDB's dialect. It keeps the meaning and guards nothing: the locked database does that. */
export function translate(googleSql: string): string {
  const nodes = treeOf(googleSql);
  while (is(nodes.at(-1), ";")) nodes.pop();
  if (!is(nodes[0], "SELECT", "WITH", "(") || nodes.some((node) => is(node, ";"))) throw notOneSelect();
  return query(nodes);
}

/** DuckDB can place a syntax error only in the translation. This parser places it in the caller's text. */
export async function syntaxErrorOf(googleSql: string): Promise<string | undefined> {
  const { Dialect, parse } = await import("@polyglot-sql/sdk");
  return parse(googleSql, Dialect.BigQuery).error ?? undefined;
}
