import { PostgresEngine } from "#dist/src/engines/postgres/engine.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { startPgBouncer } from "../../../dev/pgbouncer.js";
import { driver } from "../driver.js";
import { givenProxy, recordingContext } from "../server/support.js";
import { ENDLESS, usePostgres } from "./support.js";

const postgres = usePostgres({ config: { max_connections: 23 } });
const [DONE, UNAVAILABLE] = [{ kind: "done" }, { kind: "unavailable" }];

const withCredentials = (project, change) => ({
  ...project,
  credentials: { ...project.credentials, ...change },
});
const backendsOf = (project) => postgres.count(`pg_stat_activity WHERE usename = '${project.name}'`);

describe("logins", () => {
  test("a refused login holds up only its project, says what to fix, and shows no password", async () => {
    const { engine, sql, context } = await postgres.given();
    const project = withCredentials(await postgres.project(), { password: "not-the-password\n" });
    expect(await sql.read("SELECT 1", { project })).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get(project.name)).toMatch(/username and password.*line break/);
    expect(engine.health.unavailable).toBeUndefined();
    expect(await sql.read("SELECT 1")).toMatchObject(DONE);
    expect(context.lines.join()).toContain("refused the login");
    expect(context.lines.join() + postgres.server.log()).not.toContain("not-the-password");
  });

  test.each([
    [{ password: undefined }, "username and password"],
    [{ username: "" }, "needs the key username"],
    [{ username: "team\n" }, "line break"],
    [{ database: "missing" }, "does not have the database that the project's Secret names"],
  ])("credentials with %o are explained", async (change, message) => {
    const { engine, sql, project } = await postgres.given();
    expect(await sql.write("SELECT 1", { project: withCredentials(project, change) })).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get(project.name)).toContain(message);
  });

  test("a login that is put right in the server clears by itself", async () => {
    const { engine, sql, project } = await postgres.given();
    await postgres.server.sql(`ALTER ROLE ${project.name} NOLOGIN`);
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    await postgres.server.sql(`ALTER ROLE ${project.name} LOGIN`);
    await expect.poll(() => engine.health.unavailableTo.size).toBe(0);
    expect(await sql.read("SELECT 1")).toMatchObject(DONE);
  });

  test("a rotated Secret is used at once, and the old one's connections close", async () => {
    const { engine, sql, project } = await postgres.given();
    await sql.rows("SELECT 1");
    expect(await sql.read("SELECT 1", { project: withCredentials(project, { password: "x" }) })).toEqual(
      UNAVAILABLE,
    );

    engine.credentialsChanged(project.name);
    expect(engine.health.unavailableTo.size).toBe(0);
    await expect.poll(() => backendsOf(project)).toBe(0);
    const { credentials } = await postgres.project();
    expect(await sql.rows("SELECT current_user", { project: { ...project, credentials } })).toEqual([
      [credentials.username],
    ]);
  });

  test("a Secret can name another database", async () => {
    const { sql, project } = await postgres.given();
    const elsewhere = withCredentials(project, { database: "template1" });
    expect(await sql.rows("SELECT current_database()", { project: elsewhere })).toEqual([["template1"]]);
  });
});

