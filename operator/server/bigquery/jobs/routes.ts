import { randomUUID } from "node:crypto";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { JobRecord } from "../../../../src/history/record.js";
import { Refusal } from "../../../../src/jobs/errors.js";
import { cancelJob } from "../../../actions/jobs.js";
import { digestOf, nameOfJobId } from "../../../resources/job-id.js";
import { apiErrorOf } from "../../errors.js";
import { asShownTo } from "../../jobs/visibility.js";
import { whileConnected } from "../../request.js";
import { schemaOf } from "../columns.js";
import { count, NO_PARAMETERS, parameters, read } from "../fields.js";
import { type Call, PROJECT, type Routes } from "../route.js";
import { createRowsBody, encodePage, PAGING, type Paging } from "../rows.js";
import type { TablePage, TableReader } from "../tables/reader.js";
import { tableParameters } from "../tables/routes.js";
import { Table } from "../tables/table.js";
import { destinationOf, RESULTS_DATASET } from "./destination.js";
import { DirectJobs } from "./direct-jobs.js";
import { createFailedJobError, createUnreadableRowsError, errorOfJob } from "./job-errors.js";
import { listJobs } from "./list.js";
import { pipelineSpecOf } from "./pipelines.js";
import { checkProject, insertBody, queryBody, specOf } from "./request.js";
import { dryRunResourceOf, referenceOf, resourceOf, usageOf } from "./resource.js";
import { findIfAny, Submitter, wasRefused } from "./submitter.js";
import { untilEnded } from "./waits.js";

/** Clients poll with no pause, so the server must hold each request. */
const DEFAULT_WAIT_MS = 10_000;
const MAX_WAIT_MS = 200_000;

// A job's id is unique in its project, so its location adds nothing.
const location = z.string().optional();
const jobParameters = parameters({
  location,
  // Google's Python client sends it, and BigQuery ignores it too.
  projection: z.string().optional(),
});
const resultTableParameters = parameters(PAGING);
const resultParameters = parameters({ ...PAGING, location, timeoutMs: count.optional() });

const RESULT_TABLE = `${PROJECT}/datasets/${RESULTS_DATASET}/tables/:job`;

type JobCall = Call<"job">;

export function jobRoutes(tables: TableReader): Routes {
  const jobs = new JobService(tables);
  return {
    "jobservice.insert": ["POST", `${PROJECT}/jobs`, jobs.insert],
    "jobservice.query": ["POST", `${PROJECT}/queries`, jobs.query],
    "jobservice.get": ["GET", `${PROJECT}/jobs/:job`, jobs.get],
    "jobservice.list": ["GET", `${PROJECT}/jobs`, listJobs],
    "jobservice.cancel": ["POST", `${PROJECT}/jobs/:job/cancel`, jobs.cancel],
    "jobservice.getqueryresults": ["GET", `${PROJECT}/queries/:job`, jobs.getQueryResults],
    "tableservice.getresult": ["GET", RESULT_TABLE, jobs.getResultTable],
    "tabledataservice.listresult": ["GET", `${RESULT_TABLE}/data`, jobs.listResultTable],
  };
}

class JobService {
  private readonly direct = new DirectJobs();
  private readonly submitter = new Submitter(this.direct);

  constructor(private readonly tables: TableReader) {}

  readonly insert = async (call: Call, reply: FastifyReply): Promise<object> => {
    const { project } = call.params;
    read(NO_PARAMETERS, call.query);
    const { jobReference = {}, configuration } = read(insertBody, call.body);
    checkProject("jobReference.projectId", jobReference.projectId, project);
    const { query, dryRun, jobTimeoutMs, labels } = configuration;
    const id = jobReference.jobId ?? `job-${randomUUID()}`;
    const place = { project, location: jobReference.location ?? undefined };
    const spec = {
      ...specOf(place, { query: "", ...query, dryRun, jobTimeoutMs }),
      ...pipelineSpecOf(place, configuration),
    };
    const job = { ...place, id, labels, spec };
    const { record, repeated } = await this.submitter.submit(call, job, whileConnected(reply));
    if (repeated) throw new Refusal("duplicate", `Already Exists: Job ${project}:${record.engine}.${id}`);
    return dryRun ? dryRunResourceOf(call.leader, record) : resourceOf(call.leader, record);
  };

  readonly query = async (call: Call, reply: FastifyReply): Promise<object> => {
    const { project } = call.params;
    read(NO_PARAMETERS, call.query);
    const { requestId, labels, location, timeoutMs, maxResults, formatOptions, ...settings } = read(
      queryBody,
      call.body,
    );
    const place = { project, location: location ?? undefined };
    const spec = specOf(place, settings);
    // As in BigQuery, a request repeats another only if it also asks for the same thing.
    const id = `query-${digestOf(JSON.stringify([call.caller.user, requestId || randomUUID(), location, spec]))}`;
    if (!DirectJobs.takes(spec.query)) await call.caller.require("get", "queryjobs", project);
    const job = { ...place, id, labels, spec };
    const { record } = await this.submitter.submit(call, job, whileConnected(reply));
    const kind = "bigquery#queryResponse";
    if (spec.dryRun) {
      return {
        kind,
        jobComplete: true,
        schema: record.preview && schemaOf(record.preview.columns),
        ...usageOf(record),
      };
    }
    const paging = {
      maxResults,
      "formatOptions.useInt64Timestamp": formatOptions?.useInt64Timestamp,
      "formatOptions.timestampOutputFormat": formatOptions?.timestampOutputFormat,
    };
    // From here on the job may commit. Only its own failure is an error: after any other, the client would submit
    // the SQL again. With `jobComplete: false` it asks for this job's results instead.
    const latest = await awaitEnd(call, reply, record, timeoutMs).catch(() => record);
    if (latest.error)
      throw wasRefused(latest) ? errorOfJob(latest.error) : createFailedJobError(latest, latest.error);
    return this.createResultsBody(reply, latest, kind, paging).catch(() => ({
      kind,
      jobReference: referenceOf(record),
      jobComplete: false,
    }));
  };

