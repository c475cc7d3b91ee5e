import { isDeepStrictEqual } from "node:util";
import { Dispatcher, type DispatcherOptions } from "../../src/jobs/dispatcher.js";
import { Job } from "../../src/jobs/job.js";
import { kindOf } from "../../src/pipelines/spec.js";
import type { ReturningJobs } from "../backup/returning-jobs.js";
import { inOrderCreated } from "../configuration/age.js";
import { wasApplied } from "../kube/client.js";
import { clusterClock } from "../kube/cluster-clock.js";
import { pause } from "../kube/retry.js";
import { watch } from "../kube/watch.js";
import { jobIdOf } from "../resources/job-id.js";
import { CREATED_BY, KINDS, SUBMITTED_VIA } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";
import type { Cluster } from "./cluster.js";
import type { ControllerContext } from "./context.js";
import type { FinishedJobs } from "./finished-jobs.js";
import type { JobJournal, JournalEntry } from "./job-journal.js";
import { toQueryJob } from "./job-record.js";
import { progressOf, statusOf } from "./job-status.js";
import { QueryJobStore } from "./job-store.js";

/** How long another operator that has just started a job gets to finish it. */
const RIVAL_GRACE_MS = 5_000;
const CATCH_UP_POLL_MS = 10;

export interface QueryJobsOptions extends Omit<DispatcherOptions, "store"> {
  cluster: Cluster;
  finished: FinishedJobs;
  journal: JobJournal;
  returning: ReturningJobs;
}

interface Arrival {
  job: Job;
  running: boolean;
}

/** Turns QueryJob events into calls on the dispatcher. */
export class QueryJobs {
  readonly dispatcher: Dispatcher;
  /** By uid, until the watch shows their end: an older event must not bring one back. */
  readonly live = new Map<string, Job>();
  /** Deleted while running, and not yet stopped. */
  private readonly stopping = new Map<Job, QueryJob>();
  private listedLive = new Set<string>();
  private listedNew: Arrival[] = [];
  /** The journal's jobs that the first list has not shown. */
  private unlisted = new Map<string, JournalEntry>();
  private started = false;

  constructor(
    private readonly context: ControllerContext,
    private readonly options: QueryJobsOptions,
  ) {
    const store = new QueryJobStore(context, options.journal, (job, current) => this.follow(job, current));
    this.dispatcher = new Dispatcher({ ...options, store });
    this.dispatcher.on("ended", (job, final) => {
      if (options.journal.entries.has(job.uid)) options.journal.save(job, final);
      this.recordDeleted(job);
    });
  }

  /** Resolves once the queues are rebuilt, or the signal is aborted. */
  async start(): Promise<void> {
    const { client, log, signal } = this.context;
    await new Promise<void>((resolve) => {
      void watch<QueryJob>(
        client,
        KINDS.QueryJob,
        { log, signal },
        {
          listing: () => this.listing(),
          listed: (object) => this.listed(object),
          checkListed: () => this.withholdRecorded(),
          synced: () => {
            this.synced();
            resolve();
          },
          changed: (object) => this.changed(object),
          deleted: (object) => this.deleted(object),
        },
      ).then(resolve);
    });
    if (this.started) await this.recoverDeleted();
  }

  /** Resolves once the watch has shown the end of each job that has ended, which is when history takes it. */
  async caughtUp(): Promise<void> {
    const { signal } = this.context;
    for (const job of this.live.values()) {
      while (job.final && this.live.has(job.uid) && !signal.aborted) await pause(CATCH_UP_POLL_MS, signal);
    }
  }

  /** Finalizes the jobs that had started, and were deleted while no operator ran. */
  private async recoverDeleted(): Promise<void> {
    const entries = [...this.unlisted.values()];
    this.unlisted.clear();
    for (const { object, projectUid } of await this.options.finished.recordDeletedJobs(entries)) {
      const { job } = this.arrivalOf(object);
      Object.assign(job, { projectUid, detached: true, cancelled: true });
      this.stopping.set(job, object);
      this.dispatcher.recover(job, 0);
    }
  }

  private listing(): void {
    if (!this.started) this.unlisted = new Map(this.options.journal.entries);
    for (const { job } of this.listedNew) this.dispatcher.specs.drop(job);
    this.listedLive = new Set();
    this.listedNew = [];
  }

  private listed(object: QueryJob): void {
    const { uid } = object.metadata;
    this.unlisted.delete(uid);
    if (!this.live.has(uid) && this.options.returning.takes(object)) return;
    if (this.live.has(uid)) {
      this.listedLive.add(uid);
      this.changed(object);
    } else if (object.status.state === "DONE") {
      this.options.finished.found(object);
    } else {
      const arrival = this.arrivalOf(object);
      // Time spent waiting while no operator watched counts too (rule Q7).
      const { creationTime, clockOffset } = arrival.job;
      if (clusterClock.now() > creationTime) arrival.job.submittedAt = creationTime - clockOffset;
      this.dispatcher.specs.shed(arrival.job);
      this.listedNew.push(arrival);
    }
  }

