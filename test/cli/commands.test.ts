import { once } from "node:events";
import { readdir, truncate, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { KINDS } from "../../operator/resources/kinds.js";
import { useCluster } from "../support/cluster.js";
import { FOREVER, many, pool } from "../support/scenario.js";
import { fairslotWith } from "./fairslot.js";

const cluster = useCluster();

async function given(setting = {}) {
  const s = await cluster.given(setting);
  const a = await s.project("a");
  await s.apply("ProjectOptions", "engine", { defaultEngine: s.engine }, "a");
  const KUBECONFIG = cluster.plane.kubeconfig;
  const cli = fairslotWith({ KUBECONFIG, FAIRSLOT_SERVER: cluster.operator.url }, ["-n", a]);
  return { s, a, cli, withoutOperator: fairslotWith({ KUBECONFIG }, ["-n", a]) };
}

async function fileOf(name: string, content: string | Buffer) {
  const path = join(cluster.plane.folder, name);
  await writeFile(path, content);
  return path;
}

describe("query", () => {
  test("takes SQL as people type and save it, and needs no operator for a small result", async () => {
    const { withoutOperator: cli } = await given();
    const sql = "-- a comment\r\nSELECT 'né' AS word;\r\n";
    const results = await Promise.all([
      cli.run("query", "--use_legacy_sql=false", "--format=csv", sql),
      cli.start(["query", "-o", "csv"], sql).ended,
      cli.run("query", "-ocsv", "-f", await fileOf("bom.sql", `\uFEFF${sql}`)),
      cli.run("query", "-o=csv", "-f", await fileOf("utf16.sql", Buffer.from(`\uFEFF${sql}`, "utf16le"))),
      cli.run("query", "-o", "csv", "--parameter=w:STRING:né", "SELECT", "$w AS word"),
    ]);
    for (const result of results) expect(result).toMatchObject({ code: 0, stdout: "word\nné\n" });
    expect(await cli.fails("query", "-f", await fileOf("latin1.sql", Buffer.from(sql, "latin1")))).toContain(
      "Save it as UTF-8",
    );
    expect(await cli.fails("query")).toContain("There is no SQL");
  });

  test("says what a write did, runs nothing in a dry run, and fails as its job does", async () => {
    const { cli } = await given();
    await cli.ok("query", "CREATE TABLE t (n INT)");
    expect(await cli.run("query", "--batch", "INSERT INTO t VALUES (1), (2)")).toMatchObject({
      code: 0,
      stderr: "2 rows affected.\n",
    });
    expect(await cli.run("query", "--dry_run", "DELETE FROM t")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("was not run"),
    });
    expect(await cli.ok("query", "SELECT count(*) AS rows FROM t")).toBe("rows\n   2\n");
    const failure = await cli.fails("query", "SELECT error(chr(27) || '[2J')");
    expect(failure).toMatch(/failed \(invalidQuery\).*\\u001b\[2J/s);
    expect(failure).not.toContain("\x1b");
    expect((await cli.json("ls")).map((job) => job.priority).filter((each) => each === "BATCH")).toHaveLength(
      1,
    );
  });

  test("shows its position while it waits, and Ctrl-C cancels it", async () => {
    const { s, cli } = await given(pool(1));
    await s.submit(many("a", 3));
    const { child, output, ended } = cli.start(["query", "--job_id=a-last", "SELECT 1"]);
    await expect
      .poll(() => output.stderr)
      .toMatch(/a-last .*position 3 of 3\. Waiting: .* 1 of 1 jobs \(targetJobConcurrency\)/);
    child.kill("SIGINT");
    expect(await ended).toMatchObject({
      code: 130,
      stdout: "",
      stderr: expect.stringContaining("a-last cancelled"),
    });
    expect(await s.status("a-last")).toMatchObject({ state: "DONE", errorResult: { reason: "stopped" } });
  });

  test("fails if its job is deleted", async () => {
    const { s, cli } = await given();
    const { ended } = cli.start(["query", "--job-id=a-1", FOREVER]);
    await s.running("a-1");
    await cluster.client.delete(KINDS.QueryJob, s.ref("a-1"));
    expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining("it was deleted") });
  });
});

