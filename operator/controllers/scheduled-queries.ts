import { messageOf } from "../../src/jobs/errors.js";
import { FairQueue } from "../../src/jobs/fair-queue.js";
import { MAX_ACTIVE_JOBS } from "../../src/schedules/next-step.js";
import { backoffMs, logLevel, pause } from "../kube/retry.js";
import { watch } from "../kube/watch.js";
import { KINDS, SCHEDULED_BY } from "../resources/kinds.js";
import type { QueryJob, ScheduledQuery } from "../resources/types.js";
import type { ControllerContext } from "./context.js";
import { reconcile, type ScheduleContext } from "./scheduled-query/reconcile.js";

/** Start times are compared with the wall clock this often. A timer for each would miss a change of the clock. */
const TICK_MS = 1000;
const MAX_RECONCILING = 8;

export interface ScheduledQueriesOptions extends ControllerContext {
  /** Whether this operator still leads. Left out: always. */
  held?: () => boolean;
  /** The wall clock. */
  now?: () => number;
}

interface Tracked {
  name: string;
  namespace: string;
  /** Its namespace, by which schedules take turns. */
  project: string;
  /** The uid and generation last seen, which a status write does not change. Undefined: not listed. */
  edition?: string;
  /** Jobs seen to end since the last visit. A short TTL can remove them before the next. */
  ended: QueryJob[];
  wakeAt: number;
  failures: number;
}

/** Creates the jobs of every ScheduledQuery. Resolves once `signal` is aborted and its work has ended. */
export function startScheduledQueries(options: ScheduledQueriesOptions): Promise<void> {
  const { held = () => true, now = Date.now } = options;
  const log = options.log.child({ controller: "scheduledqueries" });
  return new Schedules({ ...options, log, held, now }).run();
}

/** Decides only when to look at a schedule. What to do is decided from a fresh read, never from a watch. */
class Schedules {
  private readonly tracked = new Map<string, Tracked>();
  private readonly queued = new FairQueue<Tracked>();
  /** Those that changed during their visit. */
  private readonly revisits = new Set<Tracked>();
  private readonly reconciling = new Map<Tracked, Promise<void>>();

  constructor(private readonly context: ScheduleContext) {}

  async run(): Promise<void> {
    const { client, log, signal, now } = this.context;
    const onSchedule = (schedule: ScheduledQuery): void => this.onSchedule(schedule);
    const watches = [
      watch<ScheduledQuery>(
        client,
        KINDS.ScheduledQuery,
        { log, signal },
        {
          listing: () => this.tracked.forEach((schedule) => (schedule.edition = undefined)),
          listed: onSchedule,
          synced: () => this.tracked.forEach(({ edition }, key) => edition ?? this.tracked.delete(key)),
          changed: onSchedule,
          deleted: ({ metadata }) => this.tracked.delete(keyOf(metadata)),
        },
      ),
      watch<QueryJob>(
        client,
        KINDS.QueryJob,
        { log, signal, labelSelector: SCHEDULED_BY },
        {
          listed: () => undefined,
          synced: () => this.tracked.forEach((schedule) => this.enqueue(schedule)),
          changed: (job) => job.status.state === "DONE" && this.onJobEnded(job),
          deleted: (job) => this.onJobEnded(job),
        },
      ),
    ];
    while (!signal.aborted) {
      await pause(TICK_MS, signal);
      const time = now();
      for (const schedule of this.tracked.values()) if (schedule.wakeAt <= time) this.enqueue(schedule);
    }
    await Promise.all([...watches, ...this.reconciling.values()]);
  }

  private onSchedule({ metadata }: ScheduledQuery): void {
    const { name, namespace, uid, generation = 0 } = metadata;
    const schedule = this.tracked.get(keyOf(metadata)) ?? {
      name,
      namespace,
      project: namespace,
      ended: [],
      wakeAt: Infinity,
      failures: 0,
    };
    this.tracked.set(keyOf(metadata), schedule);
    const edition = `${uid}/${generation}`;
    if (schedule.edition !== edition) this.enqueue(schedule);
    schedule.edition = edition;
  }

  private onJobEnded(job: QueryJob): void {
    const { namespace, labels } = job.metadata;
    const schedule = this.tracked.get(keyOf({ namespace, name: labels?.[SCHEDULED_BY] ?? "" }));
    if (!schedule) return;
    schedule.ended = [...schedule.ended, job].slice(-MAX_ACTIVE_JOBS);
    this.enqueue(schedule);
  }

  private enqueue(schedule: Tracked): void {
    schedule.wakeAt = Infinity;
    if (this.reconciling.has(schedule)) this.revisits.add(schedule);
    else this.queued.add(schedule);
    this.dispatch();
  }

  private dispatch(): void {
    while (this.reconciling.size < MAX_RECONCILING && !this.context.signal.aborted) {
      const schedule = this.queued.take();
      if (!schedule) return;
      const done = this.visit(schedule).then(() => {
        this.reconciling.delete(schedule);
        if (this.revisits.delete(schedule)) this.queued.add(schedule);
        this.dispatch();
      });
      this.reconciling.set(schedule, done);
    }
  }

  private async visit(schedule: Tracked): Promise<void> {
    const { log, now, signal } = this.context;
    try {
      const { ended } = schedule;
      schedule.wakeAt = await reconcile(this.context, schedule, ended);
      schedule.ended = schedule.ended.filter((job) => !ended.includes(job));
      schedule.failures = 0;
      if (schedule.wakeAt <= now()) this.enqueue(schedule);
    } catch (error) {
      if (signal.aborted) return;
      const failures = ++schedule.failures;
      log[logLevel(failures)]({ schedule: keyOf(schedule), failures }, `Retrying: ${messageOf(error)}`);
      // By the monotonic clock, so that a wall clock set back does not put the retry off.
      void pause(backoffMs(failures, error), signal).then(() => {
        if (schedule.failures === failures) this.enqueue(schedule);
      });
    }
  }
}

function keyOf({ namespace, name }: Pick<Tracked, "name" | "namespace">): string {
  return `${namespace}/${name}`;
}
