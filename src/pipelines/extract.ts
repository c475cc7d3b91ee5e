import { existsSync } from "node:fs";
import { mkdir, open, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Begun, Done, Outcome, Project, Unavailable } from "../engines/engine.js";
import { parseToken } from "../engines/server/token.js";
import { type Attempt, type PipelineContext, storageOf } from "./context.js";
import type { ExtractSpec } from "./spec.js";
import { readRows, RESULT_FILE, selectAll } from "./tables.js";

const OUTPUT_FILE = "output";

/** An extract takes effect in one step, a rename or a finished upload, whose trace is the file itself. */
const Token = z.object({
  version: z.literal(1),
  extract: z.string(),
  at: z.number(),
  /** Whether reading the table again is sure to have no effect. */
  repeatable: z.boolean(),
  /** The engine's token for the read of the table. If its outcome is rolledBack, the read had no effect. */
  readToken: z.string().optional(),
  uri: z.string().optional(),
});
type Token = z.output<typeof Token>;

export function newExtractToken(
  { job }: Attempt,
  { destinationUri: uri }: ExtractSpec,
  repeatable: boolean,
  readToken?: string,
): string {
  return JSON.stringify({
    version: 1,
    extract: job.uid,
    at: Date.now(),
    repeatable,
    readToken,
    uri,
  } satisfies Token);
}

/** Undefined for an engine's own token. */
export const extractTokenOf = (text: string): Token | undefined => Token.safeParse(parseToken(text)).data;

/** `sourceRead` is the read of `sourceTable`, if the caller has already begun it. */
export async function runExtract(attempt: Attempt, extract: ExtractSpec, sourceRead?: Begun): Promise<Done> {
  const { job, folder, dialect, files, workers, work, signal } = attempt;
  const { destinationUri: uri, destinationFormat: format = "CSV" } = extract;
  const { columns, totalRows } = await readRows(attempt, selectAll(attempt, extract.sourceTable), sourceRead);
  const request = {
    folder,
    extract,
    format,
    dialect,
    columns,
    threads: work.slots.job,
    output: OUTPUT_FILE,
    rows: { file: RESULT_FILE, count: totalRows },
  };
  const { bytes, escapedCells } = await workers.inSandbox(
    { project: job.project, files },
    "writeExtract",
    request,
    signal,
  );
  const path = join(folder, OUTPUT_FILE);
  if (uri === undefined) {
    await keep(path, files.extractPath(job));
  } else {
    const storage = storageOf(attempt);
    await workers.call(job.project.name, "put", () => ({ storage, uri, path, jobUid: job.uid }), signal);
  }
  return {
    kind: "done",
    statistics: { totalRows, totalBytesProcessed: bytes, ...(escapedCells > 0 && { escapedCells }) },
  };
}

export async function extractOutcome(
  context: PipelineContext,
  project: Project,
  token: Token,
): Promise<Outcome | Unavailable> {
  const { extract: uid, uri, at, repeatable, readToken } = token;
  if (uri === undefined) {
    if (existsSync(context.files.extractPath({ project, uid }))) return "committed";
  } else {
    const { jobUid, modified } = await lookAt(context, project, uri, new AbortController().signal);
    if (jobUid === uid) return "committed";
    // Someone else's newer object may have replaced this job's. Its time is in whole seconds.
    if (modified !== undefined && modified >= at - (at % 1000)) return "unknown";
  }
  if (readToken === undefined) return repeatable ? "rolledBack" : "unknown";
  const readOutcome = await context.engine.outcome(project, readToken);
  // The read's effects, if any, are committed, and the file is not written.
  return readOutcome === "committed" ? "unknown" : readOutcome;
}

export function lookAt(
  context: PipelineContext,
  project: Project,
  uri: string,
  signal: AbortSignal,
): Promise<{ jobUid?: string; modified?: number }> {
  const storage = storageOf(context);
  return context.workers.call(project.name, "head", () => ({ storage, uri }), signal);
}

async function keep(path: string, target: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  await rename(path, target);
}
