import { EventEmitter } from "node:events";
import type { History } from "../../src/history/history.js";
import type { JobRecord } from "../../src/history/record.js";
import type { Cluster } from "../controllers/cluster.js";
import type { ControllerContext } from "../controllers/context.js";
import type { JobName } from "../controllers/expiry.js";
import { progressOf, statusOf } from "../controllers/job-status.js";
import { versionOf } from "../kube/client.js";
import { backoffMs, logLevel, pause } from "../kube/retry.js";
import { KINDS } from "../resources/kinds.js";
import type { QueryJob, QueryJobStatus } from "../resources/types.js";
import type { ExpectedJobs } from "./expected-jobs.js";
import { HELD, isExported, isFromVelero, isHeld, isJustSubmitted, isNew, RELEASE } from "./marks.js";

const WORKERS = 4;

export interface ReturningJobsOptions {
  cluster: Cluster;
  history: History;
  expected: ExpectedJobs;
}

/** Keeps a job that comes back from a backup out of the queues: it gets its old status, or is held (rule S7). */
export class ReturningJobs extends EventEmitter<{ held: [job: QueryJob, message: string] }> {
  /** By uid. */
  private readonly taken = new Map<string, JobName>();
  private readonly recordedUids = new Set<string>();
  private readonly unsettled = new Set<JobName>();
  private workers = 0;

  constructor(
    private readonly context: ControllerContext,
    private readonly options: ReturningJobsOptions,
  ) {
    super();
  }

  /** True if the job must not run. For any other job this is a few property reads. */
  takes(job: QueryJob): boolean {
    const { name, namespace, uid } = job.metadata;
    if (!this.isReturning(job)) {
      this.forget(uid);
      return false;
    }
    const known = this.taken.get(uid);
    const ref = known ?? { name, namespace, uid };
    this.taken.set(uid, ref);
    if (!known || !saysHeld(job)) this.settleSoon(ref);
    return true;
  }

  /** Takes an unfinished job whose own uid is in history. */
  takeRecorded(ref: JobName): void {
    this.recordedUids.add(ref.uid);
    this.taken.set(ref.uid, ref);
    this.settleSoon(ref);
  }

  forget(uid: string): void {
    if (this.taken.size === 0) return;
    this.taken.delete(uid);
    this.recordedUids.delete(uid);
  }

  /** Call when a project has adopted other history. */
  reconsider(project: string): void {
    for (const ref of this.taken.values()) if (ref.namespace === project) this.settleSoon(ref);
  }

  private isReturning(job: QueryJob): boolean {
    const { metadata, spec, status } = job;
    const isExpected = this.options.expected.recognize(job) !== undefined;
    const isReleased = metadata.annotations?.[RELEASE] === metadata.uid;
    if (this.recordedUids.has(metadata.uid) && !(isReleased && isHeld(job))) return status.state !== "DONE";
    if (status.state !== "PENDING" || spec.cancel || isReleased) return false;
    return (
      (isExpected && isNew(job) && !isJustSubmitted(job)) ||
      isHeld(job) ||
      isFromVelero(job) ||
      isExported(job)
    );
  }

  private settleSoon(ref: JobName): void {
    this.unsettled.add(ref);
    if (this.workers < WORKERS) void this.work();
  }

  private async work(): Promise<void> {
    const { log, signal } = this.context;
    let failures = 0;
    this.workers++;
    for (const ref of this.unsettled) {
      this.unsettled.delete(ref);
      if (signal.aborted || !this.taken.has(ref.uid)) continue;
      try {
        await this.settle(ref);
      } catch (error) {
        log[logLevel(++failures)](
          { err: error, project: ref.namespace, job: ref.name },
          "Retrying a restored job",
        );
        await pause(backoffMs(failures, error), signal);
        this.unsettled.add(ref);
      }
    }
    this.workers--;
  }

  private async settle(ref: JobName): Promise<void> {
    const { client, log } = this.context;
    const job = await client.get<QueryJob>(KINDS.QueryJob, ref);
    if (job?.metadata.uid !== ref.uid || !this.isReturning(job)) return;
    const record = await this.recordOf(job);
    if (!record && saysHeld(job)) return;
    const { metadata } = job;
    const status = record ? oldStatus(job, record) : heldStatus(job);
    await client.replaceStatus(KINDS.QueryJob, ref, versionOf(metadata), status);
    const about = { project: ref.namespace, job: ref.name, origin: record?.uid };
    log.info(about, record ? "Gave a restored job its old status" : "Holding a restored job");
    if (!record) this.emit("held", job, holdMessage(job));
  }

  /** Only from the project's own history: anyone can put a label on a job, and a status has rows in it. */
  private async recordOf(job: QueryJob): Promise<JobRecord | undefined> {
    const { cluster, history, expected } = this.options;
    const origin = this.recordedUids.has(job.metadata.uid) ? job.metadata.uid : expected.recognize(job);
    // Whoever applies an exported job may mean it to run again, and is better asked than shown old rows.
    if (origin === undefined && !isFromVelero(job)) return undefined;
    const project = cluster.namespaces.get(job.metadata.namespace);
    if (!project) throw new Error("Its namespace is not known yet.");
    const records = await history.find(project, job.metadata.name);
    if (origin !== undefined) return records.find(({ uid }) => uid === origin);
    return records[0]?.query === job.spec.query ? records[0] : undefined;
  }
}

function saysHeld(job: QueryJob): boolean {
  return isHeld(job) && job.status.observedGeneration === job.metadata.generation;
}

function oldStatus(job: QueryJob, record: JobRecord): QueryJobStatus {
  const { state, engine, reservation, creationTime, startTime, endTime, error, statistics, preview } = record;
  const ended = new Date(endTime ?? creationTime).toISOString();
  const note = {
    reason: "Restored",
    message: `It came back from a backup. This is its run that ended at ${ended}.`,
  };
  const progress = { state, engine, creationTime, startTime, endTime, error, statistics, preview, note };
  const status = statusOf({ ...progressOf(job), ...progress }, job.metadata.generation ?? 1);
  return { ...status, reservation, origin: record.uid };
}

/** With no place in line, so that once released it arrives as a new job does. */
function heldStatus(job: QueryJob): QueryJobStatus {
  const { creationTime } = progressOf(job);
  const state = "PENDING";
  const note = { reason: HELD, message: holdMessage(job) };
  const { observedGeneration, conditions } = statusOf(
    { state, creationTime, placeInLine: "", note },
    job.metadata.generation ?? 1,
  );
  return { observedGeneration, state, conditions };
}

function holdMessage({ metadata: { name, namespace, uid } }: QueryJob): string {
  return (
    "Held: it came back from a backup or an export, and may have run before. Delete or cancel it, or run it with: " +
    `kubectl annotate queryjob ${name} -n ${namespace} --overwrite ${RELEASE}=${uid}`
  );
}
