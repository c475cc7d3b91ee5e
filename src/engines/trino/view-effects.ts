import { quoteIdentifier, quoteLiteral } from "../quote.js";
import { bodyOf } from "./coordinator.js";
import { NO_SUCH_TABLE } from "./errors.js";
import { Halt, type Job } from "./job.js";
import { tokenize } from "./script.js";
import { callsTableFunction } from "./statements.js";

interface TableReference {
  catalog: string;
  schema: string;
  table: string;
}

/**
 * Whether reading these relations is known to have no effect: no view among or beneath them calls a table
 * function, and the project can see every definition. It costs several statements, so it is only for recovery.
 */
export async function areEffectFree(job: Job, tableNames: string[]): Promise<boolean> {
  for (const name of tableNames) {
    // A name that is no table's is a WITH query's or a column's.
    const page = await job.sendUnless(NO_SUCH_TABLE, { text: `SELECT 1 FROM ${name} LIMIT 0` });
    const references = page ? await fetchReferences(job, page.id) : [];
    if (page && references.length === 0) return false;
    for (const reference of references) {
      const definition = await fetchDefinition(job, reference);
      if (definition === null || callsTableFunction(tokenize(definition).map(({ word }) => word)))
        return false;
    }
  }
  return true;
}

/** Returns every table and view that Trino resolved for a query, through all its views. */
async function fetchReferences({ context }: Job, queryId: string): Promise<TableReference[]> {
  const { credentials } = context.work.project;
  const response = await context.coordinator.send(credentials, { url: `/v1/query/${queryId}` });
  if (response.status === 0 || response.status === 429 || response.status >= 500)
    throw new Halt(context.coordinator.refusal(response, credentials));
  return (bodyOf(response) as { referencedTables?: TableReference[] } | undefined)?.referencedTables ?? [];
}

/** Returns a view's query, "" for a table, and null for what the project cannot see. */
async function fetchDefinition(job: Job, { catalog, schema, table }: TableReference): Promise<string | null> {
  const informationSchema = `${quoteIdentifier(catalog)}.information_schema`;
  const isNamed = `table_schema = ${quoteLiteral(schema)} AND table_name = ${quoteLiteral(table)}`;
  const { data } = await job.send({
    text: `SELECT coalesce(
      (SELECT view_definition FROM ${informationSchema}.views WHERE ${isNamed}),
      (SELECT definition FROM system.metadata.materialized_views
        WHERE catalog_name = ${quoteLiteral(catalog)} AND schema_name = ${quoteLiteral(schema)} AND name = ${quoteLiteral(table)}),
      (SELECT '' FROM ${informationSchema}.tables WHERE ${isNamed} AND table_type = 'BASE TABLE'))`,
  });
  return (data as (string | null)[][] | undefined)?.[0]?.[0] ?? null;
}
