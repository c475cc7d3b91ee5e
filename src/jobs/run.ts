import { setTimeout as sleep } from "node:timers/promises";
import type { Ending, Outcome, Unavailable, Work } from "../engines/engine.js";
import type { JobQuotas } from "../quotas/job-quotas.js";
import { LONGEST_TIMER_MS } from "../time.js";
import type { Directory, Target } from "./directory.js";
import { type JobError, jobError } from "./errors.js";
import type { Job, JobStore, Result } from "./job.js";
import type { SpecCache } from "./spec-cache.js";
import { RECOVERED, recoveringNote, runningNote, unknownOutcome } from "./wording.js";
import type { Writes } from "./writes.js";

/** Enough for a job to outlast another that kills their worker, until the engine has told them apart. */
const MAX_ATTEMPTS = 5;
/** A read that ends sooner never says RUNNING, and so costs one write. */
const SHORT_READ_MS = 100;
/** While the store is busy it waits up to this many times as long: load makes reads slow, and their writes add load. */
const BUSY_PATIENCE = 10;
const RETRY_MS = 200;
const MAX_RETRY_MS = 2_000;
/** How long a stopped job still tries to learn what became of its last attempt. */
const PATIENCE_MS = 60_000;

export const CANCELLED = jobError("stopped", "Job execution was cancelled: User requested cancellation");

const COMMITTED: Result = {
  note: {
    reason: RECOVERED,
    message: "Committed. It was interrupted just afterwards, so its statistics and rows were not kept.",
  },
};

export interface RunContext {
  operator: string;
  directory: Directory;
  store: JobStore;
  quotas: JobQuotas;
  specs: SpecCache;
  writes: Writes;
  slotsOf(job: Job): Work["slots"];
}

/** `unsent`: it can wait in its queue again. `left`: it is gone, or for another operator to finish. */
export type RunEnd = Result | "unsent" | "left";

/** One job's time in its place: its attempts, and finding out what became of each (rules S1 and S2). */
export class Run {
  private readonly stopping = new AbortController();
  private stoppedBy: JobError | undefined;
  private attempt: number;
  private bytesReserved = false;
  /** What the engine last said of an outcome that it could not give. */
  private recoveryObstacle: string | undefined;

  constructor(
    readonly job: Job,
    private readonly context: RunContext,
  ) {
    this.attempt = job.execution?.attempt ?? 1;
  }

  /** Stops the statement. Without an error the job is left as stored, for the next operator to recover. */
  stop(error?: JobError): void {
    if (this.stopped) return;
    this.stoppedBy = error;
    this.stopping.abort();
  }

  /** With `interruption`, an earlier operator's attempt is settled first. */
  async finish(interruption?: string): Promise<RunEnd> {
    const timer = this.limitTime();
    let end = interruption === undefined ? undefined : await this.recover(interruption);
    while (!end) {
      const ending = await this.tryOnce();
      end = typeof ending === "string" ? ending : await this.conclude(ending);
    }
    clearTimeout(timer);
    return end;
  }

  private get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  private get asStopped(): RunEnd {
    return this.stoppedBy ? { error: this.stoppedBy } : "left";
  }

  private limitTime(): NodeJS.Timeout {
    const { jobTimeoutMs = Infinity } = this.job;
    const { quotas } = this.context;
    const limit = Math.min(jobTimeoutMs, quotas.runTimeMs(this.job), LONGEST_TIMER_MS);
    const error = (): JobError =>
      limit === jobTimeoutMs
        ? jobError("stopped", `Job execution was cancelled: Job timed out after ${limit} ms (jobTimeoutMs)`)
        : quotas.runTimeError(this.job, limit);
    return setTimeout(() => this.stop(error()), limit);
  }

  private async tryOnce(): Promise<Ending | "unsent" | "left"> {
    const { job, context } = this;
    const spec = await context.specs.get(job);
    if (this.stopped) return { kind: "stopped" };
    if (!spec) return "left";
    job.execution = { operator: context.operator, attempt: this.attempt };
    const target = context.directory.targetOf(job);
    if (!target) return this.unsent();

    const { project, results } = target;
    const work: Work = {
      job: { name: job.name, uid: job.uid },
      project,
      spec,
      slots: context.slotsOf(job),
      results,
      spillBytes: context.quotas.spillBytes(job),
      storageLimit: context.quotas.getStorageLimit(job),
    };
    const refusal = this.bytesReserved ? undefined : await this.reserveBytes(target, work);
    if (refusal) return refusal;
    const short =
      spec.dryRun === true || (target.shortReads && job.statement?.read && !spec.destinationTable);
    // A load, copy or extract first does all that has no effect, as a read.
    const read = short || job.jobType === "PIPELINE" ? await this.read(target, work) : undefined;
    const ending = read && read.kind !== "mayWrite" ? read : await this.write(target, work);
    return ending !== "left" && ending.kind === "unavailable" ? this.unsent() : ending;
  }

