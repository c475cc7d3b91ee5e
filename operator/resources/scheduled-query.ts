import { z } from "zod";
import { CONCURRENCY_POLICIES, MAX_ACTIVE_JOBS, MISSED_RUNS } from "../../src/schedules/next-step.js";
import { AGE, MESSAGE, READY, REASON, wide, type Definition } from "./definition.js";
import { observedGeneration, readyConditions, STATUS, timestamp, UNOBSERVED } from "./fields.js";
import { KINDS, type KubeObject, type ObjectMeta } from "./kinds.js";
import { jobRules, parameter, parameterList, queryJobSpec } from "./query-job-spec.js";
import { rules } from "./rules.js";

const scheduledParameter = parameter
  .extend({
    from: z
      .enum(["DueTime", "DueDate"])
      .optional()
      .describe("In place of a value: the run's due time as a TIMESTAMP, or its DATE in timeZone."),
  })
  .meta(rules({ rule: "!has(self.from) || !has(self.value)", message: "set from or value, not both" }));

const job = queryJobSpec
  .omit({ cancel: true })
  .extend({
    parameters: parameterList(scheduledParameter),
    ttlSecondsAfterFinished: queryJobSpec.shape.ttlSecondsAfterFinished.describe(
      "Deletes each job this long after it ends, even within the history limits.",
    ),
  })
  .meta(rules(...jobRules));

const historyLimit = z.int().min(0).max(100).default(3);

const spec = z.object({
  schedule: z
    .string()
    .max(200)
    .meta(
      rules({
        rule: "self.trim().matches('^(@(hourly|daily|weekly|monthly|yearly)|[-*,/0-9]+([[:space:]]+[-*,/?#0-9A-Za-z]+){4})$')",
        message:
          "must be five cron fields (minute, hour, day, month, weekday), or @hourly, @daily, @weekly, @monthly or @yearly",
      }),
    )
    .describe("When it is due, in cron's five fields or as @hourly, @daily, @weekly, @monthly or @yearly."),
  timeZone: z
    .string()
    .min(1)
    .max(64)
    .meta(
      rules({
        rule: "!self.contains(':') && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
        message: "must be an IANA time zone, such as Europe/Oslo",
      }),
    )
    .default("UTC")
    .describe("The IANA time zone in which schedule is read."),
  jitterSeconds: z
    .int()
    .min(0)
    .max(24 * 60 * 60)
    .default(60)
    .describe(
      "Jobs start up to this long after their due time, by a delay that the namespace and name fix. 0: on time.",
    ),
  concurrencyPolicy: z
    .enum(CONCURRENCY_POLICIES)
    .default("Forbid")
    .describe(
      `If an earlier job has not ended: Forbid waits for it, Allow starts beside it (${MAX_ACTIVE_JOBS} at most), and Replace cancels it.`,
    ),
  missedRuns: z
    .enum(MISSED_RUNS)
    .default("RunAll")
    .describe(
      "If several due times have passed: RunAll gives each a job, oldest first, and RunLatest only the last. Replace implies RunLatest.",
    ),
  suspend: z
    .boolean()
    .optional()
    .describe("While true, due times pass without a job, for good. Active jobs finish, and runNow works."),
  runNow: timestamp
    // The format alone lets through spellings that JavaScript cannot read.
    .regex(/^[12][-0-9]{9}T[:0-9]{8}([.][0-9]+)?(Z|[-+][01][0-9]:[0-5][0-9])$/)
    .optional()
    .describe(
      "Change it to run once, now, with this as the due time. A value that it is created with does nothing. A change is refused until the previous run has its job.",
    ),
  successfulJobsHistoryLimit: historyLimit.describe("How many jobs that succeeded are kept."),
  failedJobsHistoryLimit: historyLimit.describe("How many jobs that failed or were cancelled are kept."),
  job: job.describe("The spec of each QueryJob. A change applies to later jobs."),
});

const status = z.object({
  observedGeneration,
  nextStartTime: timestamp.optional().describe("When the next job starts, jitter included."),
  activeJobs: z.int().optional().describe("Its jobs that are waiting or running."),
  lastJob: z.string().optional().describe("The QueryJob that it created last."),
  lastResult: z
    .object({
      job: z.string().describe("The QueryJob's name."),
      reason: z.string().describe("Succeeded, or the reason for which it failed."),
      endTime: timestamp.describe("When it ended."),
    })
    .optional()
    .describe("The job that ended last."),
  lastSuccessfulTime: timestamp.optional().describe("When a job last succeeded."),
  lastRunNow: timestamp.optional().describe("The spec.runNow that was dealt with last."),
  manualRuns: z.int().optional().describe("How many jobs spec.runNow has asked for. It numbers their names."),
  handledUntil: timestamp.optional().describe("No due time up to this one gets a job again."),
  timetable: z.string().optional().describe("The schedule and zone in force. Absent: none is."),
  conditions: readyConditions,
});

export type ScheduledQuerySpec = z.output<typeof spec>;
export type ScheduledQueryStatus = z.output<typeof status>;
export interface ScheduledQuery extends KubeObject {
  metadata: ObjectMeta & { namespace: string };
  spec: ScheduledQuerySpec;
  status: ScheduledQueryStatus;
}

export const SCHEDULED_QUERY: Definition = {
  kind: KINDS.ScheduledQuery,
  shortNames: ["sq"],
  schema: z
    .object({
      spec: spec.describe("What to run, and when."),
      status: status.default(UNOBSERVED).describe(STATUS),
    })
    .meta(
      rules(
        {
          rule: "size(self.metadata.name) <= 63",
          message: "choose a name of at most 63 characters: it becomes a label on its jobs",
        },
        {
          rule: `!has(self.spec.runNow) || (has(oldSelf.spec.runNow)
          ? self.spec.runNow == oldSelf.spec.runNow || (has(oldSelf.status.lastRunNow) && oldSelf.status.lastRunNow == oldSelf.spec.runNow)
          : !has(oldSelf.status.lastRunNow) || oldSelf.status.lastRunNow != self.spec.runNow)`.replace(
            /\s+/g,
            " ",
          ),
          message:
            "the previous change of runNow has not been handled yet: wait until status.lastRunNow shows it, or remove runNow to withdraw its run",
        },
      ),
    )
    .describe(
      "A ScheduledQuery creates one QueryJob for each due time. Deleting it deletes its jobs, and so cancels them.",
    ),
  columns: [
    { name: "Schedule", type: "string", jsonPath: ".spec.schedule" },
    { name: "Zone", type: "string", jsonPath: ".spec.timeZone" },
    READY,
    REASON,
    { name: "Active", type: "integer", jsonPath: ".status.activeJobs" },
    { name: "Last-Result", type: "string", jsonPath: ".status.lastResult.reason" },
    { name: "Next", type: "string", jsonPath: ".status.nextStartTime" },
    AGE,
    wide(MESSAGE),
  ],
};