describe("results", () => {
  const ROWS = "SELECT range AS n FROM range(30000)";

  test("gives every row, also once the QueryJob is gone, or fails and says why", async () => {
    const { s, a, cli, withoutOperator } = await given();
    expect(await cli.ok("query", "--async", "--job-id=a-1", ROWS)).toBe("a-1\n");
    expect(await cli.json("results", "a-1")).toEqual(
      Array.from({ length: 30000 }, (_, n) => ({ n: String(n) })),
    );
    expect(await withoutOperator.run("results", "a-1")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("FAIRSLOT_SERVER"),
    });

    await cluster.client.delete(KINDS.QueryJob, s.ref("a-1"));
    expect(await cli.json("results", "a-1")).toHaveLength(30000);
    expect(await cli.ok("show", "a-1")).toMatch(/State: +DONE.*Rows: +30000/s);

    const folder = join(
      cluster.dataDir,
      "results",
      (await readdir(join(cluster.dataDir, "results"))).find((name) => name.startsWith(a)),
    );
    await truncate(join(folder, (await readdir(folder))[0]), 100_000);
    expect(await cli.fails("results", "a-1")).toContain("is incomplete on disk");
    expect(await cli.fails("results", "a-2")).toContain(`Not found: Job ${a}:a-2`);
  });

  test("fails if the stream ends early, and leaves no valid JSON", async () => {
    const { cli } = await given({ engine: null });
    const cutting = createServer((_, reply) =>
      reply.end('{"columns":[{"name":"n","type":"INT"}],"totalRows":3}\n["1"]\n["2'),
    );
    await once(cutting.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void cutting.close());
    const { code, stdout, stderr } = await cli.run(
      "results",
      "a-1",
      "-o=json",
      `--server=http://127.0.0.1:${cutting.address().port}`,
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining("incomplete, with at most 1 of 3 rows")]);
    expect(() => JSON.parse(stdout)).toThrow();
  });

  test("ends quietly when its reader does", async () => {
    const { cli } = await given();
    const { child, ended } = cli.start(["query", "-o=jsonl", "SELECT * FROM range(300000)"]);
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await ended).toMatchObject({ code: 141, stderr: expect.not.stringContaining("error") });
  });
});

test("a forgotten -n, a misspelt state and a misspelt view each say what to do", async () => {
  const { cli } = await given();
  const KUBECONFIG = await cluster.plane.kubeconfigFor({ user: "stranger" });
  const stranger = fairslotWith({ KUBECONFIG, FAIRSLOT_SERVER: cluster.operator.url });
  const [query, why, named, state, view] = await Promise.all([
    stranger.fails("query", "SELECT 1"),
    stranger.fails("why", "job"),
    stranger.fails("why", "job", "-n", "default"),
    cli.fails("ls", "--state=queued"),
    cli.fails("query", "SELECT * FROM INFORMATION_SCHEMA.JOB"),
  ]);
  for (const refusal of [query, why]) expect(refusal).toContain("Name another with -n.");
  expect(named).toMatch(/The role fairslot-job-user may.\n$/);
  expect(state).toContain("PENDING (queued)");
  expect(view).toContain("The views are JOBS");
});

test("ls, show, top, why and cancel follow a queue", async () => {
  const { s, a, cli } = await given(pool(1));
  await s.run("a-done", "SELECT 1");
  // Jobs that the operator sees in one millisecond are listed in any order.
  await s.submit("a-1");
  await s.running("a-1");
  for (const job of ["a-2", "a-3"]) {
    await s.submit(job);
    await s.waiting(job, "TargetJobConcurrency");
  }

  const [listed, pending, shown, top, why, completed] = await Promise.all([
    cli.ok("ls"),
    cli.json("ls", "--state=pending", "--max_results=1"),
    cli.ok("show", "-j", "a-2", "-o=yaml"),
    cli.ok("top", "--engine", s.engine),
    cli.json("why", "a-3"),
    fairslotWith({ KUBECONFIG: cluster.plane.kubeconfig }).ok("__complete", "why", "-n", a, "a-d"),
  ]);
  expect(listed).toMatch(
    /^NAME .*\na-3 +PENDING.*\na-2 +PENDING.*\na-1 +RUNNING.*\na-done +DONE.*SELECT 1\n$/,
  );
  expect(pending).toMatchObject([{ name: "a-3" }]);
  expect(parse(shown)).toMatchObject({ kind: "QueryJob", status: { state: "PENDING" } });
  expect(top).toMatch(new RegExp(`${s.id("prod")} +\\d+ +8 +1 +1 +2\n +${a} +1 +2 +0 +0`));
  expect(why).toMatchObject({ position: 2, pendingJobs: 2, estimatedWaitMs: expect.any(Number) });
  expect(why.causes.at(-1)).toMatchObject({
    kind: "concurrencyLimit",
    limit: "targetJobConcurrency",
    places: 1,
  });
  expect(completed).toBe("a-done\n:4\n");

  expect(await cli.run("cancel", "a-3", "a-absent", "queryjob/a-2", "a-done")).toMatchObject({
    code: 1,
    stdout: "a-3 cancelled\na-2 cancelled\na-done had already succeeded\n",
    stderr: expect.stringContaining('"a-absent" not found'),
  });
  expect(await cli.ok("why", "a-3")).toMatch(
    /waited .*Remedy: Raise the reservation's targetJobConcurrency/s,
  );
});

