import type { Failed, StorageLimit } from "../engines/engine.js";
import { type JobError, jobError } from "../jobs/errors.js";
import type { Job, Result } from "../jobs/job.js";
import type { QuerySpec } from "../jobs/spec.js";
import { STORAGE } from "../pipelines/spec.js";
import type { Millis } from "../scheduler/configuration.js";
import type { Refusal, Wait } from "../scheduler/verdicts.js";
import type { Statement } from "../sql/statement.js";
import type { Amounts, QuotaName } from "./catalogue.js";
import { getStorageLimit } from "./limits.js";
import type { Subject } from "./quota.js";
import { keysOf, QUEUED_JOBS, REMOTE, UNESTIMATED } from "./queues.js";
import type { Exceeded, Quotas } from "./quotas.js";
import { effectOf, PIPELINE_COUNTS, QUERY_COUNTS } from "./statements.js";
import { TableRates } from "./table-rates.js";
import { tableId } from "./tables.js";

const QUERY_BYTES: QuotaName[] = ["queryBytesPerDay", "queryBytesPerUserPerDay", "freeQueryBytesPerMonth"];
const EXTRACT_BYTES: QuotaName[] = ["extractBytesPerDay"];
const NO_BYTES: QuotaName[] = [];

const CANNOT_ESTIMATE = jobError(
  "invalid",
  "maximumBytesBilled cannot be checked, because the engine has no estimate of this job's bytes. " +
    "Collect its tables' statistics with ANALYZE, or remove the limit from the job or its QuotaPolicy.",
);

/** What a running job has been charged. */
interface Charges {
  counts?: Amounts;
  fills?: [Subject, Amounts][];
  estimate?: number;
  /** When the estimate was charged. */
  at?: Millis;
}

const subjectOf = ({ project, engine, user, statement }: Job): Subject => ({
  project,
  engine,
  user,
  table: statement?.table,
});

const each = (quotas: QuotaName[], amount: number): Amounts =>
  Object.fromEntries(quotas.map((quota) => [quota, amount]));

/** The quotas on a job's way: it is charged before it starts, and the charge is put right when it ends. */
export class JobQuotas {
  readonly tableRates: TableRates;
  private readonly charges = new Map<Job, Charges>();

  constructor(private readonly quotas: Quotas) {
    this.tableRates = new TableRates(quotas);
  }

  refusalOnArrival({ project }: Job, { query }: QuerySpec): JobError | undefined {
    const tooLong = query.length > this.quotas.limitsOf(project).values.queryLength;
    // Characters as the CRD counts them.
    return tooLong
      ? this.quotas.check({ project }, { queryLength: Array.from(query).length })?.error
      : undefined;
  }

  giveKeys(job: Job): void {
    const { statement, dryRun } = job;
    if (statement && !dryRun && (statement.table ?? statement.mutates ?? statement.remote))
      job.keys = keysOf(statement);
    if (statement?.storage && !job.keys.includes(STORAGE)) job.keys = [...job.keys, STORAGE];
  }

  queueError(refusal: Extract<Refusal, { limit: number }>, { project, engine }: Subject): JobError {
    return refusal.kind === "queueFull"
      ? this.quotas.exceeded(QUEUED_JOBS[refusal.priority], { project, engine }).error
      : this.quotas.exceeded("queuedDmlPerTable", { project, engine, table: refusal.key.id }).error;
  }

  /** The rate limit that makes a job wait, for a job that is refused instead. */
  rateError(job: Job, wait: Wait): JobError | undefined {
    if (wait.kind === "rateLimit") return this.tableRates.refusal(subjectOf(job)).error;
    const remote = wait.kind === "keyLimit" && wait.key.kind === REMOTE.kind;
    return remote ? this.quotas.exceeded("remoteFunctionQueries", subjectOf(job)).error : undefined;
  }

