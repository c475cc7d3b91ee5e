import { quoteLiteral } from "../../engines/quote.js";
import type { JobField, JobRecord, ProjectRef } from "../record.js";
import { selectRecords, selectRows, withDatabase } from "../store/database.js";
import type { Span } from "../store/files.js";
import { asRecords } from "../store/job-tables.js";
import { conditionOf, type JobFilter } from "./job-filter.js";
import { ALL_TIME, JobSource, type Reading } from "./job-source.js";
import { boundsOf, type ListRequest, type RangeRequest, spanOf, tokenOf } from "./paging.js";

export interface ExportRequest<Field extends JobField = JobField> extends RangeRequest {
  /** Left out: all. A few are much quicker. */
  fields?: readonly Field[];
}

export interface JobPage {
  jobs: JobRecord[];
  nextPageToken?: string;
}

export const LISTED_QUERY_LENGTH = 4096;
/** A page has room for so many queries of that length, since a reader may have little memory. */
const LONG_QUERIES_A_PAGE = 1000;

/** Newest first. */
export async function listJobs(reading: Reading, request: ListRequest): Promise<JobPage> {
  const { limit, span, after } = boundsOf(request);
  const condition = after
    ? `(creationTime < ${after.creationTime} OR uid < ${quoteLiteral(after.uid)})`
    : "true";
  const jobs = await created(reading, request, span);
  const newest = (columns: string, count: number): string =>
    `SELECT ${columns} FROM (${jobs}) WHERE ${condition} ORDER BY creationTime DESC, uid DESC LIMIT ${count}`;
  return withDatabase(reading.limits, async (db) => {
    const size =
      limit > LONG_QUERIES_A_PAGE
        ? fitting(await selectRows(db, newest("length(query)::INTEGER", limit)))
        : limit;
    const found = await selectRecords(db, newest("*", size + 1));
    const last = found.length > size ? found[size - 1] : undefined;
    return { jobs: found.slice(0, size), nextPageToken: last && tokenOf(last) };
  });
}

function fitting(lengths: [number][]): number {
  let room = LONG_QUERIES_A_PAGE * LISTED_QUERY_LENGTH;
  return lengths.filter(([length]) => (room -= length) >= 0).length;
}

/** Writes the records, oldest first, to a file of JSON lines. */
export async function exportJobs(reading: Reading, request: ExportRequest & { path: string }): Promise<void> {
  const columns = request.fields?.map((field) => `"${field}"`).join(", ") ?? "*";
  const jobs = await created(reading, request, spanOf(request));
  const records = asRecords(`SELECT ${columns} FROM (${jobs}) ORDER BY creationTime, uid`);
  const asIs = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''";
  await withDatabase(reading.limits, (db) =>
    db.run(`COPY (${records}) TO ${quoteLiteral(request.path)} (${asIs})`),
  );
}

export interface ProjectSummary extends ProjectRef {
  jobs: number;
  lastJobTime: number;
}

export async function listProjects(reading: Reading): Promise<ProjectSummary[]> {
  const jobs = (await JobSource.capture(reading)).select("true", ALL_TIME);
  const query = `SELECT project, projectUid, count(*)::DOUBLE, max(creationTime)::DOUBLE FROM (${jobs}) GROUP BY ALL`;
  const rows = await withDatabase(reading.limits, (db) =>
    selectRows<[string, string, number, number]>(db, query),
  );
  return rows.map(([name, uid, jobs, lastJobTime]) => ({ name, uid, jobs, lastJobTime }));
}

async function created(reading: Reading, filter: JobFilter, span: Span): Promise<string> {
  const source = await JobSource.capture(reading);
  const jobs = source.select(
    `${conditionOf(filter)} AND creationTime BETWEEN ${span.first} AND ${span.last}`,
    span,
  );
  return `SELECT * REPLACE (left(query, ${LISTED_QUERY_LENGTH}) AS query) FROM (${jobs})`;
}
