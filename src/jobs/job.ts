import type { Preview, StoredResult } from "../engines/engine.js";
import type { JobState, JobStatistics, RecordedJobType } from "../history/record.js";
import type { Binding, Millis } from "../scheduler/configuration.js";
import type { Request, Ticket } from "../scheduler/ticket.js";
import type { Key } from "../scheduler/verdicts.js";
import type { Statement } from "../sql/statement.js";
import type { JobError } from "./errors.js";
import type { JobType, Priority, QuerySpec } from "./spec.js";
import { uncapitalized } from "./wording.js";

/** One attempt to run a job. Only work that may write has a token. */
export interface Execution {
  operator: string;
  attempt: number;
  token?: string;
}

/** Why a job is in its state, as one word and as a sentence. */
export interface Note {
  reason: string;
  message: string;
}

/** How a job ended. */
export interface Result {
  error?: JobError;
  statistics?: JobStatistics;
  preview?: Preview;
  result?: StoredResult;
  /** For a success that needs explaining. */
  note?: Note;
}

/** All that is stored of a job, beside its spec. */
export interface Progress extends Result {
  state: JobState;
  /** Left out until its Engine exists. */
  engine?: string;
  binding?: Binding;
  creationTime: Millis;
  startTime?: Millis;
  endTime?: Millis;
  placeInLine: string;
  statement?: Statement;
  execution?: Execution;
}

export interface Submission {
  uid: string;
  name: string;
  project: string;
  labels?: Record<string, string>;
  /** Left out: the project's default. */
  namedEngine: string | undefined;
  priority: Priority;
  /** Left out: QUERY. */
  kind?: RecordedJobType;
  jobTimeoutMs: number | undefined;
  user: string | undefined;
  /** See `JobRecord.jobId`. */
  jobId?: string;
  dryRun: boolean;
  /** Its client retries by itself, so a rate limit refuses it, where it holds any other job. */
  retriedByClient: boolean;
  creationTime: Millis;
  /** The time of day less `performance.now()` at its arrival. Its later times add the monotonic clock to this. */
  clockOffset: Millis;
  placeInLine: string;
  /** These three belong to the store, which keeps them current. */
  version: string;
  generation: number;
  applied: boolean;
}

/** Where jobs are kept. Its methods wait out an outage, and none rejects. */
export interface JobStore {
  /** Undefined if the job is gone. */
  load(job: Job): Promise<QuerySpec | undefined>;
  /** False if the job is gone, or another operator has taken or ended it since we last saw it. */
  save(job: Job, progress: Progress): Promise<boolean>;
  /** Call it before an attempt's SQL is sent, so that the job reaches history even if it is deleted during an outage. */
  recordAttempt(job: Job, spec: QuerySpec): Promise<void>;
}

const NO_KEYS: readonly Key[] = [];

/** A job that has not been seen to end. A long queue holds many, so it has no SQL text and few fields. */
export class Job implements Request {
  readonly uid: string;
  readonly name: string;
  readonly project: string;
  readonly labels: Record<string, string> | undefined;
  readonly namedEngine: string | undefined;
  readonly priority: Priority;
  readonly kind: RecordedJobType;
  readonly jobTimeoutMs: number | undefined;
  readonly user: string | undefined;
  readonly jobId: string | undefined;
  readonly dryRun: boolean;
  readonly retriedByClient: boolean;
  readonly creationTime: Millis;
  readonly clockOffset: Millis;
  readonly placeInLine: string;
  version: string;
  generation: number;
  applied: boolean;

  projectUid = "";
  engine = "";
  order = 0;
  /** When its queue timeout began, by `performance.now()`. 0: when it reaches the scheduler. */
  submittedAt: Millis = 0;
  keys = NO_KEYS;
  /** Known once its Engine, and so its dialect, is. */
  statement: Statement | undefined = undefined;
  /** Already counted against the limits on queue length, here or by an earlier operator. */
  accepted = false;
  /** As stored by an earlier operator, until it has a ticket. */
  storedBinding: Binding | undefined = undefined;
  ticket: Ticket<Job> | undefined = undefined;
  /** The kind of its latest wait. */
  heldBy: string | undefined = undefined;

  startTime: Millis | undefined = undefined;
  poolConcurrency: number | undefined = undefined;
  execution: Execution | undefined = undefined;
  /** The attempt of another operator that was stored when this one took the job on. */
  inherited: Execution | undefined = undefined;
  cancelled = false;
  /** It is deleted, or another operator's: nothing more is stored. */
  detached = false;
  /** Its latest write, which the next one follows. */
  saving: Promise<boolean> | undefined = undefined;
  final: Progress | undefined = undefined;

  constructor(submission: Submission) {
    this.uid = submission.uid;
    this.name = submission.name;
    this.project = submission.project;
    this.labels = submission.labels;
    this.namedEngine = submission.namedEngine;
    this.priority = submission.priority;
    this.kind = submission.kind ?? "QUERY";
    this.jobTimeoutMs = submission.jobTimeoutMs;
    this.user = submission.user;
    this.jobId = submission.jobId;
    this.dryRun = submission.dryRun;
    this.retriedByClient = submission.retriedByClient;
    this.creationTime = submission.creationTime;
    this.clockOffset = submission.clockOffset;
    this.placeInLine = submission.placeInLine;
    this.version = submission.version;
    this.generation = submission.generation;
    this.applied = submission.applied;
  }

  get jobType(): JobType {
    return this.kind === "QUERY" ? "QUERY" : "PIPELINE";
  }

  get binding(): Binding | undefined {
    return this.ticket ? this.ticket.binding : this.storedBinding;
  }

  get reservation(): string | undefined {
    return this.binding?.reservation;
  }

  get queued(): boolean {
    return this.ticket?.state === "waiting" || this.ticket?.state === "new";
  }

  /** Carries on from what an earlier operator stored (rules Q4 and Q7). */
  resume({ engine = "", binding, statement, execution, startTime, state, note }: Progress): void {
    this.accepted = true;
    this.heldBy = state === "PENDING" && note ? uncapitalized(note.reason) : undefined;
    this.engine = engine;
    this.storedBinding = binding;
    this.statement = engine ? statement : undefined;
    this.execution = this.inherited = execution;
    this.startTime = startTime;
  }

  progress(state: JobState, result: Result): Progress {
    const { binding, creationTime, startTime, placeInLine, statement, execution } = this;
    const engine = (statement ?? execution) && this.engine;
    return { state, engine, binding, creationTime, startTime, placeInLine, statement, execution, ...result };
  }
}
