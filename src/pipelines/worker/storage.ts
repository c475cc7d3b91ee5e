import { hash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { type ErrorReason, messageOf, Refusal } from "../../jobs/errors.js";
import type { Storage } from "../context.js";
import { MAX_SOURCE_FILES, S3_URI, tooManyFiles } from "../spec.js";
import type { SourceFile } from "./source.js";

/** The metadata by which an object is known to be a job's own. */
const WRITTEN_BY = "fairslot-job";
const MAX_LISTED = 100_000;
const MIN_PART_BYTES = 8 * 2 ** 20;
const MAX_PARTS = 10_000;
/** About 3 s of the SDK's backoff, in each of a job's attempts. */
const TRIES = 7;
const REASONS: Partial<Record<number, ErrorReason>> = {
  401: "accessDenied",
  403: "accessDenied",
  404: "notFound",
};
/** Client errors that a later attempt may not get. A 412 means that an object changed after it was listed. */
const RETRYABLE_STATUSES = new Set([408, 409, 412, 429]);
/** S3 sends these with the status 400. */
const RETRYABLE_CODES = new Set(["RequestTimeout", "IncompleteBody", "BadDigest"]);
const MAX_MESSAGE_LENGTH = 500;

interface StoredObject {
  Bucket: string;
  Key: string;
  IfMatch?: string;
  bytes: number;
}

/** All is given, so the SDK looks nothing up. With the bucket in the path, the endpoint is the only host. */
function connect({ endpoint, region, credentials }: Storage): S3Client {
  // Given options in place of agents, the SDK sends large uploads through an agent of its own, past the proxy.
  const agentOptions = { keepAlive: true, proxyEnv: process.env };
  return new S3Client({
    endpoint,
    region,
    credentials,
    forcePathStyle: true,
    followRegionRedirects: false,
    maxAttempts: TRIES,
    defaultsMode: "standard",
    // Many S3-compatible servers know none of the newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: {
      connectionTimeout: 10_000,
      socketTimeout: 120_000,
      httpAgent: new HttpAgent(agentOptions),
      httpsAgent: new HttpsAgent(agentOptions),
    },
  });
}

function locate(uri: string): { Bucket: string; Key: string } {
  const [, Bucket, Key] = S3_URI.exec(uri) ?? [];
  if (Bucket === undefined || Key === undefined || /(^|\/)\.\.?(\/|$)/.test(Key)) {
    throw new Refusal("invalid", `${uri} is not s3://BUCKET/KEY, with no "." or ".." in the key.`);
  }
  return { Bucket, Key };
}

/** Turns the server's refusal into the job's. Any other failure leaves open what happened. */
async function about<Answer>(uri: string, request: Promise<Answer>): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (!(error instanceof S3ServiceException))
      throw new Error(`The Engine's storage failed for ${uri}: ${messageOf(error)}`, { cause: error });
    const { httpStatusCode: status = 500 } = error.$metadata;
    const response = describeResponse(status, error);
    if (status >= 500 || RETRYABLE_STATUSES.has(status) || RETRYABLE_CODES.has(error.name))
      throw new Error(`The Engine's storage failed for ${uri}: ${response}`, { cause: error });
    const reason = REASONS[status] ?? "invalid";
    const hint =
      reason === "accessDenied"
        ? " Check the bucket's name, and the project's storage Secret and its rights."
        : "";
    throw new Refusal(reason, `The storage answered ${response} for ${uri}.${hint}`);
  }
}

/** The response to a HEAD request has no body, so the SDK fills in a placeholder for its message. */
function describeResponse(status: number, { name, message }: S3ServiceException): string {
  const detail = /^Unknown(Error)?$/.test(message) ? "" : `: ${message.slice(0, MAX_MESSAGE_LENGTH)}`;
  return `${status} (${name}${detail})`;
}

