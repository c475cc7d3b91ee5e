import { DuckDbEngine } from "../../src/engines/duckdb/engine.js";
import { getStorageLimit } from "../../src/quotas/limits.js";
import { allUse, type UsageSources, type Use } from "../../src/quotas/usage.js";
import type { Leader } from "../leader.js";

export function usageSources({ quotas, jobs, directory }: Leader): UsageSources {
  const engines = [...jobs.dispatcher.scheduler.engines.values()];
  return {
    quotas,
    tenants: engines.flatMap((engine) => [...engine.tenants.values()]),
    getStorageUse: (project) =>
      [...directory.engines].flatMap(([engine, { driver }]): Use[] => {
        const owner = { name: project, uid: directory.uidOf(project) ?? "" };
        const limit = getStorageLimit(quotas.limitsOf(project));
        const use = driver?.inner instanceof DuckDbEngine && driver.inner.getStorageUse(owner, limit);
        return use
          ? [
              {
                quota: "storageBytes",
                project,
                engine,
                used: use.databaseBytes + use.logBytes,
                limit: use.limitBytes,
              },
            ]
          : [];
      }),
    routing: directory.configuration(),
    dialects: directory.dialects,
  };
}

/** Use against each limit, for every subject that has some. */
export function usageOf(leader: Leader): Use[] {
  return allUse(usageSources(leader));
}
