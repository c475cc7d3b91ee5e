import type { Job, JobStore, Progress } from "../../src/jobs/job.js";
import type { QuerySpec } from "../../src/jobs/spec.js";
import { hasStatus } from "../kube/client.js";
import { backoffMs, logLevel, pause } from "../kube/retry.js";
import { KINDS } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";
import type { ControllerContext } from "./context.js";
import type { JobJournal } from "./job-journal.js";
import { statusOf } from "./job-status.js";

/**
 * Keeps jobs in their QueryJobs. Every write names the resourceVersion that it follows, so of two
 * operators only one can start a job (rule S1).
 *
 * No error is final, since a restarting API server may say 403 or 404 for a moment: a job is gone
 * only when the watch says so.
 */
export class QueryJobStore implements JobStore {
  constructor(
    private readonly context: ControllerContext,
    private readonly journal: JobJournal,
    /** Takes in an edit, and says whether the job is still ours to write. */
    private readonly follow: (job: Job, current: QueryJob) => boolean,
  ) {}

  async load(job: Job): Promise<QuerySpec | undefined> {
    return (await this.read(job))?.spec;
  }

  async recordAttempt(job: Job, spec: QuerySpec): Promise<void> {
    this.journal.save(job, job.progress("RUNNING", {}), spec);
    if (job.execution?.token !== undefined) await this.journal.sync();
  }

  async save(job: Job, progress: Progress): Promise<boolean> {
    for (let failures = 1; this.wanted(job); failures++) {
      try {
        await this.write(job, progress);
        return true;
      } catch (error) {
        if (hasStatus(error, 413, 422)) progress = { ...progress, preview: undefined };
        if (!hasStatus(error, 409)) {
          await this.backOff(job, failures, error);
          continue;
        }
      }
      const current = await this.read(job);
      if (!current || !this.follow(job, current)) return false;
    }
    return false;
  }

  private async write(job: Job, progress: Progress): Promise<void> {
    const { name, project: namespace, uid, version: resourceVersion, applied } = job;
    const status = statusOf(progress, job.generation);
    const { client } = this.context;
    const version = await client.replaceStatus(
      KINDS.QueryJob,
      { name, namespace },
      { uid, resourceVersion, applied },
      status,
    );
    // The watch may have brought a later edit meanwhile.
    if (job.version === resourceVersion) job.version = version;
  }

  private async read(job: Job): Promise<QueryJob | undefined> {
    for (let failures = 1; this.wanted(job); failures++) {
      try {
        const current = await this.context.client.get<QueryJob>(KINDS.QueryJob, {
          name: job.name,
          namespace: job.project,
        });
        if (current) return current.metadata.uid === job.uid ? current : undefined;
        await this.backOff(job, failures);
      } catch (error) {
        await this.backOff(job, failures, error);
      }
    }
    return undefined;
  }

  private wanted(job: Job): boolean {
    return !job.detached && !this.context.signal.aborted;
  }

  private async backOff(job: Job, failures: number, error?: unknown): Promise<void> {
    const { log, signal } = this.context;
    log[logLevel(failures)](
      { project: job.project, job: job.name, failures, err: error },
      "Retrying a job's request",
    );
    await pause(backoffMs(failures, error), signal);
  }
}
