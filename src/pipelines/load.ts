import { link, stat } from "node:fs/promises";
import { join } from "node:path";
import type { EngineStatistics, Failed, Work } from "../engines/engine.js";
import { Refusal } from "../jobs/errors.js";
import { type Attempt, storageOf } from "./context.js";
import { Halt } from "./file-workers.js";
import { type LoadSpec, UPLOAD_URI } from "./spec.js";
import { asDeclared, destinationColumns, selectAll } from "./tables.js";
import type { LoadRequest } from "./worker/plan-load.js";
import type { SourceFile } from "./worker/source.js";

/** Below this size a pass over every row costs less than a second attempt might. */
const GUESS_FROM_BYTES = 4 * 2 ** 20;

/** How DuckDB, PostgreSQL and Trino object to one value, which is then worth another pass to find. */
const OF_A_VALUE =
  /^(?:Conversion|Invalid Input|Out of Range) Error|NOT NULL|SQLSTATE (?:22|23502)|Cannot (?:cast|truncate)/;

/** One ordinary write with a destination, so that each engine's own transaction and recovery hold for it. */
export interface PlannedWrite {
  work: Work;
  statistics: EngineStatistics;
  /** See `LoadPlan.unproven`. */
  unproven?: boolean;
  /** Returns undefined unless it finds the line or the column that caused the engine's error. */
  explain?: (objection: string, signal: AbortSignal) => Promise<Failed | undefined>;
}

/** Fetches the files and works out how to read them. */
export async function planLoad(attempt: Attempt, load: LoadSpec): Promise<PlannedWrite> {
  const { work, folder, dialect, quotas, signal } = attempt;
  const { destinationTable, writeDisposition = "WRITE_APPEND" } = load;
  const project = work.project.name;
  const existing = await destinationColumns(attempt, load);
  const table =
    existing && writeDisposition !== "WRITE_TRUNCATE"
      ? await asDeclared(attempt, destinationTable, existing)
      : undefined;
  const files = await gather(attempt, load.sourceUris);
  const totalBytes = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const request = {
    folder,
    files,
    load,
    dialect,
    threads: work.slots.job,
    table,
    guessFromBytes: attempt.isFirst && !work.spec.dryRun ? GUESS_FROM_BYTES : undefined,
    maxUnsplittableBytes: Math.min(
      quotas.limitsOf(project).values.csvWithQuotedNewlinesBytes,
      Number.MAX_SAFE_INTEGER,
    ),
  };
  const plan = await attempt.workers.inSandbox(
    { project: work.project, files: attempt.files },
    "planLoad",
    request,
    signal,
  );
  const tooLarge = quotas.check({ project }, { csvWithQuotedNewlinesBytes: plan.unsplittableBytes });
  if (tooLarge) throw new Refusal(tooLarge.error.reason, tooLarge.error.message);
  const statistics = { totalBytesProcessed: totalBytes };
  if (plan.untyped) {
    const query = emptied(attempt, load, existing !== undefined);
    return { work: { ...work, spec: { query, destinationTable, writeDisposition } }, statistics };
  }
  return {
    work: { ...work, spec: { query: plan.query, destinationTable, writeDisposition }, input: plan.input },
    statistics,
    unproven: plan.unproven,
    explain: async (objection, signal) =>
      OF_A_VALUE.test(objection) ? explain({ ...attempt, signal }, { ...request, objection }) : undefined,
  };
}

/** With no row to go by, every column would become text. A table that is replaced keeps its own. */
function emptied(attempt: Attempt, { destinationTable }: LoadSpec, exists: boolean): string {
  if (exists) return `${selectAll(attempt, destinationTable)} LIMIT 0`;
  throw new Refusal(
    "invalid",
    `The file has a header and no rows, so it does not show the types for the new table ${destinationTable}. Set schema, or load a file with rows first.`,
  );
}

async function explain(
  { workers, work, files, signal }: Attempt,
  request: Omit<LoadRequest, "buffersMb"> & { objection: string },
): Promise<Failed | undefined> {
  try {
    await workers.inSandbox({ project: work.project, files }, "explainLoad", request, signal);
  } catch (error) {
    // If the search itself fails, the engine's words stand.
    const ending = error instanceof Halt ? error.ending : undefined;
    if (ending?.kind === "failed" && ending.error.reason === "invalid") return ending;
  }
  return undefined;
}

async function gather(attempt: Attempt, uris: string[]): Promise<SourceFile[]> {
  const { files, job, folder, workers, signal } = attempt;
  const gathered: SourceFile[] = [];
  for (const [index, uri] of uris.entries()) {
    const [, id, name = ""] = UPLOAD_URI.exec(uri) ?? [];
    if (id === undefined) continue;
    const file = `upload-${index}`;
    await link(files.uploadPath(job, id), join(folder, file)).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
      throw new Refusal(
        "notFound",
        `Not found: the operator has no upload of ${name} for this job. Run fairslot load again.`,
      );
    });
    gathered.push({ name, file, bytes: (await stat(join(folder, file))).size });
  }
  const remote = uris.filter((uri) => !UPLOAD_URI.test(uri));
  if (remote.length === 0) return gathered;

  const storage = storageOf(attempt);
  const request = { storage, uris: remote, folder };
  const fetched = await workers.call(
    job.project.name,
    "fetch",
    () => ({ ...request, maxBytes: files.room(job.project) }),
    signal,
  );
  if (!fetched.files) throw files.noRoom(job.project, fetched.bytes);
  return [...gathered, ...fetched.files];
}
