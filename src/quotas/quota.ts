import type { ErrorReason } from "../jobs/errors.js";
import type { JobType } from "../jobs/spec.js";
import type { Millis } from "../scheduler/configuration.js";
import type { Dialect } from "../sql/statement.js";

/** Who or what uses a quota. Give all that is known: each quota picks the parts that it counts by. */
export interface Subject {
  project?: string;
  engine?: string;
  user?: string;
  /** `table` or `schema.table`. */
  table?: string;
  /** Of the REST API: `jobs.get`, say. */
  method?: string;
}

export type Limiter =
  /** A budget that comes back gradually, all of it in one period. */
  | { kind: "refilling"; periodMs: Millis }
  /** A budget that starts anew with each day or month, in UTC. */
  | { kind: "calendar"; period: "day" | "month" }
  /** A count of things that are under way. */
  | { kind: "atOnce" }
  /** A count of waiting or running jobs, which the scheduler keeps. */
  | { kind: "queue" }
  /** A bound on each single job, request or file. */
  | { kind: "size" };

export interface Quota {
  /** What is counted, as a noun phrase. */
  what: string;
  limiter: Limiter;
  unit: "bytes" | "jobs" | "statements" | "operations" | "requests" | "rows" | "characters" | "ms";
  /** The default. Infinity: off. */
  limit: number;
  /** Describes a default that is not a fixed number. */
  defaultText?: string;
  /** Another default, on one type of engine. */
  limitOn?: Partial<Record<Dialect, number>>;
  /** Each combination of these has a count of its own. */
  per: readonly (keyof Subject)[];
  reason: ErrorReason;
  /** BigQuery's, which people match on. `{limit}`, `{amount}` and a subject's parts are filled in. */
  message: string;
  remedy: string;
  /** Only on-demand jobs of this type count: an Assignment to a reservation lifts it. */
  onDemandOnly?: JobType;
  /** What an engine must measure for it to be enforced there. */
  needs?: Measure;
  /** What else the troubleshooting page says of it. */
  notes?: string;
}

export type Measure = "bytes" | "spill" | "partitions" | "storage";
