import { X509Certificate } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { TrinoEngine } from "#dist/src/engines/trino/engine.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startTrino, type Trino } from "../../../dev/trino.js";
import { KINDS } from "../../../operator/resources/kinds.js";
import { clientsOf } from "../../api/clients.js";
import { fairslotWith } from "../../cli/fairslot.js";
import { useCluster } from "../../support/cluster.js";
import { engineContract } from "../contract.js";
import { driver, failedWith } from "../driver.js";
import {
  givenOtherOperator,
  givenProxy,
  never,
  putSecret,
  recordingContext,
  workerPid,
} from "../server/support.js";
import { givenHttpProxy } from "./proxy.js";

// Trino is slow to start, so all its tests share this one.
let trino: Trino, engine, project, sql;

const ENDLESS = "SELECT count(*) AS n FROM tpch.sf100000.nation a, tpch.sf100000.orders endless";
/** The same with no table, so that it takes the read-only path. */
const ENDLESS_READ = `SELECT sum(a + b + c) AS "orders endless"
  FROM UNNEST(sequence(1, 9999)) a (a), UNNEST(sequence(1, 9999)) b (b), UNNEST(sequence(1, 9999)) c (c)`;
const UNAVAILABLE = { kind: "unavailable" };

async function endlessStates() {
  const response = await fetch(`${trino.insecureUrl}/v1/query`, { headers: { "X-Trino-User": "admin" } });
  return (await response.json())
    .filter(({ query }) => query.includes("orders endless"))
    .map(({ state }) => state);
}
const isEndlessRunning = async () => (await endlessStates()).includes("RUNNING");
const untilRunning = () => expect.poll(isEndlessRunning, { interval: 100 }).toBe(true);

function given(settings = {}, credentials = project.credentials) {
  const context = recordingContext();
  const engine = new TrinoEngine({ ...trino.settings, ...settings }, context);
  onTestFinished(() => engine.close());
  const own = { ...project, credentials };
  return { engine, context, project: own, sql: driver(engine, own) };
}

async function givenProxied() {
  const proxy = await givenProxy(Number(new URL(trino.insecureUrl).port));
  return { proxy, ...given({ url: `http://127.0.0.1:${proxy.port}` }, { username: "team-a" }) };
}

beforeAll(async () => {
  trino = await startTrino({ workers: 1 });
  project = { name: "team-a", uid: "uid-a", credentials: await trino.createUser("team-a") };
  engine = new TrinoEngine(trino.settings, recordingContext());
  sql = driver(engine, project);
});
afterAll(async () => {
  await engine?.close();
  await trino?.stop();
});

engineContract(
  {
    values: [
      ["bigint", "9223372036854775807", "9223372036854775807"],
      ["numeric", "DECIMAL '12345678901234567890.123456789000'", "12345678901234567890.123456789000"],
      ["double", "1e-1 + 2e-1", "0.30000000000000004"],
      ["boolean", "false", "false"],
      ["date", "DATE '2027-01-02'", "2027-01-02"],
      ["timestamp", "TIMESTAMP '2027-01-02 03:04:05.678901234'", "2027-01-02 03:04:05.678901234"],
      [
        "timestamp with a zone",
        "TIMESTAMP '2027-01-02 03:04:05.678901 +02:00'",
        "2027-01-02 03:04:05.678901 +02:00",
      ],
      ["JSON", `JSON '{"n": 9007199254740993}'`, '{"n":9007199254740993}'],
      ["array", "ARRAY[9007199254740993, NULL]", "[9007199254740993,null]"],
      ["map", "MAP(ARRAY['k'], ARRAY[9007199254740993])", '{"k":9007199254740993}'],
      ["bytes", "X'00ff'", "AP8="],
      ["NULL", "NULL", null],
      ["non-ASCII text", "'żółć 日本語 🙂'", "żółć 日本語 🙂"],
    ],
    placeholder: () => "?",
    series: (count) => `SELECT n FROM UNNEST(sequence(1, ${count})) AS t (n)`,
    endless: ENDLESS,
    isEndlessRunning,
    // Trino itself gives up on it, at its memory limit.
    hugeValue:
      "SELECT array_join(array_agg(rpad(comment, 1000000, 'x')), '') FROM tpch.tiny.orders WHERE orderkey <= 2400",
    outsideTransaction: (table) => [`INSERT INTO ${table} VALUES (1); DROP TABLE ${table}`],
    transactional: false,
  },
  () => ({ engine, project }),
);

