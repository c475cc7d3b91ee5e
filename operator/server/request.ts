import type { FastifyReply } from "fastify";
import type { Leader } from "../leader.js";
import type { Caller } from "./auth/caller.js";
import type { ApiError } from "./errors.js";
import type { RequestMemory } from "./request-memory.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Skips authentication, and answers on a standby too. Only health, static files and metrics, which checks its own. */
    public?: boolean;
    /** Answers plain HTTP from any host. Only health may. */
    plaintext?: boolean;
    /** The leader answers it, and asks for no credentials. Only the first step of a login may. */
    anonymous?: boolean;
    /** What audit lines and quotas call it. */
    call?: string;
  }

  interface FastifyRequest {
    /** These three are set before the handler of any route that is not public. */
    caller: Caller;
    leader: Leader;
    memory: RequestMemory;
    /** For the audit line: what it acted on, if its path does not say. */
    resource?: string;
    bodyBytes?: number;
    failure?: ApiError;
    forwarded?: boolean;
  }
}

/** Calls `listener` once, when the reply has been sent or its connection has closed. That may be at once. */
export function onceClosed({ raw }: FastifyReply, listener: () => void): void {
  // A pipelined reply that is still queued gets no event of its own when the socket closes.
  const { socket } = raw.req;
  if (raw.destroyed || socket.destroyed) return listener();
  const emitters = [raw, socket.setMaxListeners(0)];
  let isClosed = false;
  const handleClose = (): void => {
    for (const emitter of emitters) emitter.off("close", handleClose);
    if (isClosed) return;
    isClosed = true;
    listener();
  };
  for (const emitter of emitters) emitter.on("close", handleClose);
}

/** Aborted if the caller leaves before the whole answer is sent. */
export function whileConnected(reply: FastifyReply): AbortSignal {
  const disconnected = new AbortController();
  onceClosed(reply, () => reply.raw.writableFinished || disconnected.abort());
  return disconnected.signal;
}
