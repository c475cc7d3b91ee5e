import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";
import type { JobResult } from "../../../src/history/results/job-result.js";
import { STREAM_BYTES } from "../request-memory.js";
import { LINES_TYPE, type ResultHead } from "./protocol.js";

/** Reads only as fast as the caller takes it. A failure half way cuts the connection. */
export function sendLines(reply: FastifyReply, chunks: AsyncIterable<Buffer | string>): FastifyReply {
  return reply.type(LINES_TYPE).send(Readable.from(chunks, { objectMode: false }));
}

export function sendResult(reply: FastifyReply, result: JobResult): FastifyReply {
  reply.request.memory.reserveReply(result.bufferedBytes ?? STREAM_BYTES);
  async function* lines(): AsyncGenerator<Buffer | string> {
    yield `${JSON.stringify({ columns: result.columns, totalRows: result.totalRows } satisfies ResultHead)}\n`;
    yield* result.stream();
  }
  return sendLines(reply, lines());
}
