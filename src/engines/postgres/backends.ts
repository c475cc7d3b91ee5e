import { setTimeout as sleep } from "node:timers/promises";
import { BACKEND_ID, type Facts } from "./facts.js";
import { TIMEOUT_MS, type Session } from "./session.js";

/** A condition on pg_stat_activity. */
export interface Backends {
  where: string;
  values: (string | null)[];
}

export const STILL_RUNNING = "An earlier statement of the project has not yet stopped in PostgreSQL.";
const MAX_POLL_MS = 200;

/**
 * Selects a job's backend unless it has gone on to other work. The job's SQL may have renamed it, but
 * behind a pooler a backend with another name may be another client's.
 */
export function selectJobBackend(
  { backendId, tag, xid }: { backendId: string; tag: string; xid: string | null },
  { isPooled }: Facts,
): Backends {
  const isRenamed = isPooled ? "false" : "application_name NOT LIKE 'fairslot:%'";
  return {
    where: `${BACKEND_ID} = $1 AND (application_name = $2::name OR ${isRenamed} OR backend_xid = $3::xid8::xid)`,
    values: [backendId, tag, xid],
  };
}

/**
 * Ends backends of the session's own role, and waits until they are gone. A cancel would not do:
 * PL/pgSQL can catch it. Rejects if one is still there after the timeout.
 */
export async function terminate(session: Session, { where, values }: Backends): Promise<void> {
  const query = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = session_user AND pid <> pg_backend_pid() AND (${where})`;
  const deadline = performance.now() + TIMEOUT_MS;
  for (let delayMs = 2; performance.now() < deadline; delayMs = Math.min(delayMs * 2, MAX_POLL_MS)) {
    if ((await session.ask(query, values)).length === 0) return;
    await sleep(delayMs);
  }
  throw new StillRunning();
}

export class StillRunning extends Error {
  constructor() {
    super(STILL_RUNNING);
  }
}
