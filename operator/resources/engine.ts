import { z } from "zod";
import { AGE, LOAD, MESSAGE, READY, REASON, wide, type Definition } from "./definition.js";
import {
  count,
  load,
  namespaceName,
  objectName,
  observedGeneration,
  readyConditions,
  STATUS,
  stopPolicy,
  UNOBSERVED,
} from "./fields.js";
import { KINDS, type KubeObject } from "./kinds.js";
import { exactlyOneOf, rules } from "./rules.js";

const megabytes = z.int().min(64).max(100_000_000);
const identifier = z.string().min(1).max(255);

const credentialsSecretName = objectName.default("fairslot-credentials");

const ca = z
  .object({
    secretName: objectName.optional().describe("The Secret that holds the certificates."),
    configMapName: objectName.optional().describe("The ConfigMap that holds the certificates."),
    namespace: namespaceName.describe("The namespace of that Secret or ConfigMap."),
    key: z
      .string()
      .min(1)
      .max(253)
      .default("ca.crt")
      .describe("The key whose value is the certificates, in PEM."),
  })
  .meta(
    rules(exactlyOneOf(["secretName", "configMapName"], "set exactly one of secretName and configMapName")),
  )
  .describe("The authority that signed the server's certificate. Left out: those that Node.js trusts.");

const duckdb = z
  .object({
    memoryLimitMb: megabytes
      .optional()
      .describe(
        "MiB of memory for all projects together. Left out: a share of the operator's own limit, at most 60%.",
      ),
    projectMemoryLimitMb: megabytes
      .optional()
      .describe(
        "MiB of memory for one project, past which its queries spill to disk. Left out: a share of memoryLimitMb.",
      ),
  })
  .meta(
    rules({
      rule: "!has(self.memoryLimitMb) || !has(self.projectMemoryLimitMb) || self.projectMemoryLimitMb <= self.memoryLimitMb",
      message: "projectMemoryLimitMb may not be above memoryLimitMb",
    }),
  );

const postgres = z
  .object({
    host: z
      .string()
      .min(1)
      .max(253)
      .meta(
        rules({
          rule: "self.matches('^[A-Za-z0-9_.-]+$') || isIP(self)",
          message: "must be a host name or an IP address alone, with no scheme, port or path",
        }),
      )
      .describe("The server's host name or IP address."),
    port: z.int().min(1).max(65_535).default(5432).describe("The server's port."),
    database: identifier.describe("The database, unless a project's Secret names another."),
    sslMode: z
      .enum(["verify-full", "require", "disable"])
      .default("verify-full")
      .describe(
        "verify-full checks the server's certificate and name, require only encrypts, and disable does neither.",
      ),
    ca: ca.optional(),
    credentialsSecretName: credentialsSecretName.describe(
      "The Secret, in each job's own namespace, with the keys username, password and optionally database.",
    ),
    maxConnections: count(1)
      .optional()
      .describe(
        "The most connections that the operator opens to the server. Left out: most of those that are free.",
      ),
  })
  .meta(
    rules({
      rule: "!has(self.ca) || self.sslMode == 'verify-full'",
      message: "ca is only checked under sslMode verify-full: set that, or remove ca",
    }),
  );

const trino = z
  .object({
    url: z
      .string()
      .max(2048)
      .meta(
        rules({
          rule: "self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')",
          message: "must be an http:// or https:// address with no user, password or query",
        }),
      )
      .describe("The coordinator's address, such as https://trino.data.svc:8443."),
    catalog: identifier.optional().describe("The catalog of table names that give none."),
    schema: identifier.optional().describe("The schema of table names that give none."),
    ca: ca.optional(),
    credentialsSecretName: credentialsSecretName.describe(
      "The Secret, in each job's own namespace, with the keys username and optionally password.",
    ),
  })
  .meta(
    rules({
      rule: "!has(self.ca) || self.url.startsWith('https:')",
      message: "ca is only checked for an https:// url: use one, or remove ca",
    }),
  );

