import type { JobRecord } from "../../src/history/record.js";
import type { Job, Progress } from "../../src/jobs/job.js";
import type { QuerySpec } from "../../src/jobs/spec.js";
import { kindOf } from "../../src/pipelines/spec.js";
import { JOB_ID, jobIdOf } from "../resources/job-id.js";
import { CREATED_BY, DEFAULT_ENGINE } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";
import type { Cluster } from "./cluster.js";
import { hasLostRows, progressOf, statusOf } from "./job-status.js";

/** What only the operator that ran a job knows of it. */
export interface RunDetails extends Pick<Job, "projectUid" | "poolConcurrency" | "heldBy"> {
  final?: Pick<Progress, "result">;
}

/** Rebuilds what history needs of a QueryJob that may be gone. It has no parameters, and without `spec` no SQL. */
export function toQueryJob(job: Job, progress: Progress, spec?: QuerySpec): QueryJob {
  const {
    name,
    project: namespace,
    uid,
    labels,
    version: resourceVersion,
    generation,
    priority,
    dryRun,
  } = job;
  const annotations = {
    ...(job.user && { [CREATED_BY]: job.user }),
    ...(job.jobId && { [JOB_ID]: job.jobId }),
  };
  const creationTimestamp = new Date(job.creationTime).toISOString();
  const kind = job.kind === "QUERY" ? {} : { [job.kind.toLowerCase()]: {} };
  return {
    metadata: { name, namespace, uid, labels, annotations, resourceVersion, generation, creationTimestamp },
    spec: { query: "", ...kind, ...spec, parameters: undefined, engine: job.namedEngine, priority, dryRun },
    status: statusOf(progress, generation),
  } as QueryJob;
}

/** A job that came back from a backup is the one that history already has. */
export function recordedUidOf({ metadata, status }: QueryJob): string {
  return status.origin ?? metadata.uid;
}

export function recordOf(object: QueryJob, cluster: Cluster, job?: RunDetails): JobRecord {
  const { metadata, spec } = object;
  const { state, engine, binding, statement, creationTime, startTime, endTime, error, statistics, preview } =
    progressOf(object);
  return {
    uid: recordedUidOf(object),
    name: metadata.name,
    jobId: jobIdOf(metadata),
    project: metadata.namespace,
    projectUid: job?.projectUid ? job.projectUid : (cluster.namespaces.get(metadata.namespace)?.uid ?? ""),
    user: metadata.annotations?.[CREATED_BY],
    labels: metadata.labels ?? {},
    engine: engine ?? spec.engine ?? DEFAULT_ENGINE,
    reservation: binding?.reservation,
    edition: binding && cluster.reservations.get(binding.reservation)?.spec.edition,
    jobType: kindOf(spec),
    statementType: statement?.type ?? "UNKNOWN",
    dryRun: spec.dryRun || undefined,
    priority: spec.priority,
    state,
    query: spec.query,
    destinationTable: spec.destinationTable ?? statement?.table,
    referencedTables: statement?.sources,
    creationTime,
    startTime,
    endTime,
    error,
    statistics: statistics ?? {},
    preview,
    result: hasLostRows(object) ? { bytes: 0, complete: false } : job?.final?.result,
    poolConcurrency: job?.poolConcurrency,
    heldBy: job?.heldBy,
  };
}
