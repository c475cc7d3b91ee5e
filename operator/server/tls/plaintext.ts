import type { Server } from "node:https";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import type { FastifyRequest } from "fastify";
import { ApiError } from "../errors.js";

const TLS_HANDSHAKE_RECORD = 0x16;
const FIRST_BYTE_TIMEOUT_MS = 60_000;
/** Not all of 127.0.0.0/8: Istio's sidecar passes other pods' traffic on from 127.0.0.6. */
const LOOPBACK_ADDRESSES = new Set(["127.0.0.1", "::1", "::ffff:127.0.0.1"]);
const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-real-ip", "via"];

/** `kubectl port-forward` arrives from loopback too. */
export function isFromLoopback({ socket }: FastifyRequest): boolean {
  return LOOPBACK_ADDRESSES.has(socket.remoteAddress ?? "");
}

/** A reverse proxy in the pod connects from loopback on behalf of remote clients. */
export function isProxied({ headers }: FastifyRequest): boolean {
  return PROXY_HEADERS.some((name) => name in headers);
}

/** From another host, plaintext may carry no token, and on a server that has TLS no call at all. */
export function checkTransport(request: FastifyRequest, hasTls: boolean): ApiError | undefined {
  if (request.socket instanceof TLSSocket || isFromLoopback(request)) return undefined;
  if (!hasTls && request.headers.authorization === undefined) return undefined;
  const advice = hasTls
    ? "Use https:// on the same port, and trust the operator's CA: by default ca.crt in the ConfigMap fairslot-serving-ca of its namespace."
    : "Start the operator with --tls-cert-file or --tls-self-signed, and use https://.";
  return new ApiError(403, "tlsRequired", `Plain HTTP is accepted only from loopback. ${advice}`);
}

/**
 * Makes an HTTPS server speak plain HTTP on its port too: for loopback, and to give any other client an error that
 * names the cause. Returns a function that closes the connections that have sent nothing yet.
 */
export function acceptPlaintext(server: Server): () => void {
  const tlsListeners = server.listeners("connection") as ((socket: Socket) => void)[];
  const silentSockets = new Set<Socket>();
  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const destroy = (): void => void socket.destroy();
    silentSockets.add(socket);
    socket.setTimeout(FIRST_BYTE_TIMEOUT_MS, destroy).on("error", destroy);
    socket.once("close", () => silentSockets.delete(socket));
    socket.once("data", (chunk: Buffer) => {
      silentSockets.delete(socket);
      socket.setTimeout(0, destroy).pause().unshift(chunk);
      if (chunk[0] === TLS_HANDSHAKE_RECORD) {
        for (const listener of tlsListeners) listener.call(server, socket);
      } else {
        // An HTTPS server starts to parse HTTP on this event.
        server.emit("secureConnection", socket);
        socket.resume();
      }
    });
  });
  return () => silentSockets.forEach((socket) => socket.destroy());
}
