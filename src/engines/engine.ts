import type { Logger } from "pino";
import { type ErrorReason, type JobError, jobError } from "../jobs/errors.js";
import type { QuerySpec } from "../jobs/spec.js";

export interface Credentials {
  username: string;
  password?: string;
  database?: string;
}

export interface Project {
  name: string;
  /** Tells a namespace from an earlier one of the same name, whose data it must not inherit. */
  uid: string;
  credentials?: Credentials;
}

export interface Work {
  job: { name: string; uid: string };
  project: Project;
  spec: QuerySpec;
  /** Shares under rule D4, each a whole number and at least 1. With none for the project, its share stays. */
  slots: { project?: number; job: number };
  /** Where the full result goes, if the preview cannot hold it. Left out: it is not kept. */
  results?: ResultTarget;
  /** The most that the project's temporary files may hold, on an engine that can see to it. */
  spillBytes?: number;
  /** The quota on the project's data, on an engine that stores it on the operator's volume. Default: a fair share of that. */
  storageLimit?: StorageLimit;
  /** Only for a load, whose query is ours and not the tenant's. */
  input?: Input;
}

export interface StorageLimit {
  bytes: number;
  /** The QuotaPolicy that sets it. */
  policy: string;
}

/** DuckDB's query reads the files itself, from the folder that this variable names. */
export const INPUT_VARIABLE = "fairslot_input";

/** Rows for the destination. On PostgreSQL the files are CSV, and follow the query's own rows. */
export interface Input {
  folder: string;
  files: string[];
  columns: string[];
}

export interface ResultTarget {
  path: string;
  maxBytes: number;
  /**
   * Where the file is written until it is whole, and where a worker that dies leaves it. All the files in that
   * directory share `maxBytes`. Default: `path` plus `.partial`, with `maxBytes` to itself.
   */
  partialPath?: string;
}

/** Not complete: the result outgrew `maxBytes` or the disk, and there is no file. */
export interface StoredResult {
  bytes: number;
  complete: boolean;
}

export interface Column {
  name: string;
  type: string;
}

export type Row = (string | null)[];

export interface Preview {
  columns: Column[];
  rows: Row[];
  truncated: boolean;
}

/** What the engine cannot measure is left out. */
export interface EngineStatistics {
  totalSlotMs?: number;
  /** Of a dry run: the estimate. */
  totalBytesProcessed?: number;
  totalRows?: number;
  affectedRows?: number;
  spilledBytes?: number;
  /** Only for a destination table that has partitions. */
  modifiedPartitions?: number;
  /** Of a CSV extract: the cells that got a ' so that a spreadsheet does not run them. */
  escapedCells?: number;
}

/** The work took effect, and is committed if it wrote. */
export interface Done {
  kind: "done";
  statistics: EngineStatistics;
  preview?: Preview;
  /** Only when the work has `results` and the preview is truncated. */
  result?: StoredResult;
}

/** The engine refused the work or gave up on it, and has rolled back what it can. */
export interface Failed {
  kind: "failed";
  error: JobError;
  /** Its temporary files outgrew their limit. */
  outOfSpill?: boolean;
}

export function failed(reason: ErrorReason, message: string): Failed {
  return { kind: "failed", error: jobError(reason, message) };
}

/** The signal fired, and the statement is seen to have stopped and rolled back. */
export interface Stopped {
  kind: "stopped";
  /** For an engine that cannot vouch for the rollback: a sentence that says so. */
  doubt?: string;
}

/** The worker or the connection went away, so only `outcome` can tell what became of a write. */
export interface Lost {
  kind: "lost";
  message: string;
}

/** None of the job's SQL has run, or will. `health` already says why, so the job can wait without spinning. */
export interface Unavailable {
  kind: "unavailable";
  /** Of an outcome that cannot be asked, where `health` does not know why. */
  cause?: string;
  /** Asking for that outcome again would not help, so it is unknown. */
  isFinal?: boolean;
}

/** The short way does not suit this work after all. Nothing has taken effect. */
export interface MayWrite {
  kind: "mayWrite";
}

export type Ending = Done | Failed | Stopped | Lost;

/** Work that is ready to be sent. Exactly one of its methods is called, once. */
export interface Begun {
  kind: "begun";
  /** Stored with RUNNING, for `outcome`. At most 512 characters, and no secret: tenants read it. */
  token: string;
  /** Runs and commits. A signal that fires too late to prevent the commit gives `done`. */
  run(signal: AbortSignal): Promise<Ending | Unavailable>;
  abandon(): Promise<void>;
}

export type Outcome = "committed" | "rolledBack" | "unknown";

export interface EngineHealth {
  /** Why no job can start now. The engine probes with backoff, and clears it by itself. */
  unavailable?: string;
  /** The same for single projects, by name: a refused login, say. */
  unavailableTo: ReadonlyMap<string, string>;
  /** The most jobs that its connections or memory can take at once (rule D1). */
  maxConcurrency: number;
}

/** What the threads of running jobs are doing at one moment. One that waits for anything else is in none. */
export interface EngineLoad {
  /** Running, or ready to run. */
  onCpu: number;
  waitingOnIo: number;
  waitingOnLocks: number;
}

/** No method rejects, and none settles while its statement may still be running in the engine. */
export interface Engine {
  readonly health: EngineHealth;
  /** Runs a single SELECT, or a dry run, in a read-only transaction that is rolled back (rule S1). */
  read(work: Work, signal: AbortSignal): Promise<Ending | Unavailable | MayWrite>;
  /** Prepares work that may write, and sends none of its SQL. */
  begin(work: Work): Promise<Begun | Failed | Unavailable>;
  /** Stops whatever is left of the token's work, so that the answer cannot change, and gives it (rule S2). */
  outcome(project: Project, token: string): Promise<Outcome | Unavailable>;
  /** The job's end is stored, so the token's outcome will not be asked for again. */
  forget?(project: Project, token: string): void;
  /** Copies the data that it holds itself, consistently, while jobs run. `copied` may take away each whole part. It may reject. */
  snapshot?(destinationDir: string, copied?: () => Promise<void>): Promise<void>;
  /** For rule D1. It costs the engine a query, so ask about once a second. Undefined if it cannot tell now. */
  load?(): Promise<EngineLoad | undefined>;
  /** The project's Secret has changed or gone: forgets a refused login, and closes its idle connections. */
  credentialsChanged?(projectName: string): void;
  /** Ends its workers and connections, and keeps its data. */
  close(): Promise<void>;
}

/** What every engine is given, beside its own settings. */
export interface EngineContext {
  name: string;
  log: Logger;
  onHealthChange: () => void;
  /** Returns the engine's limit on running jobs now. Default: `health.maxConcurrency`. */
  getConcurrency?: () => number;
}