describe("statements", () => {
  test("every type of parameter arrives exactly", async () => {
    const cases = [
      ["FLOAT64", "0.1", "0.1"],
      ["NUMERIC", "1.123456789012", "1.123456789012"],
      ["NUMERIC", "1.5e3", "1500"],
      ["NUMERIC", "-1.25E-10", "-0.000000000125"],
      ["BOOL", "true", "true"],
      ["TIME", "03:04:05.678901", "03:04:05.678901"],
      ["DATETIME", "2027-01-02T03:04:05.678901", "2027-01-02 03:04:05.678901"],
      ["TIMESTAMP", "2027-01-02T03:04:05.678901Z", "2027-01-02 03:04:05.678901 UTC"],
      ["BYTES", "AP8=", "AP8="],
      ["JSON", '{"a": 1}', '{"a":1}'],
      [undefined, -7, "-7"],
    ];
    const parameters = cases.map(([type, value], n) => ({ name: `p${n}`, type, value }));
    const query = `SELECT ${parameters.map(({ name }) => `@${name}`).join()}`;
    expect(await sql.rows(query, { parameters })).toEqual([cases.map(([, , text]) => text)]);
  });

  test("a placeholder in backticks is bound, and NULL and JSON keep their types", async () => {
    const parameters = [
      { name: "id", type: "INT64", value: "2" },
      { name: "day", type: "DATE" },
      { name: "j", type: "JSON", value: '{"a": 1}' },
    ];
    const query = "SELECT id, @`day`, @`j` FROM (VALUES 1, 2) t (id) WHERE id=@`id`";
    expect((await sql.read(query, { parameters })).preview).toMatchObject({
      columns: [{ type: "integer" }, { type: "date" }, { type: "json" }],
      rows: [["2", null, '{"a":1}']],
    });
  });

  test.each(["new", "empty"])("of WRITE_EMPTY jobs for one %s table, only one writes", async (state) => {
    if (state === "empty") await sql.must("CREATE TABLE raced_empty (n integer)");
    const names = [`raced_${state}`, `default.RACED_${state}`, `raced_${state}`];
    const endings = await Promise.all(
      names.map((destinationTable) => sql.write("SELECT 1 AS n", { destinationTable })),
    );
    expect(endings.map(({ kind, error }) => error?.reason ?? kind).sort()).toEqual([
      "done",
      "duplicate",
      "duplicate",
    ]);
    expect(await sql.rows(`TABLE raced_${state}`)).toEqual([["1"]]);
  });

  test("a script keeps its session from statement to statement, and the next job has none of it", async () => {
    const state = "SELECT current_catalog, current_schema";
    const script = `USE tpch.tiny; SET SESSION query_max_run_time = '1h'; SET SESSION query_priority = 2;
      PREPARE p FROM ${state}; START TRANSACTION READ ONLY; EXECUTE p; COMMIT`;
    expect((await sql.must(script)).preview.rows).toEqual([["tpch", "tiny"]]);
    expect(await sql.rows(state)).toEqual([["memory", "default"]]);
    expect(await sql.write("SELECT 1;\n\nEXECUTE p")).toMatchObject(failedWith("notFound"));
    expect(await sql.write("SELECT 1;\n\nSELECT nope")).toMatchObject(failedWith("invalidQuery", "line 3"));
    expect(await sql.write("START TRANSACTION; SELECT 1")).toMatchObject(
      failedWith("invalidQuery", "COMMIT"),
    );
  });

  test("a job is given its share of slots, carries its name, and reports what it used", async () => {
    const job = { name: "report", uid: "uid-of-report" };
    const { statistics } = await sql.write("SELECT max(comment) FROM tpch.tiny.lineitem", {
      job,
      slots: { project: 8, job: 3 },
    });
    expect(statistics.totalSlotMs).toBeGreaterThan(0);
    expect(statistics).toMatchObject({
      totalRows: 1,
      spilledBytes: 0,
      totalBytesProcessed: expect.any(Number),
    });

    const response = await fetch(`${trino.insecureUrl}/v1/query`, { headers: { "X-Trino-User": "admin" } });
    const { session } = (await response.json()).find(({ session }) =>
      session.clientTags.includes("job:report"),
    );
    expect(session).toMatchObject({
      user: "team-a",
      source: "fairslot",
      systemProperties: { task_concurrency: "2", max_drivers_per_task: "3" },
    });
  });

  test("a table function takes the long way, because it can write", async () => {
    expect(await sql.read("SELECT * FROM TABLE (sequence(1, 2))")).toEqual({ kind: "mayWrite" });
  });

  test("a WRITE_TRUNCATE that fails keeps the old rows, and none leaves a table behind", async () => {
    const extras = { destinationTable: "kept", writeDisposition: "WRITE_TRUNCATE" };
    await sql.must("SELECT 1 AS n", extras);
    await sql.must("SELECT n + 1 AS m FROM kept", extras);
    expect(await sql.write("SELECT 1 / (m - 2) AS n FROM kept", extras)).toMatchObject(
      failedWith("invalidQuery"),
    );
    expect(await sql.rows("TABLE kept")).toEqual([["2"]]);
    expect(await trino.sql("SHOW TABLES FROM memory.default LIKE 'fairslot%'")).toEqual([]);
  });
});

