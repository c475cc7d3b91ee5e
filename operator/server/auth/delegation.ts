import { KubeError, type RequestGuard } from "../../kube/client.js";
import { API_VERSION } from "../../resources/kinds.js";
import type { Caller } from "./caller.js";

/** The API server does not accept a token with only this audience, so whoever obtains one cannot use it there. */
export const AUDIENCE = "fairslot";

const RESOURCE_PATH = new RegExp(
  `^/apis/${RegExp.escape(API_VERSION)}(?:/namespaces/([^/?]+))?/([a-z]+)(/[^/?]+)?$`,
);
const JOB_WRITES: Record<string, string | undefined> = { POST: "create", PATCH: "patch" };

/**
 * Lets the operator's client act for a caller whose token the API server would refuse: it may read fairslot's
 * resources and create or patch QueryJobs, each after an access review of the caller. All else is refused.
 */
export function createDelegationGuard({ require }: Pick<Caller, "require">): RequestGuard {
  return async (method, path) => {
    const [, namespace, resource, name] = RESOURCE_PATH.exec(path) ?? [];
    const readVerb = name ? "get" : "list";
    const verb = method === "GET" ? readVerb : resource === "queryjobs" && JOB_WRITES[method];
    if (resource && verb) return require(verb, resource, namespace && decodeURIComponent(namespace));
    const message = `A token bound to the audience "${AUDIENCE}" can run jobs and read resources, but cannot ${method} ${resource ?? path}. Use a token that the Kubernetes API server accepts.`;
    throw new KubeError({ code: 403, reason: "Forbidden", message });
  };
}