  readonly get = async (call: JobCall): Promise<object> => {
    read(jobParameters, call.query);
    return resourceOf(call.leader, await this.find(call, "list", "jobrecords"));
  };

  readonly cancel = async (call: JobCall): Promise<object> => {
    read(jobParameters, call.query);
    const record = await this.find(call, "patch", "queryjobs");
    if (record.state !== "DONE")
      await cancelJob(call.caller.client, { ...record, namespace: record.project });
    return { kind: "bigquery#jobCancelResponse", job: resourceOf(call.leader, record) };
  };

  readonly getQueryResults = async (call: JobCall, reply: FastifyReply): Promise<object> => {
    const { timeoutMs, ...paging } = read(resultParameters, call.query);
    const record = await awaitEnd(call, reply, await this.find(call, "get", "queryjobs"), timeoutMs);
    return this.createResultsBody(reply, record, "bigquery#getQueryResultsResponse", paging);
  };

  readonly getResultTable = async (call: JobCall, reply: FastifyReply): Promise<object> => {
    read(tableParameters, call.query);
    const record = await this.find(call, "get", "queryjobs");
    const { columns, totalRows } = await this.readPage(reply, record, { maxResults: 0 });
    const { project: projectId, job: tableId } = call.params;
    return {
      kind: "bigquery#table",
      id: `${projectId}:${RESULTS_DATASET}.${tableId}`,
      tableReference: { projectId, datasetId: RESULTS_DATASET, tableId },
      location: record.engine,
      type: "TABLE",
      schema: schemaOf(columns),
      numRows: String(totalRows),
    };
  };

  /** Takes the page tokens of `query` and `getQueryResults`, as Google's Java client expects. */
  readonly listResultTable = async (call: JobCall, reply: FastifyReply): Promise<object> => {
    const paging = read(resultTableParameters, call.query);
    const page = await this.readPage(reply, await this.find(call, "get", "queryjobs"), paging);
    return createRowsBody(reply, { kind: "bigquery#tableDataList", totalRows: String(page.totalRows) }, page);
  };

  private async createResultsBody(
    reply: FastifyReply,
    record: JobRecord,
    kind: string,
    paging: Paging,
  ): Promise<object> {
    const jobReference = referenceOf(record);
    if (record.state !== "DONE") return { kind, jobReference, jobComplete: false };
    const page = await this.readPage(reply, record, paging);
    const fields = { schema: schemaOf(page.columns), totalRows: String(page.totalRows), ...usageOf(record) };
    return createRowsBody(reply, { kind, jobReference, jobComplete: true, ...fields }, page);
  }

  /** As in BigQuery, the result of a query with a destination is that table. */
  private async readPage(reply: FastifyReply, record: JobRecord, paging: Paging): Promise<TablePage> {
    const { leader, caller, memory } = reply.request;
    const { project, engine, error, statementType, state } = record;
    if (error) throw createFailedJobError(record, error);
    const destination = statementType === "SELECT" && state === "DONE" ? destinationOf(record) : undefined;
    try {
      if (destination) {
        await caller.require("create", "queryjobs", project);
        return await this.tables.readPage(
          reply,
          new Table(leader, { ...destination, project, engine }),
          paging,
        );
      }
      const result = await leader.results.read(record);
      if (result.kind === "failed") throw errorOfJob(result.error);
      return {
        ...(await encodePage(result, paging, memory)),
        columns: result.columns,
        totalRows: result.totalRows,
      };
    } catch (cause) {
      throw createUnreadableRowsError(record, apiErrorOf(cause, reply.request));
    }
  }

  /** A project's job, for a caller with this right there, or one of the caller's own direct jobs. */
  private async find(call: JobCall, verb: string, resource: string): Promise<JobRecord> {
    const { project, job: id } = call.params;
    const name = nameOfJobId(id);
    const recent = this.direct.recent(call, name);
    if (recent) return recent;
    const allowed = await call.caller.can(verb, resource, project);
    const queued = allowed ? await findIfAny(call, { project, name }) : undefined;
    if (queued) return (await asShownTo(call.leader, call.caller, [queued]))[0];
    const own = await this.direct.find(call, name);
    if (own) return own;
    await call.caller.require(verb, resource, project);
    throw new Refusal("notFound", `Not found: Job ${project}:${id}`);
  }
}

async function awaitEnd(
  { leader, caller, memory }: Call,
  reply: FastifyReply,
  record: JobRecord,
  timeoutMs = DEFAULT_WAIT_MS,
): Promise<JobRecord> {
  if (record.state === "DONE" || timeoutMs === 0) return record;
  memory.reserveRequest(record.query.length);
  // Preemption only ends the wait early, which a client takes for a job that is still running.
  const preempted = new AbortController();
  memory.request.onPreempt = () => preempted.abort();
  const latest = await untilEnded(leader, record, {
    timeoutMs: Math.min(timeoutMs, MAX_WAIT_MS),
    signal: AbortSignal.any([whileConnected(reply), preempted.signal]),
  });
  memory.request.onPreempt = undefined;
  // The right may have been taken away meanwhile.
  await caller.require("get", "queryjobs", record.project);
  return latest;
}
