import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { failedWith } from "../driver.js";
import { givenProxy, never } from "../server/support.js";
import { ENDLESS, usePostgres } from "./support.js";

const postgres = usePostgres();
const MAY_WRITE = { kind: "mayWrite" };

/** Returns an engine and a project that owns a new database, since what a database holds decides for all its jobs. */
async function givenDatabase(adminSql = "") {
  const fixture = await postgres.given();
  const { name } = fixture.project;
  await postgres.server.sql(`CREATE DATABASE ${name} OWNER ${name} STRATEGY file_copy`);
  Object.assign(fixture.project.credentials, { database: name });
  const admin = await postgres.server.connect(name);
  onTestFinished(() => admin.end());
  await admin.query(adminSql.replaceAll(":role", name));
  return { ...fixture, admin };
}

function createForeignServer() {
  const { settings, admin } = postgres.server;
  return `CREATE EXTENSION postgres_fdw;
    CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${settings.host}', port '${settings.port}', dbname 'postgres');
    CREATE USER MAPPING FOR :role SERVER remote OPTIONS (user '${admin.username}', password '${admin.password}');
    GRANT USAGE ON FOREIGN SERVER remote TO :role;`;
}

describe("the read-only path", () => {
  /** Declared STABLE, and yet it writes; and it would hide the refusal of its write. */
  const HIDDEN_WRITE = `CREATE TABLE visits (n int);
    CREATE FUNCTION record_visit() RETURNS void LANGUAGE sql AS 'INSERT INTO visits VALUES (1)';
    CREATE FUNCTION visit(n int) RETURNS boolean STABLE LANGUAGE plpgsql
      AS 'BEGIN PERFORM record_visit(); RETURN true; EXCEPTION WHEN OTHERS THEN RETURN true; END';
    CREATE TABLE t AS SELECT 1 AS n;`;

  test.each([
    ["a STABLE function", "", "SELECT visit(1)"],
    ["a SQL body", "CREATE FUNCTION f() RETURNS boolean IMMUTABLE RETURN visit(1)", "SELECT f()"],
    ["a default argument", "CREATE FUNCTION f(b boolean = visit(1)) RETURNS boolean RETURN b", "SELECT f()"],
    ["field notation", "CREATE FUNCTION f(t) RETURNS boolean RETURN visit(1)", "SELECT t.f FROM t"],
    ["an operator", "CREATE OPERATOR !! (FUNCTION = visit, RIGHTARG = int)", "SELECT !! 1"],
    [
      "an implied operator",
      `CREATE FUNCTION f(int, text) RETURNS boolean RETURN visit(1);
        CREATE OPERATOR = (FUNCTION = f, LEFTARG = int, RIGHTARG = text)`,
      "SELECT CASE 1 WHEN 'a'::text THEN 1 END",
    ],
    [
      "a cast",
      "CREATE FUNCTION f(t) RETURNS boolean RETURN visit(1); CREATE CAST (t AS boolean) WITH FUNCTION f AS IMPLICIT",
      "SELECT FROM t WHERE t",
    ],
    ["a domain", "CREATE DOMAIN d AS int CHECK (visit(VALUE))", "SELECT 1::d"],
    [
      "a column's domain",
      "CREATE DOMAIN d AS int CHECK (visit(VALUE)); CREATE TABLE u (list d[])",
      "SELECT FROM u WHERE list = '{1}'",
    ],
    [
      "an aggregate",
      `CREATE FUNCTION f(boolean, int) RETURNS boolean RETURN visit(1);
        CREATE AGGREGATE a (int) (SFUNC = f, STYPE = boolean)`,
      "SELECT a(n) FROM t",
    ],
    ["a view of a view", "CREATE VIEW v AS SELECT visit(1); CREATE VIEW w AS TABLE v", "TABLE w"],
    ["table_to_xml", "CREATE VIEW v AS SELECT visit(1)", "SELECT table_to_xml('v', true, true, '')"],
    [
      "a policy",
      "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (visit(n))",
      "TABLE t",
    ],
    ["an escaped name", "", String.raw`SELECT U&"\0076isit"(1)`],
  ])("is not taken by a write behind %s", async (_, definitions, query) => {
    const { sql, project } = await postgres.given();
    await sql.must(HIDDEN_WRITE + definitions);
    expect(await sql.read(query)).toEqual(MAY_WRITE);
    await sql.must(query);
    expect(await postgres.count(`${project.name}.visits`)).toBeGreaterThan(0);
  });

  test("is not taken by a built-in function that has an effect, which then takes effect", async () => {
    const { sql } = await postgres.given();
    const listener = await postgres.server.connect();
    onTestFinished(() => listener.end());
    const payloads = [];
    await listener.on("notification", ({ payload }) => payloads.push(payload)).query("LISTEN c");
    await sql.must(`CREATE VIEW v AS SELECT pg_notify('c', 'view')::text;
      CREATE OPERATOR !! (FUNCTION = pg_notify, LEFTARG = text, RIGHTARG = text);
      CREATE FUNCTION f() RETURNS text IMMUTABLE RETURN pg_notify('c', 'function')::text`);
    for (const query of ["SELECT pg_notify('c', 'x')", "TABLE v", "SELECT 'c' !! 'operator'", "SELECT f()"])
      await sql.rows(query);
    await expect.poll(() => payloads).toEqual(["x", "view", "operator", "function"]);
    for (const query of ["SELECT lo_from_bytea(0, 'x')", "SELECT pg_logical_emit_message(false, 'a', 'b')"])
      expect(await sql.read(query), query).toEqual(MAY_WRITE);
  });

  test("is not taken by a foreign table or an unknown extension, and stays open to their neighbours", async () => {
    const { sql } = await givenDatabase(`${createForeignServer()} CREATE EXTENSION dblink`);
    await sql.must(`CREATE TABLE parted (n int) PARTITION BY LIST (n); CREATE TABLE plain (n int);
      CREATE FOREIGN TABLE part PARTITION OF parted DEFAULT SERVER remote; CREATE VIEW v AS TABLE parted`);
    for (const query of ["TABLE part", "TABLE parted", "TABLE v", "SELECT dblink_exec('', '')"])
      expect(await sql.read(query), query).toEqual(MAY_WRITE);
    expect(await sql.read("TABLE plain")).toMatchObject({ kind: "done" });
  });

  test("takes one round trip for ordinary queries, whatever another project defines", async () => {
    await postgres.server.sql("CREATE EXTENSION citext; CREATE EXTENSION pgcrypto");
    const neighbour = await postgres.given();
    await neighbour.sql.must(`CREATE FUNCTION now(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN END';
      CREATE VIEW t AS SELECT now(1)`);
    const proxy = await givenProxy(postgres.server.settings.port);
    const { sql, project } = await postgres.given({ port: proxy.port, sslMode: "disable" });
    await sql.must(`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
      CREATE TABLE t (n positive, m mood, name citext) PARTITION BY LIST (m); CREATE TABLE part PARTITION OF t DEFAULT;
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (name = current_user::citext);
      CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2; CREATE VIEW v AS SELECT twice(n), random() FROM t`);
    for (const query of [
      "SELECT now(), random(), pg_sleep(0), clock_timestamp(), gen_random_uuid() FROM generate_series(1, 2)",
      "SELECT count(*), max(name) FROM t WHERE name = 'a' AND m = 'ok' AND n BETWEEN 1 AND 2::positive",
      "SELECT *, digest('a', 'md5'), gen_salt('bf') FROM v, part TABLESAMPLE bernoulli (50)",
      "SELECT FROM pg_locks, pg_stat_activity, information_schema.tables LIMIT 1",
    ]) {
      proxy.requests = 0;
      expect([(await sql.read(query)).kind, proxy.requests], query).toEqual(["done", 1]);
    }
    const settings = "SELECT current_schema(), current_setting('jit') FROM (SELECT count(*) FROM v) c";
    expect((await sql.read(settings)).preview.rows).toEqual([[project.name, "on"]]);
  });
});

