import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { JSON_TYPE } from "../errors.js";
import { onceClosed } from "../request.js";
import { parseBody } from "./fields.js";
import { jobRoutes } from "./jobs/routes.js";
import { PROJECT_ROUTES } from "./projects.js";
import { ASSIGNMENT_ROUTES } from "./reservations/assignments.js";
import { RESERVATION_ROUTES } from "./reservations/reservations.js";
import { refuseIf } from "./route.js";
import { TableReader } from "./tables/reader.js";
import { INSERT_ALL, tableRoutes } from "./tables/routes.js";
import { Turns } from "./tables/turns.js";

/** BigQuery's REST API and its Reservation API, over the resources. */
export function bigQueryApi(server: FastifyInstance, _options: unknown, done: () => void): void {
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("*", { parseAs: "string" }, async (request: FastifyRequest, body: string) => {
    request.bodyBytes = Buffer.byteLength(body);
    return Promise.resolve(body ? parseBody(body) : undefined);
  });
  server.addHook("onRequest", (request, reply, proceed) => {
    if (request.routeOptions.config.call !== INSERT_ALL) chargeRequest(request, reply);
    void reply.type(JSON_TYPE).header("cache-control", "no-store");
    proceed();
  });

  const turns = new Turns();
  const reader = new TableReader(turns);
  const routes = {
    ...jobRoutes(reader),
    ...PROJECT_ROUTES,
    ...tableRoutes(turns, reader),
    ...RESERVATION_ROUTES,
    ...ASSIGNMENT_ROUTES,
  };
  for (const [call, [method, url, handler, options]] of Object.entries(routes)) {
    server.route({
      ...options,
      method,
      url,
      config: { call },
      handler: (request, reply) => handler(request as never, reply),
    });
  }
  done();
}

function chargeRequest({ leader, caller, params, routeOptions }: FastifyRequest, reply: FastifyReply): void {
  const { project } = params as { project?: string };
  const subject = { user: caller.user, method: routeOptions.config.call, project };
  refuseIf(leader.quotas.charge(subject, { apiRequestsPerSecond: 1, concurrentApiRequests: 1 }));
  onceClosed(reply, () => leader.quotas.release(subject, { concurrentApiRequests: 1 }));
}
