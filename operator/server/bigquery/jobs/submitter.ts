import { randomUUID } from "node:crypto";
import type { JobRecord } from "../../../../src/history/record.js";
import { jobError, Refusal } from "../../../../src/jobs/errors.js";
import { submitJob } from "../../../actions/jobs.js";
import { recordOf } from "../../../controllers/job-record.js";
import { KubeError } from "../../../kube/client.js";
import { retrying } from "../../../kube/retry.js";
import { JOB_ID, nameOfJobId } from "../../../resources/job-id.js";
import { KINDS, SUBMITTED_VIA } from "../../../resources/kinds.js";
import type { QueryJob } from "../../../resources/types.js";
import { findJob, type JobName } from "../../jobs/find-job.js";
import { type Call, engineAt } from "../route.js";
import { DirectJobs } from "./direct-jobs.js";
import type { JobRequest } from "./request.js";
import { errorOfJob } from "./job-errors.js";
import { untilAdmitted, untilEnded } from "./waits.js";

const ADMISSION_MS = 10_000;
const DRY_RUN_MS = 60_000;
const REFUSALS = new Set(["quotaExceeded", "rateLimitExceeded", "ADMISSION_DENIED"]);

export interface Submitted {
  record: JobRecord;
  /** Its id was taken, and this is the earlier job. */
  repeated?: boolean;
}

/** Starts each job id at most once, for as long as the history remembers it. */
export class Submitter {
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(private readonly direct: DirectJobs) {}

  /** Rejects if the job is turned away, and then its id is still free. */
  async submit(call: Call, job: JobRequest, signal: AbortSignal): Promise<Submitted> {
    const name = nameOfJobId(job.id);
    call.resource = `projects/${job.project}/jobs/${job.id}`;
    if (DirectJobs.takes(job.spec.query)) {
      return this.alone(`${job.project}/${name}/${call.caller.user}`, () =>
        this.runDirectly(call, job, signal),
      );
    }
    await call.caller.require("create", "queryjobs", job.project);
    if (job.spec.dryRun) return { record: await dryRun(call, job, signal) };
    return this.alone(`${job.project}/${name}`, () => this.enqueue(call, job, signal));
  }

  private async runDirectly(call: Call, job: JobRequest, signal: AbortSignal): Promise<Submitted> {
    const earlier = job.spec.dryRun ? undefined : await this.earlier(call, nameOfJobId(job.id));
    return earlier
      ? { record: earlier, repeated: true }
      : { record: await this.direct.run(call, job, signal) };
  }

  private async earlier(call: Call, name: string): Promise<JobRecord | undefined> {
    const { project } = call.params;
    const isMember = await call.caller.can("get", "queryjobs", project);
    const queued = isMember ? await findIfAny(call, { project, name }) : undefined;
    return queued ?? this.direct.find(call, name);
  }

  private async enqueue(call: Call, job: JobRequest, signal: AbortSignal): Promise<Submitted> {
    const { project } = job;
    const name = nameOfJobId(job.id);
    const earlier = this.direct.recent(call, name) ?? (await findIfAny(call, { project, name }));
    if (earlier && !wasRefused(earlier)) return { record: earlier, repeated: true };
    if (earlier)
      await call.leader.context.client.delete(KINDS.QueryJob, { name, namespace: project, uid: earlier.uid });

    const created = await create(call, job).catch((error: unknown) => findCreated(call, job, error));
    // The job now runs, and Google's Java client would answer a 5xx by submitting it again under a new id.
    const record = await untilAdmitted(
      call.leader,
      { project, name, uid: created.metadata.uid },
      { timeoutMs: ADMISSION_MS, signal },
    ).catch(() => recordOf(created, call.leader.cluster));
    if (record.error && wasRefused(record)) throw errorOfJob(record.error);
    return { record };
  }

  /** A client's retry can arrive while its first try is still being answered. */
  private async alone<Result>(key: string, task: () => Promise<Result>): Promise<Result> {
    const mine = (this.underWay.get(key) ?? Promise.resolve()).then(task, task);
    this.underWay.set(key, mine);
    try {
      return await mine;
    } finally {
      if (this.underWay.get(key) === mine) this.underWay.delete(key);
    }
  }
}

export async function findIfAny({ leader }: Call, job: JobName): Promise<JobRecord | undefined> {
  try {
    return await findJob(leader, job);
  } catch (error) {
    if (error instanceof Refusal && error.error.reason === "notFound") return undefined;
    throw error;
  }
}

export function wasRefused({ error, startTime, labels }: JobRecord): boolean {
  return startTime === undefined && REFUSALS.has(error?.reason ?? "") && labels[SUBMITTED_VIA] === "api";
}

function create(
  { leader, caller }: Call,
  { project, id, location, labels, spec }: JobRequest,
): Promise<QueryJob> {
  const name = nameOfJobId(id);
  return submitJob(caller.client, {
    project,
    name,
    spec: { ...spec, engine: engineAt(leader, project, location) },
    via: "api",
    user: caller.user,
    labels,
    annotations: name === id ? undefined : { [JOB_ID]: id },
  });
}

/** A create whose reply was lost may take effect, even later, so it is repeated under the same name until that is certain. */
async function findCreated(call: Call, job: JobRequest, error: unknown): Promise<QueryJob> {
  if (!(error instanceof KubeError) || !error.transient || error.status === 429) throw error;
  const { client } = call.leader.context;
  const name = { namespace: job.project, name: nameOfJobId(job.id) };
  const getOrCreate = async (): Promise<QueryJob> =>
    (await client.get<QueryJob>(KINDS.QueryJob, name)) ?? create(call, job);
  return retrying(getOrCreate, {
    signal: AbortSignal.timeout(ADMISSION_MS),
    when: ({ transient, status }) => transient || status === 409,
  }).catch(() => {
    const message = `Kubernetes did not confirm job ${job.id}, which may run: ${error.message}. Get the job by its id before you submit its SQL again.`;
    throw errorOfJob(jobError("outcomeUnknown", message));
  });
}

/** BigQuery answers a dry run at once, and does not take its id. */
async function dryRun(call: Call, job: JobRequest, signal: AbortSignal): Promise<JobRecord> {
  const { leader } = call;
  const { metadata } = await create(call, { ...job, id: `dry-run-${randomUUID()}` });
  const record = await untilEnded(
    leader,
    { ...metadata, project: job.project },
    { timeoutMs: DRY_RUN_MS, signal },
  );
  if (record.error) throw errorOfJob(record.error);
  if (record.state === "DONE") return record;
  await leader.context.client.delete(KINDS.QueryJob, metadata);
  throw new Refusal("timeout", `The dry run got no place in its pool within ${DRY_RUN_MS / 1000} s.`);
}
