import type { Note, Progress } from "../../src/jobs/job.js";
import { capitalized, RECOVERED } from "../../src/jobs/wording.js";
import { placeInLine } from "../configuration/age.js";
import { clusterClock } from "../kube/cluster-clock.js";
import { timestampOf } from "../kube/timestamp.js";
import type { Condition } from "../resources/kinds.js";
import type { QueryJob, QueryJobStatus } from "../resources/types.js";

const toTime = (millis: number | undefined): string | undefined =>
  millis === undefined ? undefined : new Date(millis).toISOString();
const toMillis = (time: string | undefined): number | undefined =>
  time === undefined ? undefined : Date.parse(time);

export function statusOf(progress: Progress, observedGeneration: number): QueryJobStatus {
  const { state, engine, binding, statement, execution, error, statistics, preview } = progress;
  return {
    observedGeneration,
    state,
    engine,
    reservation: binding?.reservation,
    assignment: binding?.assignment,
    creationTime: toTime(progress.creationTime),
    startTime: toTime(progress.startTime),
    endTime: toTime(progress.endTime),
    placeInLine: progress.placeInLine,
    statement,
    execution,
    errorResult: error,
    statistics,
    preview,
    conditions: conditionsOf(progress),
  };
}

/** Also for a job that has no status of ours yet. */
export function progressOf(object: QueryJob): Progress {
  const { status, metadata } = object;
  const { reservation, assignment } = status;
  return {
    state: status.state,
    engine: status.engine,
    binding: reservation && assignment ? { reservation, assignment } : undefined,
    creationTime: toMillis(status.creationTime) ?? creationTimeOf(metadata.creationTimestamp),
    startTime: toMillis(status.startTime),
    endTime: toMillis(status.endTime),
    placeInLine: placeInLine(object),
    statement: status.statement,
    execution: status.execution,
    error: status.errorResult,
    statistics: status.statistics,
    preview: status.preview,
    note: status.conditions?.[0],
  };
}

/** Whether the job committed and may have returned rows, which an interruption then lost. */
export function hasLostRows({ spec, status }: QueryJob): boolean {
  const mayReturnRows = spec.query !== "" && spec.destinationTable === undefined && !status.statement?.noRows;
  return mayReturnRows && status.conditions?.[0]?.reason === RECOVERED;
}

/** The timestamp has whole seconds. A job is usually seen within them, which gives the milliseconds. */
function creationTimeOf(timestamp: string): number {
  const second = Date.parse(timestamp);
  return Math.min(Math.max(clusterClock.now(), second), second + 999);
}

/** Complete and Failed are a batch Job's; Reconciling and Stalled are what kstatus reads. */
function conditionsOf({
  state,
  error,
  note,
  statistics,
  creationTime,
  startTime,
  endTime,
}: Progress): Condition[] {
  const lastTransitionTime = timestampOf(endTime ?? startTime ?? creationTime);
  const condition = (type: string, { reason, message }: Note): Condition => ({
    type,
    status: "True",
    reason,
    message,
    lastTransitionTime,
  });
  if (state !== "DONE") return [condition("Reconciling", note ?? { reason: "Pending", message: "Waiting." })];
  if (!error) return [condition("Complete", note ?? { reason: "Succeeded", message: summaryOf(statistics) })];
  const failure = { reason: capitalized(error.reason), message: error.message };
  return [condition("Failed", failure), condition("Stalled", failure)];
}

function summaryOf({ totalRows, affectedRows }: Progress["statistics"] = {}): string {
  const rows = (count: number): string => (count === 1 ? "1 row" : `${count} rows`);
  if (affectedRows !== undefined) return `Wrote ${rows(affectedRows)}.`;
  return totalRows === undefined ? "Done." : `Returned ${rows(totalRows)}.`;
}