  /** Undefined: the job may run. A dry run gives the estimate. */
  private async reserveBytes({ engine }: Target, work: Work): Promise<Ending | "unsent" | undefined> {
    const { quotas } = this.context;
    const dry = quotas.wantsEstimate(this.job, work.spec)
      ? await engine.read({ ...work, spec: { ...work.spec, dryRun: true } }, this.stopping.signal)
      : undefined;
    if (dry?.kind === "unavailable") return this.unsent();
    if (dry && dry.kind !== "done" && dry.kind !== "mayWrite") return dry;
    const estimate = dry?.kind === "done" ? dry.statistics.totalBytesProcessed : undefined;
    const refusal = quotas.reserveBytes(this.job, work.spec, estimate);
    if (refusal === "takeTurns") return this.stopped ? { kind: "stopped" } : "unsent";
    this.bytesReserved = true;
    return refusal && { kind: "failed", error: refusal };
  }

  private async read({ engine }: Target, work: Work): ReturnType<Target["engine"]["read"]> {
    await this.context.store.recordAttempt(this.job, work.spec);
    let waits = 0;
    const timer = setTimeout(() => {
      if (++waits < BUSY_PATIENCE && this.context.writes.busy) timer.refresh();
      else void this.claim().then((stored) => stored || this.stop());
    }, SHORT_READ_MS);
    const ending = await engine.read(work, this.stopping.signal);
    clearTimeout(timer);
    return ending;
  }

  private async write({ engine }: Target, work: Work): Promise<Ending | Unavailable | "left"> {
    const { job, context } = this;
    const begun = await engine.begin(work);
    if (begun.kind !== "begun") return begun;
    job.execution = { operator: context.operator, attempt: this.attempt, token: begun.token };
    const [, claimed] = await Promise.all([context.store.recordAttempt(job, work.spec), this.claim()]);
    if (claimed && !this.stopped) return begun.run(this.stopping.signal);
    await begun.abandon();
    return this.stopped ? { kind: "stopped" } : "left";
  }

  private claim(): Promise<boolean> {
    const { job } = this;
    return this.context.writes.now(job, job.progress("RUNNING", { note: runningNote(job, this.attempt) }));
  }

  private async unsent(): Promise<"unsent" | Ending> {
    // By now the configuration should hold the job. If it does not, this keeps the job from spinning.
    await sleep(RETRY_MS);
    return this.stopped ? { kind: "stopped" } : "unsent";
  }

  /** Undefined: try again. */
  private async conclude(ending: Ending): Promise<RunEnd | undefined> {
    switch (ending.kind) {
      case "done":
        return { statistics: ending.statistics, preview: ending.preview, result: ending.result };
      case "failed":
        return { error: this.context.quotas.errorOf(this.job, ending) };
      case "stopped":
        if (!this.stoppedBy || !ending.doubt) return this.asStopped;
        return { error: { ...this.stoppedBy, message: `${this.stoppedBy.message}. ${ending.doubt}` } };
      case "lost":
        return this.recover(ending.message);
    }
  }

  private async recover(interruption: string): Promise<RunEnd | undefined> {
    const token = this.job.execution?.token;
    const outcome = token === undefined ? "rolledBack" : await this.outcomeOf(token);
    if (outcome === "left") return "left";
    if (outcome === "committed") return COMMITTED;
    if (outcome === "unknown") {
      const cause = [interruption, this.recoveryObstacle].filter(Boolean).join(" Then: ");
      return { error: unknownOutcome(this.job, cause) };
    }
    if (this.stopped) return this.asStopped;
    if (this.attempt >= MAX_ATTEMPTS) {
      const message = `The job was interrupted ${this.attempt} times, and wrote nothing. The last cause: ${interruption}`;
      return { error: jobError("backendError", message) };
    }
    this.attempt++;
    return undefined;
  }

  /** The job keeps its place meanwhile, since its statement may still be running. */
  private async outcomeOf(token: string): Promise<Outcome | "left"> {
    const { job, context } = this;
    let giveUpAt = Infinity;
    let said: string | undefined;
    for (let delay = RETRY_MS; performance.now() < giveUpAt; delay = Math.min(2 * delay, MAX_RETRY_MS)) {
      const target = context.directory.targetOf(job);
      const outcome = await target?.engine.outcome(target.project, token);
      this.recoveryObstacle = typeof outcome === "string" ? undefined : outcome?.cause;
      if (typeof outcome === "string") return outcome;
      if (outcome?.isFinal) break;
      if (this.stopped && !this.stoppedBy) return "left";
      const cause = outcome?.cause ?? this.whyUnasked();
      if (cause && cause !== said) {
        said = cause;
        void context.writes.now(job, job.progress("RUNNING", { note: recoveringNote(cause) }));
      }
      if (this.stopped) giveUpAt = Math.min(giveUpAt, performance.now() + PATIENCE_MS);
      await sleep(delay);
    }
    return "unknown";
  }

  private whyUnasked(): string | undefined {
    const { engine, project } = this.job;
    const configuration = this.context.directory.configuration();
    const settings = configuration.engines.get(engine);
    if (!settings) return `engine "${engine}" does not exist`;
    if (settings.unavailable) return `engine "${engine}" is unavailable: ${settings.unavailable}`;
    return configuration.policy(engine, project).blocked;
  }
}
