import type { JobRecord } from "../../../src/history/record.js";
import { Refusal } from "../../../src/jobs/errors.js";
import { recordOf } from "../../controllers/job-record.js";
import type { Leader } from "../../leader.js";
import { KINDS } from "../../resources/kinds.js";
import type { QueryJob } from "../../resources/types.js";

export interface JobName {
  project: string;
  name: string;
  /** Left out: the latest job of that name. */
  uid?: string;
}

/**
 * A job's whole record, preview included, whether or not its QueryJob still exists. It reads with the
 * operator's rights: check the caller's first.
 */
export async function findJob(leader: Leader, { project, name, uid }: JobName): Promise<JobRecord> {
  const found = await leader.context.client.get<QueryJob>(KINDS.QueryJob, { name, namespace: project });
  const object = uid === undefined || found?.metadata.uid === uid ? found : undefined;
  const current = object && recordOf(object, leader.cluster, leader.jobs.live.get(object.metadata.uid));
  if (current && current.state !== "DONE") return current;

  // Only the operator that ran a job knows what held it and how large its result is.
  const wanted = uid ?? current?.uid;
  const namespace = leader.cluster.namespaces.get(project);
  const unwritten = (namespace ? leader.finished.findUnwritten(namespace, name) : []).filter(
    ({ state }) => !current || state === "DONE",
  );
  const recorded = namespace ? await leader.history.find(namespace, name) : [];
  const record =
    wanted === undefined
      ? (unwritten.at(-1) ?? recorded[0])
      : ([...recorded, ...unwritten].find((each) => each.uid === wanted) ?? current);
  if (!record) throw new Refusal("notFound", `Not found: Job ${project}:${name}`);
  // A QueryJob keeps its preview for longer than the history does.
  return { ...record, preview: record.preview ?? current?.preview };
}
