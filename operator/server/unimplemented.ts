import type { FastifyRequest } from "fastify";
import { ApiError } from "./errors.js";

const BIGQUERY_PATH =
  /^(?:\/upload)?\/bigquery\/v2\/projects\/[^/]+(?:\/datasets\/[^/]+(?=\/))?\/(datasets|tables|models|routines|jobs)(\/[^/:]+(?:\/delete)?)?$/;
const COLLECTION_METHODS: Record<string, string | undefined> = { GET: "list", POST: "insert" };
const ITEM_METHODS: Record<string, string | undefined> = {
  GET: "get",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};

/** The status is 400: clients take 404 to mean that the resource is already gone, and some retry every 5xx. */
export function createUnimplementedError({ method, url, headers }: FastifyRequest): ApiError {
  // Google's Java client sends PATCH as a POST with this header.
  const verb = headers["x-http-method-override"]?.toString().slice(0, 16) ?? method;
  const [path = ""] = url.split("?", 1);
  const [, collection, item] = BIGQUERY_PATH.exec(path) ?? [];
  const action = collection && (item ? ITEM_METHODS : COLLECTION_METHODS)[verb];
  const upload = path.startsWith("/upload/") ? " with an upload" : "";
  const call = action ? `${collection}.${action}${upload} (${verb} ${path})` : `${verb} ${path}`;
  return new ApiError(400, "notImplemented", `fairslot does not implement ${call}. Nothing was changed.`);
}