test("why names no pool for a job whose reservation does not exist", async () => {
  const { s, cli } = await given({ assignments: { a: "absent" } });
  await s.submit("a-1");
  await s.waiting("a-1", "ReservationMissing");
  expect(await cli.ok("why", "a-1")).toMatch(/^a-1 .* has waited [\w. ]+s on engine .*which does not exist/s);
});

describe("reservations and options", () => {
  test("bq's commands work with only the program's name changed", async () => {
    const { s, a, cli } = await given();
    const [prod, etl] = [s.id("prod"), s.id("etl")];
    const bq = (line: string) =>
      cli.ok(...line.replace(" ", ` --project_id=admin --location=${s.engine.toUpperCase()} `).split(" "));
    const specOf = async (name: string) => (await cli.json("show", "--reservation", name)).spec;

    expect(await bq(`mk --target_job_concurrency=5 --reservation ${prod}`)).toBe(
      `reservation.fairslot.dev/${prod} created\n`,
    );
    await bq(
      `mk --slots=4 --ignore_idle_slots=true --edition=enterprise_plus --autoscale_max_slots=2 --reservation ${etl}`,
    );
    expect(await specOf(etl)).toMatchObject({
      engine: s.engine,
      slotCapacity: 4,
      ignoreIdleSlots: true,
      edition: "ENTERPRISE_PLUS",
    });
    await bq(`update --target_job_concurrency=3 --noignore_idle_slots --reservation ${etl}`);
    expect(await specOf(etl)).toMatchObject({
      slotCapacity: 4,
      ignoreIdleSlots: false,
      targetJobConcurrency: 3,
      autoscale: { maxSlots: 2 },
    });

    const assign = `mk --reservation_assignment --reservation_id=admin:${s.engine}.${prod} --job_type=QUERY --assignee_type=PROJECT --assignee_id=${a}`;
    const [, assignment] = /\/(\S+) created/.exec(await bq(assign));
    await expect(bq(assign)).rejects.toThrow("already sends");
    await bq(
      `update --reservation_assignment --destination_reservation_id=${etl} admin:${s.engine}.${prod}.${assignment}`,
    );
    expect(await cli.ok("ls", "--reservation_assignment")).toMatch(
      new RegExp(`${assignment} +${etl} .*projects/${a}`),
    );
    await expect(bq(`rm --reservation_assignment ${prod}.${assignment}`)).rejects.toThrow(
      `it is in "${etl}"`,
    );
    await bq(`rm --reservation_assignment ${etl}.${assignment}`);
    expect(await cli.fails("rm", "--reservation", `elsewhere.${prod}`)).toContain(`it is on "${s.engine}"`);
    await bq(`rm --dry_run --reservation ${etl}`);
    await bq(`rm --reservation ${prod}`);
    expect((await cli.json("ls", "--reservation", "--location", s.engine)).items).toMatchObject([
      { metadata: { name: etl } },
    ]);
  });

  test("DDL edits them, the views show it, and an object that Helm manages gets a warning", async () => {
    const { s, a, cli } = await given();
    const name = `admin.region-${s.engine}.${s.id("prod")}`;
    const timeout = `\`region-${s.engine}.default_batch_query_queue_timeout_ms\``;
    const create = `CREATE RESERVATION IF NOT EXISTS \`${name}\` OPTIONS (slot_capacity = 8, autoscale_max_slots = 2)`;
    await cli.ok(
      "query",
      `${create}; ${create}; CREATE ASSIGNMENT \`${name}.${a}\` OPTIONS (assignee = 'projects/${a}'); ALTER PROJECT SET OPTIONS (${timeout} = 1200)`,
    );
    const option = () =>
      cli.json(
        "query",
        `SELECT option_value AS v, option_set_level AS l FROM \`region-${s.engine}\`.INFORMATION_SCHEMA.EFFECTIVE_PROJECT_OPTIONS WHERE option_name LIKE '%batch%'`,
      );
    await expect.poll(option).toEqual([{ v: "1200", l: "PROJECTS" }]);
    const joined = `SELECT slot_capacity, assignee_id FROM \`region-${s.engine}\`.INFORMATION_SCHEMA.RESERVATIONS JOIN INFORMATION_SCHEMA.ASSIGNMENTS USING (reservation_name)`;
    expect(await cli.json("query", joined)).toEqual([{ slot_capacity: "8", assignee_id: a }]);

    await cluster.client.patch(
      KINDS.Reservation,
      { name: s.id("prod") },
      { metadata: { annotations: { "meta.helm.sh/release-name": "capacity" } } },
    );
    const script = `ALTER RESERVATION \`${name}\` SET OPTIONS (autoscale_max_slots = NULL); ALTER PROJECT SET OPTIONS (${timeout} = NULL); DROP RESERVATION absent`;
    const stderr = await cli.fails("query", script);
    expect(stderr).toContain('managed by the Helm release "capacity", which will undo this change');
    expect(stderr).toMatch(/Statement 3 of 3: .*not found.*Those before it took effect/);
    expect((await cluster.client.get(KINDS.Reservation, { name: s.id("prod") })).spec).not.toHaveProperty(
      "autoscale",
    );
    await expect.poll(option).toEqual([{ v: "86400000", l: "DEFAULT" }]);
  });
});

