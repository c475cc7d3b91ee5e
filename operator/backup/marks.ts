import { parseJson } from "../../src/json.js";
import { GROUP, SUBMITTED_VIA } from "../resources/kinds.js";
import type { QueryJob } from "../resources/types.js";

/** An annotation that lets a held job run. Its value is the job's uid, so a copy of the job is held again. */
export const RELEASE = `${GROUP}/release`;
export const HELD = "HeldAfterRestore";

/** The API server names a field manager after the user agent. */
const OWN_FIELD_MANAGER = "fairslot";
/** It stamps the two times of a creation before and after admission, whose webhooks may take this long. */
const MAX_CREATION_MS = 30_000;
const VELERO = "velero.io/restore-name";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export const isHeld = ({ status }: QueryJob): boolean => status.conditions?.[0]?.reason === HELD;

/** No operator has written its status. */
export const isNew = ({ status }: QueryJob): boolean => status.observedGeneration === -1;

export const isFromVelero = ({ metadata }: QueryJob): boolean => metadata.labels?.[VELERO] !== undefined;

/** Whether the CLI, the API or the console has just created it. A copy has another field manager, or an earlier time. */
export function isJustSubmitted({ metadata }: QueryJob): boolean {
  const [creation] = (metadata.managedFields ?? []) as { manager?: string; time?: string }[];
  return (
    metadata.labels?.[SUBMITTED_VIA] !== undefined &&
    creation?.manager === OWN_FIELD_MANAGER &&
    Math.abs(Date.parse(creation.time ?? "") - Date.parse(metadata.creationTimestamp)) <= MAX_CREATION_MS
  );
}

/** Whether its manifest had a status, which the API server drops but leaves traces of. */
export function isExported(job: QueryJob): boolean {
  const { annotations, managedFields, uid } = job.metadata;
  const owners = managedFields as { subresource?: string }[] | undefined;
  if (isNew(job) && owners?.some(({ subresource }) => subresource === "status")) return true;
  const applied = annotations?.[LAST_APPLIED];
  // Inside a string, such as the SQL, these quotes would be escaped.
  if (!applied?.includes('"status":{')) return false;
  const { metadata, status } = (parseJson(applied) ?? {}) as Partial<QueryJob>;
  return status?.state !== undefined && metadata?.uid !== uid;
}
