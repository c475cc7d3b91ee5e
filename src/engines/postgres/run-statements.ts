import { failed } from "../engine.js";
import type { JobScript } from "../server/job-script.js";
import { DML_STARTS, type ScriptStatement } from "../server/script.js";
import type { Receiver } from "./batch.js";
import { copyIn } from "./copy-in.js";
import { writeDestination } from "./destination.js";
import { DISCARD_ROWS, rowCount } from "./job-result.js";
import { BEGIN, COMMIT, Halt, type JobSession } from "./job-session.js";
import {
  callsSetConfig,
  checkOutput,
  isStandardOutput,
  READ_OUTPUT_SETTINGS,
  returnsTypedRows,
  withStandardOutput,
} from "./output-format.js";
import { resetsSettings, restoreSettings } from "./session-settings.js";
import { stepOf } from "./statements.js";

/** Runs a script's statements in order. Throws a `Halt` at the first that fails. */
export async function runStatements(job: JobSession, script: JobScript): Promise<void> {
  const { statements, result, destination } = script;
  const { session } = job.lease;
  for (const statement of statements) {
    checkStringSyntax(job, statement);
    if (statement !== result) await runStatement(job, statement, DISCARD_ROWS);
    else if (destination) {
      const ownsTransaction = !session.inTransaction;
      if (ownsTransaction) await job.send([BEGIN]);
      let insertedCount = await writeDestination(job, statement, destination);
      if (job.work.input) insertedCount += await copyIn(job, destination, job.work.input);
      if (ownsTransaction) await job.send([COMMIT]);
      job.result.statistics.affectedRows = insertedCount;
    } else if (returnsTypedRows(statement)) await runResult(job, statement, statement === statements[0]);
    else await runStatement(job, statement, job.result);

    if (resetsSettings(statement)) await job.send([restoreSettings(job.work, job.tag)]);
    // A job's SQL is Unicode, whatever encoding a dump declares for its file.
    if (session.reportedSettings.get("client_encoding") !== "UTF8")
      await job.send([{ text: "SET client_encoding = 'UTF8'" }]);
  }
}

async function runStatement(job: JobSession, statement: ScriptStatement, receiver: Receiver): Promise<void> {
  const { completed } = await job.send([{ ...stepOf(statement), receiver }], statement);
  job.result.completed(completed[0] ?? "");
}

/** Runs the statement whose rows are the job's result, so that no setting of the script changes their form. */
async function runResult(job: JobSession, statement: ScriptStatement, isFirst: boolean): Promise<void> {
  const isStandard = isFirst || isStandardOutput((await job.send([READ_OUTPUT_SETTINGS])).rows[0]);
  const sent = isStandard && !callsSetConfig(statement) ? statement : withStandardOutput(statement);
  const steps = [{ ...stepOf(sent), receiver: job.result }, READ_OUTPUT_SETTINGS];
  const { completed, rows } = await job.send(steps, sent);
  const failure = checkOutput(job.result.resultColumns, rows[0]);
  if (failure) throw new Halt(failure);
  const [tag = ""] = completed;
  // Wrapped DML has the command tag of a SELECT.
  job.result.completed(DML_STARTS.has(statement.words[0] ?? "") ? `UPDATE ${rowCount(tag)}` : tag);
}

/** Where a backslash escapes a quote, the server may find a string where the scanner found a placeholder. */
function checkStringSyntax(job: JobSession, { text, parameters, line }: ScriptStatement): void {
  const isStandard = job.lease.session.reportedSettings.get("standard_conforming_strings") !== "off";
  if (isStandard || parameters.length === 0 || !text.includes("\\'")) return;
  const message = `The statement at line ${line} cannot take parameters while standard_conforming_strings is off.`;
  throw new Halt(failed("invalidQuery", message));
}
