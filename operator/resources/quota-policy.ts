import { z } from "zod";
import { QUOTA_NAMES, type QuotaName, QUOTAS } from "../../src/quotas/catalogue.js";
import { BYTES_PATTERN, COUNT_PATTERN } from "../../src/quotas/quantity.js";
import { describeDefault } from "../../src/quotas/wording.js";
import { assignee } from "./assignment.js";
import { AGE, MESSAGE, READY, REASON, wide, type Definition } from "./definition.js";
import { observedGeneration, readyConditions, STATUS, UNOBSERVED } from "./fields.js";
import { KINDS, type KubeObject } from "./kinds.js";
import { rules } from "./rules.js";

type Limit = z.ZodOptional<z.ZodType<number | string>>;

function limitOf(name: QuotaName): Limit {
  const { what, unit } = QUOTAS[name];
  const [pattern, forms] =
    unit === "bytes"
      ? [BYTES_PATTERN, "a number of bytes, a size such as 500Gi or 1TB"]
      : [COUNT_PATTERN, "a whole number from 0 up"];
  const rule = {
    rule: `type(self) == int ? self >= 0 : self.matches('${pattern}')`,
    message: `must be ${forms}, or unlimited`,
  };
  return z
    .union([z.int(), z.string()])
    .meta({ "x-kubernetes-int-or-string": true, ...rules(rule) })
    .optional()
    .describe(`${what}. Set nowhere: ${describeDefault(name)}.`);
}

const limits = z.object(
  Object.fromEntries(QUOTA_NAMES.map((name) => [name, limitOf(name)])) as Record<QuotaName, Limit>,
);

const spec = z.object({
  assignee: assignee.describe(
    "Whose quotas. Each project has the limits to itself. For each limit a project comes before a selector, " +
      "and a selector before the organization; at one level the older wins.",
  ),
  limits: limits
    .optional()
    .describe("New limits, each a number or unlimited. One that is left out is inherited."),
  paused: z
    .boolean()
    .optional()
    .describe(
      "When true, running jobs finish, other jobs wait, and streaming is refused. " +
        "False exempts the assignee from a wider policy's pause.",
    ),
});

const status = z.object({
  observedGeneration,
  notEnforced: z
    .array(
      z.object({
        quota: z.string().describe("One of this policy's limits."),
        engine: z.string().describe("An Engine that cannot enforce it."),
        message: z.string().describe("Why not."),
      }),
    )
    .optional()
    .describe("Where its limits have no effect."),
  conditions: readyConditions,
});

type QuotaPolicySpec = z.output<typeof spec>;
export type QuotaPolicyStatus = z.output<typeof status>;
export interface QuotaPolicy extends KubeObject {
  spec: QuotaPolicySpec;
  status: QuotaPolicyStatus;
}

export const QUOTA_POLICY: Definition = {
  kind: KINDS.QuotaPolicy,
  shortNames: ["qpol"],
  schema: z
    .object({
      spec: spec.describe("Whose quotas change, and how."),
      status: status.default(UNOBSERVED).describe(STATUS),
    })
    .describe(
      "A QuotaPolicy changes quotas, turns them off, or pauses projects. It is cluster-scoped, so that a team cannot raise its own.",
    ),
  columns: [
    { name: "Assignee", type: "string", jsonPath: ".spec.assignee" },
    { name: "Paused", type: "boolean", jsonPath: ".spec.paused" },
    READY,
    REASON,
    AGE,
    wide(MESSAGE),
  ],
};