test("simulate replays a real run in the order that it happened, and shows what a wider limit would do", async () => {
  const { s, a, cli } = await given(pool(1));
  await s.submit("a-0");
  await s.running("a-0");
  const jobs = [...many("a", 4), ...many("b", 2)];
  await s.submit(jobs, { query: "SELECT sleep_ms(400)" });
  await s.waiting("b-2", "TargetJobConcurrency");
  await s.cancel("a-0");
  const runs = await Promise.all(["a-0", ...jobs].map((job) => s.done(job)));
  const [starts, ends] = ["startTime", "endTime"].map((field) => runs.map((run) => Date.parse(run[field])));
  const runMs = ends.reduce((sum, end, index) => sum + end - starts[index], 0);
  const idleMs = Math.max(...ends) - Date.parse(runs[0].creationTime) - runMs;

  const proposal = (spec: object) =>
    fileOf(
      "proposal.yaml",
      JSON.stringify({
        kind: "Reservation",
        metadata: { name: s.id("prod") },
        spec: { engine: s.engine, ...spec },
      }),
    );
  const { projects } = await cli.json(
    "simulate",
    "--engine",
    s.engine,
    "-f",
    await proposal({ slotCapacity: 8 }),
  );
  expect(projects.map(({ project }) => project)).toEqual([a, s.id("b")]);
  for (const { recorded, before, after } of projects) {
    expect(before.started).toBe(recorded.started);
    // A replay lacks only the moments in which no job ran: before the first, and between two.
    expect(Math.abs(before.maxMs - recorded.maxMs)).toBeLessThanOrEqual(idleMs);
    expect(after).toMatchObject({ started: recorded.started, maxMs: 0 });
  }
  expect(await cli.fails("simulate", "-f", await proposal({ slotcapacity: 8 }))).toContain(
    "unknown field spec.slotcapacity",
  );
  expect(await cli.ok("simulate", "--engine", s.engine, `--without=assignment/${s.id("b")}`)).toMatch(
    /recorded.*before.*after.*assume/s,
  );
});

test("a flag before the command reaches it or is refused, and flags and commands complete", async () => {
  const cli = fairslotWith({ KUBECONFIG: cluster.plane.kubeconfig });
  expect(await cli.fails("--context=absent", "crds", "--install")).toContain('no context "absent"');
  expect(await cli.fails("-n", "a", "crds")).toContain("has no option '--namespace'");
  expect(await cli.ok("__complete", "si")).toBe("simulate\n:4\n");
  expect(await cli.ok("__complete", "query", "--output=js")).toBe("json\njsonl\n:4\n");
  expect(await cli.ok("__complete", "query", "-f", "")).toBe(":0\n");
});
