import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Refusal } from "../../../src/jobs/errors.js";
import type { KubeClient } from "../../kube/client.js";
import { GROUP } from "../../resources/kinds.js";
import { ApiError } from "../errors.js";
import type { Authenticator, Caller, Identity, Right } from "./caller.js";
import { AUDIENCE, createDelegationGuard } from "./delegation.js";

/** A revoked token or right works for this much longer. */
const YES_MS = 10_000;
/** Short, so that a new RoleBinding works almost at once. */
const NO_MS = 1000;
const MAX_REMEMBERED = 10_000;
/** Anyone can send tokens, and each new one costs the API server a request. */
const MAX_TOKEN_REVIEWS_AT_ONCE = 64;
const TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews";
const ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";

interface Review {
  authenticated?: boolean;
  user?: Identity;
  audiences?: string[];
  allowed?: boolean;
  /** Set by the operator: the token is valid only for its audience, so the API server would refuse it. */
  isDelegated?: boolean;
}

/** Asks Kubernetes who a token's owner is and what they may do, and briefly remembers the answers. */
export class Access {
  private readonly reviews = new LRUCache<string, Promise<Review>>({ max: MAX_REMEMBERED, ttl: YES_MS });
  private tokenReviews = 0;

  constructor(private readonly client: KubeClient) {}

  readonly byBearerToken: Authenticator = ({ headers }) => {
    const [, token] = /^Bearer +([!-~]+)$/i.exec(headers.authorization ?? "") ?? [];
    return token === undefined ? undefined : this.ownerOf(token);
  };

  /** With no `client`, the operator's own acts for the caller, after an access review of each request. */
  callerOf({ username: user, uid, groups = [], extra }: Identity, client?: KubeClient): Caller {
    const isAllowed = async (attributes: object): Promise<boolean> => {
      const spec = { user, uid, groups, extra, ...attributes };
      const { allowed = false } = await this.remembered(spec, () => this.ask(ACCESS_REVIEWS, spec));
      return allowed;
    };
    const can: Caller["can"] = (verb, resource, namespace) =>
      isAllowed({ resourceAttributes: { group: GROUP, verb, resource, namespace } });
    const require: Caller["require"] = async (...right) => {
      if (!(await can(...right))) throw denied(user, right);
    };
    const requireMetrics = async (): Promise<void> => {
      if (await isAllowed({ nonResourceAttributes: { verb: "get", path: "/metrics" } })) return;
      const message = `Access Denied: User ${user} may not get /metrics. The role fairslot-metrics-reader may.`;
      throw new Refusal("accessDenied", message);
    };
    client ??= this.client.withGuard(createDelegationGuard({ require }));
    return { user, groups, client, can, require, requireMetrics };
  }

  private async ownerOf(token: string): Promise<Caller> {
    const { authenticated, user, isDelegated } = await this.remembered({ token }, () =>
      this.reviewToken(token),
    );
    if (!authenticated || !user) {
      throw new ApiError(401, "authError", "Kubernetes does not accept this token. It may have expired.");
    }
    return this.callerOf(user, isDelegated ? undefined : this.client.withToken(token));
  }

  private async reviewToken(token: string): Promise<Review> {
    if (this.tokenReviews >= MAX_TOKEN_REVIEWS_AT_ONCE) {
      throw new Refusal("backendError", "Too many new tokens are being checked. Try again.");
    }
    this.tokenReviews++;
    try {
      const review = await this.ask(TOKEN_REVIEWS, { token });
      if (review.authenticated) return review;
      const bound = await this.ask(TOKEN_REVIEWS, { token, audiences: [AUDIENCE] });
      return bound.audiences?.includes(AUDIENCE) ? { ...bound, isDelegated: true } : review;
    } finally {
      this.tokenReviews--;
    }
  }

  private async ask(path: string, spec: object): Promise<Review> {
    try {
      return (await this.client.request<{ status: Review }>("POST", path, { body: { spec } })).status;
    } catch (cause) {
      // Whatever the operator was told, it says nothing of the caller's rights.
      throw new ApiError(503, "backendError", "The operator cannot check credentials now.", { cause });
    }
  }

  /** Requests that ask the same at the same time share one review. Keys are hashes, so no token is kept. */
  private remembered(question: object, ask: () => Promise<Review>): Promise<Review> {
    const key = createHash("sha256").update(JSON.stringify(question)).digest("base64");
    const known = this.reviews.get(key);
    if (known) return known;
    const review = ask();
    this.reviews.set(key, review);
    review.then(
      ({ authenticated, allowed }) => {
        if (!authenticated && !allowed) this.reviews.set(key, review, { ttl: NO_MS });
      },
      () => this.reviews.delete(key),
    );
    return review;
  }
}

function denied(user: string, right: Right): Refusal {
  const [verb, resource, namespace] = right;
  const where = namespace === undefined ? "in the whole cluster" : `in project ${namespace}`;
  return new Refusal(
    "accessDenied",
    `Access Denied: User ${user} may not ${verb} ${resource}.${GROUP} ${where}. The role ${leastRoleWith(right)} may.`,
  );
}

function leastRoleWith([verb, resource, namespace]: Right): string {
  if (resource === "projectdata") return "fairslot-admin";
  if (namespace !== undefined) return "fairslot-job-user";
  return verb === "get" || verb === "list" ? "fairslot-resource-viewer" : "fairslot-resource-editor";
}