  /** Charges what is known without the engine. A rate limit comes last, so that no job waits only to fail. */
  start(job: Job): Exceeded | undefined {
    const { statement } = job;
    if (!statement || job.dryRun) return undefined;
    const fills = fillsOf(job);
    for (const [subject, counts] of fills) {
      const exceeded = this.quotas.check(subject, counts);
      if (exceeded) return exceeded;
    }
    const exceeded = this.chargeStatement(job, statement);
    if (exceeded || fills.length === 0) return exceeded;
    for (const [subject, counts] of fills) {
      this.quotas.record(subject, counts);
      this.tableRates.countDml(subject);
    }
    this.quotas.save();
    this.charges.set(job, { ...this.charges.get(job), fills });
    return undefined;
  }

  private chargeStatement(job: Job, statement: Statement): Exceeded | undefined {
    const effect = effectOf(statement);
    const ofType = (job.jobType === "PIPELINE" ? PIPELINE_COUNTS : QUERY_COUNTS)[statement.type];
    if (!effect && !ofType) return undefined;

    const subject = subjectOf(job);
    if (effect === "dml") {
      this.tableRates.countDml(subject);
      return undefined;
    }
    const counts: Amounts = { ...ofType };
    if (effect === "modification") {
      counts.tableModificationsPerDay = 1;
      if (this.tableRates.isPartitioned(subject)) counts.partitionModificationsPerDay = 1;
    }
    if (effect) counts[this.tableRates.quotaOf(subject)] = 1;
    const exceeded = this.quotas.charge(subject, counts);
    if (exceeded) this.tableRates.noteRefusal(subject, exceeded);
    else this.charges.set(job, { counts });
    return exceeded;
  }

  /** Whether a limit that someone has set makes an estimate worth its round trip. */
  wantsEstimate(job: Job, spec: QuerySpec): boolean {
    if (job.dryRun || job.jobType !== "QUERY") return false;
    const capped = spec.maximumBytesBilled ?? this.quotas.limitsOf(job.project).values.maximumBytesBilled;
    return capped < Infinity || this.hasSetBudget(job);
  }

  /** `takeTurns`: the job has been given a key, under which it must queue again. */
  reserveBytes(job: Job, spec: QuerySpec, estimate: number | undefined): JobError | "takeTurns" | undefined {
    const tooLarge = this.capError(job, spec, estimate);
    if (tooLarge) return tooLarge;
    const budgets = byteBudgetsOf(job);
    if (budgets.length === 0 && estimate === undefined) return undefined;
    if (estimate === undefined && this.hasSetBudget(job) && !job.keys.includes(UNESTIMATED)) {
      job.keys = [...job.keys, UNESTIMATED];
      return "takeTurns";
    }
    if (estimate === undefined) return this.quotas.checkLeft(subjectOf(job), budgets)?.error;
    // As in BigQuery, a query that reads no table runs though the budget is spent.
    const exceeded = estimate > 0 ? this.quotas.charge(subjectOf(job), each(budgets, estimate)) : undefined;
    if (!exceeded) this.charges.set(job, { ...this.charges.get(job), estimate, at: this.quotas.now() });
    return exceeded?.error;
  }

  runTimeMs({ project }: Job): Millis {
    return this.quotas.limitsOf(project).values.runTimeMs;
  }

  runTimeError({ project }: Job, limit: Millis): JobError {
    return this.quotas.exceeded("runTimeMs", { project }, { limit }).error;
  }

  /** The project's share. Undefined: no limit. */
  spillBytes({ project, ticket }: Job): number | undefined {
    const limit = this.quotas.limitsOf(project).values.spillBytes;
    if (limit === Infinity) return undefined;
    return Math.floor(limit / Math.max(1, ticket?.lane.member.pool.activeMembers ?? 1));
  }

  getStorageLimit({ project }: Job): StorageLimit | undefined {
    return getStorageLimit(this.quotas.limitsOf(project));
  }

