import type { FastifyReply, FastifyRequest, HTTPMethods, RouteShorthandOptions } from "fastify";
import type { ProjectRef } from "../../../src/history/record.js";
import { Refusal } from "../../../src/jobs/errors.js";
import type { Exceeded } from "../../../src/quotas/quotas.js";
import { engineOfLocation } from "../../../src/sql/tokens.js";
import type { Leader } from "../../leader.js";
import { ApiError } from "../errors.js";

export const PROJECT = "/bigquery/v2/projects/:project";

export type Call<Part extends string = never> = FastifyRequest<{ Params: Record<"project" | Part, string> }>;

/** Routes by BigQuery's names for them, which audit lines and quotas use. */
export type Routes = Record<
  string,
  [
    method: HTTPMethods,
    url: string,
    handler: (request: never, reply: FastifyReply) => Promise<unknown>,
    options?: RouteShorthandOptions,
  ]
>;

export function refuseIf(exceeded: Exceeded | undefined): void {
  if (exceeded) throw ApiError.of(exceeded.error);
}

export function projectNamed({ cluster }: Leader, name: string): ProjectRef {
  const uid = cluster.uidOf(name);
  if (uid === undefined) throw new Refusal("notFound", `Not found: Project ${name}`);
  return { name, uid };
}

/** Someone waits for the answer, so an Engine that does not exist is refused, where a QueryJob would wait for it. */
export function engineAt(
  { cluster, directory }: Leader,
  project: string,
  location: string | undefined,
): string {
  const engine = location ? engineOfLocation(location) : directory.defaultEngineOf(project);
  if (cluster.engines.get(engine)) return engine;
  const source = location ? `the location "${location}"` : `the default of project ${project}`;
  throw new Refusal("notFound", `Not found: Engine "${engine}", which is ${source}.`);
}

/** Stands for no schema: the engine resolves the table's name as it does in SQL. */
export const DEFAULT_DATASET = "_default";

/** `SCHEMA`, or `ENGINE:SCHEMA`. */
export function datasetOf(id: string): { engine?: string; schema?: string } {
  const [, engine, schema = id] = /^([^:]+):(.+)$/s.exec(id) ?? [];
  return { engine, schema: schema === DEFAULT_DATASET ? undefined : schema };
}

/** The page that follows the name in `pageToken`, of items that are listed by name. */
export function pageByName<Item>(
  items: Item[],
  nameOf: (item: Item) => string,
  { pageToken = "", size }: { pageToken?: string; size: number },
): { page: Item[]; nextPageToken?: string } {
  const rest = items
    .filter((item) => nameOf(item) > pageToken)
    .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const page = rest.slice(0, size);
  const last = rest.length > size ? page.at(-1) : undefined;
  return { page, nextPageToken: last && nameOf(last) };
}