describe("health", () => {
  test("a refused login holds up only its project, shows no password, and clears by itself", async () => {
    const { engine, context, sql } = given();
    const wrong = {
      name: "team-b",
      uid: "uid-b",
      credentials: { username: "team-a", password: "not-the-password" },
    };
    expect(await sql.write("SELECT 1", { project: wrong })).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get("team-b")).toContain("username and password");
    expect(context.lines.join()).not.toContain("not-the-password");
    expect(await sql.rows("SELECT 1")).toEqual([["1"]]);

    const rotated = { ...wrong, credentials: await trino.createUser("team-b") };
    expect(await sql.rows("SELECT current_user", { project: rotated })).toEqual([["team-b"]]);
    expect(engine.health.unavailableTo.size).toBe(0);
  });

  test("a password is never sent over http", async () => {
    const { proxy, engine, sql } = await givenProxied();
    let sent = false;
    void proxy.cutBefore("Authorization").then(() => (sent = true));
    expect(await sql.read("SELECT 1", { project })).toEqual(UNAVAILABLE);
    expect([engine.health.unavailableTo.get(project.name), sent]).toEqual([
      expect.stringContaining("https"),
      false,
    ]);
  });

  test("a certificate that is not trusted is refused, before any job asks", async () => {
    const { engine } = given({ ca: undefined });
    await expect.poll(() => engine.health.unavailable).toMatch(/certificate.*Check the Engine's CA/);
  });

  test("jobs wait while the coordinator cannot be reached", async () => {
    const { proxy, engine, sql } = await givenProxied();
    await sql.rows("SELECT 1");
    proxy.refuse();
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailable).toContain("cannot be reached");
    proxy.heal();
    await expect.poll(() => engine.health.unavailable).toBeUndefined();
  });
});

