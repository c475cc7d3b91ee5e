import { expect, test } from "vitest";
import { createFailedJobError, getErrorResult } from "../../operator/server/bigquery/jobs/job-errors.js";
import { jobError } from "../../src/jobs/errors.js";

test.each([
  ["INSERT", "backendError", "backendError", "jobBackendError"],
  ["INSERT", "internalError", "internalError", "jobBackendError"],
  ["SCRIPT", "backendError", "scriptFailed", "scriptFailed"],
  ["SCRIPT", "invalidQuery", "invalidQuery", "invalidQuery"],
  ["INSERT", "outcomeUnknown", "outcomeUnknown", "outcomeUnknown"],
])(
  "a %s that failed with %s is shown as %s, and its results as %s",
  (statementType, reason, jobReason, resultsReason) => {
    const [record, error] = [{ statementType, startTime: 1 }, jobError(reason, "Failed.")];
    expect(getErrorResult(record, error).reason).toBe(jobReason);
    expect(createFailedJobError(record, error)).toMatchObject({ code: 400, reason: resultsReason });
  },
);
