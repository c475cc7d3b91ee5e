import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { PARAMETER_TYPES, TYPE_ALIASES } from "../../../src/jobs/spec.js";
import { type LoadSpec, MAX_SOURCE_FILES, tooManyFiles } from "../../../src/pipelines/spec.js";
import { hasStatus } from "../../kube/client.js";
import type { QueryJob } from "../../resources/types.js";
import type { LoadFlags } from "../commands/pipelines.js";
import type { Session } from "../connection/session.js";
import { jobPath } from "../jobs/job-name.js";
import { destinationOf, finish, isRemote, report, submit } from "./job.js";
import { ProgressBar } from "./progress-bar.js";

const CHUNK_BYTES = 2 ** 20;

interface Upload {
  path: string;
  id: string;
  bytes: number;
}

export async function load(
  session: Session,
  table: string,
  files: string[],
  given: LoadFlags,
): Promise<void> {
  const sources = [...new Set(files)];
  if (sources.length > MAX_SOURCE_FILES) throw tooManyFiles();
  const uploads = await Promise.all(sources.filter((file) => !isRemote(file)).map(uploadOf));
  // Uploads are kept under their job's name, so it needs one first.
  const flags = { ...given, jobId: given.jobId ?? `load-${randomUUID().slice(0, 13)}` };
  const { sourceFormat, fieldDelimiter, skipLeadingRows, encoding, dateOrder, decimalMark } = flags;
  const { quote, twoDigitYearStart } = flags;
  const load: LoadSpec = {
    ...destinationOf(table, flags),
    sourceUris: [
      ...uploads.map(({ id, path }) => `upload://${id}/${basename(path)}`),
      ...sources.filter(isRemote),
    ],
    schema: flags.schema?.split(",").map(columnOf),
    ...{ sourceFormat, fieldDelimiter, skipLeadingRows, encoding, dateOrder, decimalMark },
    ...{ quote, twoDigitYearStart, escapeFormulas: flags.escapeFormulas ? undefined : false },
  };
  const place = `${jobPath({ namespace: session.project, name: flags.jobId })}/uploads`;
  const discard = (): Promise<unknown> =>
    Promise.allSettled(
      uploads.map(async ({ id }) => (await session.operator()).json(`${place}/${id}/discard`, { body: {} })),
    );

  if (uploads.length > 0) {
    // What the API server would refuse is better heard before the upload.
    await submit(session, { load }, flags, true);
    await send(session, place, uploads).catch(async (error: unknown) => {
      await discard();
      throw error;
    });
  }
  const start = (): Promise<QueryJob> =>
    submit(session, { load }, flags).catch(async (error: unknown) => {
      // With no reply, the job may exist.
      if (!hasStatus(error, 0)) await discard();
      throw error;
    });
  const job = await finish(session, flags, start);
  if (job) report("Loaded", job, table);
}

async function uploadOf(path: string): Promise<Upload> {
  const file = await stat(path).catch(() => undefined);
  if (!file) throw new Error(`There is no file ${path}.`);
  if (!file.isFile())
    throw new Error(
      `${path} is not a regular file. Name the files of a folder, and save a pipe's output first.`,
    );
  await access(path, constants.R_OK);
  return { path, id: randomUUID(), bytes: file.size };
}

async function send(session: Session, place: string, uploads: Upload[]): Promise<void> {
  const operator = await session.operator();
  await operator.json(place, { query: { bytes: uploads.reduce((sum, { bytes }) => sum + bytes, 0) } });
  for (const { path, id, bytes } of uploads) {
    const bar = new ProgressBar(path, bytes);
    async function* chunks(): AsyncGenerator<Buffer> {
      bar.bytes = 0;
      for await (const chunk of createReadStream(path, {
        highWaterMark: CHUNK_BYTES,
      }) as AsyncIterable<Buffer>) {
        bar.bytes += chunk.length;
        yield chunk;
      }
    }
    const upload = (): Readable => Readable.from(chunks(), { objectMode: false });
    await operator
      .bytes(`${place}/${id}`, { query: { bytes }, upload }, () => undefined)
      .finally(() => bar.stop());
  }
}

function columnOf(text: string): NonNullable<LoadSpec["schema"]>[number] {
  const [name = "", typeName = "STRING"] = text.split(":").map((part) => part.trim());
  const wanted = typeName.toUpperCase();
  const type = PARAMETER_TYPES.find((each) => each === (TYPE_ALIASES[wanted] ?? wanted));
  if (!name || !type)
    throw new Error(`Write the column "${text}" as NAME:TYPE, with one of ${PARAMETER_TYPES.join(", ")}.`);
  return { name, type };
}
