import type { Logger } from "pino";
import { syncPath } from "../../src/disk.js";
import type { Job, Progress } from "../../src/jobs/job.js";
import type { QuerySpec } from "../../src/jobs/spec.js";
import { LineLog } from "../../src/line-log.js";
import type { QueryJob } from "../resources/types.js";
import { type RunDetails, toQueryJob } from "./job-record.js";
import { statusOf } from "./job-status.js";

const FORMAT_VERSION = 1;
/** After a failed write the next one rewrites the whole file, which must not happen for every job. */
const RETRY_COOLDOWN_MS = 1000;

export interface JournalEntry extends RunDetails {
  uid: string;
  object: QueryJob;
}

/** The first line of a job is a whole entry. Later lines have its status in place of its object. */
type JournalLine = Omit<JournalEntry, "object"> & { object?: QueryJob; status?: QueryJob["status"] };

/**
 * The jobs that have started and are not in history yet, on the data volume. A QueryJob can be deleted while
 * no operator watches, and then this is the only evidence that it ran.
 */
export class JobJournal {
  /** By uid. After a restart it may also hold jobs that history has. */
  readonly entries = new Map<string, JournalEntry>();
  private readonly file: LineLog;
  private retryAt = -Infinity;
  private lastSync: Promise<void> = Promise.resolve();
  private nextSync: Promise<void> | undefined;

  constructor(
    path: string,
    private readonly log: Logger,
  ) {
    this.file = new LineLog(path, FORMAT_VERSION, () => [...this.entries.values()]);
    for (const line of this.file.read()) if (line) this.apply(line as JournalLine);
  }

  /** On a full volume the job is kept in memory only, and still runs. */
  save(job: Job, progress: Progress, spec?: QuerySpec): void {
    const { uid, projectUid, poolConcurrency, heldBy } = job;
    const content = this.entries.has(uid)
      ? { status: statusOf(progress, job.generation) }
      : { object: toQueryJob(job, progress, spec) };
    const line = { uid, projectUid, poolConcurrency, heldBy, final: { result: progress.result }, ...content };
    this.apply(line);
    if (performance.now() >= this.retryAt) this.tryWrite(() => this.file.append([line]));
  }

  /** Resolves once what is saved would survive a power cut. Concurrent calls share one flush. */
  sync(): Promise<void> {
    this.nextSync ??= this.lastSync = this.lastSync.then(() => {
      this.nextSync = undefined;
      return syncPath(this.file.path).catch(() => undefined);
    });
    return this.nextSync;
  }

  close(): void {
    this.tryWrite(() => this.file.compact());
  }

  private apply({ object, status, ...details }: JournalLine): void {
    const base = object ?? this.entries.get(details.uid)?.object;
    if (base) this.entries.set(details.uid, { ...details, object: status ? { ...base, status } : base });
  }

  private tryWrite(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.retryAt = performance.now() + RETRY_COOLDOWN_MS;
      this.log.error({ err: error, path: this.file.path }, "Cannot write the journal of running jobs");
    }
  }
}