  /** A restore of etcd can set a job that has ended back to PENDING or RUNNING, and it must not run again. */
  private async withholdRecorded(): Promise<void> {
    const unrecorded = await this.options.finished.findUnrecorded(this.listedNew.map(({ job }) => job.uid));
    for (const { job } of this.listedNew.filter((arrival) => !unrecorded.has(arrival.job.uid))) {
      this.dispatcher.specs.drop(job);
      this.options.returning.takeRecorded({ name: job.name, namespace: job.project, uid: job.uid });
    }
    this.listedNew = this.listedNew.filter(({ job }) => unrecorded.has(job.uid));
  }

  private synced(): void {
    for (const job of this.live.values())
      if (!this.listedLive.has(job.uid)) this.remove(job, this.rebuildObject(job));
    for (const arrival of this.listedNew.sort(inOrderSubmitted)) this.admit(arrival);
    this.listedNew = [];
    this.listedLive = new Set();
    this.started = true;
  }

  private changed(object: QueryJob): void {
    const job = this.live.get(object.metadata.uid);
    if (!job && this.options.returning.takes(object)) return;
    if (object.status.state === "DONE") {
      if (job) this.letGo(job);
      return this.options.finished.ended(object, job);
    }
    // An echo of our own write, or news that a conflict has already brought.
    if (job && Number(object.metadata.resourceVersion) <= Number(job.version)) return;
    if (job && this.follow(job, object)) return;
    if (job) this.letGo(job);
    this.admit(this.arrivalOf(object));
  }

  private deleted(object: QueryJob): void {
    const job = this.live.get(object.metadata.uid);
    this.options.finished.deleted(object);
    this.options.returning.forget(object.metadata.uid);
    if (job) this.remove(job, object);
  }

  private rebuildObject(job: Job): QueryJob {
    const journaled = this.options.journal.entries.get(job.uid)?.object;
    return journaled ?? toQueryJob(job, job.progress("PENDING", {}), this.dispatcher.specs.peek(job));
  }

  private follow(job: Job, { metadata, spec, status }: QueryJob): boolean {
    const { execution } = status;
    const ours =
      !execution ||
      execution.operator === this.options.operator ||
      isDeepStrictEqual(execution, job.inherited);
    if (!ours || status.state === "DONE") return false;
    job.version = metadata.resourceVersion;
    job.generation = metadata.generation ?? 1;
    job.applied = wasApplied(metadata);
    if (spec.cancel || metadata.deletionTimestamp) this.dispatcher.cancel(job);
    return true;
  }

  private arrivalOf(object: QueryJob): Arrival {
    const { metadata, spec, status } = object;
    const progress = progressOf(object);
    const job = new Job({
      uid: metadata.uid,
      name: metadata.name,
      project: metadata.namespace,
      labels: metadata.labels,
      namedEngine: spec.engine,
      priority: spec.priority,
      kind: kindOf(spec),
      jobTimeoutMs: spec.jobTimeoutMs,
      jobId: jobIdOf(metadata),
      user: metadata.annotations?.[CREATED_BY],
      dryRun: spec.dryRun === true,
      retriedByClient: metadata.labels?.[SUBMITTED_VIA] === "api",
      creationTime: progress.creationTime,
      clockOffset: clusterClock.offsetMs,
      placeInLine: progress.placeInLine,
      version: metadata.resourceVersion,
      generation: metadata.generation ?? 1,
      applied: wasApplied(metadata),
    });
    if (status.placeInLine !== undefined || status.execution) job.resume(progress);
    job.cancelled = spec.cancel || metadata.deletionTimestamp !== undefined;
    this.dispatcher.specs.keep(job, spec);
    return { job, running: status.state === "RUNNING" && job.engine !== "" };
  }

  private admit({ job, running }: Arrival): void {
    this.live.set(job.uid, job);
    if (!running) return this.dispatcher.submit(job);
    // It started in this namespace, even if that is now being deleted.
    job.projectUid = this.options.cluster.namespaces.get(job.project)?.uid ?? "";
    this.options.journal.save(job, job.progress("RUNNING", {}), this.dispatcher.specs.peek(job));
    this.dispatcher.recover(job, this.started ? RIVAL_GRACE_MS : 0);
  }

  private letGo(job: Job): void {
    this.live.delete(job.uid);
    if (!job.final) this.dispatcher.disown(job);
  }

  /** Deleting a job cancels it (rule Q14). */
  private remove(job: Job, object: QueryJob): void {
    this.stopping.set(job, object);
    this.live.delete(job.uid);
    job.detached = true;
    this.dispatcher.cancel(job);
    this.recordDeleted(job);
  }

  /** A deleted job's end can be stored nowhere but in history. */
  private recordDeleted(job: Job): void {
    const object = this.stopping.get(job);
    if (!object || !job.final) return;
    this.stopping.delete(job);
    void this.options.finished.record({ ...object, status: statusOf(job.final, job.generation) }, job);
  }
}

/** Rule Q4. Running jobs go first, so that they hold their places before any other asks. */
function inOrderSubmitted(a: Arrival, b: Arrival): number {
  return Number(b.running) - Number(a.running) || inOrderCreated(a.job, b.job);
}
