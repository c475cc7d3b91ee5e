import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Logger } from "pino";
import { audit } from "../audit.js";
import type { Caller } from "./auth/caller.js";
import { forwardedFor } from "./forwarder.js";

const MAX_RESOURCE_LENGTH = 1500;

/** Logs each call that needs a token once, also if its caller leaves before the answer. */
export function auditCalls(server: FastifyInstance, log: Logger): void {
  server.addHook("onRequest", (request, reply, done) => {
    const started = performance.now();
    // A closed socket has no address. A dual-stack one gives IPv4 addresses in their IPv6 form.
    const callerIp = request.socket.remoteAddress?.replace(/^::ffff:/, "");
    if (!request.routeOptions.config.public) {
      reply.raw.once("close", () => {
        // The leader logs what a standby passes on.
        if (!request.forwarded)
          auditCall(log, request, reply, { callerIp, elapsedMs: performance.now() - started });
      });
    }
    done();
  });
}

function auditCall(
  log: Logger,
  request: FastifyRequest,
  reply: FastifyReply,
  { callerIp, elapsedMs }: { callerIp?: string; elapsedMs: number },
): void {
  const { failure, routeOptions } = request;
  // The query string is left out: some clients put a token there.
  const [path = ""] = request.url.split("?", 1);
  const entry = {
    method:
      routeOptions.config.call ?? `${request.method} ${request.is404 ? "unknown" : String(routeOptions.url)}`,
    user: (request.caller as Caller | undefined)?.user,
    project: (request.params as { project?: string } | null)?.project,
    resource: request.resource ?? path.replace(/^(\/[a-z]+)?\/v\d\//, "").slice(0, MAX_RESOURCE_LENGTH),
    failure: failure && { rpcCode: failure.rpcStatus[1], reason: failure.reason, message: failure.message },
    callerIp,
  };
  const status = reply.raw.writableFinished ? reply.statusCode : 499;
  audit(log, entry, {
    httpRequest: { status, latencyMs: Math.round(elapsedMs), forwardedFor: forwardedFor(request) },
  });
  if (failure?.cause) log.error({ err: failure.cause, method: entry.method }, "Cannot answer a call");
}
