import {
  type Begun,
  type Ending,
  type Engine,
  type Failed,
  failed,
  type MayWrite,
  type Outcome,
  type Project,
  type Unavailable,
  type Work,
} from "../engines/engine.js";
import { messageOf, Refusal } from "../jobs/errors.js";
import type { Attempt, PipelineContext } from "./context.js";
import { planCopy } from "./copy.js";
import { causeIn } from "./engine-message.js";
import { extractOutcome, extractTokenOf, lookAt, newExtractToken, runExtract } from "./extract.js";
import { Halt } from "./file-workers.js";
import { planLoad, type PlannedWrite } from "./load.js";
import { type ExtractSpec, resolveExtract } from "./spec.js";
import { createReadWork, readRows, selectAll } from "./tables.js";

type Begin = () => Promise<Begun | Failed | Unavailable>;

/**
 * Runs one attempt at a load, copy or extract job on any engine. `read` does all that has no effect,
 * and `begin` the one step that has, so that rules S1 and S2 hold as they do for a query.
 */
export class PipelineEngine implements Engine {
  private prepared: Begin | undefined;

  constructor(private readonly context: PipelineContext) {}

  get health(): Engine["health"] {
    return this.context.engine.health;
  }

  async read(work: Work, signal: AbortSignal): Promise<Ending | Unavailable | MayWrite> {
    try {
      const job = { ...work.job, project: work.project };
      const place = await this.context.files.workFolder(job);
      this.prepared = await prepare({ ...this.context, ...place, work, job, signal });
      return work.spec.dryRun ? { kind: "done", statistics: {} } : { kind: "mayWrite" };
    } catch (error) {
      return endingOf(error);
    }
  }

  begin(): ReturnType<Begin> {
    return this.prepared?.() ?? Promise.resolve(failed("internalError", "The job was not prepared."));
  }

  outcome(project: Project, text: string): Promise<Outcome | Unavailable> {
    const token = extractTokenOf(text);
    if (!token) return this.context.engine.outcome(project, text);
    return extractOutcome(this.context, project, token).catch((error: unknown) => {
      const ending = endingOf(error);
      return { kind: "unavailable", cause: ending.kind === "lost" ? ending.message : undefined };
    });
  }

  forget(project: Project, token: string): void {
    if (!extractTokenOf(token)) this.context.engine.forget?.(project, token);
  }

  /** The engine beneath belongs to every job. */
  close(): Promise<void> {
    return Promise.resolve();
  }
}

async function prepare(attempt: Attempt): Promise<Begin> {
  const { load, copy, dryRun } = attempt.work.spec;
  const extract = attempt.work.spec.extract && resolveExtract(attempt.work.spec.extract);
  const source = (extract ?? (dryRun ? copy : undefined))?.sourceTable;
  const probe =
    source === undefined ? undefined : await readRows(attempt, `${selectAll(attempt, source)} LIMIT 0`);
  // A view or a foreign table may have effects.
  const isRepeatable = probe?.isEffectFree === true;
  // Storage that is down is found here, while the job is still sure to have had no effect.
  if (extract?.destinationUri !== undefined)
    await lookAt(attempt, attempt.work.project, extract.destinationUri, attempt.signal);
  if (extract) return () => beginExtract(attempt, extract, isRepeatable);
  const planned = await (load ? planLoad(attempt, load) : copy && planCopy(attempt, copy));
  if (!planned) throw new Refusal("invalid", "The job has none of query, load, copy and extract.");
  return () => beginWrite(attempt, planned);
}

async function beginWrite(
  { engine }: Attempt,
  { work, statistics, unproven, explain }: PlannedWrite,
): ReturnType<Begin> {
  const begun = await engine.begin(work);
  if (begun.kind !== "begun") return begun;
  const run: Begun["run"] = async (signal) => {
    const ending = await begun.run(signal);
    // It is rolled back. The next attempt reads every row first, and loads them or names the line at fault.
    if (unproven && ending.kind === "failed" && ending.error.reason === "invalidQuery")
      return { kind: "lost", message: "The file's later rows are unlike its first ones." };
    if (ending.kind === "failed") {
      const message = causeIn(ending.error.message);
      const explained = ending.error.reason === "invalidQuery" ? await explain?.(message, signal) : undefined;
      return explained ?? { ...ending, error: { ...ending.error, message } };
    }
    if (ending.kind !== "done") return ending;
    const totalRows = ending.statistics.affectedRows;
    return { kind: "done", statistics: { ...ending.statistics, totalRows, ...statistics } };
  };
  return { kind: "begun", token: begun.token, run, abandon: () => begun.abandon() };
}

async function beginExtract(
  attempt: Attempt,
  extract: ExtractSpec,
  isRepeatable: boolean,
): ReturnType<Begin> {
  // Trino determines whether a read has effects only during recovery, from that read's own token.
  const sourceRead =
    attempt.dialect === "trino" && attempt.shortReads
      ? await attempt.engine.begin(createReadWork(attempt, selectAll(attempt, extract.sourceTable)))
      : undefined;
  if (sourceRead && sourceRead.kind !== "begun") return sourceRead;
  const run: Begun["run"] = (signal) =>
    runExtract({ ...attempt, signal }, extract, sourceRead).catch((error: unknown) => {
      const ending = endingOf(error);
      return ending.kind === "unavailable"
        ? { kind: "lost", message: "The engine became unavailable." }
        : ending;
    });
  return {
    kind: "begun",
    token: newExtractToken(attempt, extract, isRepeatable, sourceRead?.token),
    run,
    abandon: async () => sourceRead?.abandon(),
  };
}

function endingOf(error: unknown): Ending | Unavailable {
  if (error instanceof Halt) return error.ending;
  if (error instanceof Refusal) return { kind: "failed", error: error.error };
  const { code = messageOf(error) } = error as NodeJS.ErrnoException;
  const reason = code === "ENOSPC" ? "resourcesExceeded" : "internalError";
  return failed(reason, `The operator cannot handle the job's files: ${code}`);
}
