import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { JobResult } from "../../../src/history/results/job-result.js";
import { type RequestMemory, SMALL_REPLY_BYTES, STREAM_BYTES } from "../request-memory.js";
import { count, flag } from "./fields.js";
import { RowEncoder } from "./row-encoder.js";
import { TIMESTAMP_FORMATS } from "./values.js";

/** Of the stored rows. */
const PAGE_BYTES = 4 * 2 ** 20;

export const formatOptions = z.strictObject({
  useInt64Timestamp: flag.optional(),
  timestampOutputFormat: z
    .preprocess(
      (format) => (format === "TIMESTAMP_OUTPUT_FORMAT_UNSPECIFIED" ? undefined : format),
      z.enum(TIMESTAMP_FORMATS).optional(),
    )
    .optional(),
});

/** The query parameters that choose a page of rows. */
export const PAGING = {
  maxResults: count.optional(),
  pageToken: z.string().optional(),
  startIndex: count.optional(),
  "formatOptions.useInt64Timestamp": formatOptions.shape.useInt64Timestamp,
  "formatOptions.timestampOutputFormat": formatOptions.shape.timestampOutputFormat,
};
export type Paging = z.output<z.ZodObject<typeof PAGING>>;

export interface RowPage {
  /** BigQuery's `rows`, as JSON without the brackets. */
  chunks: Buffer[] | AsyncIterable<Buffer>;
  byteCount: number;
  pageToken?: string;
}

/**
 * Encodes a page once before any of it is sent, so that a value that cannot be converted is an error reply. The
 * output is kept if `memory` has room. Otherwise it is encoded again, as fast as the client reads it.
 */
export async function encodePage(result: JobResult, paging: Paging, memory: RequestMemory): Promise<RowPage> {
  const { pageToken, startIndex: startRow, maxResults: maxRows } = paging;
  const { bufferedBytes = STREAM_BYTES } = result;
  if (maxRows !== 0) memory.reserveReply(bufferedBytes);
  const range = await result.findPage({ pageToken, startRow, maxRows, maxBytes: PAGE_BYTES });
  const format =
    paging["formatOptions.timestampOutputFormat"] ??
    (paging["formatOptions.useInt64Timestamp"] ? "INT64" : "FLOAT64");
  async function* encodeChunks(): AsyncGenerator<Buffer> {
    const encoder = new RowEncoder(result.columns, format);
    for await (const chunk of result.readRange(range)) yield encoder.encode(chunk);
  }

  let keptChunks: Buffer[] | undefined = [];
  let byteCount = 0;
  for await (const chunk of encodeChunks()) {
    byteCount += chunk.length;
    if (keptChunks && (byteCount <= SMALL_REPLY_BYTES || memory.tryReservePage(chunk.length))) {
      keptChunks.push(chunk);
    } else {
      keptChunks = undefined;
      memory.page.release();
    }
  }
  return { chunks: keptChunks ?? encodeChunks(), byteCount, pageToken: range.nextPageToken };
}

/** Returns the JSON of a reply with `fields` and the page's rows. */
export function createRowsBody(
  reply: FastifyReply,
  fields: { kind: string } & Record<string, unknown>,
  { chunks, byteCount, pageToken }: RowPage,
): Buffer | Readable {
  const json = JSON.stringify({ ...fields, pageToken });
  if (byteCount === 0) return Buffer.from(json);
  const [head, tail] = [Buffer.from(`${json.slice(0, -1)},"rows":[`), Buffer.from("]}")];
  if (Array.isArray(chunks) && byteCount <= SMALL_REPLY_BYTES) return Buffer.concat([head, ...chunks, tail]);
  async function* yieldBody(): AsyncGenerator<Buffer> {
    yield head;
    yield* chunks;
    yield tail;
  }
  void reply.header("content-length", head.length + byteCount + tail.length);
  return Readable.from(yieldBody(), { objectMode: false });
}
