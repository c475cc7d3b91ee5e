import { EventEmitter } from "node:events";
import type { History } from "../../src/history/history.js";
import type { JobRecord, ProjectRef } from "../../src/history/record.js";
import type { Job } from "../../src/jobs/job.js";
import { DAY_MS } from "../../src/time.js";
import { hasStatus, versionOf } from "../kube/client.js";
import { clusterClock } from "../kube/cluster-clock.js";
import { backoffMs, logLevel, pause, retrying } from "../kube/retry.js";
import { KINDS } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";
import type { Cluster } from "./cluster.js";
import type { ControllerContext } from "./context.js";
import { Expiry, expiryOf, type JobName } from "./expiry.js";
import type { JobJournal, JournalEntry } from "./job-journal.js";
import { recordedUidOf, recordOf, type RunDetails } from "./job-record.js";

export interface FinishedJobsOptions {
  cluster: Cluster;
  history: History;
  journal: JobJournal;
  defaultTtlSeconds: number;
}

interface FinishedJobsEvents {
  /** A job's end is stored: this operator ended it, or one before did and had no time to record it. */
  finished: [record: JobRecord, object: QueryJob];
}

const nameOf = ({ metadata: { name, namespace, uid } }: QueryJob): JobName => ({ name, namespace, uid });

/** Sees that history holds each finished job, and only then lets it expire (rule S7). */
export class FinishedJobs extends EventEmitter<FinishedJobsEvents> {
  /** On their way to the history, so that no reader misses a job between the two. */
  readonly unwritten = new Set<JobRecord>();
  private readonly expiry: Expiry;
  /** The expiry of each job that history may still lack. An edit replaces it, and a deletion removes it. */
  private readonly unrecorded = new Map<string, number | undefined>();
  private listed: QueryJob[] = [];

  constructor(
    private readonly context: ControllerContext,
    private readonly options: FinishedJobsOptions,
  ) {
    super();
    this.expiry = new Expiry(context);
  }

  /** It has just ended, or was edited since. */
  ended(object: QueryJob, job?: Job): void {
    const name = this.note(object);
    void this.record(object, job).then(() => this.recorded(name));
  }

  /** It was in a list, so history probably has it. A page of such jobs is checked at once. */
  found(object: QueryJob): void {
    this.note(object);
    if (this.listed.push(object) === 1) queueMicrotask(() => void this.checkListed());
  }

  deleted(object: QueryJob): void {
    this.unrecorded.delete(object.metadata.uid);
    this.expiry.set(nameOf(object), undefined);
  }

  async record(object: QueryJob, job?: RunDetails, isNews = job?.final !== undefined): Promise<void> {
    const record = recordOf(object, this.options.cluster, job);
    // History also lacks the jobs that are past its retention.
    if (isNews && clusterClock.now() - (record.endTime ?? 0) < DAY_MS) this.emit("finished", record, object);
    this.unwritten.add(record);
    await this.insist(() => this.options.history.append(record));
    this.unwritten.delete(record);
    if (!this.context.signal.aborted) this.options.journal.entries.delete(object.metadata.uid);
  }

  /** Returns the jobs of this name that history may still lack, oldest first. They include running jobs that were deleted. */
  findUnwritten(project: ProjectRef, name: string): JobRecord[] {
    const { journal, cluster } = this.options;
    const journaled = journal.entries
      .values()
      .filter(({ object, projectUid }) => object.metadata.name === name && projectUid === project.uid)
      .map((entry) => recordOf(entry.object, cluster, entry));
    const ended = this.unwritten
      .values()
      .filter((each) => each.name === name && each.projectUid === project.uid);
    return [...new Map([...journaled, ...ended].map((record) => [record.uid, record])).values()];
  }

  /** Returns the uids that history lacks, or all of them if it cannot be read: that must not stop admission. */
  async findUnrecorded(uids: string[]): Promise<Set<string>> {
    if (uids.length === 0) return new Set();
    try {
      return new Set(await this.options.history.missing(uids));
    } catch (error) {
      this.context.log.error({ err: error }, "Cannot read the history");
      return new Set(uids);
    }
  }

  /** Records the deleted jobs that had ended, and returns those that were still running. */
  async recordDeletedJobs(entries: JournalEntry[]): Promise<JournalEntry[]> {
    const { journal } = this.options;
    const missingUids = await this.findUnrecorded(entries.map(({ uid }) => uid));
    if (this.context.signal.aborted) return [];
    const running: JournalEntry[] = [];
    for (const entry of entries) {
      if (!missingUids.has(entry.uid)) journal.entries.delete(entry.uid);
      else if (entry.object.status.state === "DONE") void this.record(entry.object, entry, true);
      else running.push(entry);
    }
    return running;
  }

  private note(object: QueryJob): JobName {
    const name = nameOf(object);
    this.expiry.set(name, undefined);
    this.unrecorded.set(name.uid, expiryOf(object, this.options.defaultTtlSeconds));
    if (object.status.observedGeneration !== object.metadata.generation) void this.acknowledgeEdit(object);
    return name;
  }

  private recorded(name: JobName): void {
    const at = this.unrecorded.get(name.uid);
    if (this.context.signal.aborted) return;
    this.options.journal.entries.delete(name.uid);
    if (this.unrecorded.delete(name.uid)) this.expiry.set(name, at);
  }

  private async checkListed(): Promise<void> {
    const objects = this.listed;
    this.listed = [];
    const uids = objects.map(recordedUidOf);
    const missing = new Set(await this.insist(() => this.options.history.missing(uids)));
    await Promise.all(
      objects
        .filter((each) => missing.has(recordedUidOf(each)))
        .map((each) => this.record(each, undefined, true)),
    );
    for (const object of objects) this.recorded(nameOf(object));
  }

  /** Or kstatus would take the job to be in progress for ever. A conflict means that another event is coming. */
  private async acknowledgeEdit({ metadata, status }: QueryJob): Promise<void> {
    const { client, log, signal } = this.context;
    const current = { ...status, observedGeneration: metadata.generation };
    const write = (): Promise<string> =>
      client.replaceStatus(KINDS.QueryJob, metadata, versionOf(metadata), current);
    await retrying(write, { log, signal, when: (error) => !hasStatus(error, 404, 409) }).catch(
      () => undefined,
    );
  }

  /** Waits out a full disk, say. Undefined if the operator stops first. */
  private async insist<Value>(attempt: () => Promise<Value>): Promise<Value | undefined> {
    const { log, signal } = this.context;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return await attempt();
      } catch (error) {
        log[logLevel(failures)]({ err: error, failures }, "Cannot write to the history");
        await pause(backoffMs(failures), signal);
      }
    }
    return undefined;
  }
}