const storage = z.object({
  endpoint: z
    .string()
    .max(2048)
    .regex(/^https?:\/\/[^/@?# ]+\/?$/)
    .describe("The server, such as https://s3.eu-west-1.amazonaws.com. Buckets are addressed by path."),
  region: z
    .string()
    .max(63)
    .regex(/^[a-z0-9][-a-z0-9]*$/)
    .default("us-east-1")
    .describe("The region for which requests are signed."),
  credentialsSecretName: objectName
    .default("fairslot-storage")
    .describe(
      "The Secret, in each job's own namespace, with the keys accessKeyId, secretAccessKey and optionally sessionToken.",
    ),
});

const spec = z
  .object({
    slots: count(1)
      .optional()
      .describe(
        "Threads of compute in the whole engine. Only duckdb may leave it out, for the operator's CPUs.",
      ),
    concurrency: z
      .object({
        min: count(1).optional().describe("It never goes below this, unless the engine cannot take as many."),
        max: count(1).optional().describe("It never goes above this."),
      })
      .meta(
        rules({
          rule: "!has(self.min) || !has(self.max) || self.min <= self.max",
          message: "min may not be above max",
        }),
      )
      .optional()
      .describe("Bounds on how many jobs the engine runs at once. Equal bounds pin the number."),
    onDemand: z
      .object({
        enabled: z
          .boolean()
          .default(true)
          .describe("When false, a job with no reservation waits for an Assignment."),
        maxSlotsPerProject: count(1)
          .optional()
          .describe("The most slots for one on-demand project. Left out: no cap."),
      })
      .default({ enabled: true })
      .describe("Capacity for projects that have no reservation: the slots that are unreserved or idle."),
    stopPolicy,
    shortReads: z
      .boolean()
      .default(true)
      .describe(
        "Starts a single SELECT that is known to have no effect at once, without storing RUNNING first. " +
          "When false, every job stores RUNNING first. Neither value lets a job take effect twice.",
      ),
    remoteFunctions: z
      .array(z.string().min(1).max(255))
      .max(256)
      .optional()
      .describe(
        "Functions that call other services, by name. Queries that name one share the quota remoteFunctionQueries.",
      ),
    storage: storage
      .optional()
      .describe("S3-compatible storage for load and extract jobs. Left out: s3:// URIs are refused."),
    duckdb: duckdb
      .optional()
      .describe("DuckDB inside the operator's pod, with a database for each project on its volume."),
    postgres: postgres.optional().describe("A PostgreSQL server."),
    trino: trino.optional().describe("A Trino cluster."),
  })
  .meta(
    rules(
      exactlyOneOf(
        ["duckdb", "postgres", "trino"],
        "set exactly one of duckdb, postgres and trino (for DuckDB's defaults, write duckdb: {})",
      ),
      {
        rule: "has(self.slots) || !(has(self.postgres) || has(self.trino))",
        message:
          "set slots to the number of threads that the server has for queries; only duckdb can leave it out",
        fieldPath: ".slots",
      },
      {
        rule: "has(self.duckdb) == has(oldSelf.duckdb) && has(self.postgres) == has(oldSelf.postgres)",
        message:
          "an Engine's type cannot change, since its jobs are written in that dialect: create another Engine",
      },
    ),
  );

const status = z.object({
  observedGeneration,
  slots: z.number().optional().describe("The engine's slots, as given or as found."),
  concurrency: z.int().optional().describe("How many jobs it may run at once now."),
  concurrencyReason: z.string().optional().describe("Why that number."),
  ...load,
  conditions: readyConditions,
});

export type CaSource = z.output<typeof ca>;
type EngineSpec = z.output<typeof spec>;
export type EngineStatus = z.output<typeof status>;
export interface Engine extends KubeObject {
  spec: EngineSpec;
  status: EngineStatus;
}

export const ENGINE: Definition = {
  kind: KINDS.Engine,
  shortNames: ["eng"],
  schema: z
    .object({
      spec: spec.describe("Where the engine is, and how much it can do."),
      status: status.default(UNOBSERVED).describe(STATUS),
    })
    .describe("An Engine is a SQL engine that projects share. Deleting it keeps its data."),
  columns: [
    READY,
    REASON,
    { name: "Slots", type: "number", jsonPath: ".status.slots" },
    ...LOAD,
    AGE,
    wide(MESSAGE),
  ],
};
