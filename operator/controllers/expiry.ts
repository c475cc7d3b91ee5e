import { Entry, Heap } from "../../src/scheduler/heap.js";
import { LONGEST_TIMER_MS } from "../../src/time.js";
import type { ObjectName } from "../kube/client.js";
import { clusterClock } from "../kube/cluster-clock.js";
import { retrying } from "../kube/retry.js";
import { KINDS, SCHEDULED_BY, SUBMITTED_VIA } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";
import type { ControllerContext } from "./context.js";

/** One more for each second that deleting is behind, or a slow API server would fill with finished jobs. */
const DELETERS = { least: 4, most: 64, everyMs: 1000 };

export type JobName = Required<ObjectName> & { uid: string };

export function isDisposable({ metadata: { generateName, labels = {} } }: QueryJob): boolean {
  return (generateName ?? labels[SUBMITTED_VIA] ?? labels[SCHEDULED_BY]) !== undefined;
}

/** When a finished job is to be removed. One that was given a name stays, or GitOps would run it again (rule S7). */
export function expiryOf(job: QueryJob, defaultTtlSeconds: number): number | undefined {
  const { metadata, spec, status } = job;
  const ttlSeconds = spec.ttlSecondsAfterFinished ?? (isDisposable(job) ? defaultTtlSeconds : undefined);
  return ttlSeconds === undefined
    ? undefined
    : Date.parse(status.endTime ?? metadata.creationTimestamp) + ttlSeconds * 1000;
}

/** Deletes finished jobs when their time is up, with one timer for them all. */
export class Expiry {
  private readonly entries = new Map<string, Entry<JobName>>();
  /** By `performance.now()`. */
  private readonly due = new Heap<JobName>();
  private timer: NodeJS.Timeout | undefined;
  private deleters = 0;

  constructor(private readonly context: ControllerContext) {}

  /** Undefined: never. */
  set(job: JobName, at: number | undefined): void {
    this.entries.get(job.uid)?.leave();
    this.entries.delete(job.uid);
    if (at === undefined) return;
    const entry = new Entry(job);
    this.entries.set(job.uid, entry);
    this.due.put(entry, at - clusterClock.offsetMs);
    if (this.due.first === entry) this.arm();
  }

  private arm(): void {
    clearTimeout(this.timer);
    const next = this.due.first;
    if (!next || this.deleters >= DELETERS.most || this.context.signal.aborted) return;
    const at = next.major + Math.max(0, this.deleters + 1 - DELETERS.least) * DELETERS.everyMs;
    this.timer = setTimeout(
      () => void this.deleteDue(),
      Math.max(0, Math.min(at - performance.now(), LONGEST_TIMER_MS)),
    ).unref();
  }

  private async deleteDue(): Promise<void> {
    const { client, log, signal } = this.context;
    this.deleters++;
    for (
      let next = this.due.first;
      next && next.major <= performance.now() && !signal.aborted;
      next = this.due.first
    ) {
      const job = next.value;
      this.set(job, undefined);
      this.arm();
      await retrying(() => client.delete(KINDS.QueryJob, job), { log, signal, when: () => true }).catch(
        () => undefined,
      );
    }
    this.deleters--;
    this.arm();
  }
}
