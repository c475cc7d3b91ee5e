import { parseTableName, type TableName } from "../../../../src/engines/table-name.js";
import type { JobRecord } from "../../../../src/history/record.js";
import type { Leader } from "../../../leader.js";
import { DEFAULT_DATASET } from "../route.js";

/** Its tables are the jobs' results, by job id, as in BigQuery's anonymous datasets. */
export const RESULTS_DATASET = "_results";

export interface TableReference {
  projectId: string;
  datasetId: string;
  tableId: string;
}

/** The table that it writes. Only DuckDB keeps the capitals of a bare name, and it ignores them. */
export function destinationOf({ destinationTable }: JobRecord): TableName | undefined {
  const name = parseTableName(destinationTable ?? "", (bare) => bare.toLowerCase());
  return name.kind === "table" ? name : undefined;
}

/**
 * Returns the job's `destinationTable`. Google's Java client reads a query's rows from it, so it names the table
 * that a statement modifies only once that statement is known to have returned no rows.
 */
export function getDestinationReference(leader: Leader, record: JobRecord): TableReference | undefined {
  const { project: projectId, engine, jobType, statementType, state, statistics } = record;
  const table = destinationOf(record);
  const isTableTheResult = jobType !== "QUERY" || statementType === "SELECT";
  if (table && (isTableTheResult || (state === "DONE" && !statistics.totalRows))) {
    const schema = table.schema ?? DEFAULT_DATASET;
    const isDefaultEngine = engine === leader.directory.defaultEngineOf(projectId);
    return { projectId, datasetId: isDefaultEngine ? schema : `${engine}:${schema}`, tableId: table.table };
  }
  if (jobType !== "QUERY" || state !== "DONE" || record.dryRun) return undefined;
  return { projectId, datasetId: RESULTS_DATASET, tableId: record.jobId ?? record.name };
}