describe("recovery", () => {
  let tables = 0;
  async function givenTable() {
    const table = `recovery_${++tables}`;
    await sql.must(`CREATE TABLE ${table} (n bigint)`);
    return {
      table,
      written: async () => (await trino.sql(`SELECT count(*) FROM memory.default.${table}`))[0][0],
    };
  }

  test("another worker can tell that a write finished, but not that one never ran", async () => {
    const { table, written } = await givenTable();
    const begin = () => engine.begin(sql.work(`INSERT INTO ${table} VALUES (1)`));
    const [ran, abandoned] = [await begin(), await begin()];
    await ran.run(never());
    await abandoned.abandon();
    expect(await engine.outcome(project, abandoned.token)).toBe("rolledBack");

    const successor = given().engine;
    expect(await successor.outcome(project, ran.token)).toBe("committed");
    expect(await successor.outcome(project, abandoned.token)).toBe("unknown");
    expect(await written()).toBe(1);
  });

  test("a query is run again only if no view beneath it calls a table function", async () => {
    await sql.must(`CREATE SCHEMA hidden; USE memory.hidden; CREATE VIEW calling AS SELECT * FROM TABLE (sequence(1, 2));
      CREATE VIEW default.outer_view AS TABLE calling; CREATE VIEW default.plain AS TABLE tpch.tiny.region`);
    const getOutcome = async (query: string, isRun = false) => {
      expect(await sql.read(query)).toEqual({ kind: "mayWrite" });
      const begun = await engine.begin(sql.work(query));
      if (isRun) await begun.run(never());
      return engine.outcome(project, begun.token);
    };
    const plain =
      "WITH w AS (TABLE plain) SELECT extract(year FROM now()), 1 IS DISTINCT FROM n.regionkey FROM w, tpch.tiny.nation n";
    expect(await getOutcome(plain)).toBe("rolledBack");
    expect(await getOutcome("SELECT 1 FROM plain, outer_view")).toBe("unknown");
    expect(await getOutcome("TABLE outer_view", true)).toBe("committed");
  });

  test("a statement whose first answer is lost never runs", async () => {
    const { table, written } = await givenTable();
    const { proxy, engine, project, sql } = await givenProxied();
    const begun = await engine.begin(sql.work(`INSERT INTO ${table} VALUES (1)`));
    void proxy.cutAfter("INSERT INTO");
    expect(await begun.run(never())).toEqual(UNAVAILABLE);
    await expect.poll(() => engine.outcome(project, begun.token)).toBe("rolledBack");
    expect(await written()).toBe(0);
  });

  test("a write that is stopped says that it may have taken effect", async () => {
    const { table } = await givenTable();
    const controller = new AbortController();
    const ending = sql.write(`INSERT INTO ${table} VALUES (1); ${ENDLESS}`, { signal: controller.signal });
    await untilRunning();
    controller.abort();
    expect(await ending).toEqual({ kind: "stopped", doubt: expect.stringContaining("check its tables") });
  });

  test("a page that is lost is asked for again, and the write happens once", async () => {
    const { table, written } = await givenTable();
    const { proxy, sql } = await givenProxied();
    const cut = proxy.cutAfter("/v1/statement/executing");
    await Promise.all([sql.must(`INSERT INTO ${table} VALUES (1)`), cut]);
    expect(await written()).toBe(1);
  });

  test("a statement is stopped before its job is lost when its worker dies", async () => {
    const ending = sql.read(ENDLESS_READ);
    await untilRunning();
    process.kill(workerPid(engine), "SIGKILL");
    expect([(await ending).kind, await isEndlessRunning()]).toEqual(["lost", false]);
  });

  async function givenOrphan(query: string, way) {
    const module = "#dist/src/engines/trino/engine.js";
    const operator = await givenOtherOperator({
      module,
      settings: trino.settings,
      work: sql.work(query),
      way,
    });
    await untilRunning();
    await operator.kill();
    return operator.token;
  }

  test("a killed operator's script is stopped, and what it did is unknown", async () => {
    const { table, written } = await givenTable();
    const token = await givenOrphan(`INSERT INTO ${table} VALUES (1); ${ENDLESS}`, "write");
    expect([await engine.outcome(project, token), await isEndlessRunning()]).toEqual(["unknown", false]);
    expect(await written()).toBe(1);
  });

  test("a killed operator's read is swept before its project's next job", async () => {
    await givenOrphan(ENDLESS_READ, "read");
    expect(await isEndlessRunning()).toBe(true);
    await given().sql.rows("SELECT 1");
    expect(await isEndlessRunning()).toBe(false);
  });
});

