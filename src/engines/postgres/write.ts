import pg from "pg";
import type { Begun, Done, Ending } from "../engine.js";
import { isRefused, markPossiblyCommitted, transactionLeftOpen, type Refused } from "../server/driver.js";
import type { JobScript } from "../server/job-script.js";
import { HAS_FOREIGN_TABLE, HAS_UNKNOWN_EXTENSION, isScriptContained } from "./containment.js";
import { TIMELINE } from "./facts.js";
import { BEGIN, check, COMMIT, Halt, type JobSession } from "./job-session.js";
import { askTransactionStatus, type Token } from "./outcome.js";
import { runStatements } from "./run-statements.js";
import { configureJob } from "./session-settings.js";
import { isAtomic } from "./statements.js";

// A crash lets the server give out again a transaction id that its log on disk has not passed.
// From version 17 a transaction can flush the log itself; before, another one has to commit.
const FLUSHES_ITSELF_FROM = 170_000;
const FLUSH_HERE = "pg_catalog.pg_logical_emit_message(false, 'fairslot', '', true)";
const FLUSH_ELSEWHERE = `SELECT set_config('synchronous_commit', 'local', true),
  pg_logical_emit_message(true, 'fairslot', '')`;

const DOUBT =
  "It could commit on its own or act outside its transaction: check its effects before you submit it anew.";

interface Transaction {
  xid: string | null;
  timeline: string | null;
  hasUnknownExtension: boolean;
  hasForeignTable: boolean;
}

/** The long way (rule S2): opens the job's transaction, and makes its id safe to ask about later. */
export async function begin(job: JobSession, script: JobScript): Promise<Begun | Refused> {
  const { facts } = job.lease;
  const atomic = isAtomic(script.statements);
  let transaction = await openTransaction(job, atomic);
  // Some servers refuse the functions that recovery needs. The job then runs without them.
  if (transaction instanceof pg.DatabaseError && facts.tracksTransactions && (await job.resetSession())) {
    facts.tracksTransactions = false;
    transaction = await openTransaction(job, atomic);
  }
  if (transaction instanceof Error || isRefused(transaction)) {
    await job.reset();
    return isRefused(transaction) ? transaction : job.pool.refusal(transaction, job.work.project);
  }

  const { xid, timeline, hasUnknownExtension, hasForeignTable } = transaction;
  job.mayKeepState = hasUnknownExtension;
  const isContained =
    atomic &&
    !hasUnknownExtension &&
    !hasForeignTable &&
    isScriptContained(script.statements, job.pool.externalFunctions);
  const { systemId, backendId, tracksTransactions } = facts;
  const contained = isContained && tracksTransactions;
  const token: Token = { version: 1, systemId, timeline, backendId, tag: job.tag, xid, contained };
  return {
    kind: "begun",
    token: JSON.stringify(token),
    run: async (signal) => {
      const ending = await job.watch(signal, async () => {
        await runStatements(job, script);
        return atomic ? commit(job, token, signal) : finishScript(job);
      });
      return isContained ? ending : markPossiblyCommitted(ending, DOUBT);
    },
    abandon: () => job.reset(),
  };
}

async function openTransaction(job: JobSession, atomic: boolean): Promise<Transaction | Refused | Error> {
  const { session, facts } = job.lease;
  const isTracked = atomic && facts.tracksTransactions;
  const flushesItself = facts.version >= FLUSHES_ITSELF_FROM;
  const onPrimary = (expression: string): string =>
    `CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN ${expression} END`;

  const steps = [configureJob(job.work, job.tag), ...(atomic ? [BEGIN] : [])];
  const identity = isTracked ? `${onPrimary("pg_catalog.pg_current_xact_id()")}, ${TIMELINE}` : "NULL, NULL";
  steps.push({ text: `SELECT ${identity}, ${HAS_UNKNOWN_EXTENSION}, ${HAS_FOREIGN_TABLE}` });
  if (isTracked && flushesItself) steps.push({ text: `SELECT ${onPrimary(FLUSH_HERE)}` });
  const { rows, error, broken } = await session.sendOwn(steps);
  const failure = broken ?? error;
  if (failure) return failure;

  const [xid = null, timeline = null, hasUnknownExtension, hasForeignTable] = rows[1] ?? [];
  if (xid !== null && !flushesItself) {
    const flushed = await job.pool.borrow(job.work.project, (other) =>
      other.session.askIfAllowed(FLUSH_ELSEWHERE),
    );
    if (flushed instanceof Error || isRefused(flushed)) return flushed;
  }
  return {
    xid,
    timeline,
    hasUnknownExtension: hasUnknownExtension === "t",
    hasForeignTable: hasForeignTable === "t",
  };
}

async function commit(job: JobSession, token: Token, signal: AbortSignal): Promise<Ending> {
  const { session } = job.lease;
  const reply = await session.send([COMMIT, ...session.resetSteps]);
  if (reply.completed.length > 0) {
    job.release(!reply.error && !reply.broken);
    return job.result.finish();
  }
  if (!reply.broken) check(reply);

  // The commit may have gone through, with only its reply lost.
  const ending = await job.interrupted(signal);
  const status = await job.pool.borrow(job.work.project, (other) => askTransactionStatus(other, token));
  if (status === "committed") return job.result.finish();
  job.result.discard();
  if (status === "rolledBack") return ending;
  return { kind: "lost", message: "The connection to PostgreSQL was lost during COMMIT." };
}

async function finishScript(job: JobSession): Promise<Done> {
  if (job.lease.session.inTransaction) throw new Halt(transactionLeftOpen());
  await job.reset();
  return job.result.finish();
}