  errorOf({ project }: Job, { error, outOfSpill }: Failed): JobError {
    const limited = outOfSpill && this.quotas.limitsOf(project).values.spillBytes < Infinity;
    return limited ? this.quotas.exceeded("spillBytes", { project }).error : error;
  }

  /** For a job that goes back to its queue. */
  refund(job: Job): void {
    const { counts, fills = [], estimate, at } = this.takeCharges(job) ?? {};
    for (const [subject, amounts] of fills) this.quotas.release(subject, amounts);
    if (counts) this.quotas.release(subjectOf(job), counts);
    if (estimate) this.quotas.release(subjectOf(job), each(byteBudgetsOf(job), estimate), at);
  }

  /** Gives the result with the bytes that the job is charged for. No result: it is left to another operator. */
  settle(job: Job, result: Result | undefined): Result | undefined {
    const charges = this.takeCharges(job);
    const { totalBytesProcessed, modifiedPartitions } = result?.statistics ?? {};
    if (!result || job.dryRun || (charges ?? totalBytesProcessed ?? modifiedPartitions) === undefined)
      return result;

    const subject = subjectOf(job);
    if (modifiedPartitions !== undefined) {
      this.tableRates.notePartitioned(subject);
      const reserved = charges?.counts?.partitionModificationsPerDay ?? 0;
      this.quotas.correct(subject, { partitionModificationsPerDay: modifiedPartitions - reserved });
    }
    // A job that was stopped has read an unknown part, so its estimate stands.
    const free = result.error && !["stopped", "timeout", "outcomeUnknown"].includes(result.error.reason);
    const bytes = free ? undefined : (totalBytesProcessed ?? charges?.estimate);
    this.quotas.correct(
      subject,
      each(byteBudgetsOf(job), (bytes ?? 0) - (charges?.estimate ?? 0)),
      charges?.at,
    );
    if (modifiedPartitions !== undefined || this.hasSetBudget(job)) this.quotas.save();
    return bytes === undefined
      ? result
      : { ...result, statistics: { ...result.statistics, totalBytesProcessed: bytes } };
  }

  private takeCharges(job: Job): Charges | undefined {
    const charges = this.charges.get(job);
    if (charges) this.charges.delete(job);
    return charges;
  }

  private hasSetBudget(job: Job): boolean {
    const { values, setBy } = this.quotas.limitsOf(job.project);
    return byteBudgetsOf(job).some((quota) => setBy[quota] !== undefined && values[quota] < Infinity);
  }

  private capError(job: Job, spec: QuerySpec, estimate: number | undefined): JobError | undefined {
    if (job.dryRun || job.jobType !== "QUERY") return undefined;
    const ofPolicy = this.quotas.limitsOf(job.project).values.maximumBytesBilled;
    const limit = Math.min(spec.maximumBytesBilled ?? Infinity, ofPolicy);
    if (limit === Infinity || (estimate !== undefined && estimate <= limit)) return undefined;
    if (estimate === undefined) return CANNOT_ESTIMATE;
    const own = limit < ofPolicy && { limit, source: "the job" };
    return this.quotas.exceeded("maximumBytesBilled", subjectOf(job), { amount: estimate, ...own }).error;
  }
}

/** What a script's statements add to each table's daily count. */
function fillsOf(job: Job): [Subject, Amounts][] {
  const tables = job.statement?.fills?.map(tableId) ?? [];
  return Array.from(new Set(tables), (table) => [
    { ...subjectOf(job), table },
    { tableModificationsPerDay: tables.filter((other) => other === table).length },
  ]);
}

function byteBudgetsOf({ dryRun, reservation, jobType, statement }: Job): QuotaName[] {
  if (dryRun || reservation !== undefined) return NO_BYTES;
  if (jobType === "QUERY") return QUERY_BYTES;
  return statement?.type === "EXTRACT" ? EXTRACT_BYTES : NO_BYTES;
}
