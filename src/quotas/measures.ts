import type { Dialect } from "../sql/statement.js";
import type { Configuration } from "../scheduler/configuration.js";
import { type QuotaName, QUOTAS } from "./catalogue.js";
import type { Limits } from "./limits.js";
import type { Measure } from "./quota.js";

export interface Measuring {
  /** `estimated` costs a round trip before each job, so it is done only for a limit that someone has set. */
  how: "measured" | "estimated" | "never";
  /** What the figure means there, or why there is none. */
  text: string;
}

export const MEASURES: Record<Dialect, Record<Measure, Measuring>> = {
  duckdb: {
    bytes: {
      how: "estimated",
      text:
        "For each scan in the plan, the table's rows times the width of the columns that it reads or filters by. " +
        "The width of text and nested values comes from the first rows. WHERE and LIMIT do not lower it.",
    },
    spill: {
      how: "measured",
      text:
        "The temporary files of the project's database. A new share takes effect when the project has no job running. " +
        "It is never more than a quarter of the free disk.",
    },
    partitions: { how: "never", text: "DuckDB's tables have no partitions." },
    storage: { how: "measured", text: "The blocks in use of the database's file, and its write-ahead log." },
  },
  postgres: {
    bytes: {
      how: "estimated",
      text:
        "For each sequential scan in the plan, the size of the table or partition on disk, without TOAST. " +
        "For any other scan of a table, its planned rows times their width, once.",
    },
    spill: {
      how: "never",
      text: "Only a PostgreSQL superuser can bind a role to a limit: use ALTER ROLE ... SET temp_file_limit.",
    },
    partitions: {
      how: "measured",
      text: "The leaf partitions of the destination table that gain rows, or all of them under WRITE_TRUNCATE.",
    },
    storage: { how: "never", text: "PostgreSQL stores the data, and has no quota on it." },
  },
  trino: {
    bytes: {
      how: "measured",
      text:
        "The query's physicalInputBytes, or its processedBytes where the connector reports none. " +
        "The estimate is from EXPLAIN (TYPE IO), and there is none for a table without statistics.",
    },
    spill: { how: "never", text: "Trino has no such limit for one session: use query-max-spill-per-node." },
    partitions: { how: "never", text: "Trino does not report which partitions a statement writes." },
    storage: { how: "never", text: "Trino's connectors store the data." },
  },
};

/** Undefined if the engine enforces the quota. */
export function whyNotEnforced(quota: QuotaName, dialect: Dialect, limits: Limits): string | undefined {
  const { needs } = QUOTAS[quota];
  if (!needs || limits.values[quota] === Infinity) return undefined;
  const { how, text } = MEASURES[dialect][needs];
  if (how === "never") return text;
  return how === "estimated" && !limits.setBy[quota]
    ? "Bytes are estimated there only when a QuotaPolicy sets a limit on them."
    : undefined;
}

/** Returns why a limit on on-demand jobs has no effect on these projects' jobs on an engine, if it has none. */
export function whyReserved(
  quota: QuotaName,
  { engine, projects, limits }: { engine: string; projects: string[]; limits: Limits },
  routing: Pick<Configuration, "route">,
): string | undefined {
  const jobType = QUOTAS[quota].onDemandOnly;
  if (!jobType || !limits.setBy[quota] || limits.values[quota] === Infinity) return undefined;
  const reserved = projects.filter((project) => routing.route(engine, project, jobType));
  const [first] = reserved;
  if (first === undefined) return undefined;
  const others = reserved.length > 1 ? `, as do ${reserved.length - 1} more projects in theirs` : "";
  const reservation = routing.route(engine, first, jobType)?.reservation ?? "";
  return `It counts only on-demand jobs, and project "${first}" runs in reservation "${reservation}"${others}.`;
}
