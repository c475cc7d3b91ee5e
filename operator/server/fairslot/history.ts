import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { ReadOptions } from "../../../src/history/history.js";
import type { JobFilter } from "../../../src/history/reads/job-filter.js";
import type { JobPage } from "../../../src/history/reads/lists.js";
import type { Series } from "../../../src/history/reads/series.js";
import { JobResult } from "../../../src/history/results/job-result.js";
import { RECORDED_FIELDS, recordedOf } from "../../../src/simulation/workload.js";
import { clusterClock } from "../../kube/cluster-clock.js";
import type { Leader } from "../../leader.js";
import { NO_RESERVATION } from "../../resources/kinds.js";
import { MAX_QUERY_CHARACTERS } from "../../resources/query-job-spec.js";
import { ApiError } from "../errors.js";
import { liveRecords } from "../jobs/live-records.js";
import { queryViews } from "../jobs/query-views.js";
import { asShownTo, visibleTo } from "../jobs/visibility.js";
import { whileConnected } from "../request.js";
import { count, jobFilter, name, read, time } from "./input.js";
import { sendLines, sendResult } from "./lines.js";
import type { Setup } from "./protocol.js";

const CHUNK_LENGTH = 64 * 1024;

const range = { from: time.optional(), to: time.optional() };
const listQuery = jobFilter.extend({ ...range, limit: count.optional(), pageToken: z.string().optional() });
const seriesQuery = jobFilter.extend({ from: time, to: time, stepMs: count });

export async function listJobs(request: FastifyRequest, reply: FastifyReply): Promise<JobPage> {
  const query = read(listQuery, request.query);
  const page = await request.leader.history.list(
    { ...query, ...(await scopeOf(request, query)) },
    reading(request, reply, query.project),
  );
  return { ...page, jobs: await asShownTo(request.leader, request.caller, page.jobs) };
}

export async function getSeries(request: FastifyRequest, reply: FastifyReply): Promise<Series> {
  const query = read(seriesQuery, request.query);
  return request.leader.history.series(
    { ...query, ...(await scopeOf(request, query)) },
    reading(request, reply, query.project),
  );
}

export async function runViewsQuery(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  const { project } = read(z.object({ project: name }), request.params);
  const { query: sql } = read(z.strictObject({ query: z.string().max(MAX_QUERY_CHARACTERS) }), request.body);
  const result = await queryViews(request.leader, request.caller, {
    project,
    sql,
    signal: whileConnected(reply),
  });
  if (result.kind === "failed") throw ApiError.of(result.error);
  return sendResult(reply, JobResult.ofRows(result.columns, result.rows));
}

/** Every project's jobs, as times alone. One project's would say nothing, since its waits are the others' work. */
export async function getRecording(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  const { leader, caller } = request;
  const filter = read(z.strictObject({ ...range, engine: name.optional() }), request.query);
  for (const resource of ["jobrecords", "engines", "reservations", "assignments"])
    await caller.require("list", resource);

  async function* lines(): AsyncGenerator<string> {
    const projects = new Set<string>();
    let chunk = "";
    for await (const record of leader.history.records(
      { ...filter, projects: "all", fields: RECORDED_FIELDS },
      reading(request, reply),
    )) {
      projects.add(record.project);
      chunk += `${JSON.stringify(recordedOf(record))}\n`;
      if (chunk.length < CHUNK_LENGTH) continue;
      yield chunk;
      chunk = "";
    }
    yield `${chunk}${JSON.stringify(setupOf(leader, projects))}\n`;
  }
  return sendLines(reply, lines());
}

function setupOf({ cluster, directory }: Leader, projects: Set<string>): Setup {
  const namespaces = [...projects].map(
    (name) => cluster.namespaces.get(name) ?? { name, uid: "", labels: {}, terminating: false },
  );
  const sizes = [...directory.configuration().engines].map(
    ([name, { slots, concurrency }]) => [name, { slots, concurrency }] as const,
  );
  return {
    resources: { ...cluster.resources(), namespaces },
    sizes: Object.fromEntries(sizes),
    now: clusterClock.now(),
  };
}

async function scopeOf(
  { leader, caller }: FastifyRequest,
  { project, among, reservation }: z.output<typeof jobFilter>,
): Promise<Pick<JobFilter, "projects" | "reservation">> {
  if (project !== undefined) await caller.require("list", "jobrecords", project);
  const projects = await visibleTo(leader, caller, project === undefined ? among : [project]);
  return { projects, reservation: reservation === NO_RESERVATION ? null : reservation };
}

function reading({ leader, caller }: FastifyRequest, reply: FastifyReply, project?: string): ReadOptions {
  return { live: liveRecords(leader, project), user: caller.user, signal: whileConnected(reply) };
}
