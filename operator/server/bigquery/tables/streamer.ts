import { z } from "zod";
import { type JobError, Refusal } from "../../../../src/jobs/errors.js";
import type { Leader } from "../../../leader.js";
import { ApiError } from "../../errors.js";
import { flag, only } from "../fields.js";
import { refuseIf } from "../route.js";
import { columnsWithDefaults, insertSql, typedColumns } from "./dialects.js";
import { InsertIds } from "./insert-ids.js";
import { isPlainObject, type RowError, rowReader } from "./row-values.js";
import type { Table } from "./table.js";
import type { Turns } from "./turns.js";
import type { Member, Values } from "./value-types.js";

const MAX_STATEMENTS = 100;
const STOPPED: RowError = { reason: "stopped", location: "", message: "" };

export const insertAllBody = z.strictObject({
  kind: only("bigquery#tableDataInsertAllRequest"),
  skipInvalidRows: flag.optional(),
  ignoreUnknownValues: flag.optional(),
  rows: z
    .array(
      z.strictObject({
        insertId: z.string().max(128).nullish(),
        json: z.custom(isPlainObject, "must be an object").pipe(z.custom<object>()),
      }),
    )
    .min(1),
});
type Request = z.output<typeof insertAllBody>;

interface InsertError {
  index: number;
  errors: RowError[];
}

/** Streaming inserts. Each request is one transaction, and is committed before it is answered. */
export class Streamer {
  private readonly ids = new InsertIds();

  constructor(private readonly turns: Turns) {}

  /** Gives the rows that are not written, and why. */
  async insert(leader: Leader, table: Table, request: Request, bytes: number): Promise<InsertError[]> {
    const { project, engine, ref } = table;
    const where = {
      project: project.name,
      projectUid: project.uid,
      engine,
      dataset: ref.schema ?? "",
      table: ref.table,
    };
    const refusal = charge(leader, table, request, bytes);
    if (refusal) {
      const errorCode = refusal.reason === "quotaExceeded" ? "QUOTA_EXCEEDED" : "RATE_LIMIT_EXCEEDED";
      leader.streaming.count({ ...where, errorCode, rows: request.rows.length, inputBytes: bytes });
      throw ApiError.of(refusal);
    }
    const errors = await this.turns.take(table, () => this.write(table, request));
    leader.streaming.count({ ...where, rows: request.rows.length, inputBytes: bytes });
    return errors;
  }

  private async write(
    table: Table,
    { rows, skipInvalidRows, ignoreUnknownValues = false }: Request,
  ): Promise<InsertError[]> {
    const columns = await typedColumns(table);
    const readRow = rowReader(columns, ignoreUnknownValues, table.dialect);
    const valid: { index: number; insertId?: string | null; values: Values }[] = [];
    const errors: InsertError[] = [];
    for (const [index, { insertId, json }] of rows.entries()) {
      const values = readRow(json);
      if (Array.isArray(values)) valid.push({ index, insertId, values });
      else errors.push({ index, errors: [values] });
    }
    if (errors.length > 0 && !skipInvalidRows)
      return [...errors, ...valid.map(({ index }) => ({ index, errors: [STOPPED] }))];
    await this.ids.writeOnce({ project: table.project.name, table: table.key }, valid, async (fresh) => {
      await table.write(
        insertSql(
          table,
          await groupsOf(
            table,
            columns,
            fresh.map(({ values }) => values),
          ),
        ),
      );
    });
    return errors;
  }
}

function charge(
  { quotas }: Leader,
  { project, engine, sqlName }: Table,
  { rows }: Request,
  bytes: number,
): JobError | undefined {
  const subject = { project: project.name, engine, table: sqlName.replaceAll('"', "") };
  refuseIf(quotas.check(subject, { insertAllRows: rows.length, insertAllBytes: bytes }));
  const amounts = rows.some(({ insertId }) => insertId)
    ? {
        streamingRowsPerSecond: rows.length,
        streamingTableRowsPerSecond: rows.length,
        streamingTableBytesPerSecond: bytes,
      }
    : { streamingBytesPerSecond: bytes };
  return quotas.paused(project.name) ?? quotas.charge(subject, amounts)?.error;
}

/** A left-out field takes its column's default, so rows that leave out different such fields need different statements. */
async function groupsOf(
  table: Table,
  columns: Member[],
  rows: Values[],
): Promise<Parameters<typeof insertSql>[1]> {
  const everywhere = columns.map((_, place) => rows.every((row) => place in row));
  const defaults = everywhere.every(Boolean) ? new Set() : await columnsWithDefaults(table);
  const optional = columns.flatMap(({ name }, place) =>
    !everywhere[place] && defaults.has(name) ? place : [],
  );
  const byOmission = new Map<string, Values[]>();
  for (const row of rows) {
    const omitted = optional.filter((place) => !(place in row)).join();
    const group = byOmission.get(omitted);
    if (group) group.push(row);
    else byOmission.set(omitted, [row]);
  }
  if (byOmission.size > MAX_STATEMENTS) {
    throw new Refusal(
      "invalid",
      `The rows leave out columns with defaults in more than ${MAX_STATEMENTS} ways. Split the request.`,
    );
  }
  return Array.from(byOmission.values(), (group) => {
    const given = columns.map((_, place) => group.some((row) => place in row));
    if (!given.includes(true))
      throw new Refusal("invalid", "A row gives no value for any column of the table.");
    const places = columns.flatMap((_, place) => (given[place] ? place : []));
    return {
      columns: columns.filter((_, place) => given[place]),
      rows: group.map((row) => places.map((place) => row[place])),
    };
  });
}
