import { type AddressInfo, isIPv6 } from "node:net";
import { hostname } from "node:os";
import fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import type { Logger } from "pino";
import { backupApi } from "../backup/routes.js";
import type { KubeClient } from "../kube/client.js";
import type { Leader } from "../leader.js";
import { serveMetrics } from "../telemetry/route.js";
import type { Telemetry } from "../telemetry/telemetry.js";
import { auditCalls } from "./audit-calls.js";
import { Access } from "./auth/access.js";
import type { Authenticator, Caller } from "./auth/caller.js";
import { Logins } from "./auth/logins.js";
import { bigQueryApi } from "./bigquery/plugin.js";
import { serveConsole } from "./console-files.js";
import { ApiError, sendError } from "./errors.js";
import { filesApi } from "./fairslot/files.js";
import { fairslotApi } from "./fairslot/plugin.js";
import { Forwarder, LEADER_CERTIFICATE, LEADER_URL } from "./forwarder.js";
import { decodeRequestBodies } from "./request-body.js";
import { limitRequestMemory } from "./request-memory.js";
import type { KeyPairSource } from "./tls/key-pair.js";
import { acceptPlaintext, checkTransport, isFromLoopback, isProxied } from "./tls/plaintext.js";
import { createUnimplementedError } from "./unimplemented.js";

/** For a route that sets no limit of its own. */
const MAX_BODY_BYTES = 2 * 2 ** 20;
/** A job's id may be this long. */
const MAX_PATH_PART_LENGTH = 1100;

export interface Listen {
  /** Empty: every IPv4 address and, where the host has IPv6, every IPv6 address. */
  host: string;
  port: number;
}

export interface OperatorState {
  phase: "standby" | "starting" | "leading" | "stopping";
  /** From the moment that it leads. */
  leader?: Leader;
}

export interface ServerOptions {
  listen: Listen;
  /** The host at which other replicas reach this one. Left out: the one that it listens on. */
  advertiseHost?: string;
  tls?: KeyPairSource;
  log: Logger;
  client: KubeClient;
  state: OperatorState;
  telemetry: Telemetry;
}

export interface Server {
  /** How a standby reaches this server, as annotations for the Lease. */
  advertise: () => Record<string, string>;
  /** Takes what the Lease's holder advertises. */
  follow: (annotations: Record<string, string>) => void;
  close(): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { listen, tls, log, client, state } = options;
  let keyPair = await tls?.load();
  const server = fastify({
    https: keyPair ?? null,
    forceCloseConnections: true,
    bodyLimit: MAX_BODY_BYTES,
    routerOptions: { maxParamLength: MAX_PATH_PART_LENGTH },
    frameworkErrors: sendError,
  });
  const forwarder = new Forwarder();
  const access = new Access(client);
  const logins = new Logins(client, access, log);
  const authenticators: Authenticator[] = [access.byBearerToken, logins.bySignature];

  server.setErrorHandler(sendError);
  auditCalls(server, log);
  server.addHook("onRequest", (request, reply, proceed) => {
    // The console's page is included, since it would send its token the same way.
    const transportError =
      !request.routeOptions.config.plaintext && checkTransport(request, tls !== undefined);
    if (transportError) return proceed(transportError);
    if (request.routeOptions.config.public) return proceed();
    if (!state.leader) return void forwarder.forward(request, reply).catch(proceed);
    request.leader = state.leader;
    if (request.routeOptions.config.anonymous) return proceed();
    authenticate(request, authenticators).then((caller) => {
      request.caller = caller;
      // Not in a 404 handler, which would first read and parse the body.
      proceed(request.is404 ? createUnimplementedError(request) : undefined);
    }, proceed);
  });
  limitRequestMemory(server);
  serveHealth(server, state);
  serveConsole(server);
  serveMetrics(server, options.telemetry, async (request) => {
    if (isFromLoopback(request) && !isProxied(request)) return;
    await (await authenticate(request, [access.byBearerToken])).requireMetrics();
  });
  logins.serve(server);
  // After the logins' hook, which checks the body as it was sent.
  decodeRequestBodies(server);
  await server.register(fairslotApi);
  await server.register(filesApi);
  await server.register(bigQueryApi);
  await server.register(backupApi);

  const closeSilentConnections = tls && acceptPlaintext(server.server);
  log.info({ address: await server.listen(listen) }, "Listening");
  const stopWatching = tls?.watch((pair) => server.server.setSecureContext((keyPair = pair)));
  const url = urlOf(options, server.server.address() as AddressInfo);
  return {
    advertise: () => ({ [LEADER_URL]: url, [LEADER_CERTIFICATE]: keyPair?.cert ?? "" }),
    follow: (annotations) => forwarder.follow(annotations, keyPair),
    async close() {
      stopWatching?.();
      closeSilentConnections?.();
      await Promise.all([server.close(), forwarder.close()]);
    },
  };
}

async function authenticate(request: FastifyRequest, authenticators: Authenticator[]): Promise<Caller> {
  for (const authenticator of authenticators) {
    const caller = authenticator(request);
    if (caller) return await caller;
  }
  throw new ApiError(401, "required", 'Send a Kubernetes token in the header "Authorization: Bearer TOKEN".');
}

function serveHealth(server: FastifyInstance, state: OperatorState): void {
  const open = { config: { public: true, plaintext: true } };
  server.get("/healthz", open, () => "ok\n");
  // A standby is ready, or a rolling update would wait for it while it waits for the Lease.
  server.get("/readyz", open, (_request, reply) => {
    const ready = state.phase === "leading" || state.phase === "standby";
    return reply.code(ready ? 200 : 503).send(`${state.phase}\n`);
  });
}

function urlOf({ advertiseHost, tls }: ServerOptions, { address, port }: AddressInfo): string {
  const host = advertiseHost ?? (address === "0.0.0.0" || address === "::" ? hostname() : address);
  return `${tls ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
