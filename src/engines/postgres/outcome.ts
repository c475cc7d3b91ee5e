import type { Outcome } from "../engine.js";
import { selectJobBackend, StillRunning, terminate } from "./backends.js";
import { isDatabaseContained } from "./containment.js";
import { TIMELINE } from "./facts.js";
import type { Lease } from "./pool.js";

/** Stored with RUNNING, as JSON. */
export interface Token {
  version: 1;
  systemId: string | null;
  timeline: string | null;
  backendId: string;
  tag: string;
  /** Null if the job's statements are not one transaction, or the server is a standby or does not track it. */
  xid: string | null;
  /** Whether the outcome can be asked for, and a rollback undoes all that the job can have done. */
  contained: boolean;
}

/** Stops the token's backend, and then tells whether its job took effect. */
export async function askOutcome(
  lease: Lease,
  token: Token,
  externalFunctions: Set<string>,
): Promise<Outcome> {
  const status = await askTransactionStatus(lease, token);
  if (status !== "rolledBack") return status;
  return token.contained && (await isDatabaseContained(lease.session, externalFunctions))
    ? status
    : "unknown";
}

/** Stops the token's backend, and then asks what became of its transaction. */
export async function askTransactionStatus({ session, facts }: Lease, token: Token): Promise<Outcome> {
  await terminate(session, selectJobBackend(token, facts));
  // A contained job with no id ran on a standby.
  if (token.xid === null) return token.contained ? "rolledBack" : "unknown";

  // After a failover or a restore, the same id can belong to another transaction.
  if (facts.systemId !== token.systemId) return "unknown";
  // It is an error to ask about an id that the server has not reached.
  const rows = await session.askIfAllowed(`SELECT ${TIMELINE}, pg_xact_status($1::xid8)`, [token.xid]);
  const [timeline, status] = rows instanceof Error ? [] : (rows[0] ?? []);
  if (timeline !== token.timeline || !status) return "unknown";
  if (status === "in progress") throw new StillRunning();
  return status === "committed" ? "committed" : "rolledBack";
}
