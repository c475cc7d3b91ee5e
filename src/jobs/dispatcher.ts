import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { JobQuotas } from "../quotas/job-quotas.js";
import { TABLE_UPDATES } from "../quotas/queues.js";
import type { Exceeded } from "../quotas/quotas.js";
import type { Configuration, Millis } from "../scheduler/configuration.js";
import { type EngineReport, reportOn, slotsOf, whyWaiting } from "../scheduler/explain.js";
import { Scheduler } from "../scheduler/scheduler.js";
import type { Ticket } from "../scheduler/ticket.js";
import { ADMIN_DDL, type Classifier } from "../sql/statement.js";
import type { Directory } from "./directory.js";
import { jobError } from "./errors.js";
import { Intake } from "./intake.js";
import type { Job, JobStore, Progress, Result } from "./job.js";
import { CANCELLED, Run, type RunContext } from "./run.js";
import { SpecCache } from "./spec-cache.js";
import { refusalError, waitNote } from "./wording.js";
import { Writes } from "./writes.js";

const ADMIN_DDL_REFUSED = jobError(
  "accessDenied",
  "A QueryJob cannot change reservations, assignments or options. " +
    "Run the statement with `fairslot query`, which uses your own Kubernetes rights.",
);

export interface DispatcherOptions {
  /** Unique to this process. */
  operator: string;
  directory: Directory;
  store: JobStore;
  classifier: Classifier;
  quotas: JobQuotas;
  /** False once another operator may be admitting jobs. */
  leading(): boolean;
}

interface DispatcherEvents {
  started: [job: Job];
  /** Once for each job, before its end is stored. */
  ended: [job: Job, final: Progress];
  /** Some count of running or waiting jobs may have changed. */
  stepped: [];
}

/** Takes each job from arrival to its end: intake, the scheduler, a run, the store (rule S3). */
export class Dispatcher extends EventEmitter<DispatcherEvents> {
  readonly specs: SpecCache;
  private readonly directory: Directory;
  private readonly quotas: JobQuotas;
  readonly scheduler: Scheduler<Job>;
  private readonly intake: Intake;
  private readonly writes: Writes;
  private readonly runContext: RunContext;
  private readonly runs = new Map<Job, { run: Run; over: Promise<void> }>();
  /** Queued, but not classified, since their Engine does not exist. */
  private readonly homeless = new Set<Job>();
  private configuration: Configuration;
  private prepared: Job[] = [];
  private arrivals = 0;
  private admitting = true;
  private stepDue = false;
  private alarm: { at: Millis; timer: NodeJS.Timeout } | undefined;

  constructor(private readonly options: DispatcherOptions) {
    super();
    const { operator, directory, store, classifier, quotas } = options;
    this.quotas = quotas;
    this.directory = directory;
    this.configuration = directory.configuration();
    this.scheduler = new Scheduler(this.configuration);
    this.specs = new SpecCache(store);
    this.writes = new Writes(store, describeWait, () => this.wake());
    this.intake = new Intake(directory, classifier, this.specs, {
      classified: (job, spec) => {
        const error = quotas.refusalOnArrival(job, spec);
        if (error) this.endUnstarted(job, { error });
      },
      handOn: (job) => {
        this.prepared.push(job);
        this.wake();
      },
    });
    const slots: RunContext["slotsOf"] = ({ ticket }) => (ticket ? slotsOf(ticket) : { project: 1, job: 1 });
    this.runContext = {
      operator,
      directory,
      store,
      quotas,
      specs: this.specs,
      writes: this.writes,
      slotsOf: slots,
    };
  }

  /** Jobs start in the order of these calls. */
  submit(job: Job): void {
    job.order = ++this.arrivals;
    if (job.cancelled) this.endUnstarted(job, { error: CANCELLED });
    else this.intake.add(job);
  }

