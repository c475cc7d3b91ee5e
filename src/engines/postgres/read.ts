import type { Done, MayWrite } from "../engine.js";
import type { JobScript } from "../server/job-script.js";
import { isExplainable, type ScriptStatement } from "../server/script.js";
import type { Step } from "./batch.js";
import { estimate } from "./estimate.js";
import { DISCARD_ROWS } from "./job-result.js";
import { check, Halt, ROLLBACK, type JobSession } from "./job-session.js";
import { callsSetConfig, checkOutput, READ_OUTPUT_SETTINGS, withStandardOutput } from "./output-format.js";
import { createReadGuard } from "./read-guard.js";
import type { References } from "./references.js";
import { configureJob } from "./session-settings.js";
import { stepOf } from "./statements.js";

const BEGIN_READ_ONLY: Step = { text: "BEGIN READ ONLY" };
const READ_ONLY_TRANSACTION = "25006";

/** The short way (rule S1), in one round trip. The query is not started unless it is known to have no effect. */
export async function read(
  job: JobSession,
  statement: ScriptStatement,
  references: References,
): Promise<Done | MayWrite> {
  const { session } = job.lease;
  const query = callsSetConfig(statement) ? withStandardOutput(statement) : statement;
  const before = [BEGIN_READ_ONLY, configureJob(job.work, job.tag), ...createReadGuard(references)];
  const after = [READ_OUTPUT_SETTINGS, ROLLBACK, ...session.resetSteps];
  const reply = await session.send([...before, { ...stepOf(query), receiver: job.result }, ...after]);

  const isGuardFailure = reply.completed.length < before.length;
  if (!reply.broken && (isGuardFailure || reply.error?.code === READ_ONLY_TRANSACTION)) {
    job.result.discard();
    await job.reset();
    return { kind: "mayWrite" };
  }
  check(reply, query);
  // The last row is that of the reset.
  const failure = checkOutput(job.result.resultColumns, reply.rows.at(-2));
  if (failure) throw new Halt(failure);
  job.release(true);
  return job.result.finish();
}

/** Checks statements up to the first that cannot be explained, since later ones may rest on it. */
export async function dryRun(job: JobSession, script: JobScript): Promise<Done> {
  await job.send([BEGIN_READ_ONLY, configureJob(job.work, job.tag)]);
  for (const statement of script.statements) {
    const step = stepOf(statement);
    const receiver = statement === script.result ? job.result : DISCARD_ROWS;
    await job.send([{ ...step, receiver, describeOnly: true }], statement);
    if (!isExplainable(statement)) break;
    // Privileges are checked only when there is a plan.
    await job.send([{ ...step, text: `EXPLAIN (COSTS OFF) ${step.text}`, receiver: DISCARD_ROWS }]);
  }
  const totalBytesProcessed = await estimate(job, script.statements);
  await job.reset();
  return { ...job.result.finish(), statistics: { totalBytesProcessed } };
}
