import { FIRST_TIME, LAST_TIME } from "../store/job-tables.js";

/** A column's type, and its value as SQL over a stored job. */
export type JobColumn = [type: string, value: string];

const TIMESTAMP = "TIMESTAMPTZ";
const TABLE = "STRUCT(project_id VARCHAR, dataset_id VARCHAR, table_id VARCHAR)";

const timestampOf = (milliseconds: string): string => `make_timestamptz(${milliseconds} * 1000)`;
const time = (field: string): JobColumn => [TIMESTAMP, timestampOf(field)];
const text = (field: string): JobColumn => ["VARCHAR", field];
const statistic = (field: string): JobColumn => ["BIGINT", `statistics.${field}`];

/** Reads `table` or `schema.table`, where a part may be in double quotes. */
function tableOf(name: string): string {
  const part = (fromEnd: number): string =>
    `replace(regexp_replace(regexp_extract_all(${name}, '"(?:[^"]|"")+"|[^."]+')[-${fromEnd}], '^"|"$', '', 'g'), '""', '"')`;
  return `if(${name} NOTNULL, {project_id: project, dataset_id: ${part(2)}, table_id: ${part(1)}}, NULL)`;
}

const changedBy = (...types: string[]): string =>
  `if(statementType IN ('${types.join("', '")}'), statistics.affectedRows, 0)`;

const SHARED: Record<string, JobColumn> = {
  project_id: text("project"),
  job_id: text("coalesce(jobId, name)"),
  user_email: text('"user"'),
  job_type: text("jobType"),
  statement_type: text("statementType"),
  priority: text("priority"),
  // The table supplies `admin_project`: a Reservation belongs to no project.
  reservation_id: text("admin_project || ':' || engine || '.' || reservation"),
  edition: text("edition"),
  error_result: [
    "STRUCT(reason VARCHAR, message VARCHAR)",
    "if(error NOTNULL, {reason: error.reason, message: error.message}, NULL)",
  ],
  total_bytes_processed: statistic("totalBytesProcessed"),
  total_bytes_billed: statistic("totalBytesProcessed"),
  engine: text("engine"),
  job_uid: text("uid"),
};

export const JOBS: Record<string, JobColumn> = {
  creation_time: time("creationTime"),
  ...SHARED,
  state: text("state"),
  start_time: time("startTime"),
  end_time: time("endTime"),
  query: text("nullif(query, '')"),
  destination_table: [TABLE, tableOf("destinationTable")],
  referenced_tables: [`${TABLE}[]`, `list_transform(referencedTables, lambda part: ${tableOf("part")})`],
  labels: ["STRUCT(key VARCHAR, value VARCHAR)[]", "map_entries(labels)"],
  total_slot_ms: statistic("totalSlotMs"),
  total_modified_partitions: statistic("modifiedPartitions"),
  dml_statistics: [
    "STRUCT(inserted_row_count BIGINT, deleted_row_count BIGINT, updated_row_count BIGINT)",
    `if(statementType IN ('INSERT', 'DELETE', 'UPDATE') AND statistics.affectedRows NOTNULL,
       {inserted_row_count: ${changedBy("INSERT")}, deleted_row_count: ${changedBy("DELETE")},
        updated_row_count: ${changedBy("UPDATE")}}, NULL)`,
  ],
  total_rows: statistic("totalRows"),
  affected_rows: statistic("affectedRows"),
  spilled_bytes: statistic("spilledBytes"),
  held_by: text("heldBy"),
  pool_concurrency: ["BIGINT", "poolConcurrency"],
};

/** The columns of JOBS_TIMELINE that are the same in each second of a job. */
export const TIMELINE_JOB: Record<string, JobColumn> = {
  ...SHARED,
  job_creation_time: time("creationTime"),
  job_start_time: time("startTime"),
  job_end_time: time("endTime"),
};

/** What a job's seconds are worked out from. */
export function timelineInputs(
  now: number,
): Record<"first_ms" | "last_ms" | "start_ms" | "done" | "slot_ms" | "spilled", JobColumn> {
  return {
    first_ms: ["BIGINT", FIRST_TIME],
    last_ms: ["BIGINT", `if(state = 'DONE', ${LAST_TIME}, greatest(${LAST_TIME}, ${now}))`],
    start_ms: ["BIGINT", "startTime"],
    done: ["BOOLEAN", "state = 'DONE'"],
    slot_ms: statistic("totalSlotMs"),
    spilled: statistic("spilledBytes"),
  };
}

/** Rounds running totals, so that a job's shares add up to its whole. */
function shareOf(total: string): string {
  const usedBefore = (end: string): string => `CASE WHEN ${end} > last_ms THEN ${total}
    WHEN ${end} > start_ms THEN (${total}::DOUBLE * (${end} - start_ms) / (last_ms - start_ms))::BIGINT ELSE 0 * ${total} END`;
  return `${usedBefore("(period_ms + 1000)")} - ${usedBefore("period_ms")}`;
}

/** The rest, as SQL over those inputs and `period_ms`. A state is the one at the end of the second. */
export const TIMELINE_PERIOD: Record<string, JobColumn> = {
  period_start: time("period_ms"),
  state: text(`CASE WHEN done AND last_ms < period_ms + 1000 THEN 'DONE'
    WHEN start_ms < period_ms + 1000 THEN 'RUNNING' ELSE 'PENDING' END`),
  period_slot_ms: ["BIGINT", shareOf("slot_ms")],
  period_spilled_bytes: ["BIGINT", shareOf("spilled")],
};

/** The stored field behind each column by which a query can narrow what is read. */
export const TIME_FIELDS: Record<string, string> = {
  creation_time: "creationTime",
  start_time: "startTime",
  end_time: "endTime",
  job_creation_time: "creationTime",
  job_start_time: "startTime",
  job_end_time: "endTime",
};
