import { existsSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { readsInformationSchema } from "#dist/src/history/views/references.js";
import { parseAdminDdl } from "#dist/src/sql/admin-ddl.js";
import { appendAll, context, filesOf, job, newDir, openHistory, project, T0 } from "./given.js";

const SECRET = "hidden-text";
const prod = { reservation: "prod" };
const dir = newDir();
const JOBS = "`region-us`.INFORMATION_SCHEMA.JOBS";
const live = [
  job("running", { times: [7.5, 8.5], ...prod }),
  job("queued", { times: [9], ...prod }),
  job("first", { times: [0, 0] }),
  job("live", { project: "c", times: [9], query: SECRET }),
];
let history;

beforeAll(async () => {
  const first = await openHistory(dir, { limits: { logBytes: 1 } });
  await appendAll(first, [
    job("first", { times: [0, 0, 2.5], ...prod, user: "ann", statistics: { totalSlotMs: 1000 } }),
    job("second", { times: [0.1, 0.1, 3.5], ...prod, labels: { team: "x" }, preview: { rows: [[SECRET]] } }),
    job("earlier", { projectUid: "gone", query: SECRET }),
    job("theirs", { project: "c", query: SECRET }),
  ]);
  await vi.waitUntil(() => filesOf(dir, ".parquet").length === 1, { timeout: 60_000 });
  await first.close();
  history = await openHistory(dir, { limits: { resultBytes: 2 ** 20 } });
  await appendAll(history, [
    job("third", {
      times: [0.9, 2.5, 4.2],
      ...prod,
      statementType: "UPDATE",
      statistics: { affectedRows: 3 },
    }),
    job("refused", {
      times: [5, undefined, 5],
      error: { reason: "quotaExceeded", message: "full", code: 403 },
    }),
    job("extract", {
      jobType: "EXTRACT",
      destinationTable: 'sales."a.b"',
      referencedTables: ["t"],
      statistics: { totalBytesProcessed: 2 ** 31 },
    }),
    job("elsewhere", { engine: "eu" }),
    job("sibling", { project: "b", user: "ann" }),
    job("logged", { project: "c", query: SECRET }),
  ]);
});

const run = (sql, overrides) => history.query(sql, context({ live, ...overrides }));
async function rows(sql, overrides) {
  const result = await run(sql, overrides);
  expect(result.error).toBeUndefined();
  return result.rows.map((row) => row.map(String).join(" "));
}
const second = (column) => `TIMESTAMP_DIFF(${column}, TIMESTAMP_MILLIS(${T0}), SECOND)`;

test.each([
  '= "prod"',
  "= 'admin:US.prod'",
  "IN ('x', 'admin:us.prod')",
  "LIKE '%.prod'",
  "= 'a:us.' || 'prod'",
])("how many ran in each second in which some waited, with reservation_id %s", async (match) => {
  const counts = (state) => `SELECT period_start, COUNT(DISTINCT job_id) AS n
      FROM \`a.region-US\`.INFORMATION_SCHEMA.JOBS_TIMELINE
      WHERE state = "${state}" AND reservation_id ${match}
        AND period_start BETWEEN TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 1 DAY) AND CURRENT_TIMESTAMP
      GROUP BY period_start`;
  const sql = `SELECT ${second("r.period_start")}, r.n FROM (${counts("RUNNING")}) r
      JOIN (${counts("PENDING")}) USING (period_start) ORDER BY 1;`;
  expect(await rows(sql)).toEqual(["0 2", "1 2", "9 1", "10 1"]);
});

test.each([
  [`SELECT DISTINCT reservation_id FROM ${JOBS} j WHERE 'prod' = j.reservation_id`, ["a:us.prod"]],
  [
    `SELECT job_id, error_result FROM ${JOBS} WHERE error_result.reason IN ('quotaExceeded')`,
    ['refused {"reason":"quotaExceeded","message":"full"}'],
  ],
  [
    `SELECT job_id, state FROM ${JOBS} WHERE end_time IS NULL ORDER BY 1`,
    ["queued PENDING", "running RUNNING"],
  ],
  [
    `SELECT TIMESTAMP_TRUNC(creation_time, HOUR) = creation_time, SUM(total_bytes_processed) / POW(1024, 3)
     FROM ${JOBS}_BY_PROJECT WHERE job_type = "EXTRACT" GROUP BY 1`,
    ["true 2.0"],
  ],
  [
    `SELECT destination_table.project_id, destination_table.table_id, t.table_id, t.dataset_id
     FROM ${JOBS}, UNNEST(referenced_tables) AS t WHERE destination_table.dataset_id = "sales"`,
    ["a a.b t null"],
  ],
  [
    `SELECT JOBS.job_id FROM ${JOBS} WHERE (SELECT value FROM UNNEST(labels) WHERE key = 'team') = 'x'`,
    ["second"],
  ],
  [`SELECT dml_statistics.updated_row_count FROM ${JOBS} WHERE dml_statistics IS NOT NULL`, ["3"]],
  [`SELECT TIMESTAMP_DIFF(start_time, creation_time, SECOND) FROM ${JOBS} WHERE job_id = 'third'`, ["1"]],
  [
    `SELECT state, period_slot_ms FROM ${JOBS}_TIMELINE WHERE job_id = 'first' ORDER BY period_start`,
    ["RUNNING 400", "RUNNING 400", "DONE 200"],
  ],
  [
    `WITH j AS (SELECT * FROM ${JOBS}) SELECT COUNT(*), MAX(b.user_email) FROM j a JOIN j b USING (job_id)`,
    ["7 ann"],
  ],
  [`SELECT COUNT(*) FROM (SELECT DISTINCT * FROM ${JOBS}_TIMELINE)`, ["21"]],
  [
    `\uFEFF# why\r\nselect 'region-us.INFORMATION_SCHEMA.X' from region-eu.information_schema.jobs; -- end`,
    ["region-us.INFORMATION_SCHEMA.X"],
  ],
  [`SELECT COUNT(*), COUNT(l.key) FROM ${JOBS} LEFT JOIN UNNEST(labels) AS l`, ["7 1"]],
  [`SELECT COUNT(value) FROM ${JOBS} j LEFT OUTER JOIN UNNEST(j.labels) WHERE key = 'team'`, ["1"]],
  [
    `SELECT TIMESTAMP_TRUNC(t, WEEK), TIMESTAMP_TRUNC(t, week, 'Asia/Tokyo'), DATE_TRUNC(DATE(t), WEEK)
     FROM (SELECT TIMESTAMP '2026-01-10 20:00:00' AS t)`,
    ["2026-01-04 00:00:00+00 2026-01-10 15:00:00+00 2026-01-04"],
  ],
  [
    `SELECT EXTRACT(DAYOFWEEK FROM t), EXTRACT(WEEK FROM t), EXTRACT(DATE FROM t AT TIME ZONE 'Asia/Tokyo')
     FROM (SELECT TIMESTAMP '2026-01-03 20:00:00' AS t)`,
    ["7 0 2026-01-04"],
  ],
  ["SELECT CAST('-inf' AS FLOAT64) < 0, GREATEST(1, NULL), CONCAT('a', NULL), 7 / 2", ["true null null 3.5"]],
  [
    `SELECT CONCAT(IFNULL(NULL, 'it\\'s'), ",\\\\", CONCAT(')', ['x', 'y'][OFFSET(1)]), 'CONCAT(')`,
    ["it's,\\)yCONCAT("],
  ],
  ["SELECT COUNT(*) FROM INFORMATION_SCHEMA.JOBS", ["8"]],
  ["SELECT COUNT(*) FROM `a`.`region-us`.INFORMATION_SCHEMA.JOBS", ["7"]],
  ["SELECT COUNT(*) FROM `a.us.INFORMATION_SCHEMA.JOBS`j", ["7"]],
])("%s", async (sql, expected) => {
  expect(await rows(sql)).toEqual(expected);
});

test("columns with no alias are numbered", async () => {
  const { columns } = await run(
    `SELECT COUNT(1), state, 1 AS \`my one\`, MIN(end_time) FROM ${JOBS} GROUP BY 2`,
  );
  expect(columns.map(({ name }) => name)).toEqual(["f0_", "state", "my one", "f1_"]);
});

test("reading only a query's columns and times never changes its answer", async () => {
  const bound = (columns) =>
    fc
      .tuple(
        fc.constantFrom(...columns),
        fc.constantFrom("<", "<=", "=", ">=", ">", "!="),
        fc.integer({ min: -1, max: 20 }),
      )
      .map(
        ([column, sign, half]) => `${column} ${sign} TIMESTAMP '${new Date(T0 + half * 500).toISOString()}'`,
      );
  const cases = fc
    .constantFrom(
      [JOBS, "creation_time", "start_time", "end_time"],
      [`${JOBS}_TIMELINE`, "period_start", "job_end_time"],
    )
    .chain(([view, ...times]) =>
      fc.tuple(fc.constant(view), bound(times), fc.constantFrom("AND", "OR"), bound(times), bound(times)),
    );
  const property = fc.property(cases, async ([view, a, connective, b, c]) => {
    const both = `${a} ${connective} ${b}`;
    const narrowed = `SELECT (SELECT COUNT(*) FROM ${view} WHERE ${both}), (SELECT COUNT(*) FROM ${view} WHERE ${both} AND ${c})`;
    const whole = `SELECT SUM(IF(${both}, 1, 0)), SUM(IF(${both} AND ${c}, 1, 0)) FROM ${view}`;
    expect(await rows(narrowed)).toEqual(await rows(whole));
  });
  await fc.assert(property, { seed: 7, numRuns: 15 });
});

test("a time filter keeps other jobs from being copied at all", async () => {
  const sql = `SELECT COUNT(*), (SELECT estimated_size FROM duckdb_tables()) FROM ${JOBS}
    WHERE creation_time > TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 3 SECOND)`;
  expect(await rows(sql)).toEqual(["2 2"]);
});

test.each([
  ["_BY_USER", {}, ["a 1"]],
  ["_BY_FOLDER", {}, ["a 7"]],
  ["_BY_FOLDER", { visible: "all" }, ["a 7", "b 1"]],
  ["_BY_ORGANIZATION", {}, ["a 7"]],
  ["_BY_ORGANIZATION", { visible: [project("b"), project("c")] }, ["b 1", "c 3"]],
  ["_BY_ORGANIZATION", { visible: [] }, []],
  ["_BY_ORGANIZATION", { visible: "all" }, ["a 8", "b 1", "c 3"]],
  ["_BY_PROJECT", { visible: "all" }, ["a 7"]],
])("JOBS%s and its timeline for %j", async (form, overrides, expected) => {
  for (const view of [JOBS + form, `${JOBS}_TIMELINE${form}`]) {
    const sql = `SELECT project_id, COUNT(DISTINCT job_uid) FROM ${view} GROUP BY 1 ORDER BY 1`;
    expect(await rows(sql, overrides)).toEqual(expected);
  }
});

test.each(["CONCAT(r.project_id, ':us.', r.reservation_name)", "r.reservation_name"])(
  "jobs join their reservation on %s",
  async (id) => {
    const sql = `SELECT DISTINCT r.reservation_name FROM ${JOBS} j JOIN INFORMATION_SCHEMA.RESERVATIONS r ON j.reservation_id = ${id}`;
    expect(
      await rows(sql, { mayReadReservations: true, reservations: [{ name: "prod", engine: "us" }] }),
    ).toEqual(["prod"]);
  },
);

test("reservations, assignments, options and streaming", async () => {
  const minute = { project: "a", projectUid: "uid-a", engine: "us", startTime: T0, requests: 2 };
  const given = {
    mayReadReservations: true,
    reservations: [
      { name: "prod", engine: "us", slotCapacity: 8, autoscaleMaxSlots: 4, edition: "STANDARD" },
      { name: "far", engine: "eu" },
    ],
    assignments: [
      {
        name: "x",
        engine: "us",
        ...prod,
        jobType: "QUERY",
        assignee: { selector: { matchLabels: { k: "v" } } },
      },
    ],
    options: (_, engine) => [
      { field: "defaultBatchQueryQueueTimeoutMs", value: engine === "us" ? -1 : 5, level: "PROJECTS" },
    ],
    streaming: [minute, { ...minute, errorCode: "QUOTA_EXCEEDED" }, { ...minute, projectUid: "gone" }],
  };
  const from = (columns, view) => rows(`SELECT ${columns} FROM region-us.INFORMATION_SCHEMA.${view}`, given);
  expect(await from("reservation_name, slot_capacity, autoscale.max_slots", "RESERVATIONS")).toEqual([
    "prod 8 4",
  ]);
  expect(await from("assignee_type, assignee_id", "ASSIGNMENTS_BY_PROJECT")).toEqual(["FOLDER k=v"]);
  expect(await from("option_name, option_set_on_id, option_value", "EFFECTIVE_PROJECT_OPTIONS")).toEqual([
    "default_batch_query_queue_timeout_ms a -1",
  ]);
  expect(await from(`${second("MAX(start_timestamp)")}, SUM(total_requests)`, "STREAMING_TIMELINE")).toEqual([
    "0 4",
  ]);
  const ddl = [...(await from("ddl", "RESERVATIONS")), ...(await from("ddl", "ASSIGNMENTS"))].join("\n");
  expect(parseAdminDdl(ddl).statements).toMatchObject([
    { name: "prod", engine: "us", options: { slotCapacity: 8, autoscaleMaxSlots: 4, edition: "STANDARD" } },
    given.assignments[0],
  ]);
});

describe("the sandbox", () => {
  test.each([
    ["SELECT * FROM c.`region-us`.INFORMATION_SCHEMA.JOBS", "accessDenied", "project c"],
    ["SELECT * FROM c.INFORMATION_SCHEMA.EFFECTIVE_PROJECT_OPTIONS", "accessDenied", "project c"],
    ["SELECT * FROM INFORMATION_SCHEMA.RESERVATIONS", "accessDenied", "reservations"],
    ["SELECT * FROM INFORMATION_SCHEMA.ASSIGNMENTS", "accessDenied", "assignments"],
    [`SELECT * FROM ${JOBS}S`, "notFound", "The views are JOBS"],
    ["SELECT * FROM `region-mars`.INFORMATION_SCHEMA.JOBS", "notFound", "mars"],
    [`SELECT preview FROM ${JOBS}`, "invalidQuery", "preview"],
    [`SELECT FROM WHERE ${JOBS}`, "invalidQuery", "line 1"],
    ["SELECT 1 / 0", "invalidQuery", "zero"],
    [`SELECT @x FROM ${JOBS}`, "invalidQuery", "no parameters"],
    [`DELETE FROM ${JOBS} WHERE true`, "invalidQuery", "single SELECT"],
    [`SELECT 1 FROM ${JOBS}; SELECT 2`, "invalidQuery", "single SELECT"],
    [`SELECT 1 FROM ${JOBS} -- ${"x".repeat(70_000)}`, "invalid", "at most"],
    [`SELECT x FROM ${JOBS}, UNNEST(GENERATE_ARRAY(1, 100000)) x`, "responseTooLarge", "Select fewer"],
    [
      `SELECT IF(x < 50000, 1, ERROR('late')) FROM UNNEST(GENERATE_ARRAY(1, 50000)) x`,
      "invalidQuery",
      "late",
    ],
  ])("refuses query %#", async (sql, reason, message) => {
    const { error } = await run(sql, { engines: ["us"] });
    expect(error).toMatchObject({ reason, message: expect.stringContaining(message) });
  });

  test("no file can be read, listed, attached or written", async () => {
    const path = (name) => JSON.stringify(join(dir, name).replace("[", "[[]"));
    for (const source of [
      `read_text(${path("*.log")})`,
      `read_parquet(${path("*.parquet")})`,
      `glob(${path("**")})`,
    ]) {
      expect((await run(`SELECT * FROM ${source}, ${JOBS}`)).error.message).toContain("Permission Error");
    }
    for (const sql of [
      `ATTACH ${path("x")}`,
      `COPY (SELECT 1) TO ${path("x")}`,
      "SET enable_external_access = true",
    ]) {
      expect((await run(sql)).error.reason).toBe("invalidQuery");
    }
    expect(existsSync(join(dir, "x"))).toBe(false);
  });

  test("all that the database holds is the caller's own", async () => {
    const everything = `(SELECT COUNT(*) FROM (SELECT DISTINCT * FROM ${JOBS}_BY_ORGANIZATION))`;
    expect(
      await rows(`SELECT schema_name, table_name, estimated_size, ${everything} FROM duckdb_tables()`),
    ).toEqual(["view_1 copied 7 7"]);
  });

  const endless = "SELECT MAX(MOD(a.range + b.range, 7)) FROM `range`(1000000) a, `range`(1000000) b";

  test("slow queries hold up no append or look-up, are limited in number, and can be cancelled", async () => {
    const own = await openHistory(newDir(), { limits: { readers: 2, threads: 1 } });
    const stop = new AbortController();
    const slow = Array.from({ length: 16 }, () =>
      own.query(endless, context(), AbortSignal.any([stop.signal])),
    );
    expect((await own.query(endless, context())).error.reason).toBe("rateLimitExceeded");
    const someoneElse = own.query("SELECT 1", context({ user: "bob" }));
    await own.append(job("meanwhile"));
    expect((await own.list({ projects: "all" })).jobs).toHaveLength(1);
    stop.abort();
    expect(new Set((await Promise.all(slow)).map(({ error }) => error.reason))).toEqual(new Set(["stopped"]));
    expect((await someoneElse).rows).toEqual([["1"]]);
  });

  test("a query is ended at its time limit", async () => {
    const own = await openHistory(newDir(), { limits: { timeoutMs: 1000, threads: 1 } });
    expect((await own.query(endless, context())).error.reason).toBe("timeout");
  });

  test("a query that takes too much memory fails alone, and leaves no file", async () => {
    const ownDir = newDir();
    const own = await openHistory(ownDir, { limits: { memoryBytes: 64 * 2 ** 20 } });
    const { error } = await own.query("SELECT REPEAT('x', 700000000 + `range`) FROM `range`(2)", context());
    expect(error.reason).toBe("resourcesExceeded");
    expect((await own.query(`SELECT COUNT(*) FROM ${JOBS}`, context())).rows).toEqual([["0"]]);
    expect(filesOf(join(ownDir, "scratch"), "")).toEqual([]);
  });
});

test.each([
  ["select * from information_schema.jobs_by_user", true],
  ["SELECT * FROM `p.region-us.INFORMATION_SCHEMA.RESERVATIONS`", true],
  ["SELECT * FROM `region-us`.INFORMATION_SCHEMA.JOBZ", true],
  ["SELECT * FROM INFORMATION_SCHEMA.JOB", true],
  ["SELECT * FROM information_schema.tables", false],
  ["SELECT * FROM hive.information_schema.columns", false],
  ["SELECT 'INFORMATION_SCHEMA.JOBS' -- INFORMATION_SCHEMA.JOBS", false],
])("readsInformationSchema(%j) is %s", (sql, expected) => {
  expect(readsInformationSchema(sql)).toBe(expected);
});
