import type { FastifyRequest } from "fastify";
import type { KubeClient } from "../../kube/client.js";

/** A user, as Kubernetes' reviews describe one. */
export interface Identity {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** A verb on a resource of the group fairslot.dev. With no namespace: in all of them. */
export type Right = [verb: string, resource: string, namespace?: string];

/** Whoever sent a request. Kubernetes' RBAC decides what they may do. */
export interface Caller {
  user: string;
  groups: string[];
  /** Does only what the caller's own rights allow. */
  client: KubeClient;
  can(...right: Right): Promise<boolean>;
  /** Rejects with `accessDenied` unless they can. */
  require(...right: Right): Promise<void>;
  /** Rejects with `accessDenied` unless they may get the non-resource URL /metrics. */
  requireMetrics(): Promise<void>;
}

/** One way to prove who is calling. Undefined if the request does not try this way; rejects if it fails. */
export type Authenticator = (request: FastifyRequest) => Promise<Caller> | undefined;
