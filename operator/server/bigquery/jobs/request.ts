import { z } from "zod";
import { quoteTableName } from "../../../../src/engines/table-name.js";
import { Refusal } from "../../../../src/jobs/errors.js";
import {
  type Parameter,
  PARAMETER_TYPES,
  PRIORITIES,
  TYPE_ALIASES,
  WRITE_DISPOSITIONS,
} from "../../../../src/jobs/spec.js";
import { engineOfLocation } from "../../../../src/sql/tokens.js";
import type { QueryJobSpec } from "../../../resources/types.js";
import { CLIENT_OPTIONS, count, flag, isScalar, only } from "../fields.js";
import { datasetOf } from "../route.js";
import { formatOptions } from "../rows.js";

/** What jobs.insert and jobs.query both come to. */
export interface JobRequest {
  project: string;
  id: string;
  location?: string;
  labels?: Record<string, string>;
  spec: Partial<QueryJobSpec> & { query: string };
}

const ALIASES: typeof TYPE_ALIASES = { ...TYPE_ALIASES, BIGNUMERIC: "NUMERIC" };

export const parameterType = z
  .string()
  .transform((name) => ALIASES[name.toUpperCase()] ?? name.toUpperCase())
  .pipe(
    z.enum(PARAMETER_TYPES, { error: ({ input }) => `fairslot does not support the type ${String(input)}` }),
  );

const parameter = z
  .strictObject({
    name: z.string().nullish(),
    parameterType: z.strictObject({ type: parameterType }),
    parameterValue: z
      .strictObject({ value: z.custom(isScalar, "must be a string").transform(String).nullish() })
      .optional(),
  })
  .transform(({ name, parameterType: { type }, parameterValue }): Parameter => ({
    name: name || undefined,
    type,
    value: parameterValue?.value ?? undefined,
  }));

/** Keys with a slash are Kubernetes' and fairslot's own. */
const labels = z.record(z.string().regex(/^[^/]+$/), z.string()).optional();

const SQL = {
  query: z.string().min(1),
  queryParameters: z.array(parameter).optional(),
  // The parameters' names, or their lack, say the same.
  parameterMode: z
    .string()
    .regex(/^(named|positional)$/i)
    .optional(),
  maximumBytesBilled: count.optional(),
  useLegacySql: only(false, "SQL is in the engine's own dialect"),
  createSession: only(false),
  // It only permits a cache, and there is none.
  useQueryCache: flag.optional(),
};

export const tableReference = z.strictObject({
  projectId: z.string().optional(),
  datasetId: z.string(),
  tableId: z.string(),
});

const queryConfiguration = z.strictObject({
  ...SQL,
  priority: z.enum(PRIORITIES).optional(),
  destinationTable: tableReference.optional(),
  writeDisposition: z.enum(WRITE_DISPOSITIONS).optional(),
  createDisposition: only("CREATE_IF_NEEDED"),
  ...CLIENT_OPTIONS,
  dryRun: only(false, "set configuration.dryRun"),
  maxResults: count.optional(),
  types: z.unknown().optional(),
});

export const insertBody = z.strictObject({
  jobReference: z
    .strictObject({
      projectId: z.string().optional(),
      jobId: z
        .string()
        .regex(/^[\w-]{1,1024}$/, "may hold up to 1,024 letters, digits, underscores and dashes")
        .optional(),
      location: z.string().nullish(),
    })
    .optional(),
  configuration: z.strictObject({
    query: queryConfiguration.optional(),
    // `pipelineSpecOf` reads these three.
    load: z.unknown().optional(),
    copy: z.unknown().optional(),
    extract: z.unknown().optional(),
    jobType: z.enum(["QUERY", "LOAD", "COPY", "EXTRACT"]).optional(),
    dryRun: flag.optional(),
    jobTimeoutMs: count.optional(),
    labels,
  }),
});

export const queryBody = z.strictObject({
  ...SQL,
  kind: only("bigquery#queryRequest"),
  requestId: z.string().max(128).optional(),
  location: z.string().nullish(),
  dryRun: flag.optional(),
  jobTimeoutMs: count.optional(),
  labels,
  maxResults: count.optional(),
  timeoutMs: count.optional(),
  formatOptions: formatOptions.optional(),
  queryResultsFormat: only("STRUCT_ENCODING"),
  // It only permits leaving the job out.
  jobCreationMode: z
    .enum(["JOB_CREATION_MODE_UNSPECIFIED", "JOB_CREATION_REQUIRED", "JOB_CREATION_OPTIONAL"])
    .optional(),
});

type Configuration = z.output<typeof queryConfiguration>;
type Settings = Omit<Configuration, "dryRun"> & Pick<QueryJobSpec, "dryRun" | "jobTimeoutMs">;

export type Place = Pick<JobRequest, "project" | "location">;

/** A table as the job's own SQL would name it. */
export function tableNameOf(
  { project, location }: Place,
  reference: z.output<typeof tableReference>,
): string {
  const { projectId, datasetId, tableId: table } = reference;
  checkProject("A table's projectId", projectId, project);
  const { engine, schema } = datasetOf(datasetId);
  if (engine !== undefined && (!location || engineOfLocation(location) !== engineOfLocation(engine)))
    throw new Refusal("invalid", `The dataset ${datasetId} takes a job whose location is "${engine}".`);
  return quoteTableName({ kind: "table", schema, table });
}

export function specOf(place: Place, settings: Settings): JobRequest["spec"] {
  const { query, priority, queryParameters, destinationTable: table, writeDisposition } = settings;
  return {
    query,
    priority,
    parameters: queryParameters?.length ? queryParameters : undefined,
    destinationTable: table && tableNameOf(place, table),
    writeDisposition,
    dryRun: settings.dryRun || undefined,
    // To BigQuery a zero means no limit.
    jobTimeoutMs: settings.jobTimeoutMs || undefined,
    maximumBytesBilled: settings.maximumBytesBilled || undefined,
  };
}

export function checkProject(field: string, given: string | undefined, project: string): void {
  if (given && given !== project) {
    throw new Refusal(
      "invalid",
      `${field} is "${given}", and fairslot supports only the job's own project, "${project}".`,
    );
  }
}