describe("behind a proxy", () => {
  async function givenBehindProxy(upstream = trino.settings) {
    const proxy = await givenHttpProxy(upstream);
    return { proxy, ...given(proxy.settings) };
  }

  test("a write is cancelled though Trino no longer takes the password that it began with", async () => {
    const { proxy, sql } = await givenBehindProxy();
    const controller = new AbortController();
    let ending;
    void sql
      .write(`CREATE TABLE rotated AS ${ENDLESS}`, { signal: controller.signal })
      .then((result) => (ending = result));
    await untilRunning();
    proxy.rule = ({ headers }) => void (headers.authorization = `Basic ${btoa("team-a:outdated")}`);
    controller.abort();
    await expect.poll(() => ending).toMatchObject({ kind: "stopped" });
    expect(await isEndlessRunning()).toBe(false);
  });

  /** A page that is answered 500 is not asked for again, which spares the wait that 503 takes. */
  async function givenCutRead() {
    const { proxy, sql } = await givenBehindProxy();
    const ending = sql.read(ENDLESS_READ);
    await untilRunning();
    proxy.rule = () => [500, ""];
    expect([(await ending).kind, await isEndlessRunning()]).toEqual(["lost", true]);
    return { proxy, sql };
  }

  test("a statement that could not be stopped is stopped once the coordinator answers", async () => {
    const { proxy } = await givenCutRead();
    proxy.rule = undefined;
    await expect.poll(isEndlessRunning, { interval: 100 }).toBe(false);
  });

  test("its project starts nothing until such a statement is stopped", async () => {
    const { proxy, sql } = await givenCutRead();
    proxy.rule = ({ url }) => (url.startsWith("/v1/query") ? [500, ""] : undefined);
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    proxy.rule = undefined;
    await expect.poll(() => sql.read("SELECT 1")).toMatchObject({ kind: "done" });
    expect(await isEndlessRunning()).toBe(false);
  });

  test.each([403, 500])("jobs wait, with one warning, while statements get status %i", async (status) => {
    const { proxy, engine, context, sql } = await givenBehindProxy();
    let refusals = 0;
    proxy.rule = ({ method }) => (method === "POST" && ++refusals ? [status, "blocked"] : undefined);
    expect(await engine.begin(sql.work("CREATE TABLE blocked (n bigint)"))).toEqual(UNAVAILABLE);
    await expect.poll(() => refusals).toBeGreaterThan(2);
    expect([await sql.read("SELECT 1"), context.lines.length]).toEqual([UNAVAILABLE, 1]);
    proxy.rule = undefined;
    await expect.poll(() => sql.read("SELECT 1")).toMatchObject({ kind: "done" });
  });

  test("a full queue, which no probe sees, is tried less and less often", async () => {
    const { proxy, sql } = await givenBehindProxy();
    const error = { errorName: "QUERY_QUEUE_FULL", message: "Too many queued queries" };
    const tries: number[] = [];
    proxy.rule = ({ url }) => {
      if (!url.startsWith("/v1/statement/queued")) return undefined;
      tries.push(performance.now());
      return [200, JSON.stringify({ id: "full", error })];
    };
    await expect.poll(async () => [await sql.write("SELECT 1"), tries.length]).toEqual([UNAVAILABLE, 4]);
    // The third delay is a second, less its jitter. A busy machine only adds to it.
    expect(tries[3] - tries[2]).toBeGreaterThan(700);
  });

  describe("WRITE_TRUNCATE on a connector that cannot replace a table", () => {
    const SECOND_RENAME = /^ALTER TABLE \S*fairslot_new/;
    let tableCount = 0;

    async function givenTruncate(script = "", schema = "default") {
      const fixture = await givenBehindProxy();
      const table = `swapped_${++tableCount}`;
      await sql.must(
        `CREATE SCHEMA IF NOT EXISTS ${schema}; CREATE TABLE ${schema}.${table} AS SELECT 'old' AS v`,
      );
      const extras = { destinationTable: table, writeDisposition: "WRITE_TRUNCATE" };
      const begun = await fixture.engine.begin(sql.work(`${script}SELECT 'new' AS v`, extras));
      const getState = async () => [
        await trino.sql(`TABLE memory.${schema}.${table}`),
        await trino.sql(`SHOW TABLES FROM memory.${schema} LIKE 'fairslot%'`),
      ];
      return { ...fixture, table, begun, getState };
    }

    test.each([429, 502, 503, 504])("outlasts status %i on every kind of request", async (status) => {
      const { proxy, begun, getState } = await givenTruncate();
      const seen = new Set();
      proxy.rule = ({ url }, body) => {
        const key = body || url.split("/").slice(0, 5).join();
        return seen.has(key) ? undefined : seen.add(key) && [status, ""];
      };
      expect(await begun.run(never())).toMatchObject({ kind: "done" });
      expect(await getState()).toEqual([[["new"]], []]);
    });

    test("puts the table back if the new one cannot take its place", async () => {
      const { proxy, begun, getState } = await givenTruncate();
      proxy.rule = (_, body) => (SECOND_RENAME.test(body) ? [500, ""] : undefined);
      expect(await begun.run(never())).toMatchObject({ kind: "lost" });
      expect(await getState()).toEqual([[["old"]], []]);
    });

    test("says where the rows are if it cannot, and another operator puts them back", async () => {
      const { proxy, table, begun, getState } = await givenTruncate("USE memory.swaps; ", "swaps");
      proxy.rule = (_, body) => (/^ALTER TABLE \S*fairslot_/.test(body) ? [500, ""] : undefined);
      const { message } = await begun.run(never());
      const [, backup] = new RegExp(`ALTER TABLE (\\S+) RENAME TO "${table}"`).exec(message);
      expect(await trino.sql(`TABLE memory.swaps.${backup}`)).toEqual([["old"]]);
      const append = { destinationTable: `swaps.${table}`, writeDisposition: "WRITE_APPEND" };
      expect(await sql.write("SELECT 'other' AS v", append)).toMatchObject(
        failedWith("invalid", "its rows are in"),
      );
      expect(await engine.outcome(project, begun.token)).toBe("unknown");
      expect(await getState()).toEqual([[["old"]], []]);
    });
  });

  test("status 429 holds up only its project, for as long as Retry-After says", async () => {
    const { proxy, engine, sql } = await givenBehindProxy();
    const other = { name: "team-c", uid: "uid-c", credentials: await trino.createUser("team-c") };
    await sql.rows("SELECT 1");
    const requestTimes = [];
    proxy.rule = ({ headers }) =>
      headers["x-trino-user"] === "team-a" && requestTimes.push(performance.now()) === 1
        ? [429, "", { "Retry-After": "3" }]
        : undefined;
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect([engine.health.unavailable, engine.health.unavailableTo.get("team-a")]).toEqual([
      undefined,
      expect.stringContaining("429"),
    ]);
    expect(await sql.rows("SELECT 1", { project: other })).toEqual([["1"]]);
    await expect.poll(() => engine.health.unavailableTo.size).toBe(0);
    expect(requestTimes[1] - requestTimes[0]).toBeGreaterThan(3000);
  });

  test("a list of queries of more than 64 MiB is read", async () => {
    const { proxy, engine, sql } = await givenBehindProxy();
    const begun = await given().engine.begin(sql.work("CREATE TABLE listed (n bigint)"));
    await begun.run(never());
    const padding = `${JSON.stringify({ session: { user: "other" }, query: "x".repeat(2 ** 20) })},`.repeat(
      65,
    );
    proxy.rewrite = ({ url }, body) => (url === "/v1/query" ? `[${padding}${body.slice(1)}` : body);
    expect([await engine.outcome(project, begun.token), engine.health.unavailable]).toEqual([
      "committed",
      undefined,
    ]);
  });

  test("a page of more than 64 MiB fails only its job", async () => {
    const { proxy, sql } = await givenBehindProxy();
    proxy.rule = ({ url }) => (url.includes("/executing/") ? [200, " ".repeat(65 * 2 ** 20)] : undefined);
    expect(await sql.read("SELECT 1")).toMatchObject(failedWith("responseTooLarge"));
    proxy.rule = undefined;
    expect(await sql.rows("SELECT 1")).toEqual([["1"]]);
  });

  test("bytes are those read from storage, and intervals are requested with all their digits", async () => {
    const { proxy, sql } = await givenBehindProxy();
    let capabilities;
    proxy.rule = ({ headers }) => void (capabilities ??= headers["x-trino-client-capabilities"]);
    proxy.rewrite = (_, body) =>
      body
        .replace(/"processedBytes":\d+/g, '"processedBytes":900')
        .replace(/"physicalInputBytes":\d+/g, '"physicalInputBytes":100');
    expect((await sql.must("SELECT 1")).statistics.totalBytesProcessed).toBe(100);
    expect(capabilities.split(",")).toContain("PARAMETRIC_INTERVAL");
  });

  test("a refused login gives Trino's reason", async () => {
    const { engine, sql } = await givenBehindProxy({ url: trino.insecureUrl });
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get("team-a")).toContain("not allowed for insecure authentication");
  });

  test("that reason is short, and repeats no credential", async () => {
    const { proxy, engine, sql } = await givenBehindProxy();
    const { username, password } = project.credentials;
    proxy.rule = ({ headers: { authorization } }) =>
      authorization && [401, `No ${username}\nwith ${password} in ${authorization} ${"!".repeat(1000)}`];
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get("team-a")).toMatch(/"No \*+ with \*+ in Basic \*+ !{1,200}"/);
  });
});

