import type { FastifyInstance, FastifyRequest, HTTPMethods } from "fastify";
import { z } from "zod";
import { readsInformationSchema } from "../../../src/history/views/references.js";
import { messageOf } from "../../../src/jobs/errors.js";
import { JOB_TYPES, PRIORITIES } from "../../../src/jobs/spec.js";
import { parseAdminDdl } from "../../../src/sql/admin-ddl.js";
import { RESERVATION_OPTIONS, type ReservationOptions } from "../../../src/sql/ddl-options.js";
import { runAdminDdl } from "../../actions/admin-ddl.js";
import { createAssignment, deleteAssignment, moveAssignment } from "../../actions/assignments.js";
import { type Change, changeOf } from "../../actions/change.js";
import { cancelJob, submitJob } from "../../actions/jobs.js";
import { createReservation, deleteReservation, updateReservation } from "../../actions/reservations.js";
import { hasStatus, type KubeClient } from "../../kube/client.js";
import { assignee } from "../../resources/assignment.js";
import { type Kind, KINDS, type KubeObject } from "../../resources/kinds.js";
import { MAX_QUERY_CHARACTERS } from "../../resources/query-job-spec.js";
import type { Assignment, Reservation } from "../../resources/types.js";
import type { Caller } from "../auth/caller.js";
import { ApiError } from "../errors.js";
import { name, read } from "./input.js";
import { API_ROOT, type CapacityReply, type Listed, type QueryReply } from "./protocol.js";

type Handler = (client: KubeClient, request: FastifyRequest) => Promise<object>;

const named = z.object({ name });
const engine = name.optional();
/** The API server judges the values. */
const options = z
  .partialRecord(
    z.enum(Object.values(RESERVATION_OPTIONS).map(({ field }) => field)),
    z.union([z.string(), z.number(), z.boolean(), z.null()]),
  )
  .transform((given) => given as ReservationOptions);

const ROUTES: Record<string, [method: HTTPMethods, path: string, handler: Handler]> = {
  capacity: ["GET", "/capacity", listCapacity],
  "reservations.create": [
    "POST",
    "/reservations",
    (client, { body }) => {
      const given = read(z.strictObject({ name, engine, options }), body);
      return createReservation(client, given, given.options);
    },
  ],
  "reservations.update": [
    "PATCH",
    "/reservations/:name",
    (client, { params, body }) =>
      updateReservation(client, read(named, params), read(z.strictObject({ options }), body).options),
  ],
  "reservations.delete": [
    "DELETE",
    "/reservations/:name",
    (client, request) => deleteReservation(client, identify(request)),
  ],
  "assignments.create": [
    "POST",
    "/assignments",
    (client, { body }) =>
      createAssignment(
        client,
        read(z.strictObject({ name, reservation: name, engine, assignee, jobType: z.enum(JOB_TYPES) }), body),
      ),
  ],
  "assignments.move": [
    "PATCH",
    "/assignments/:name",
    (client, { params, body }) => {
      const to = read(z.strictObject({ reservation: name, engine }), body);
      return moveAssignment(client, read(named, params), { name: to.reservation, engine: to.engine });
    },
  ],
  "assignments.delete": [
    "DELETE",
    "/assignments/:name",
    (client, request) => deleteAssignment(client, identify(request)),
  ],
  "jobs.query": ["POST", "/projects/:project/queries", runQuery],
  "jobs.cancel": ["POST", "/projects/:project/jobs/:name/cancel", cancel],
};

/**
 * The calls that need nothing but a Kubernetes client with the user's rights. The operator makes one from the
 * caller's token. `fairslot console` answers them itself, since a client certificate cannot be passed on.
 */
export function serveActions(
  server: FastifyInstance,
  clientOf: (request: FastifyRequest) => KubeClient,
): void {
  for (const [call, [method, path, handler]] of Object.entries(ROUTES)) {
    server.route({
      method,
      url: API_ROOT + path,
      config: { call: `fairslot.${call}` },
      handler: (request) => handler(clientOf(request), request),
    });
  }
}

function identify({ params, query }: FastifyRequest): { name: string; uid?: string } {
  return { ...read(named, params), ...read(z.strictObject({ uid: name.optional() }), query) };
}

async function listCapacity(client: KubeClient): Promise<CapacityReply> {
  const list = async <Of extends KubeObject>(kind: Kind): Promise<Listed<Of>[]> =>
    (await client.list<Of>(kind)).map((object) => ({
      object: {
        ...object,
        metadata: { ...object.metadata, annotations: undefined, managedFields: undefined },
      },
      warning: changeOf("configured", object).warning,
    }));
  const [reservations, assignments] = await Promise.all([
    list<Reservation>(KINDS.Reservation),
    list<Assignment>(KINDS.Assignment),
  ]).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    const advice =
      "Capacity takes the role fairslot-resource-viewer. The overview shows your projects' pools.";
    throw new ApiError(403, "accessDenied", `${advice} (${messageOf(error)})`);
  });
  return { reservations, assignments };
}

const queryBody = z.strictObject({
  query: z.string().max(MAX_QUERY_CHARACTERS),
  engine,
  priority: z.enum(PRIORITIES).optional(),
});

async function runQuery(client: KubeClient, { params, body, caller }: FastifyRequest): Promise<QueryReply> {
  const { project } = read(z.object({ project: name }), params);
  const spec = read(queryBody, body);
  const ddl = parseAdminDdl(spec.query);
  if (ddl?.kind === "failed") throw ApiError.of(ddl.error);
  if (ddl) {
    const changes: Change[] = [];
    for await (const change of runAdminDdl(client, ddl.statements, { project, engine: spec.engine }))
      changes.push(change);
    return { kind: "changes", changes };
  }
  if (readsInformationSchema(spec.query)) return { kind: "views" };
  // `fairslot console` has no caller, and asks the API server for its user.
  const user = (caller as Caller | undefined)?.user;
  const { metadata } = await submitJob(client, { project, spec, via: "console", user });
  return { kind: "job", name: metadata.name, uid: metadata.uid };
}

async function cancel(client: KubeClient, { params, body }: FastifyRequest): Promise<object> {
  const job = read(z.object({ project: name, name }), params);
  const { uid } = read(z.strictObject({ uid: name.optional() }), body);
  await cancelJob(client, { namespace: job.project, name: job.name, uid });
  return {};
}
