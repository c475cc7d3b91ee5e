import type { JobRecord } from "../../../../src/history/record.js";
import type { Leader } from "../../../leader.js";
import { schemaOf } from "../columns.js";
import { getDestinationReference } from "./destination.js";
import { getErrorResult } from "./job-errors.js";

const int64 = (value: number | undefined): string | undefined => value?.toFixed(0);

export function referenceOf({ project, jobId, name, engine }: JobRecord): object {
  return { projectId: project, jobId: jobId ?? name, location: engine };
}

/** BigQuery's Job. It holds no rows, so whoever may see a job's record may have it. */
export function resourceOf(leader: Leader, record: JobRecord): Record<string, unknown> & { status: object } {
  const { project, engine, state, error, jobType } = record;
  const errorResult = error && getErrorResult(record, error);
  const labels = Object.entries(record.labels).filter(([key]) => !key.includes("/"));
  const destinationTable = getDestinationReference(leader, record);
  const query = { query: record.query, priority: record.priority, destinationTable, useLegacySql: false };
  return {
    kind: "bigquery#job",
    id: `${project}:${engine}.${record.jobId ?? record.name}`,
    jobReference: referenceOf(record),
    user_email: record.user,
    configuration: {
      jobType,
      labels: Object.fromEntries(labels),
      [jobType.toLowerCase()]: jobType === "QUERY" ? query : { destinationTable },
    },
    status: { state, errorResult, errors: errorResult && [errorResult] },
    statistics: statisticsOf(record),
  };
}

export function dryRunResourceOf(leader: Leader, record: JobRecord): object {
  const schema = record.preview && schemaOf(record.preview.columns);
  return { ...resourceOf(leader, record), statistics: statisticsOf(record, schema) };
}

/** The figures that a job and its results both carry. */
export function usageOf({ statistics }: JobRecord): object {
  return {
    totalBytesProcessed: int64(statistics.totalBytesProcessed),
    totalSlotMs: int64(statistics.totalSlotMs),
    numDmlAffectedRows: int64(statistics.affectedRows),
    cacheHit: false,
  };
}

function statisticsOf(record: JobRecord, schema?: object): object {
  const { project, engine, reservation, statistics, statementType, jobType } = record;
  const rows = int64(statistics.totalRows);
  return {
    creationTime: int64(record.creationTime),
    startTime: int64(record.startTime),
    endTime: int64(record.endTime),
    totalBytesProcessed: int64(statistics.totalBytesProcessed),
    totalSlotMs: int64(statistics.totalSlotMs),
    reservation_id: reservation && `${project}:${engine}.${reservation}`,
    edition: record.edition,
    query: jobType === "QUERY" ? { statementType, schema, ...usageOf(record) } : undefined,
    load:
      jobType === "LOAD"
        ? { outputRows: rows, inputFileBytes: int64(statistics.totalBytesProcessed) }
        : undefined,
    copy: jobType === "COPY" ? { copiedRows: rows } : undefined,
  };
}
