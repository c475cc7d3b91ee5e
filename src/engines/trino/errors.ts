import type { QueryError } from "trino-client";
import type { ErrorReason } from "../../jobs/errors.js";
import { type Failed, failed } from "../engine.js";

/** By the error's name. A missing column or function is a fault of the query, as in BigQuery. */
const BY_NAME: [RegExp, ErrorReason][] = [
  [/^((CATALOG|SCHEMA|TABLE|ROLE)_)?NOT_FOUND$/, "notFound"],
  [/^((CATALOG|SCHEMA|TABLE|ROLE)_)?ALREADY_EXISTS$/, "duplicate"],
  [/^(PERMISSION_DENIED|READ_ONLY_VIOLATION|QUERY_REJECTED)$/, "accessDenied"],
  [/^EXCEEDED_TIME_LIMIT$/, "timeout"],
  [/^(PAGE_TOO_LARGE|EXCEEDED_FUNCTION_MEMORY_LIMIT)$/, "resourcesExceeded"],
  [/^(USER_CANCELED|ADMINISTRATIVELY_KILLED)$/, "stopped"],
  [/^GENERIC_INTERNAL_ERROR$/, "internalError"],
];

const BY_TYPE: Record<string, ErrorReason> = {
  USER_ERROR: "invalidQuery",
  INSUFFICIENT_RESOURCES: "resourcesExceeded",
};

/** Errors that Trino gives before it runs anything, and who must wait them out. */
export const TURNED_AWAY: Record<string, "engine" | "project"> = {
  SERVER_STARTING_UP: "engine",
  QUERY_QUEUE_FULL: "project",
};

/** The errors for a name that resolves to no table. A name of four parts is a syntax error. */
export const NO_SUCH_TABLE =
  /^((CATALOG|SCHEMA|TABLE)_NOT_FOUND|MISSING_(CATALOG|SCHEMA)_NAME|SYNTAX_ERROR)$/;

/** `firstLine` is where the statement starts in the job's SQL. */
export function failureOf({ message, errorName, errorType }: QueryError, firstLine = 1): Failed {
  const reason = BY_NAME.find(([name]) => name.test(errorName))?.[1] ?? BY_TYPE[errorType] ?? "backendError";
  const placed = (message || errorType).replace(
    /^line (\d+):\d+/,
    (_, line: string) => `line ${Number(line) + firstLine - 1}`,
  );
  return failed(reason, `${placed} (${errorName})`);
}
