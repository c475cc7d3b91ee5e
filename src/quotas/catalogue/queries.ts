import { HOUR_MS } from "../../time.js";
import type { Quota } from "../quota.js";
import { refillingIn, TIB } from "./units.js";

const QUEUED = {
  limiter: { kind: "queue" },
  unit: "jobs",
  per: ["project", "engine"],
  reason: "quotaExceeded",
  message:
    "Quota exceeded: Your project and region exceeded quota for max number of jobs that can be queued per project.",
} as const;

const QUERY_BYTES = {
  unit: "bytes",
  reason: "quotaExceeded",
  needs: "bytes",
  onDemandOnly: "QUERY",
  remedy: "Read fewer columns and rows, or assign the project to a reservation.",
} as const;

const customQuota = (name: string): string =>
  `Custom quota exceeded: Your usage exceeded the custom quota for ${name}, which is set by your administrator.`;

export const QUERY_QUOTAS = {
  queuedInteractiveJobs: {
    ...QUEUED,
    what: "Interactive jobs that wait",
    limit: 1_000,
    remedy: "Submit it again when some have started, or as BATCH, which has a longer queue.",
  },
  queuedBatchJobs: {
    ...QUEUED,
    what: "Batch jobs that wait",
    limit: 20_000,
    remedy: "Submit it again when some have started.",
  },
  freeQueryBytesPerMonth: {
    ...QUERY_BYTES,
    what: "Bytes that on-demand queries process in a month",
    limiter: { kind: "calendar", period: "month" },
    limit: Infinity,
    per: ["project"],
    message: "Quota exceeded: Your project exceeded quota for free query bytes scanned.",
    notes: "BigQuery's free tier is 1 TB.",
  },
  queryBytesPerDay: {
    ...QUERY_BYTES,
    what: "Bytes that on-demand queries process in a day",
    limiter: { kind: "calendar", period: "day" },
    limit: 200 * TIB,
    per: ["project"],
    message: customQuota("QueryUsagePerDay"),
  },
  queryBytesPerUserPerDay: {
    ...QUERY_BYTES,
    what: "Bytes that one user's on-demand queries process in a day",
    limiter: { kind: "calendar", period: "day" },
    limit: Infinity,
    per: ["project", "user"],
    message: customQuota("QueryUsagePerUserPerDay"),
    notes:
      "The user is the job's `fairslot.dev/created-by`. A project's jobs that have none share one count.",
  },
  maximumBytesBilled: {
    what: "Bytes that one query is estimated to process",
    limiter: { kind: "size" },
    unit: "bytes",
    limit: Infinity,
    per: [],
    reason: "bytesBilledLimitExceeded",
    needs: "bytes",
    message: "Query exceeded limit for bytes billed: {limit}. {amount} or higher required.",
    remedy: "Read fewer columns and rows, or raise the limit.",
    notes: "A job's own `spec.maximumBytesBilled` and a policy's both apply. It holds in reservations too.",
  },
  remoteFunctionQueries: {
    what: "Running queries that call remote functions",
    limiter: { kind: "queue" },
    unit: "jobs",
    limit: 10,
    per: ["project", "engine"],
    reason: "rateLimitExceeded",
    message: "Exceeded rate limits: too many concurrent queries with remote functions for this project.",
    remedy: "Run fewer of them at once.",
    notes:
      "Remote functions are those in the Engine's `spec.remoteFunctions`, when a job's own SQL names them. " +
      "A call inside a view or another function is not seen.",
  },
  createModelStatements: {
    what: "CREATE MODEL statements",
    limiter: refillingIn(48 * HOUR_MS),
    unit: "statements",
    limit: 20_000,
    per: ["project"],
    reason: "quotaExceeded",
    message: "Quota exceeded: Your project exceeded quota for CREATE MODEL queries per project.",
    remedy: "Train fewer models.",
    notes: "They count whether or not the engine knows the statement. None of the three does by itself.",
  },
  spillBytes: {
    what: "Temporary files of a pool's running jobs, split equally among its active projects",
    limiter: { kind: "size" },
    unit: "bytes",
    limit: Infinity,
    per: [],
    reason: "quotaExceeded",
    needs: "spill",
    message: "Quota exceeded: Your project exceeded quota for total shuffle size limit.",
    remedy: "Sort, join and group fewer rows, or run fewer such jobs at once.",
  },
  storageBytes: {
    what: "A project's DuckDB database on the operator's volume",
    limiter: { kind: "size" },
    unit: "bytes",
    limit: Infinity,
    defaultText: "half of the room that the volume has for it",
    per: ["project", "engine"],
    reason: "quotaExceeded",
    needs: "storage",
    message: "Quota exceeded: Your project exceeded quota for storage.",
    remedy: "Drop tables or delete rows, which always works, or ask for a higher limit or a larger volume.",
    notes:
      "BigQuery has no such quota. A write that passes it is rolled back, unless it passes it only as it commits. " +
      "Whatever a policy says, writes are refused once the volume is down to its [reserve](../concepts/storage.md).",
  },
  queryLength: {
    what: "The length of a job's SQL",
    limiter: { kind: "size" },
    unit: "characters",
    limit: 180_000,
    per: [],
    reason: "invalid",
    message: "The query is too large. The maximum query length is {limit} characters.",
    remedy: "Move long lists into a table, or parts of the query into views.",
    notes: "A policy can only lower it: the CRD refuses more than the default, so that a job fits in etcd.",
  },
  runTimeMs: {
    what: "The time that a job runs",
    limiter: { kind: "size" },
    unit: "ms",
    limit: 6 * HOUR_MS,
    per: [],
    reason: "timeout",
    message: "Operation timed out after {limit} ms.",
    remedy: "Split the work into several jobs, or give its reservation more slots.",
  },
} as const satisfies Record<string, Quota>;
