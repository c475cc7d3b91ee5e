import { Refusal } from "../../jobs/errors.js";
import { is, placeOf, tokenize } from "../../sql/tokens.js";
import type { JobFilter, Visible } from "../reads/job-filter.js";
import type { ProjectRef } from "../record.js";
import type { QueryContext } from "./context.js";
import { findReferences, type Reference, type View, VIEW_KINDS } from "./references.js";
import {
  assignmentsView,
  type ListedView,
  optionsView,
  reservationsView,
  streamingView,
} from "./resource-views.js";
import { applyEdits } from "./rewrites.js";

export interface JobRows {
  jobs: JobFilter;
  readable: Visible;
  timeline: boolean;
  /** The project that starts each `reservation_id`, as it does the `project_id` of RESERVATIONS. */
  adminProject: string;
}

/** A table that the sandbox gets. These are all that the query can read, whatever its text says. */
export type Table = { schema: string; name: string } & (JobRows | ListedView);

export interface ResolvedQuery {
  /** GoogleSQL, in which each view is named by its table. */
  sql: string;
  tables: Table[];
}

const MAX_QUERY_LENGTH = 64 * 1024;
const MAX_TABLES = 16;

/** Decides which rows each view of the query has for this caller. */
export function resolveViews(sql: string, context: QueryContext): ResolvedQuery {
  if (sql.length > MAX_QUERY_LENGTH) {
    throw new Refusal(
      "invalid",
      `An INFORMATION_SCHEMA query may have at most ${MAX_QUERY_LENGTH} characters.`,
    );
  }
  const tokens = [...tokenize(sql)];
  const parameter = tokens.find((token) => is(token, "@") || is(token, "?"));
  if (parameter) {
    const place = placeOf(sql, parameter.start);
    throw new Refusal(
      "invalidQuery",
      `An INFORMATION_SCHEMA query takes no parameters, but has one at ${place}.`,
    );
  }
  const tables = new Map<string, Table>();
  const renames = findReferences(tokens).map((reference) => {
    const { name, project, engine } = reference;
    const key = JSON.stringify([name, project, engine]);
    const table = tables.get(key) ?? {
      schema: `view_${tables.size + 1}`,
      name,
      ...rowsOf(reference, context),
    };
    if (tables.set(key, table).size > MAX_TABLES) {
      throw new Refusal("resourcesExceeded", `A query may read at most ${MAX_TABLES} different views.`);
    }
    return { ...reference, text: ` ${table.schema}.${name} ` };
  });
  return { sql: applyEdits(sql, renames).replace(/^\uFEFF/, ""), tables: [...tables.values()] };
}

function rowsOf(reference: Reference, context: QueryContext): JobRows | ListedView {
  const { view, name, engine, project = context.project.name } = reference;
  if (!view) {
    throw new Refusal(
      "notFound",
      `Not found: INFORMATION_SCHEMA.${name}. The views are ${VIEW_KINDS.join(", ")}.`,
    );
  }
  if (engine !== undefined && context.engines?.includes(engine) === false) {
    throw new Refusal("notFound", `Not found: region-${engine}. No Engine is named "${engine}".`);
  }
  const onEngine = (item: { engine: string }): boolean => engine === undefined || item.engine === engine;
  switch (view.kind) {
    case "JOBS":
    case "JOBS_TIMELINE":
      return {
        jobs: { ...scopeOf(view, project, context), engine },
        readable: refsOf(context.readable),
        timeline: view.kind === "JOBS_TIMELINE",
        adminProject: project,
      };
    case "STREAMING_TIMELINE": {
      const scope = scopeOf(view, project, context);
      const minutes = (context.streaming ?? []).filter(
        (minute) =>
          (scope.project ?? minute.project) === minute.project &&
          includes(scope.projects, { name: minute.project, uid: minute.projectUid }),
      );
      return streamingView(minutes.filter(onEngine));
    }
    case "RESERVATIONS":
      if (!context.mayReadReservations) throw denied("reservations");
      return reservationsView(context.reservations.filter(onEngine), project);
    case "ASSIGNMENTS":
      if (!context.mayReadReservations) throw denied("assignments");
      return assignmentsView(context.assignments.filter(onEngine), project);
    case "EFFECTIVE_PROJECT_OPTIONS":
      if (project !== context.project.name) projectScope(project, context);
      return optionsView(context.options(project, engine), project);
  }
}

function scopeOf({ form }: View, project: string, context: QueryContext): JobFilter {
  switch (form) {
    case "ORGANIZATION":
      return { projects: refsOf(context.visible) };
    case "FOLDER":
      if (project !== context.project.name) {
        throw new Refusal(
          "invalidQuery",
          `To read the folder of project ${project}, run the query in that project.`,
        );
      }
      return { projects: context.folder.filter((member) => includes(context.visible, member)).map(refOf) };
    case "PROJECT":
      return projectScope(project, context);
    case "USER":
      return { ...projectScope(project, context), user: context.user };
  }
}

function projectScope(name: string, { project, folder, visible }: QueryContext): JobFilter {
  const known = [project, ...(visible === "all" ? folder : visible)].find((other) => other.name === name);
  if (known && includes(visible, known)) return { projects: [refOf(known)] };
  if (visible === "all") return { projects: "all", project: name };
  throw denied(`the jobs of project ${name}`);
}

function includes(visible: Visible, project: ProjectRef): boolean {
  return visible === "all" || visible.some(({ name, uid }) => name === project.name && uid === project.uid);
}

/** A caller may pass a whole `Project`, whose credentials must not reach the worker. */
function refOf({ name, uid }: ProjectRef): ProjectRef {
  return { name, uid };
}

function refsOf(projects: Visible): Visible {
  return projects === "all" ? projects : projects.map(refOf);
}

function denied(what: string): Refusal {
  return new Refusal("accessDenied", `Access Denied: you may not list ${what}.`);
}
