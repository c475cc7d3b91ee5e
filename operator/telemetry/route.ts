import type { FastifyInstance, FastifyRequest } from "fastify";
import { METRICS_TYPE } from "./scrape.js";
import type { Telemetry } from "./telemetry.js";

/** Serves /metrics to the requests that `authorize` accepts, and counts the calls that a quota refuses. */
export function serveMetrics(
  server: FastifyInstance,
  { scrape, counters }: Telemetry,
  authorize: (request: FastifyRequest) => Promise<void>,
): void {
  server.get("/metrics", { config: { public: true }, onRequest: authorize }, async (_request, reply) =>
    reply.type(METRICS_TYPE).send(await scrape.text()),
  );
  server.addHook("onResponse", ({ failure }, _reply, done) => {
    if (failure) counters.failed(failure);
    done();
  });
}
