import { setTimeout as sleep } from "node:timers/promises";
import type { Ending, Failed, Lost, Stopped } from "../engine.js";
import type { ServerWork } from "../server/driver.js";
import type { ScriptStatement } from "../server/script.js";
import { selectJobBackend, STILL_RUNNING, terminate } from "./backends.js";
import type { Reply, Step } from "./batch.js";
import { failureOf } from "./errors.js";
import { BACKEND_ID } from "./facts.js";
import { JobResult } from "./job-result.js";
import type { Lease, Pool } from "./pool.js";

export const BEGIN: Step = { text: "BEGIN" };
export const COMMIT: Step = { text: "COMMIT" };
export const ROLLBACK: Step = { text: "ROLLBACK" };

const RETRY_STOP_MS = 500;

/** Ends a job's steps early. */
export class Halt extends Error {
  /** Left out: the session broke, and `interrupted` says what that means. */
  constructor(readonly failure?: Failed) {
    super(failure?.error.message);
  }
}

/** A session for as long as one job has it. */
export class JobSession {
  readonly result: JobResult;
  /** Set if the job can reach state that DISCARD ALL does not drop, such as dblink's open connections. */
  mayKeepState = false;

  constructor(
    readonly pool: Pool,
    readonly lease: Lease,
    readonly work: ServerWork,
    readonly tag: string,
  ) {
    this.result = new JobResult(work, pool.typeNames);
  }

  /** Hangs up if the signal fires while `steps` run. Whatever they throw but a `Halt` is a bug. */
  async watch<Result>(signal: AbortSignal, steps: () => Promise<Result>): Promise<Result | Ending> {
    const hangUp = (): void => this.lease.session.hangUp();
    signal.addEventListener("abort", hangUp);
    if (signal.aborted) hangUp();
    let halt: Halt;
    try {
      return await steps();
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      halt = error;
    } finally {
      signal.removeEventListener("abort", hangUp);
    }
    this.result.discard();
    if (!halt.failure) return this.interrupted(signal);
    await this.reset();
    return halt.failure;
  }

  /** Throws a `Halt` unless every step completes. */
  async send(steps: Step[], statement?: ScriptStatement): Promise<Reply> {
    return check(await this.lease.session.send(steps), statement);
  }

  /** Rolls back what is open, and gives the session back clean. */
  async reset(): Promise<void> {
    this.release(await this.resetSession());
  }

  /** Rolls back what is open, and returns whether the session is clean. */
  async resetSession(): Promise<boolean> {
    const { session } = this.lease;
    const steps = [...(session.inTransaction ? [ROLLBACK] : []), ...session.resetSteps];
    const { error, broken } = await session.sendOwn(steps);
    return !error && !broken;
  }

  release(wasReset: boolean): void {
    if (wasReset && !this.mayKeepState) this.pool.give(this.lease);
    else this.lease.session.hangUp();
  }

  /** The ending of a job whose session broke, once its backend is gone. */
  async interrupted(signal: AbortSignal): Promise<Failed | Stopped | Lost> {
    const { session } = this.lease;
    const gone = await this.awaitBackend();
    session.destroy();
    if (session.failure) return session.failure;
    if (gone && signal.aborted) return { kind: "stopped" };
    return {
      kind: "lost",
      message: `The connection to PostgreSQL was lost: ${session.broken?.message ?? ""}.`,
    };
  }

  /** False if the server cannot be reached to see. */
  private async awaitBackend(): Promise<boolean> {
    const { session, facts } = this.lease;
    const backend = facts.isPooled
      ? selectJobBackend({ backendId: facts.backendId, tag: this.tag, xid: null }, facts)
      : { where: `${BACKEND_ID} = $1`, values: [facts.backendId] };
    const closed = session.closed.then(() => true);
    for (;;) {
      const refusal = await this.pool.borrow(this.work.project, (other) => terminate(other.session, backend));
      if (!refusal) return true;
      // With no second login to be had, the proof is that the server closes the connection.
      const isClosed = await Promise.race([closed, sleep(RETRY_STOP_MS, false)]);
      if (isClosed && refusal.message !== STILL_RUNNING) return session.closedByServer;
    }
  }
}

export function check(reply: Reply, statement?: ScriptStatement): Reply {
  if (reply.broken) throw new Halt();
  if (reply.error) throw new Halt(failureOf(reply.error, statement));
  return reply;
}