async function matching(client: S3Client, uri: string): Promise<StoredObject[]> {
  const { Bucket, Key } = locate(uri);
  const [Prefix = "", suffix, ...more] = Key.split("*");
  if (more.length > 0) throw new Refusal("invalid", `${uri} has more than one *.`);
  if (suffix === undefined) {
    const { ContentLength = 0, ETag } = await client.send(new HeadObjectCommand({ Bucket, Key }));
    return [{ Bucket, Key, IfMatch: ETag, bytes: ContentLength }];
  }
  const found: StoredObject[] = [];
  let listed = 0;
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
    for (const { Key = "", Size = 0, ETag } of Contents) {
      // Folders and markers such as _SUCCESS are empty objects.
      if (Size > 0 && Key.slice(Prefix.length).endsWith(suffix))
        found.push({ Bucket, Key, IfMatch: ETag, bytes: Size });
    }
    if ((listed += Contents.length) > MAX_LISTED)
      throw new Refusal("invalid", `Over ${MAX_LISTED} objects start as ${uri} does. Put more before the *.`);
  }
  if (found.length === 0) throw new Refusal("notFound", `Not found: no object matches ${uri}.`);
  return found;
}

/** Gives no files, and fetches none, if they are over `maxBytes`. */
export async function fetchObjects(request: {
  storage: Storage;
  uris: string[];
  folder: string;
  maxBytes: number;
}): Promise<{ bytes: number; files?: SourceFile[] }> {
  const client = connect(request.storage);
  // By name, so that an object which two URIs match is loaded once.
  const objects = new Map<string, StoredObject>();
  for (const uri of request.uris) {
    for (const object of await about(uri, matching(client, uri)))
      objects.set(`s3://${object.Bucket}/${object.Key}`, object);
    if (objects.size > MAX_SOURCE_FILES) throw tooManyFiles();
  }
  const bytes = [...objects.values()].reduce((sum, object) => sum + object.bytes, 0);
  if (bytes > request.maxBytes) return { bytes };

  const files: SourceFile[] = [];
  for (const [name, { bytes, ...object }] of objects) {
    const file = `object-${files.length}`;
    const { Body } = await about(name, client.send(new GetObjectCommand(object)));
    await pipeline(Body as Readable, createWriteStream(join(request.folder, file)));
    files.push({ name, file, bytes });
  }
  return { bytes, files };
}

/** The object appears whole, or not at all. */
export async function putObject(
  { storage, uri, path, jobUid }: { storage: Storage; uri: string; path: string; jobUid: string },
  signal: AbortSignal,
): Promise<object> {
  const { size } = await stat(path);
  const client = connect(storage);
  // Once stopped, nothing is sent, or sent again, but the request that removes the parts.
  client.middlewareStack.add(
    (next, { commandName }) =>
      (request) => {
        if (commandName !== "AbortMultipartUploadCommand") signal.throwIfAborted();
        return next(request);
      },
    { step: "deserialize" },
  );
  // A bucket with Object Lock requires a checksum, and Content-MD5 is the one that every server accepts.
  client.middlewareStack.add(
    (next) => (request) => {
      const { input } = request;
      if (!("Body" in input && input.Body instanceof Uint8Array)) return next(request);
      return next({ ...request, input: { ...input, ContentMD5: hash("md5", input.Body, "base64") } });
    },
    { step: "initialize" },
  );
  const upload = new Upload({
    client,
    params: { ...locate(uri), Body: createReadStream(path), Metadata: { [WRITTEN_BY]: jobUid } },
    partSize: Math.max(MIN_PART_BYTES, Math.ceil(size / MAX_PARTS)),
  });
  await about(uri, upload.done());
  return {};
}

export async function headObject({
  storage,
  uri,
}: {
  storage: Storage;
  uri: string;
}): Promise<{ jobUid?: string; modified?: number }> {
  try {
    const { Metadata, LastModified } = await about(
      uri,
      connect(storage).send(new HeadObjectCommand(locate(uri))),
    );
    return { jobUid: Metadata?.[WRITTEN_BY], modified: LastModified?.getTime() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Keys that may write and not read cannot tell, which counts as someone else's newer object.
    return error.error.reason === "notFound" ? {} : { modified: Number.MAX_SAFE_INTEGER };
  }
}
