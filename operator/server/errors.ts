import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { type JobError, Refusal } from "../../src/jobs/errors.js";
import { KubeError } from "../kube/client.js";

export const JSON_TYPE = "application/json; charset=UTF-8";

/** Google's Node client finds the reason of a 403, and so retries it, only in a body that it has not parsed yet. */
const UNPARSED_JSON_TYPE = "application/vnd.fairslot.error+json; charset=UTF-8";
const NODE_CLIENT = "gcloud-node-bigquery/";

/** The name and number that Google's APIs give each HTTP status. */
const RPC_STATUSES: Record<number, [name: string, code: number]> = {
  400: ["INVALID_ARGUMENT", 3],
  401: ["UNAUTHENTICATED", 16],
  403: ["PERMISSION_DENIED", 7],
  404: ["NOT_FOUND", 5],
  408: ["DEADLINE_EXCEEDED", 4],
  409: ["ALREADY_EXISTS", 6],
  429: ["RESOURCE_EXHAUSTED", 8],
  499: ["CANCELLED", 1],
  500: ["INTERNAL", 13],
  501: ["UNIMPLEMENTED", 12],
  503: ["UNAVAILABLE", 14],
};

const KUBERNETES_REFUSALS: Record<number, [code: number, reason: string]> = {
  401: [401, "authError"],
  403: [403, "accessDenied"],
  404: [404, "notFound"],
  409: [409, "duplicate"],
};

/** A failure with any status and reason. For one of a job's own reasons, `Refusal` knows the status. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** A cancelled job's code is 200, which a client would take for success. */
  static of({ code, reason, message }: JobError): ApiError {
    return new ApiError(code < 400 ? 499 : code, reason, message);
  }

  get rpcStatus(): [name: string, code: number] {
    return RPC_STATUSES[this.reason === "notImplemented" ? 501 : this.code] ?? ["INVALID_ARGUMENT", 3];
  }
}

/** Answers with BigQuery's error body, whatever went wrong. */
export function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const failure = (request.failure = apiErrorOf(error, request));
  const { code, reason, message } = failure;
  if (code === 401) void reply.header("www-authenticate", "Bearer");
  const body = {
    code,
    message,
    errors: [{ domain: "global", reason, message }],
    status: failure.rpcStatus[0],
  };
  const toRetry = reason === "rateLimitExceeded" && request.headers["user-agent"]?.includes(NODE_CLIENT);
  void reply
    .removeHeader("content-length")
    .code(code)
    .type(toRetry ? UNPARSED_JSON_TYPE : JSON_TYPE)
    .send({ error: body });
}

export function apiErrorOf(error: unknown, request: FastifyRequest): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof Refusal) return ApiError.of(error.error);
  if (error instanceof KubeError) {
    const [code, reason] = error.transient
      ? [503, "backendError"]
      : (KUBERNETES_REFUSALS[error.status] ?? [400, "invalid"]);
    return new ApiError(code, reason, error.message);
  }
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) {
    return new ApiError(
      413,
      "invalid",
      `The request's body may hold ${request.routeOptions.bodyLimit} bytes.`,
    );
  }
  if (statusCode < 500) return new ApiError(statusCode, "invalid", message);
  return new ApiError(500, "internalError", "An internal error occurred. The operator's log has more.", {
    cause: error,
  });
}