  /** Takes on a job that is stored as running. `graceMs` lets an operator that still lives finish it. */
  recover(job: Job, graceMs: Millis): void {
    job.order = ++this.arrivals;
    this.reconfigure();
    this.quotas.giveKeys(job);
    job.ticket = this.scheduler.adopt(job, job.storedBinding);
    this.follow(job.ticket, async (run) => {
      if (graceMs > 0) await sleep(graceMs);
      return job.detached && !job.cancelled ? "left" : run.finish("its operator stopped.");
    });
    this.wake();
  }

  /** Rule Q14. A running job ends, and frees its place, only once its statement has stopped. */
  cancel(job: Job): void {
    job.cancelled = true;
    const running = this.runs.get(job);
    if (running) running.run.stop(CANCELLED);
    else this.endUnstarted(job, { error: CANCELLED });
  }

  /** Lets go of a job that another operator has taken or ended. */
  disown(job: Job): void {
    job.detached = true;
    const running = this.runs.get(job);
    if (running) running.run.stop();
    else this.withdraw(job);
  }

  /** Call when the directory has changed. */
  wake(): void {
    if (this.stepDue) return;
    this.stepDue = true;
    setImmediate(() => this.step());
  }

  report(): EngineReport[] {
    this.reconfigure();
    return Array.from(this.scheduler.engines.values(), reportOn);
  }

  /** Starts nothing more, and resolves once the running jobs have ended and say so. */
  async drain(): Promise<void> {
    this.admitting = false;
    clearTimeout(this.alarm?.timer);
    await Promise.all(Array.from(this.runs.values(), ({ over }) => over));
    await this.writes.flush();
  }

  /** Stops what still runs, and leaves those jobs for the next operator to recover. */
  interrupt(): void {
    for (const { run } of this.runs.values()) run.stop();
  }

  private step(): void {
    this.stepDue = false;
    if (!this.admitting || !this.options.leading() || this.writes.congested) return;
    const now = performance.now();
    this.reconfigure();
    const { prepared } = this;
    this.prepared = [];
    for (const job of prepared) this.enqueue(job, now);

    const { started, refused } = this.scheduler.step(now);
    for (const ticket of started) this.start(ticket, now);
    for (const { ticket, refusal } of refused) {
      this.endUnstarted(ticket.job, { error: refusalError(refusal, ticket.job, this.quotas) });
    }
    for (const job of prepared) if (job.queued) this.noteWait(job);
    this.setAlarm(now);
    this.emit("stepped");
  }

  private reconfigure(): void {
    const { directory } = this;
    const configuration = directory.configuration();
    if (configuration === this.configuration) return;
    this.configuration = configuration;
    for (const job of this.homeless) if (this.hasHome(job)) this.readmit(job);
    for (const { job } of this.scheduler.configure(configuration)) this.writes.waiting(job);
  }

  private hasHome({ namedEngine, project, engine }: Job): boolean {
    const wanted = namedEngine ?? this.directory.defaultEngineOf(project);
    return wanted !== engine || this.directory.dialectOf(engine) !== undefined;
  }

  private readmit(job: Job): void {
    this.homeless.delete(job);
    if (job.ticket) this.scheduler.release(job.ticket);
    job.ticket = undefined;
    // What was stored of its wait is out of date.
    job.heldBy = undefined;
    this.intake.add(job);
  }

  private enqueue(job: Job, now: Millis): void {
    if (job.final || job.detached) return this.specs.drop(job);
    if (job.statement?.type === ADMIN_DDL) return this.endUnstarted(job, { error: ADMIN_DDL_REFUSED });
    if (!job.statement && this.hasHome(job)) return this.readmit(job);
    if (!job.statement) this.homeless.add(job);
    job.submittedAt ||= now;
    this.quotas.giveKeys(job);
    job.ticket = this.scheduler.submit(job, job.accepted ? { binding: job.storedBinding } : undefined);
  }

