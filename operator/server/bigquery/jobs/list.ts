import { z } from "zod";
import { LISTED_QUERY_LENGTH } from "../../../../src/history/reads/lists.js";
import type { JobRecord } from "../../../../src/history/record.js";
import { liveRecords } from "../../jobs/live-records.js";
import { asShownTo } from "../../jobs/visibility.js";
import { count, flag, parameters, read } from "../fields.js";
import { type Call, projectNamed } from "../route.js";
import { resourceOf } from "./resource.js";

const upperCase = z.string().toUpperCase();
const state = upperCase.pipe(z.enum(["PENDING", "RUNNING", "DONE"]));

const listParameters = parameters({
  allUsers: flag.optional(),
  maxResults: count.optional(),
  pageToken: z.string().optional(),
  minCreationTime: count.optional(),
  maxCreationTime: count.optional(),
  projection: upperCase.pipe(z.enum(["FULL", "MINIMAL"])).optional(),
  stateFilter: z.preprocess((given) => [given].flat(), z.array(state)).optional(),
});

/** The start of a statement can be valid SQL with another meaning, as a DELETE without its WHERE is. */
function markIncompleteQuery(record: JobRecord): JobRecord {
  const { jobType, query } = record;
  const mayBeIncomplete = jobType === "QUERY" && (query === "" || query.length >= LISTED_QUERY_LENGTH);
  return mayBeIncomplete ? { ...record, query: `[incomplete: use jobs.get] ${query}` } : record;
}

export async function listJobs({ leader, caller, params, query }: Call): Promise<object> {
  const given = read(listParameters, query);
  await caller.require("list", "jobrecords", params.project);
  const request = {
    projects: [projectNamed(leader, params.project)],
    user: given.allUsers ? undefined : caller.user,
    states: given.stateFilter,
    from: given.minCreationTime,
    to: given.maxCreationTime === undefined ? undefined : given.maxCreationTime + 1,
    limit: given.maxResults || undefined,
    pageToken: given.pageToken,
  };
  const live = liveRecords(leader, params.project);
  const { jobs, nextPageToken } = await leader.history.list(request, { live, user: caller.user });
  const listed = (await asShownTo(leader, caller, jobs)).map((record) => {
    const { configuration, ...job } = resourceOf(leader, markIncompleteQuery(record));
    return { ...job, ...job.status, configuration: given.projection === "FULL" ? configuration : undefined };
  });
  return { kind: "bigquery#jobList", jobs: listed, nextPageToken };
}
