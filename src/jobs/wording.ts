import type { JobQuotas } from "../quotas/job-quotas.js";
import { jobsUnder } from "../quotas/queues.js";
import type { Refusal, Wait } from "../scheduler/verdicts.js";
import { type JobError, jobError } from "./errors.js";
import type { Job, Note } from "./job.js";

/** Where a job is. */
export interface Whereabouts {
  project: string;
  engine: string;
  /** Left out: on-demand. */
  reservation?: string;
}

export function poolName({ project, reservation }: Whereabouts): string {
  return reservation ? `reservation "${reservation}"` : `the on-demand pool of project "${project}"`;
}

function cause(wait: Wait, where: Whereabouts): string {
  const pool = poolName(where);
  const engine = `engine "${where.engine}"`;
  const project = `project "${where.project}"`;
  const jobs = "limit" in wait ? `is running ${wait.running} of ${wait.limit}` : "";
  switch (wait.kind) {
    case "engineMissing":
      return `${engine} does not exist. Create it, or cancel the job and submit it to another`;
    case "engineHeld":
      return `${engine} has stopPolicy Hold`;
    case "engineUnavailable":
      return `${engine} is unavailable: ${wait.detail}`;
    case "reservationMissing":
      return `assignment "${wait.assignment}" names reservation "${wait.reservation}", which does not exist`;
    case "reservationHeld":
      return `${pool} has stopPolicy Hold`;
    case "onDemandOff":
      return `${project} has no Assignment on ${engine}, where on-demand is off`;
    case "projectBlocked":
    case "projectPaused":
      return wait.detail;
    case "keyLimit":
      return `${project} ${jobs} ${jobsUnder(wait.key)}`;
    case "rateLimit":
      return `table ${wait.key.id} has had too many table update operations (${wait.key.kind}), so its jobs start as that rate allows`;
    case "projectConcurrency":
      return `${project} ${jobs} jobs in ${pool} (schedulingPolicy)`;
    case "targetJobConcurrency":
      return `${pool} ${jobs} jobs (targetJobConcurrency)`;
    case "maxSlotsPerProject":
      return `${pool} ${jobs} jobs (onDemand.maxSlotsPerProject)`;
    case "batchConcurrency":
      return `${pool} ${jobs} batch jobs (batchConcurrency)`;
    case "poolConcurrency":
      return `${pool} ${jobs} jobs (as many as its slots allow)`;
    case "engineConcurrency":
      return `${engine} ${jobs} jobs (its concurrency)`;
  }
}

const sentence = (text: string): string => (text.endsWith(".") ? text : `${text}.`);

export const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
export const uncapitalized = (word: string): string => word.charAt(0).toLowerCase() + word.slice(1);

export function waitNote(wait: Wait, where: Whereabouts): Note {
  return { reason: capitalized(wait.kind), message: sentence(`Waiting: ${cause(wait, where)}`) };
}

export function runningNote(where: Whereabouts, attempt: number): Note {
  const again = attempt > 1 ? ` (attempt ${attempt}: the last was interrupted, and left nothing behind)` : "";
  return { reason: "Running", message: `Running in ${poolName(where)}${again}.` };
}

/** The reason of a job that was found to have committed after an interruption. */
export const RECOVERED = "Recovered";

export function recoveringNote(cause: string): Note {
  return {
    reason: "Recovering",
    message: sentence(`Interrupted, and its outcome cannot be asked yet: ${cause}`),
  };
}

export function unknownOutcome({ kind }: Pick<Job, "kind">, interruption: string): JobError {
  const [doubt, place] =
    kind === "EXTRACT"
      ? ["there is no telling whether it wrote its file", "its destination"]
      : ["the engine cannot say whether its writes took effect", "its tables"];
  return jobError(
    "outcomeUnknown",
    `The job was interrupted, and ${doubt}. It is not run again: check ${place} before you submit it anew. The cause: ${interruption}`,
  );
}

export function refusalError(refusal: Refusal, where: Whereabouts, quotas: JobQuotas): JobError {
  switch (refusal.kind) {
    case "queueFull":
    case "keyQueueFull":
      return quotas.queueError(refusal, where);
    case "queueTimeout":
      return jobError(
        "queueTimeout",
        sentence(
          `The job did not start within its queue timeout of ${refusal.timeoutMs} ms: ${cause(refusal.wait, where)}`,
        ),
      );
    case "queueingOff":
      return jobError(
        "ADMISSION_DENIED",
        sentence(
          `Queueing is off (a queue timeout of -1), and the job cannot start at once: ${cause(refusal.wait, where)}`,
        ),
      );
    case "reservationDeleted":
      return jobError(
        "queueTimeout",
        `Reservation "${refusal.reservation}" was deleted while the job waited in it.`,
      );
  }
}