  /** A restored job's wait is stored already, unless it has changed. */
  private noteWait(job: Job): void {
    if (!job.ticket) return;
    const wait = whyWaiting(job.ticket);
    const error = job.retriedByClient && !job.accepted ? this.quotas.rateError(job, wait) : undefined;
    if (error) return this.endUnstarted(job, { error });
    const { kind } = wait;
    if (kind !== job.heldBy || job.reservation !== job.storedBinding?.reservation) this.writes.waiting(job);
    job.heldBy = kind;
    job.accepted = true;
    job.storedBinding = undefined;
    this.specs.shed(job);
  }

  private start(ticket: Ticket<Job>, now: Millis): void {
    const { job } = ticket;
    const exceeded = this.quotas.start(job);
    if (exceeded) return this.turnBack(ticket, exceeded);
    job.startTime = Math.max(Math.floor(now + job.clockOffset), job.creationTime);
    job.poolConcurrency = ticket.lane.member.pool.concurrency;
    this.follow(ticket, (run) => run.finish());
    this.emit("started", job);
  }

  /** A short-term limit holds a job that nobody would submit again. */
  private turnBack(ticket: Ticket<Job>, { error, retryAfterMs }: Exceeded): void {
    const { job } = ticket;
    const holds = error.reason === "rateLimitExceeded" && retryAfterMs !== undefined && !job.retriedByClient;
    if (!holds) return this.endUnstarted(job, { error });
    const resume = this.scheduler.throttle(ticket, TABLE_UPDATES);
    setTimeout(() => {
      resume();
      this.wake();
    }, retryAfterMs).unref();
    if (job.accepted && job.heldBy !== "rateLimit") this.writes.waiting(job);
    this.wake();
  }

  private follow(ticket: Ticket<Job>, finish: (run: Run) => ReturnType<Run["finish"]>): void {
    const { job } = ticket;
    const run = new Run(job, this.runContext);
    if (job.cancelled) run.stop(CANCELLED);
    const over = finish(run).then(async (end) => {
      this.runs.delete(job);
      if (end === "unsent") return this.requeue(ticket);
      const result = this.quotas.settle(job, end === "left" ? undefined : end);
      this.withdraw(job);
      if (!result) return;
      const token = job.execution?.token;
      const stored = await this.writes.now(job, this.end(job, result));
      const target =
        token && (stored || (job.detached && job.cancelled)) ? this.directory.targetOf(job) : undefined;
      if (token) target?.engine.forget?.(target.project, token);
    });
    this.runs.set(job, { run, over });
  }

  private requeue(ticket: Ticket<Job>): void {
    ticket.job.startTime = undefined;
    this.quotas.refund(ticket.job);
    this.scheduler.requeue(ticket);
    this.writes.waiting(ticket.job);
    this.wake();
  }

  private withdraw(job: Job): void {
    if (job.ticket) this.scheduler.release(job.ticket);
    this.homeless.delete(job);
    this.specs.drop(job);
    this.wake();
  }

  private endUnstarted(job: Job, result: Result): void {
    if (job.final) return;
    this.withdraw(job);
    this.end(job, result);
    this.writes.ended(job);
  }

  private end(job: Job, result: Result): Progress {
    const { creationTime, startTime } = job;
    const endTime = Math.max(Math.floor(performance.now() + job.clockOffset), startTime ?? creationTime);
    const statistics = { ...result.statistics, queueMs: (startTime ?? endTime) - creationTime };
    job.final = { ...job.progress("DONE", result), endTime, statistics };
    this.emit("ended", job, job.final);
    return job.final;
  }

  /** One timer for all queue timeouts. Waking early does no harm. */
  private setAlarm(now: Millis): void {
    const at = this.scheduler.nextDeadline;
    if (at === undefined || (this.alarm && this.alarm.at <= at)) return;
    clearTimeout(this.alarm?.timer);
    const ring = (): void => {
      this.alarm = undefined;
      this.wake();
    };
    this.alarm = { at, timer: setTimeout(ring, at - now) };
  }
}

function describeWait(job: Job): Progress {
  const wait = job.ticket && whyWaiting(job.ticket);
  job.heldBy = wait?.kind;
  return job.progress("PENDING", { note: wait && waitNote(wait, job) });
}
