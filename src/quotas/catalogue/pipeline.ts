import { DAY_MS } from "../../time.js";
import type { Quota } from "../quota.js";
import { GB, refillingIn, TIB } from "./units.js";

const DAILY = { limiter: refillingIn(DAY_MS), per: ["project"], reason: "quotaExceeded" } as const;
const DAILY_JOBS = { ...DAILY, unit: "jobs", limit: 100_000, notes: "Failed ones count." } as const;

export const PIPELINE_QUOTAS = {
  loadJobsPerDay: {
    ...DAILY_JOBS,
    what: "Load jobs",
    message: "Quota exceeded: Your project exceeded quota for imports per project.",
    remedy: "Load many files with one job.",
  },
  copyJobsPerDay: {
    ...DAILY_JOBS,
    what: "Copy jobs",
    message: "Quota exceeded: Your project exceeded quota for copies per project.",
    remedy: "Copy less often.",
  },
  extractJobsPerDay: {
    ...DAILY_JOBS,
    what: "Extract jobs",
    message: "Quota exceeded: Your project exceeded quota for extracts per project.",
    remedy: "Extract less often.",
  },
  extractBytesPerDay: {
    ...DAILY,
    what: "Bytes that on-demand extract jobs process",
    unit: "bytes",
    limit: 50 * TIB,
    onDemandOnly: "PIPELINE",
    message: "Quota exceeded: Your usage exceeded quota for ExtractBytesPerDay.",
    remedy: "Give the project an Assignment with jobType PIPELINE, whose jobs do not count.",
  },
  csvWithQuotedNewlinesBytes: {
    what: "One CSV file with quoted newlines",
    limiter: { kind: "size" },
    unit: "bytes",
    limit: 4 * GB,
    per: [],
    reason: "invalid",
    message:
      "Input CSV files are not splittable and at least one of the files is larger than the maximum allowed size. " +
      "Size is: {amount}.",
    remedy: "Split the file.",
  },
  stagedFileBytes: {
    what: "Files of load and extract jobs on the operator's disk",
    limiter: { kind: "size" },
    unit: "bytes",
    limit: 10 * GB,
    per: ["project"],
    reason: "quotaExceeded",
    message: "Quota exceeded: Your project exceeded quota for files held for load and extract jobs.",
    remedy: "Move less at a time, or wait for the project's other such jobs to end.",
    notes: "BigQuery has no such quota. It counts uploads, fetched objects and extracts that await download.",
  },
} as const satisfies Record<string, Quota>;
