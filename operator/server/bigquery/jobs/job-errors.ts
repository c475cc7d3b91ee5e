import type { JobRecord } from "../../../../src/history/record.js";
import { describeLostRows } from "../../../../src/history/results/lost-rows.js";
import type { JobError } from "../../../../src/jobs/errors.js";
import { ADMIN_DDL } from "../../../../src/sql/statement.js";
import { ApiError } from "../../errors.js";

/** On these reasons Google's Go client polls a job for ever, and the Python client submits its SQL again. */
const RETRIED_REASONS = new Set(["backendError", "internalError", "rateLimitExceeded"]);
/** The statement types that can stand for several transactions. */
const SCRIPT_TYPES = new Set(["SCRIPT", "UNKNOWN", ADMIN_DDL]);

/** Clients send a request again after a 408 or a 5xx. The job's end will not change, and its SQL must not run twice. */
export function errorOfJob(error: JobError): ApiError {
  return ApiError.of(error.code === 408 || error.code >= 500 ? { ...error, code: 400 } : error);
}

/** Returns `status.errorResult`. A script may have committed some statements, so no client may submit it again. */
export function getErrorResult(record: JobRecord, error: JobError): Pick<ApiError, "reason" | "message"> {
  const { reason, message } = error;
  const mayHaveCommitted = SCRIPT_TYPES.has(record.statementType) && record.startTime !== undefined;
  return mayHaveCommitted && RETRIED_REASONS.has(reason)
    ? { reason: "scriptFailed", message: `${reason}: ${message}` }
    : { reason, message };
}

/** Returns the reply to a request for the rows of a job that ended with `error`. */
export function createFailedJobError(record: JobRecord, error: JobError): ApiError {
  const { reason, message } = getErrorResult(record, error);
  if (RETRIED_REASONS.has(reason)) return new ApiError(400, "jobBackendError", `${reason}: ${message}`);
  return reason === error.reason ? errorOfJob(error) : new ApiError(400, reason, message);
}

/** Returns the reply when the rows of a job that succeeded cannot be read, for the reason in `cause`. */
export function createUnreadableRowsError(record: JobRecord, cause: ApiError): ApiError {
  const { name, state, statementType, destinationTable } = record;
  const isRead = statementType === "SELECT" && destinationTable === undefined;
  if (isRead || state !== "DONE" || RETRIED_REASONS.has(cause.reason)) return cause;
  // The result store's own messages already say that the job committed.
  const message = cause.message.startsWith(`Job ${name} succeeded`)
    ? cause.message
    : describeLostRows(name, `cannot be read: ${cause.message.replace(/\.$/, "")}`);
  return new ApiError(400, "resultUnavailable", message);
}
