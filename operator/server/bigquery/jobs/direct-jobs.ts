import { randomUUID } from "node:crypto";
import type { Column, Row } from "../../../../src/engines/engine.js";
import { type JobRecord, type ProjectRef, USER_SHELF } from "../../../../src/history/record.js";
import { readsInformationSchema } from "../../../../src/history/views/references.js";
import { Refusal } from "../../../../src/jobs/errors.js";
import { isAdminDdl, parseAdminDdl } from "../../../../src/sql/admin-ddl.js";
import { ADMIN_DDL } from "../../../../src/sql/statement.js";
import { engineOfLocation } from "../../../../src/sql/tokens.js";
import { HOUR_MS } from "../../../../src/time.js";
import { runAdminDdl } from "../../../actions/admin-ddl.js";
import { clusterClock } from "../../../kube/cluster-clock.js";
import { digestOf, nameOfJobId } from "../../../resources/job-id.js";
import { apiErrorOf } from "../../errors.js";
import { FairCache } from "../../fair-cache.js";
import { queryViews } from "../../jobs/query-views.js";
import type { Call } from "../route.js";
import type { JobRequest } from "./request.js";
import { errorOfJob } from "./job-errors.js";

const MAX_KEPT_BYTES = 64 * 2 ** 20;
const VALUE_OVERHEAD_BYTES = 24;
const CHANGE_COLUMNS = ["change", "kind", "name", "warning"].map((name) => ({ name, type: "VARCHAR" }));
const QUEUED_ONLY = [
  "parameters",
  "destinationTable",
  "writeDisposition",
  "jobTimeoutMs",
  "maximumBytesBilled",
] as const;

/**
 * Admin DDL and queries of the views. They run with the caller's own rights, so they are no QueryJobs, wait
 * in no queue, and are shown to nobody else.
 */
export class DirectJobs {
  private readonly kept = new FairCache<JobRecord>({
    maxBytes: MAX_KEPT_BYTES,
    getSize: sizeOf,
    ttlMs: HOUR_MS,
  });

  static takes(sql: string): boolean {
    return isAdminDdl(sql) || readsInformationSchema(sql);
  }

  recent(call: Call, name: string): JobRecord | undefined {
    return this.kept.get(call.memory.owner, keyOf(call, name));
  }

  /** DDL that changed something is in the history too, so that its id stays taken after a restart. */
  async find(call: Call, name: string): Promise<JobRecord | undefined> {
    return this.recent(call, name) ?? (await call.leader.history.find(ownShelf(call), name))[0];
  }

  /** Rejects if it fails with nothing changed. */
  async run(call: Call, job: JobRequest, signal: AbortSignal): Promise<JobRecord> {
    const unsupported = QUEUED_ONLY.find((field) => job.spec[field] !== undefined);
    if (unsupported) {
      throw new Refusal(
        "invalid",
        `fairslot does not support ${unsupported} with admin DDL or INFORMATION_SCHEMA views.`,
      );
    }
    const begun = begin(call, job);
    const record = await (isAdminDdl(job.spec.query)
      ? runDdl(call, job, begun)
      : readViews(call, begun, signal));
    if (!job.spec.dryRun) this.kept.set(call.memory.owner, keyOf(call, record.name), record);
    return record;
  }
}

function begin(call: Call, { project, id, location, labels = {}, spec }: JobRequest): JobRecord {
  const now = clusterClock.now();
  return {
    uid: randomUUID(),
    name: nameOfJobId(id),
    jobId: id,
    project,
    projectUid: ownShelf(call).uid,
    user: call.caller.user,
    labels,
    engine: location ? engineOfLocation(location) : call.leader.directory.defaultEngineOf(project),
    jobType: "QUERY",
    statementType: "SELECT",
    priority: spec.priority ?? "INTERACTIVE",
    state: "DONE",
    query: spec.query,
    creationTime: now,
    startTime: now,
    statistics: {},
  };
}

async function readViews(
  { leader, caller }: Call,
  begun: JobRecord,
  signal: AbortSignal,
): Promise<JobRecord> {
  const result = await queryViews(leader, caller, { project: begun.project, sql: begun.query, signal });
  if (result.kind === "failed") throw new Refusal(result.error.reason, result.error.message);
  // The views give nested values as JSON.
  const columns = result.columns.map(({ name, type }) => ({
    name,
    type: /^(STRUCT|MAP|TUPLE)|]$/.test(type) ? "JSON" : type,
  }));
  return ended(begun, columns, result.rows);
}

async function runDdl(call: Call, { project, spec }: JobRequest, begun: JobRecord): Promise<JobRecord> {
  const script = parseAdminDdl(spec.query);
  if (script?.kind === "failed") throw errorOfJob(script.error);
  const context = { project, engine: begun.engine, dryRun: spec.dryRun };
  const rows: Row[] = [];
  let error: JobRecord["error"];
  try {
    for await (const { verb, object, warning } of runAdminDdl(
      call.caller.client,
      script?.statements ?? [],
      context,
    )) {
      rows.push([verb, object.kind, object.metadata.name, warning ?? null]);
    }
  } catch (cause) {
    if (rows.length === 0) throw cause;
    const { code, reason, message } = apiErrorOf(cause, call);
    error = { code, reason, message } as JobRecord["error"];
  }
  const record = { ...ended(begun, CHANGE_COLUMNS, rows), statementType: ADMIN_DDL, error };
  if (rows.length > 0 && !spec.dryRun) {
    // The changes stand whatever becomes of the record, so the caller must hear of them.
    await call.leader.history.append(record).catch((err: unknown) => {
      call.leader.context.log.error({ err }, "Cannot write to the history");
    });
  }
  return record;
}

function ended(begun: JobRecord, columns: Column[], rows: Row[]): JobRecord {
  const preview = { columns, rows, truncated: false };
  return { ...begun, endTime: clusterClock.now(), statistics: { totalRows: rows.length }, preview };
}

/** An admin project need not be a namespace, nor its caller a member: the record goes where no member looks. */
function ownShelf({ params, caller }: Call): ProjectRef {
  return { name: params.project, uid: USER_SHELF + digestOf(caller.user) };
}

function keyOf({ params, caller }: Call, name: string): string {
  return JSON.stringify([caller.user, params.project, name]);
}

function sizeOf({ query, labels, preview }: JobRecord): number {
  let bytes = 2048 + query.length + JSON.stringify(labels).length;
  for (const row of preview?.rows ?? [])
    for (const value of row) bytes += VALUE_OVERHEAD_BYTES + (value?.length ?? 0);
  // A larger one would not be kept at all.
  return Math.min(bytes, MAX_KEPT_BYTES / 2);
}
