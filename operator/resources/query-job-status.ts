import { z } from "zod";
import type { EngineStatistics, Preview } from "../../src/engines/engine.js";
import { ERROR_CODES, type ErrorReason, type JobError } from "../../src/jobs/errors.js";
import type { Statement } from "../../src/sql/statement.js";
import { conditions, observedGeneration, timestamp } from "./fields.js";

// Nothing here has a limit: a status that the API server refused would leave its job unfinished.

const statement = z.object({
  type: z
    .string()
    .describe(
      "BigQuery's statement type, such as SELECT. SCRIPT for several; UNKNOWN if it could not be parsed.",
    ),
  read: z.boolean().describe("Whether it is one SELECT with no write in sight."),
  noRows: z.boolean().optional().describe("Whether it is known to return no rows."),
  table: z.string().optional().describe("The table that it writes."),
  sources: z.array(z.string()).optional().describe("The first 16 tables and views that it reads."),
  mutates: z.array(z.string()).optional().describe("The tables in which it changes or removes rows."),
  fills: z.array(z.string()).optional().describe("The table of each CREATE TABLE AS in a script."),
  remote: z.boolean().optional().describe("Whether it names one of its Engine's remote functions."),
  storage: z.boolean().optional().describe("Whether it reads or writes its Engine's object storage."),
}) satisfies z.ZodType<Statement>;

const execution = z.object({
  operator: z.string().describe("The operator process that started it."),
  attempt: z.int().describe("Counts from 1. It rises when a job that was rolled back by a crash runs again."),
  token: z.string().optional().describe("Lets the engine say, after a crash, whether the job committed."),
});

const errorResult = z.object({
  reason: z
    .custom<ErrorReason>()
    .meta({ type: "string" })
    .describe(`One of ${Object.keys(ERROR_CODES).join(", ")}.`),
  message: z.string().describe("What went wrong, in the engine's own words if it was the engine's error."),
  code: z.int().describe("The reason's HTTP status code."),
}) satisfies z.ZodType<JobError>;

const measure = z.number().optional();

const statistics = z.object({
  queueMs: measure.describe("Milliseconds from creation to start."),
  totalSlotMs: measure.describe("Milliseconds of compute, summed over its threads."),
  totalBytesProcessed: measure.describe(
    "Bytes read, or the estimate where the engine does not measure them.",
  ),
  totalRows: measure.describe("Rows in the whole result."),
  affectedRows: measure.describe("Rows inserted, updated or deleted."),
  spilledBytes: measure.describe("Bytes written to temporary files."),
  modifiedPartitions: measure.describe("Partitions of the destination table that it wrote to."),
  escapedCells: measure.describe(
    "Cells of a CSV extract that got a ' so that a spreadsheet does not run them.",
  ),
} satisfies Record<keyof EngineStatistics | "queueMs", z.ZodType>);

const preview = z.object({
  columns: z
    .array(
      z.object({
        name: z.string().describe("The column's name."),
        type: z.string().describe("Its type, as the engine names it."),
      }),
    )
    .describe("The result's columns."),
  rows: z
    .array(z.array(z.string().nullable()))
    .describe("Each value is a string or null, so that no number loses a digit."),
  truncated: z.boolean().describe("Whether the result holds more than this."),
}) satisfies z.ZodType<Preview>;

export const queryJobStatus = z.object({
  observedGeneration,
  state: z
    .enum(["PENDING", "RUNNING", "DONE"])
    .describe("A job that failed or was cancelled is DONE too, with an errorResult."),
  engine: z.string().optional().describe("The Engine that it is bound to."),
  reservation: z.string().optional().describe("The Reservation that it is bound to. Absent: on-demand."),
  assignment: z.string().optional().describe("The Assignment that bound it."),
  creationTime: timestamp.optional().describe("When it was submitted."),
  startTime: timestamp.optional().describe("When it started."),
  endTime: timestamp.optional().describe("When it ended."),
  placeInLine: z
    .string()
    .optional()
    .describe("Keeps its order among its project's jobs across a restart. It is not a queue position."),
  origin: z.string().optional().describe("If it came back from a backup: the uid that it had when it ran."),
  statement: statement.optional().describe("What its SQL appears to do."),
  execution: execution.optional().describe("Its latest attempt."),
  errorResult: errorResult.optional().describe("Why it failed. Absent unless it did."),
  statistics: statistics
    .optional()
    .describe("What it used. A figure that the engine cannot measure is absent."),
  preview: preview.optional().describe("The first rows of its result."),
  conditions: conditions.describe(
    "The first is the one to read: Reconciling while it waits or runs, saying why; then Complete, or Failed followed by Stalled.",
  ),
});

export type QueryJobStatus = z.output<typeof queryJobStatus>;
