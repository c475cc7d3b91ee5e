import { access, constants, open, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { resolveExtract } from "../../../src/pipelines/spec.js";
import type { QueryJob } from "../../resources/types.js";
import type { ExtractFlags } from "../commands/pipelines.js";
import type { Session } from "../connection/session.js";
import { jobPath } from "../jobs/job-name.js";
import { print } from "../output/terminal.js";
import { finish, isRemote, report, submit } from "./job.js";
import { ProgressBar } from "./progress-bar.js";

export async function extract(
  session: Session,
  sourceTable: string,
  file: string,
  flags: ExtractFlags,
): Promise<void> {
  const local = !isRemote(file);
  const { destinationFormat, compression, fieldDelimiter, printHeader, escapeFormulas } = flags;
  const options = { destinationFormat, compression, fieldDelimiter, printHeader, escapeFormulas };
  const extract = resolveExtract({ sourceTable, destinationUri: local ? undefined : file, ...options }, file);
  if (local) await checkLocal(file, flags);
  if (local) await session.operator();
  const job = await finish(session, flags, () => submit(session, { extract }, flags));
  if (job && local) await download(session, job, file);
  if (job) report("Extracted", job, file);
  const escapedCells = job?.status.statistics?.escapedCells;
  if (escapedCells)
    print([
      `Cells that got a ' so that a spreadsheet does not run them: ${escapedCells}. A load removes it.`,
    ]);
}

async function checkLocal(file: string, flags: ExtractFlags): Promise<void> {
  if (flags.async)
    throw new Error("--async needs an s3:// destination, since nobody would download the file.");
  const existing = await stat(file).catch(() => undefined);
  if (existing && !existing.isFile())
    throw new Error(`${file} is not a regular file, so it cannot be replaced.`);
  await access(dirname(file), constants.W_OK).catch(() => {
    throw new Error(`The folder ${dirname(file)} does not exist, or cannot be written.`);
  });
}

/** A file of that name is replaced only by a whole one. */
async function download(session: Session, { metadata, status }: QueryJob, path: string): Promise<void> {
  const operator = await session.operator();
  const [place, query] = [`${jobPath(metadata)}/extract`, { uid: metadata.uid }];
  const partial = `${path}.${metadata.name}.partial`;
  const file = await open(partial, "wx");
  const bar = new ProgressBar(path, status.statistics?.totalBytesProcessed ?? 0);
  try {
    await operator.bytes(place, { query }, async (chunk) => {
      await file.appendFile(chunk);
      bar.bytes += chunk.length;
    });
    await file.sync();
    await rename(partial, path);
  } finally {
    bar.stop();
    await file.close();
    await rm(partial, { force: true });
  }
  // The operator removes it in a day anyway.
  await operator.json(`${place}/discard`, { query, body: {} }).catch(() => undefined);
}
