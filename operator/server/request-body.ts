import { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { errorCodes, type FastifyInstance, type FastifyRequest } from "fastify";
import { messageOf, Refusal } from "../../src/jobs/errors.js";
import { API_ROOT } from "./fairslot/protocol.js";

/** Decompresses gzip bodies, and charges every body that is buffered to `request.memory`. */
export function decodeRequestBodies(server: FastifyInstance): void {
  server.addHook("preParsing", (request, reply, body, done) => {
    const { method, headers, routeOptions } = request;
    if (!("memory" in request) || method === "GET" || method === "HEAD") return done();
    const encoding = headers["content-encoding"]?.toLowerCase() ?? "identity";
    const isStreamedToDisk =
      request.url.startsWith(API_ROOT) && headers["content-type"] === "application/octet-stream";
    if (encoding !== "identity" && (encoding !== "gzip" || isStreamedToDisk))
      throw new Refusal("invalid", `fairslot does not support Content-Encoding: ${encoding} in this call.`);
    if (isStreamedToDisk) return done();

    // Nothing has run yet, so the client can safely send the request again.
    request.memory.request.onPreempt = () => reply.raw.destroy();
    const declaredBytes = Number(headers["content-length"] ?? 0);
    if (declaredBytes > routeOptions.bodyLimit) throw new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE();
    if (encoding === "identity" && !headers["transfer-encoding"]) {
      request.memory.reserveRequest(declaredBytes);
      return done();
    }
    const chunks = chargeChunks(request, encoding === "gzip" ? decompress(request, body) : body);
    // Fastify compares `receivedEncodedLength` with Content-Length.
    done(
      null,
      Object.assign(Readable.from(chunks, { objectMode: false }), { receivedEncodedLength: declaredBytes }),
    );
  });
  server.addHook("preValidation", (request, _reply, done) => {
    if ("memory" in request) request.memory.request.onPreempt = undefined;
    done();
  });
}

/** The window and buffers of one zlib stream. */
const DECOMPRESSOR_BYTES = 128 * 1024;

function decompress({ memory }: FastifyRequest, body: Readable): Readable {
  memory.reserveRequest(DECOMPRESSOR_BYTES);
  // `pipeline` would destroy the socket on an error, and the client would not get the reply.
  const gunzip = body.pipe(createGunzip());
  // Fastify reads no body of a type that it refuses. A reader still gets the error.
  gunzip.on("error", () => undefined);
  body.once("error", (error) => gunzip.destroy(error));
  return gunzip;
}

async function* chargeChunks(request: FastifyRequest, body: Readable): AsyncGenerator<Buffer> {
  let byteCount = 0;
  try {
    for await (const chunk of body.iterator({
      destroyOnReturn: body !== request.raw,
    }) as AsyncIterable<Buffer>) {
      byteCount += chunk.length;
      if (byteCount > request.routeOptions.bodyLimit) throw new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE();
      request.memory.reserveRequest(chunk.length);
      yield chunk;
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    throw new Refusal("invalid", `The request's body is not valid gzip: ${messageOf(error)}.`);
  }
}