describe("TLS", () => {
  const ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

  test.each([
    [{}, "true"],
    [{ sslMode: "require", ca: undefined }, "true"],
    [{ sslMode: "disable" }, "false"],
  ])("%o connects, and encrypted is %s", async (settings, encrypted) => {
    expect(await (await postgres.given(settings)).sql.rows(ENCRYPTED)).toEqual([[encrypted]]);
  });

  test.each([{ ca: undefined }, { host: "localhost" }])(
    "%o is refused, before any job asks",
    async (settings) => {
      const { engine, sql } = await postgres.given(settings);
      await expect.poll(() => engine.health.unavailable).toMatch(/certificate.*Check the Engine's CA/);
      expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    },
  );
});

describe("a server that is down", () => {
  test("makes jobs wait, and is taken up again by itself", async () => {
    const { engine, sql } = await postgres.given();
    await sql.rows("SELECT 1");
    await postgres.server.restart(async () => {
      expect(await sql.write("SELECT 1")).toEqual(UNAVAILABLE);
      expect(engine.health.unavailable).toMatch(/PostgreSQL at 127.0.0.1:\d+ cannot be reached/);
    });
    await expect.poll(() => engine.health.unavailable).toBeUndefined();
    expect(await sql.read("SELECT 1")).toMatchObject(DONE);
  });

  test("is not tried for each job", async () => {
    const proxy = await givenProxy(postgres.server.settings.port);
    proxy.refuse();
    const { sql } = await postgres.given({ port: proxy.port });
    for (let job = 0; job < 200; job++) expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(proxy.connections).toBeLessThan(10);
  });
});

describe("bounds", () => {
  test("many projects share maxConnections", async () => {
    const { engine, sql } = await postgres.given({ maxConnections: 3 });
    const projects = [];
    for (let n = 0; n < 6; n++) projects.push(await postgres.project());
    const names = projects.map(({ name }) => `'${name}'`).join();
    const query = `SELECT current_user, count(*) <= 3 FROM pg_stat_activity WHERE usename IN (${names})`;
    const take = async (some) => {
      for (const project of some)
        expect(await sql.rows(query, { project })).toEqual([[project.name, "true"]]);
    };
    await Promise.all([take(projects), take(projects.toReversed())]);
    expect(engine.health.maxConcurrency).toBe(2);
  });

  test("maxConcurrency follows what other clients leave, and a full server makes jobs wait", async () => {
    const { engine, sql, project } = await postgres.given();
    await sql.rows("SELECT 1");
    // 23, less 3 for superusers, a tenth for other clients, and one for stopping statements.
    await expect.poll(() => engine.health.maxConcurrency).toBe(17);
    engine.credentialsChanged(project.name);
    await expect.poll(() => backendsOf(project)).toBe(0);

    const others = await Promise.all(Array.from({ length: 20 }, () => postgres.server.connect()));
    onTestFinished(async () => void (await Promise.all(others.map((client) => client.end()))));
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailable).toContain("out of connections");

    await Promise.all(others.splice(0, 5).map((client) => client.end()));
    await expect.poll(() => engine.health).toMatchObject({ unavailable: undefined, maxConcurrency: 4 });
    expect(await sql.read("SELECT 1")).toMatchObject(DONE);
  });

  test("a role with one connection can write, be stopped, and makes only its project wait", async () => {
    const { engine, sql, project } = await postgres.given();
    await postgres.server.sql(`ALTER ROLE ${project.name} CONNECTION LIMIT 1`);
    await sql.must("CREATE TABLE t (n int)");
    const controller = new AbortController();
    const first = sql.read(ENDLESS, { signal: controller.signal });
    await expect.poll(postgres.sleeping).toBe(1);
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get(project.name)).toContain("CONNECTION LIMIT");
    expect(engine.health.unavailable).toBeUndefined();

    controller.abort();
    expect(await first).toEqual({ kind: "stopped" });
    await expect.poll(() => engine.health.unavailableTo.size).toBe(0);
  });
});

test("load tells computing from waiting for a lock, and from sleeping", async () => {
  const { engine, sql } = await postgres.given();
  expect(await engine.load()).toBeUndefined();
  const holder = await postgres.server.connect();
  onTestFinished(() => holder.end());
  await holder.query("SELECT pg_advisory_lock(1)");

  const controller = new AbortController();
  const locked = "SELECT pg_advisory_xact_lock(1)";
  const jobs = [ENDLESS, locked, locked, "DO $$ BEGIN FOR n IN 1..2e9 LOOP END LOOP; END $$"].map((query) =>
    sql.write(query, { signal: controller.signal }),
  );
  await expect.poll(() => engine.load()).toEqual({ onCpu: 1, waitingOnLocks: 2, waitingOnIo: 0 });
  controller.abort();
  await Promise.all(jobs);
});

describe("behind PgBouncer", () => {
  async function givenPooler(config) {
    const project = await postgres.project();
    await postgres.server.sql(`ALTER ROLE ${project.name} SET TimeZone = 'America/New_York'`);
    const pooler = await startPgBouncer(postgres.server.settings, project.credentials, config);
    onTestFinished(() => pooler.stop());
    const engine = new PostgresEngine(pooler.settings, recordingContext());
    onTestFinished(() => engine.close());
    return { engine, project, sql: driver(engine, project) };
  }

  test.each([{ ignore_startup_parameters: "extra_float_digits,options" }, {}, { default_pool_size: 1 }])(
    "in session mode with %j, every job has the session settings",
    async (config) => {
      const { sql } = await givenPooler(config);
      const query =
        "SELECT timestamptz '2027-01-01 02:00Z'::date, current_setting('client_connection_check_interval')";
      for (const run of [sql.read, sql.write, sql.read])
        expect((await run(query)).preview.rows).toEqual([["2027-01-01", "250ms"]]);
    },
  );

  test("in session mode, a write is stopped and its outcome is known", async () => {
    const { engine, project, sql } = await givenPooler({});
    const controller = new AbortController();
    const begun = await engine.begin(sql.work(`CREATE TABLE t (n int); ${ENDLESS}`));
    const ending = begun.run(controller.signal);
    await expect.poll(postgres.sleeping).toBe(1);
    controller.abort();
    expect([await ending, await postgres.sleeping()]).toEqual([{ kind: "stopped" }, 0]);
    expect(await engine.outcome(project, begun.token)).toBe("rolledBack");
  });

  test("in transaction mode, jobs wait with a message that names the pooler", async () => {
    const { engine, project, sql } = await givenPooler({ pool_mode: "transaction" });
    expect(await sql.read("SELECT 1")).toEqual(UNAVAILABLE);
    expect(engine.health.unavailableTo.get(project.name)).toMatch(/PgBouncer.*pool_mode to session/);
  });
});