describe("an interrupted job", () => {
  beforeAll(() =>
    postgres.server.sql(`CREATE TABLE remote_rows (n int);
      CREATE FUNCTION wait_for_lock() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
      CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON remote_rows INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.wait_for_lock()`),
  );

  async function getAbandonedOutcome({ engine, project, sql }, query: string) {
    const begun = await engine.begin(sql.work(query));
    await begun.abandon();
    return engine.outcome(project, begun.token);
  }

  test("is not run again after a foreign server has committed", async () => {
    const { engine, project, sql } = await givenDatabase(createForeignServer());
    await sql.must("CREATE FOREIGN TABLE remote_rows (n int) SERVER remote");
    const holder = await postgres.server.connect();
    onTestFinished(() => holder.end());
    await holder.query("SELECT pg_advisory_lock(7)");
    const begun = await engine.begin(sql.work("INSERT INTO remote_rows VALUES (1)"));
    const ending = begun.run(never());
    await expect.poll(() => postgres.count("pg_stat_activity WHERE wait_event = 'advisory'")).toBe(1);
    await holder.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1", [
      project.name,
    ]);
    expect(await ending).toMatchObject({ kind: "lost" });
    await holder.query("SELECT pg_advisory_unlock(7)");
    await expect.poll(() => postgres.count("remote_rows")).toBe(1);
    await expect.poll(() => engine.outcome(project, begun.token)).toBe("unknown");
  });

  test.each([
    ["an unknown extension", "CREATE EXTENSION pg_prewarm"],
    ["a C function", "CREATE FUNCTION f() RETURNS trigger LANGUAGE c AS 'autoinc', 'autoinc'"],
    [
      "a function that runs a program",
      "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$COPY (SELECT 1) TO PROGRAM 'true'$$",
    ],
    [
      "a function that ends backends",
      "CREATE FUNCTION f() RETURNS boolean LANGUAGE sql AS 'SELECT pg_terminate_backend(0)'",
    ],
    ["a view that writes to the log", "CREATE VIEW v AS SELECT pg_logical_emit_message(false, 'a', 'b')"],
  ])("is not run again in a database that has %s", async (_, definition) => {
    const fixture = await givenDatabase("CREATE EXTENSION citext");
    expect(await getAbandonedOutcome(fixture, "SELECT 1")).toBe("rolledBack");
    await fixture.admin.query(definition);
    expect(await getAbandonedOutcome(fixture, "SELECT 1")).toBe("unknown");
  });

  test.each([
    ["SELECT pg_logical_slot_get_changes('s', NULL, NULL)", "unknown"],
    ["COPY t TO '/dev/null'", "unknown"],
    ["CREATE EXTENSION dblink; SELECT dblink_exec('', '')", "unknown"],
    ["DO $$ BEGIN PERFORM pg_stat_reset(); END $$", "unknown"],
    ["INSERT INTO t VALUES (nextval('s'), 'create extension'); SELECT pg_notify('c', 'x')", "rolledBack"],
  ])("%s has the outcome %s", async (query, outcome) => {
    expect(await getAbandonedOutcome(await postgres.given(), query)).toBe(outcome);
  });

  test("that may have committed in part says so, and invites no client to retry", async () => {
    const { sql } = await postgres.given();
    const conflict = "DO $$ BEGIN RAISE serialization_failure; END $$";
    expect(await sql.write(conflict)).toMatchObject(failedWith("backendError"));
    expect(await sql.write(`CREATE TABLE t (n int); COMMIT; ${conflict}`)).toMatchObject(
      failedWith("outcomeUnknown", "40001"),
    );
    const controller = new AbortController();
    const ending = sql.write(`COMMIT; ${ENDLESS}`, { signal: controller.signal });
    await expect.poll(postgres.sleeping).toBe(1);
    controller.abort();
    expect(await ending).toEqual({ kind: "stopped", doubt: expect.stringContaining("check its effects") });
  });

  test.each(["pg_current_wal_lsn", "pg_control_system", "pg_current_xact_id"])(
    "is unknown where %s() is refused, and other jobs run",
    async (name) => {
      const fixture = await givenDatabase(`REVOKE EXECUTE ON FUNCTION ${name} FROM PUBLIC`);
      await fixture.sql.must("CREATE TABLE t AS SELECT 1 AS n");
      expect(await fixture.sql.rows("TABLE t")).toEqual([["1"]]);
      expect(await getAbandonedOutcome(fixture, "INSERT INTO t VALUES (2)")).toBe("unknown");
    },
  );

  test("is unknown if its commit's reply is lost where pg_current_wal_lsn() is refused", async () => {
    const { project } = await givenDatabase("REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn FROM PUBLIC");
    const proxy = await givenProxy(postgres.server.settings.port);
    const { engine, sql } = await postgres.given({ port: proxy.port, sslMode: "disable" });
    const begun = await engine.begin(sql.work("CREATE TABLE t (n int)", { project }));
    void proxy.cutAfter("COMMIT");
    expect(await begun.run(never())).toMatchObject({ kind: "lost" });
    expect(await engine.outcome(project, begun.token)).toBe("unknown");
  });

  test("is stopped and found rolled back where the login has a default role", async () => {
    const { engine, project, sql } = await postgres.given();
    const owner = await postgres.project();
    await postgres.server.sql(
      `GRANT ${owner.name} TO ${project.name}; ALTER ROLE ${project.name} SET role = ${owner.name}`,
    );
    const begun = await engine.begin(sql.work(`CREATE TABLE t (n int); ${ENDLESS}`));
    const ending = begun.run(never());
    await expect.poll(postgres.sleeping).toBe(1);
    expect([await engine.outcome(project, begun.token), (await ending).kind]).toEqual(["rolledBack", "lost"]);
    expect(await sql.rows("SELECT current_user")).toEqual([[owner.name]]);
  });
});