describe("through the operator", () => {
  const cluster = useCluster();

  async function givenEngine(more = {}) {
    const scenario = await cluster.given({ engine: null });
    const namespace = await scenario.project("a");
    const { ca, ...settings } = { ...trino.settings, ...more };
    await cluster.client.apply(KINDS.Secret, {
      metadata: { name: "ca", namespace },
      data: { "ca.crt": btoa(ca) },
    });
    await putSecret(cluster.client, namespace, project.credentials);
    await scenario.setEngine({ trino: { ...settings, ca: { namespace, secretName: "ca" } } });
    return { scenario, namespace };
  }

  test("a QueryJob runs as its Secret's user, with the CA from a Secret", async () => {
    const { scenario } = await givenEngine();
    expect(await scenario.run("a-1", "SELECT current_user")).toMatchObject({
      preview: { rows: [["team-a"]] },
    });
  });

  test("a write that is turned away waits, uses up no attempt, and then runs once", async () => {
    const proxy = await givenHttpProxy(trino.settings);
    const { scenario } = await givenEngine(proxy.settings);
    await sql.must("CREATE TABLE turned_away (n bigint)");
    proxy.rule = (_, body) => (body.startsWith("INSERT") ? [500, ""] : undefined);
    await scenario.submit("a-1", { query: "INSERT INTO turned_away VALUES (1)" });
    await scenario.until("a-1", { state: "PENDING", execution: { attempt: 1 } });
    proxy.rule = undefined;
    expect(await scenario.done("a-1")).toMatchObject({ execution: { attempt: 1 } });
    expect(await sql.rows("TABLE turned_away")).toEqual([["1"]]);
  });

  test.each(["binaryData", "data"])("a CA under %s that is not PEM is called that", async (field) => {
    const { scenario, namespace } = await givenEngine();
    const der = new X509Certificate(trino.settings.ca).raw.toString("base64");
    const metadata = { name: "der", namespace };
    await cluster.client.apply(KINDS.ConfigMap, { metadata, [field]: { "ca.crt": der } });
    await scenario.setEngine({ trino: { ...trino.settings, ca: { namespace, configMapName: "der" } } });
    await expect
      .poll(async () => JSON.stringify(await scenario.statusOf("Engine", "engine")))
      .toContain("CA must be PEM");
  });

  test("a line about an engine's health names the engine once", async () => {
    const { scenario } = await givenEngine();
    await scenario.setEngine({ trino: { url: trino.settings.url } });
    const line = new RegExp(`^.*${scenario.engine}.*cannot be reached.*$`, "m");
    await expect.poll(() => cluster.operator.output()).toMatch(line);
    expect(line.exec(cluster.operator.output())[0].match(/"engine":/g)).toHaveLength(1);
  });

  test("an interrupted write says which Engine it waits for, while that is gone or down", async () => {
    const proxy = await givenHttpProxy(trino.settings);
    const { scenario } = await givenEngine(proxy.settings);
    const { spec } = await cluster.client.get(KINDS.Engine, { name: scenario.engine });
    const says = (cause: string) => {
      const message = expect.stringMatching(`cannot be asked yet: engine "${scenario.engine}" .*${cause}`);
      return scenario.until("a-1", { state: "RUNNING", conditions: [{ message }] });
    };
    await scenario.submit("a-1", { query: `CREATE TABLE interrupted AS ${ENDLESS}` });
    await untilRunning();
    await cluster.restartOperator("SIGKILL", () => scenario.remove("Engine", "engine"));
    await says("does not exist");
    proxy.rule = () => [503, ""];
    await scenario.setEngine(spec);
    await says("cannot be reached");
    proxy.rule = undefined;
    expect((await scenario.done("a-1")).errorResult.reason).toBe("outcomeUnknown");
  });

  test("Google's client streams rows into a table, lists them and reads its schema", async () => {
    const { scenario, namespace: projectId } = await givenEngine();
    await scenario.apply("ProjectOptions", "options", { defaultEngine: scenario.engine }, "a");
    const { bigquery } = clientsOf(cluster, {
      token: cluster.plane.token,
      projectId,
      location: scenario.engine,
    });
    await sql.must(`CREATE TABLE streamed (id bigint, note varchar(20), price decimal(10,2), yes boolean, day date,
      seen timestamp(6) with time zone, bytes varbinary, tags array(varchar))`);
    await sql.must("CREATE VIEW one AS SELECT 1 AS n");
    const dataset = bigquery.dataset("default");
    const table = dataset.table("streamed");
    const row = { id: 1, note: "it's ?", yes: true, bytes: Buffer.from([0, 255]) };
    const [day, seen] = ["2027-01-02", "2027-01-02T03:04:05.678Z"];
    await table.insert([{ ...row, price: "1.50", day, seen: new Date(seen), tags: ["a"] }, { id: 2 }]);
    await expect(table.insert({ note: "long".repeat(6) })).rejects.toMatchObject({ code: 400 });

    expect((await table.getRows())[0].sort((a, b) => a.id - b.id)).toMatchObject([
      { ...row, day: { value: day }, seen: { value: seen }, tags: '["a"]' },
      { id: 2, note: null },
    ]);
    expect((await table.getRows({ startIndex: "1" }))[0]).toHaveLength(1);
    const [{ schema }] = await table.getMetadata();
    expect(schema.fields.map(({ type }) => type).join(" ")).toBe(
      "INTEGER STRING NUMERIC BOOLEAN DATE TIMESTAMP BYTES JSON",
    );
    expect((await dataset.table("one").getMetadata())[0].type).toBe("VIEW");
    await expect(dataset.table("none").getMetadata()).rejects.toMatchObject({ code: 404 });
  });

  test("a small file is loaded, copied and extracted, and a large one is refused by name", async () => {
    const { scenario, namespace } = await givenEngine();
    const env = { KUBECONFIG: cluster.plane.kubeconfig, FAIRSLOT_SERVER: cluster.operator.url };
    const cli = fairslotWith(env, ["-n", namespace, "--location", scenario.engine]);
    const file = join(cluster.plane.folder, "sales.csv");
    await writeFile(file, "n;day;note\n1,5;31.01.2027;it's\n");
    await cli.ok("load", "sales", file);
    await cli.ok("cp", "sales", "sales_copy");
    await cli.ok("load", "sales_copy", file);
    await cli.ok("extract", "sales_copy", file);
    expect(await readFile(file, "utf8")).toBe(`n,day,"note"\n${`1.5,2027-01-31,"it's"\n`.repeat(2)}`);
    await writeFile(file, `note\n${"a long note\n".repeat(100_000)}`);
    expect(await cli.fails("load", "sales", file)).toContain("Trino takes a load as one statement");
  });
});

