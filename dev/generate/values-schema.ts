import { z } from "zod";
import { ASSIGNMENT } from "../../operator/resources/assignment.js";
import type { Definition } from "../../operator/resources/definition.js";
import { ENGINE } from "../../operator/resources/engine.js";
import { ORGANIZATION_OPTIONS, PROJECT_OPTIONS } from "../../operator/resources/options.js";
import { QUOTA_POLICY } from "../../operator/resources/quota-policy.js";
import { RESERVATION } from "../../operator/resources/reservation.js";

const text = z.string();
const name = z.string().min(1);
const labels = z.record(text, text);
const enabled = z.boolean();
/** Passed on to Kubernetes, which checks it. */
const passedOn = z.record(text, z.unknown());
const bytes = z.string().regex(/^[0-9]+(\.[0-9]+)?[MGT]i?$/);

const specsOf = ({ schema }: Definition): z.ZodType => z.record(text, schema.shape.spec as z.ZodType);

const values = z.object({
  global: passedOn.optional(),
  image: z.object({
    repository: name,
    tag: text,
    pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    pullSecrets: z.array(z.object({ name })),
  }),
  engines: specsOf(ENGINE),
  reservations: specsOf(RESERVATION),
  assignments: specsOf(ASSIGNMENT),
  quotaPolicies: specsOf(QUOTA_POLICY),
  organizationOptions: specsOf(ORGANIZATION_OPTIONS),
  projectOptions: z.record(text, specsOf(PROJECT_OPTIONS)),
  createDefaultEngine: enabled,
  firstInstallHooks: enabled,
  replicas: z.int().min(0).max(9),
  resources: z.looseObject({ limits: z.looseObject({ memory: bytes }) }),
  persistence: z.object({
    size: bytes,
    storageClass: text,
    accessMode: z.enum(["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"]),
    existingClaim: text,
  }),
  listen: z.object({ host: text, port: z.int().min(1024).max(65_535) }),
  logLevel: z.enum(["trace", "debug", "info", "warn", "error"]),
  // Optional, because `helm upgrade --reuse-values` adds no new default.
  tls: z.object({ secretName: text, extraHosts: z.array(z.string().regex(/^[-a-z0-9.:*]+$/)).optional() }),
  shutdownGraceSeconds: z.int().min(0).max(86_400),
  rbac: z.object({
    secretNames: z.array(name),
    caSources: z.array(
      z.object({ namespace: name, secretName: name.optional(), configMapName: name.optional() }),
    ),
  }),
  cli: z.object({ groups: z.array(name) }),
  admission: z.object({ trustedCreators: z.array(name) }),
  serviceMonitor: z.object({ enabled, interval: name, labels }),
  prometheusRule: z.object({ enabled, labels }),
  dashboard: z.object({ enabled, labels }),
  networkPolicy: z.object({ enabled, from: z.array(passedOn), egress: z.array(passedOn) }),
  podDisruptionBudget: z.object({ enabled }),
  podSecurityContext: passedOn,
  extraArgs: z.array(text),
  extraEnv: z.array(passedOn),
  podAnnotations: labels,
  podLabels: labels,
  priorityClassName: text,
  nodeSelector: labels,
  tolerations: z.array(passedOn),
  affinity: passedOn,
});

/** The chart's values.schema.json. It refuses unknown keys, so that a misspelt one is not ignored. */
export function valuesSchema(): object {
  return z.toJSONSchema(values, {
    target: "draft-7",
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema.properties) jsonSchema.additionalProperties ??= false;
      delete jsonSchema.description;
      delete jsonSchema["x-kubernetes-validations"];
    },
  });
}
