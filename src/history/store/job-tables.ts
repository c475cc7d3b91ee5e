import { quoteLiteral } from "../../engines/quote.js";
import type { JobField, JobStatistics } from "../record.js";

const STATISTICS: Record<Exclude<keyof JobStatistics, "escapedCells">, string> = {
  queueMs: "DOUBLE",
  totalSlotMs: "DOUBLE",
  totalBytesProcessed: "DOUBLE",
  totalRows: "DOUBLE",
  affectedRows: "DOUBLE",
  spilledBytes: "DOUBLE",
  modifiedPartitions: "DOUBLE",
};

/** A segment's columns. The types make sure that a new field of a record is stored too. */
const COLUMNS: Record<JobField, string> = {
  uid: "VARCHAR",
  name: "VARCHAR",
  jobId: "VARCHAR",
  project: "VARCHAR",
  projectUid: "VARCHAR",
  user: "VARCHAR",
  labels: "MAP(VARCHAR, VARCHAR)",
  engine: "VARCHAR",
  reservation: "VARCHAR",
  edition: "VARCHAR",
  jobType: "VARCHAR",
  statementType: "VARCHAR",
  dryRun: "BOOLEAN",
  priority: "VARCHAR",
  state: "VARCHAR",
  query: "VARCHAR",
  destinationTable: "VARCHAR",
  referencedTables: "VARCHAR[]",
  creationTime: "BIGINT",
  startTime: "BIGINT",
  endTime: "BIGINT",
  error: "STRUCT(reason VARCHAR, message VARCHAR, code INTEGER)",
  statistics: `STRUCT(${Object.entries(STATISTICS)
    .map((column) => column.join(" "))
    .join(", ")})`,
  result: "STRUCT(bytes BIGINT, complete BOOLEAN)",
  poolConcurrency: "INTEGER",
  heldBy: "VARCHAR",
};

/** `timeSpan`, in SQL. */
export const FIRST_TIME = "least(creationTime, startTime, endTime)";
export const LAST_TIME = "greatest(creationTime, startTime, endTime)";

export function fromLines(paths: string[], columns: Record<string, string> = COLUMNS): string {
  const types = Object.entries(columns).map(([name, type]) => `${quoteLiteral(name)}: ${quoteLiteral(type)}`);
  return `read_json(${pathList(paths)}, format = 'newline_delimited', columns = {${types.join(", ")}})`;
}

export function fromParquet(paths: string[]): string {
  return `read_parquet(${pathList(paths)})`;
}

/** A query for the JSON of each row's `JobRecord`. Merging into `{}` leaves out the nulls. */
export function asRecords(query: string): string {
  return `SELECT json_merge_patch('{}', to_json(job)) AS record FROM (${query}) AS job`;
}

/** DuckDB reads a path as a glob, and a directory named `a=b` as a column. */
function pathList(paths: string[]): string {
  const escaped = paths.map((path) => quoteLiteral(path.replace(/[*?[]/g, "[$&]")));
  return `[${escaped.join(", ")}], hive_partitioning = false`;
}
