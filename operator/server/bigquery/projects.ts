import { z } from "zod";
import { digestOf } from "../../resources/job-id.js";
import { sees, visibleTo } from "../jobs/visibility.js";
import { count, parameters, read } from "./fields.js";
import { type Call, pageByName, refuseIf, type Routes } from "./route.js";

const DEFAULT_PAGE_SIZE = 50;
const listParameters = parameters({ maxResults: count.optional(), pageToken: z.string().optional() });

/** Google's Python client requires one. It is stable for the life of the namespace. */
function deriveNumericId(uid: string): string {
  return String(Number.parseInt(digestOf(uid).slice(0, 12), 16));
}

/** The namespaces whose jobs the caller may see. */
async function listProjects({ leader, caller, query }: Call): Promise<object> {
  const { maxResults, pageToken } = read(listParameters, query);
  refuseIf(leader.quotas.charge({ user: caller.user }, { projectsListPerSecond: 1 }));
  const visible = await visibleTo(leader, caller);
  const names = leader.cluster.namespaces.values().flatMap(({ name }) => (sees(visible, name) ? name : []));
  const { page, nextPageToken } = pageByName(names, String, {
    pageToken,
    size: maxResults || DEFAULT_PAGE_SIZE,
  });
  const projects = page.map((id) => ({
    kind: "bigquery#project",
    id,
    numericId: deriveNumericId(leader.cluster.uidOf(id) ?? id),
    projectReference: { projectId: id },
    friendlyName: id,
  }));
  return { kind: "bigquery#projectList", projects, totalItems: names.length, nextPageToken };
}

export const PROJECT_ROUTES: Routes = { "projects.list": ["GET", "/bigquery/v2/projects", listProjects] };