test("a dry run estimates bytes from the tables' statistics, and gives none without them", async () => {
  const estimateOf = async (query: string) =>
    (await sql.read(query, { dryRun: true })).statistics.totalBytesProcessed;
  const oneColumn = await estimateOf("SELECT sum(orderkey) FROM tpch.tiny.orders");
  expect(oneColumn).toBeGreaterThan(15_000);
  expect(await estimateOf("SELECT * FROM tpch.tiny.orders")).toBeGreaterThan(oneColumn);
  expect(await estimateOf("SELECT 1")).toBe(0);
  expect(await estimateOf("SELECT * FROM system.runtime.nodes")).toBeUndefined();
});

test("a dry run makes no table, takes parameters, and follows USE and session settings", async () => {
  const parameters = [{ type: "INT64", value: "0" }] as const;
  const estimateOf = async (query: string, more = {}) => {
    const ending = await sql.read(query, { dryRun: true, ...more });
    expect(ending, query).toMatchObject({ kind: "done" });
    return ending.statistics.totalBytesProcessed;
  };
  const query = "SELECT orderkey + ? AS n FROM tpch.tiny.orders";
  const bytes = await estimateOf(query, { parameters });
  expect(bytes).toBeGreaterThan(15_000);
  await sql.must("CREATE TABLE dry_target (n bigint)");
  for (const write of [
    `CREATE TABLE IF NOT EXISTS never_made AS ${query} WITH DATA`,
    `CREATE TABLE never_made (m) COMMENT 'as' AS (WITH q AS (${query}) TABLE q)`,
    `INSERT INTO dry_target (n) ${query}`,
    `CREATE TABLE never_made (n bigint); INSERT INTO never_made (${query})`,
    "USE tpch.tiny; SET TIME ZONE 'Asia/Tokyo'; SELECT orderkey + ? FROM orders",
  ]) {
    expect(await estimateOf(write, { parameters }), write).toBe(bytes);
  }
  expect(await sql.write("TABLE never_made")).toMatchObject(failedWith("notFound"));
});
