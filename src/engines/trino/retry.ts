import { setTimeout as sleep } from "node:timers/promises";
import type { Response } from "./coordinator.js";

export interface RetryPolicy {
  /** How long to retry a request that a proxy turns away. */
  statusTimeoutMs: number;
  /** How long to retry a request that gets no response. */
  connectionTimeoutMs: number;
  /** Once it has fired, `connectionTimeoutMs` bounds all retries. */
  signal?: AbortSignal;
}

/** For a request after whose failure the job can simply wait in its queue. */
export const BRIEF_RETRY: RetryPolicy = { statusTimeoutMs: 2000, connectionTimeoutMs: 0 };
/** For a job that has started, which a failed request interrupts. Trino abandons a query after five minutes. */
export const PERSISTENT_RETRY: RetryPolicy = { statusTimeoutMs: 120_000, connectionTimeoutMs: 8000 };

/** The statuses that Trino's protocol asks a client to retry. */
const RETRIED_STATUSES = new Set([429, 502, 503, 504]);
const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;
const MAX_RETRY_AFTER_MS = 600_000;

/** Any request may be repeated: Trino runs no statement until its first page is requested, and serves a page again. */
export async function sendWithRetries(send: () => Promise<Response>, policy: RetryPolicy): Promise<Response> {
  const { statusTimeoutMs, connectionTimeoutMs, signal } = policy;
  let firstFailureAt: number | undefined;
  for (let backoffMs = FIRST_DELAY_MS; ; backoffMs = Math.min(2 * backoffMs, MAX_DELAY_MS)) {
    const response = await send();
    const isTurnedAway = RETRIED_STATUSES.has(response.status);
    if (!isTurnedAway && (!response.error || response.isTooLarge)) return response;

    firstFailureAt ??= performance.now();
    const timeoutMs = isTurnedAway && !signal?.aborted ? statusTimeoutMs : connectionTimeoutMs;
    const delayMs = Math.max(backoffMs, getRetryAfterMs(response));
    if (performance.now() + delayMs > firstFailureAt + timeoutMs) return response;
    await sleep(delayMs, undefined, { signal: signal?.aborted ? undefined : signal }).catch(() => undefined);
  }
}

/** Reads Retry-After, which holds seconds or a date. Returns 0 if there is none. */
export function getRetryAfterMs({ headers }: Response): number {
  const { "retry-after": value = "", date } = headers;
  const now = date === undefined ? Date.now() : Date.parse(date);
  const delayMs = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
  return delayMs > 0 ? Math.min(delayMs, MAX_RETRY_AFTER_MS) : 0;
}
