import { type Evidence, LOOK_BACK_MS, type Rival } from "../../../src/diagnosis/diagnose.js";
import type { Standing } from "../../../src/diagnosis/diagnosis.js";
import type { ReadOptions } from "../../../src/history/history.js";
import type { JobRecord } from "../../../src/history/record.js";
import type { Job } from "../../../src/jobs/job.js";
import { waitNote } from "../../../src/jobs/wording.js";
import { positionOf, whyWaiting } from "../../../src/scheduler/explain.js";
import { clusterClock } from "../../kube/cluster-clock.js";
import type { Leader } from "../../leader.js";
import { liveRecordOf, liveRecords } from "../jobs/live-records.js";

/** The limits that count the jobs of the whole pool. */
const POOL_LIMITS = new Set<string | undefined>([
  "targetJobConcurrency",
  "poolConcurrency",
  "maxSlotsPerProject",
]);

const RIVAL_FIELDS = [
  "uid",
  "name",
  "project",
  "projectUid",
  "creationTime",
  "startTime",
  "endTime",
  "statistics",
] as const;

export function standingOf(job: Job): Standing {
  const { ticket } = job;
  if (job.final) return { state: "DONE" };
  if (!ticket || !job.queued) return { state: job.startTime === undefined ? "PENDING" : "RUNNING" };
  const members = [...ticket.lane.member.pool.members];
  return {
    state: "PENDING",
    position: positionOf(ticket),
    pendingJobs: members.reduce((sum, { waiting }) => sum + waiting, 0),
    message: waitNote(whyWaiting(ticket), job).message,
  };
}

/** Gathers what `diagnose` needs. It holds every project's jobs, whoever asks. */
export async function evidenceOn(leader: Leader, found: JobRecord, options: ReadOptions): Promise<Evidence> {
  const now = clusterClock.now();
  const live = leader.jobs.live.get(found.uid);
  const wait = live?.ticket && live.queued ? whyWaiting(live.ticket) : undefined;
  const job = live ? { ...liveRecordOf(leader, live), heldBy: wait?.kind ?? live.heldBy } : found;
  const standing = live ? standingOf(live) : { state: job.state };

  const engine = leader.jobs.dispatcher.report().find(({ name }) => name === job.engine);
  const pool = engine?.pools.find(
    ({ reservation }) => reservation !== undefined && reservation === job.reservation,
  );
  const policy = leader.directory.configuration().policy(job.engine, job.project);
  // On-demand projects share what the whole engine has left.
  const wholeEngine = job.reservation === undefined || job.heldBy === "engineConcurrency";
  const placesThen = POOL_LIMITS.has(job.heldBy) ? job.poolConcurrency : undefined;
  return {
    job,
    standing,
    slots: wholeEngine ? engine?.slots : pool && Math.max(1, pool.currentSlots),
    places: wait && "limit" in wait ? wait.limit : placesThen,
    turnover: live?.ticket?.lane.member.pool.running,
    queueTimeoutMs: policy.queueTimeoutMs[job.priority],
    now,
    rivals: await rivalsOf(leader, job, wholeEngine ? undefined : job.reservation, options),
  };
}

async function rivalsOf(
  leader: Leader,
  job: JobRecord,
  reservation: string | undefined,
  options: ReadOptions,
): Promise<Rival[]> {
  const rivals = new Map<string, Rival>();
  const add = (record: Pick<JobRecord, (typeof RIVAL_FIELDS)[number]>): void => {
    const { uid, name, creationTime, startTime, endTime, statistics } = record;
    // A namespace's jobs are not for the eyes of whoever has its name next.
    const current = leader.cluster.namespaces.get(record.project)?.uid === record.projectUid;
    const project = current ? record.project : `${record.project} (deleted)`;
    rivals.set(uid, { project, name, creationTime, startTime, endTime, slotMs: statistics.totalSlotMs });
  };
  for (const other of liveRecords(leader)) {
    if (other.engine === job.engine && (reservation ?? other.reservation) === other.reservation) add(other);
  }
  const range = { from: job.creationTime - LOOK_BACK_MS, to: job.endTime && job.endTime + 1 };
  for await (const other of leader.history.records(
    { projects: "all", engine: job.engine, reservation, ...range, fields: RIVAL_FIELDS },
    options,
  )) {
    add(other);
  }
  return [...rivals.values()];
}
