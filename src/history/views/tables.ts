import { quoteLiteral } from "../../engines/quote.js";
import { SECOND_MS } from "../../time.js";
import { withoutMessagesSql } from "../private-messages.js";
import { conditionOf } from "../reads/job-filter.js";
import { ALL_TIME, type JobSource } from "../reads/job-source.js";
import type { Span } from "../store/files.js";
import {
  type JobColumn,
  JOBS,
  TIME_FIELDS,
  TIMELINE_JOB,
  TIMELINE_PERIOD,
  timelineInputs,
} from "./job-views.js";
import type { Needs } from "./needs.js";
import type { JobRows, Table } from "./resolve.js";
import type { ListedView } from "./resource-views.js";

type Columns = Record<string, JobColumn>;

export interface Loading {
  source: JobSource;
  now: number;
  /** Left out: everything. */
  needs?: Needs;
}

const TIMELINE = { ...TIMELINE_PERIOD, ...TIMELINE_JOB };

/** SQL that makes the table with its columns and no rows. */
export function emptyTable(table: Table): string {
  const types =
    "rows" in table
      ? Object.entries(table.columns)
      : Object.entries(table.timeline ? TIMELINE : JOBS).map(([name, [type]]) => [name, type]);
  const columns = types.map((column) => column.join(" ")).join(", ");
  return `CREATE SCHEMA ${table.schema}; CREATE TABLE ${table.schema}.${table.name} (${columns});`;
}

/** SQL that copies into memory what the caller may see of the table. */
export function loadedTable(table: Table, loading: Loading): string {
  const { schema, name } = table;
  if ("rows" in table) return `${emptyTable(table)} INSERT INTO ${schema}.${name} ${listedRows(table)};`;
  const wanted = (columns: Columns): Columns =>
    Object.fromEntries(
      Object.entries(columns).filter(([column]) => loading.needs?.columns.has(column) ?? true),
    );
  const copied = table.timeline
    ? { ...wanted(TIMELINE_JOB), ...timelineInputs(loading.now) }
    : { row_present: ["BOOLEAN", "true"] satisfies JobColumn, ...wanted(JOBS) };
  const shown = Object.entries(table.timeline ? TIMELINE : JOBS).map(([column, [type, value]]) => {
    if (column in copied) return column;
    return `(${table.timeline && column in TIMELINE_PERIOD ? value : "NULL"})::${type} AS ${column}`;
  });
  const values = Object.entries(copied).map(([column, [type, value]]) => `(${value})::${type} AS ${column}`);
  const rows = table.timeline ? seconds(`${schema}.copied`, loading.needs) : `${schema}.copied`;
  return `CREATE SCHEMA ${schema};
    CREATE TABLE ${schema}.copied AS SELECT ${values.join(", ")} 
      FROM (SELECT *, ${quoteLiteral(table.adminProject)} AS admin_project FROM (${neededJobs(table, loading)}));
    CREATE VIEW ${schema}.${name} AS SELECT ${shown.join(", ")} FROM ${rows};`;
}

function listedRows({ columns, rows }: ListedView): string {
  const [json, shape] = [rows, [columns]].map((value) => quoteLiteral(JSON.stringify(value)));
  return `SELECT item.* FROM (SELECT unnest(from_json(${json}, ${shape})) AS item)`;
}

function neededJobs({ jobs, readable }: JobRows, { source, needs, now }: Loading): string {
  const conditions = [conditionOf(jobs)];
  const { first_ms, last_ms } = timelineInputs(now);
  // A segment must touch each of the spans, so any one of them will do to choose segments by.
  let narrowest = ALL_TIME;
  for (const [column, span] of needs?.spans ?? []) {
    if (span.first === ALL_TIME.first && span.last === ALL_TIME.last) continue;
    const field = TIME_FIELDS[column];
    const reach: Span = field ? span : { ...span, last: span.last + SECOND_MS };
    if (field) conditions.push(`${field} BETWEEN ${span.first} AND ${span.last}`);
    else conditions.push(`${last_ms[1]} >= ${reach.first} AND ${first_ms[1]} <= ${reach.last}`);
    if (reach.first >= narrowest.first) narrowest = reach;
  }
  return withoutMessagesSql(
    source.select([...conditions, "dryRun IS NULL"].join(" AND "), narrowest),
    readable,
  );
}

/** A row for each second of each job, made as the query reads it, and only within its span. */
function seconds(jobs: string, needs?: Needs): string {
  const { first, last } = needs?.spans.get("period_start") ?? ALL_TIME;
  const firstSecond = `greatest(first_ms, ${first}) // ${SECOND_MS} * ${SECOND_MS}`;
  const each = `generate_series(${firstSecond}, least(last_ms, ${last}), ${SECOND_MS})`;
  return `(SELECT *, unnest(${each}) AS period_ms FROM ${jobs})`;
}
