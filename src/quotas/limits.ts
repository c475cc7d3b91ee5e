import type { StorageLimit } from "../engines/engine.js";
import { type Amounts, QUOTA_NAMES, type QuotaName, QUOTAS } from "./catalogue.js";

/** What one QuotaPolicy says. Infinity turns a quota off. */
export interface Policy {
  name: string;
  limits: Amounts;
  paused?: boolean;
}

/** The limits in force for a project. */
export interface Limits {
  values: Readonly<Record<QuotaName, number>>;
  /** The policy that sets each. Left out: it has its default. */
  setBy: Readonly<Partial<Record<QuotaName, string>>>;
  pausedBy?: string;
}

/** For each quota, and for the pause, the first policy that names it decides. */
export function limitsUnder(policies: readonly Policy[]): Limits {
  const values = {} as Record<QuotaName, number>;
  const setBy: Partial<Record<QuotaName, string>> = {};
  for (const quota of QUOTA_NAMES) {
    const policy = policies.find(({ limits }) => limits[quota] !== undefined);
    values[quota] = policy?.limits[quota] ?? QUOTAS[quota].limit;
    if (policy) setBy[quota] = policy.name;
  }
  const pausing = policies.find(({ paused }) => paused !== undefined);
  return { values, setBy, pausedBy: pausing?.paused ? pausing.name : undefined };
}

export const DEFAULT_LIMITS = limitsUnder([]);

/** Returns undefined unless a policy sets the limit. It travels as JSON, which has no Infinity. */
export function getStorageLimit({ values, setBy }: Limits): StorageLimit | undefined {
  const policy = setBy.storageBytes;
  return policy === undefined
    ? undefined
    : { policy, bytes: Math.min(values.storageBytes, Number.MAX_SAFE_INTEGER) };
}
