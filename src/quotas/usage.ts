import { PRIORITIES } from "../jobs/spec.js";
import type { Configuration } from "../scheduler/configuration.js";
import type { Tenant } from "../scheduler/tenant.js";
import type { Request } from "../scheduler/ticket.js";
import type { Dialect } from "../sql/statement.js";
import { QUOTA_NAMES, type QuotaName, QUOTAS } from "./catalogue.js";
import { whyNotEnforced, whyReserved } from "./measures.js";
import type { Subject } from "./quota.js";
import { limitOn, QUEUED_JOBS, REMOTE, TABLE_DML } from "./queues.js";
import type { Quotas } from "./quotas.js";

/** One subject's use of one quota. */
export interface Use extends Subject {
  quota: QuotaName;
  used: number;
  /** Null: off. */
  limit: number | null;
}

export interface QuotaReport {
  quota: QuotaName;
  /** Null: off. */
  limit: number | null;
  /** The QuotaPolicy. Left out: it has its default. */
  setBy?: string;
  /** Highest first. Those with nothing in use are left out. */
  uses: Use[];
  notEnforced: { engine: string; message: string }[];
}

export interface ProjectQuotas {
  project: string;
  pausedBy?: string;
  quotas: QuotaReport[];
}

export interface UsageSources {
  quotas: Quotas;
  tenants: Tenant<Request>[];
  routing: Pick<Configuration, "route">;
  /** Measures files, so it is asked for one project at a time. */
  getStorageUse(project: string): Use[];
  /** Of each engine. */
  dialects: ReadonlyMap<string, Dialect>;
}

const orNull = (limit: number): number | null => (limit === Infinity ? null : limit);

/** All that is in use now, in budgets and in the scheduler's queues. */
export function allUse({ quotas, tenants, dialects }: UsageSources): Use[] {
  const budgets = quotas.inUse().map(({ quota, subject, used }) => ({ quota, ...subject, used }));
  return [...budgets, ...tenants.flatMap(queuesOf)].map((use: Omit<Use, "limit">) => ({
    ...use,
    limit: orNull(limitOn(dialects.get(use.engine ?? ""), use.quota, quotas.limitsOf(use.project))),
  }));
}

function queuesOf({
  project,
  engine: { name: engine },
  queued,
  counters,
}: Tenant<Request>): Omit<Use, "limit">[] {
  const counts: Omit<Use, "limit">[] = PRIORITIES.map((each) => ({
    quota: QUEUED_JOBS[each],
    used: queued[each],
  }));
  for (const { key, running, waiting } of counters.values()) {
    if (key.kind === REMOTE.kind) counts.push({ quota: "remoteFunctionQueries", used: running });
    if (key.kind !== TABLE_DML) continue;
    counts.push({ quota: TABLE_DML, table: key.id, used: running });
    counts.push({ quota: "queuedDmlPerTable", table: key.id, used: waiting });
  }
  return counts.filter(({ used }) => used > 0).map((count) => ({ ...count, project, engine }));
}

/** Of the quotas that belong to a user and not to a project, it shows only `user`'s own. */
export function reportOnProject(sources: UsageSources, project: string, user: string): ProjectQuotas {
  const limits = sources.quotas.limitsOf(project);
  const own = [...allUse(sources), ...sources.getStorageUse(project)]
    .filter((use) =>
      QUOTAS[use.quota].per.includes("project") ? use.project === project : use.user === user,
    )
    .sort((a, b) => b.used - a.used);
  const quotas = QUOTA_NAMES.map((quota) => ({
    quota,
    limit: orNull(limits.values[quota]),
    setBy: limits.setBy[quota],
    uses: own.filter((use) => use.quota === quota),
    notEnforced: [...sources.dialects].flatMap(([engine, dialect]) => {
      const message =
        whyNotEnforced(quota, dialect, limits) ??
        whyReserved(quota, { engine, projects: [project], limits }, sources.routing);
      return message === undefined ? [] : [{ engine, message }];
    }),
  }));
  return { project, pausedBy: limits.pausedBy, quotas };
}
