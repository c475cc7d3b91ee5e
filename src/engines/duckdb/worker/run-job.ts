import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../jobs/errors.js";
import type { Done, Ending, Failed, MayWrite } from "../../engine.js";
import { markPossiblyCommitted } from "../../server/driver.js";
import type { Database } from "./database.js";
import { failureOf, isAfterFatal, isFatal } from "./errors.js";
import { rewritePlaceholders } from "./parameters.js";
import { checkStatements } from "./script.js";
import { Session, type Task } from "./session.js";
import { Conflict } from "./write.js";

/** DuckDB gave up on the database because of this job. Only its marker can tell whether it committed. */
export interface Broke {
  kind: "broke";
  failure: Failed;
}

const PARTLY_COMMITTED = "The script's earlier transactions stay committed: check its tables.";
const CONFLICT_RETRIES = 8;
const CONFLICT_BACKOFF_MS = 10;

/** Runs a job to its ending, again if it loses a race with another of its project. */
export async function runJob<Answer extends Done | MayWrite>(
  database: Database,
  task: Task,
  signal: AbortSignal,
  action: (session: Session) => Promise<Answer>,
): Promise<Answer | Ending | Broke> {
  for (let retries = 0; ; retries++) {
    let session: Session | undefined;
    try {
      checkText(task.spec.query);
      return await database.use(async (connection) => {
        const spec = { ...task.spec, query: await rewritePlaceholders(connection, task.spec) };
        await checkStatements(connection, spec.query);
        session = new Session(connection, { ...task, spec });
        return attempt(database, session, signal, action);
      });
    } catch (error) {
      if (database.broken || isAfterFatal(error)) {
        return { kind: "lost", message: "DuckDB had to reopen the project's database." };
      }
      if (isFatal(error)) {
        database.markBroken();
        return { kind: "broke", failure: failureOf(error) };
      }
      const ending: Ending = signal.aborted ? { kind: "stopped" } : failureOf(error);
      if (session?.commitsInParts) return markPossiblyCommitted(ending, PARTLY_COMMITTED);
      if (signal.aborted || !(error instanceof Conflict) || retries === CONFLICT_RETRIES) return ending;
      await sleep(CONFLICT_BACKOFF_MS * 2 ** retries * (0.5 + Math.random()));
    }
  }
}

async function attempt<Answer extends Done | MayWrite>(
  database: Database,
  session: Session,
  signal: AbortSignal,
  action: (session: Session) => Promise<Answer>,
): Promise<Answer> {
  signal.throwIfAborted();
  signal.addEventListener("abort", session.stop);
  database.jobs.add(session.stop);
  let answer: Answer | undefined;
  try {
    return (answer = await database.storage.watch(session, () => action(session)));
  } catch (error) {
    throw isFatal(error) ? error : (session.failure ?? error);
  } finally {
    session.seal();
    if (answer?.kind !== "done") session.sink?.discard();
    signal.removeEventListener("abort", session.stop);
    database.jobs.delete(session.stop);
  }
}

/** DuckDB would take a NUL for the end of the text, and run a DELETE without its WHERE. */
function checkText(query: string): void {
  if (query.includes("\0")) throw new Refusal("invalidQuery", "The query holds a NUL character.");
}
