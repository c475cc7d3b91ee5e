import { PostgresEngine } from "#dist/src/engines/postgres/engine.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { engineContract } from "../contract.js";
import { driver, failedWith } from "../driver.js";
import { givenProxy, never, recordingContext, workerPid } from "../server/support.js";
import { ENDLESS, usePostgres } from "./support.js";

const postgres = usePostgres();
let engine, project, sql;

beforeAll(async () => {
  project = await postgres.project();
  engine = new PostgresEngine(postgres.server.settings, recordingContext());
  sql = driver(engine, project);
});
afterAll(() => engine?.close());

engineContract(
  {
    values: [
      ["bigint", "9223372036854775807", "9223372036854775807"],
      ["numeric", "12345678901234567890.123456789000", "12345678901234567890.123456789000"],
      ["double", "0.1::float8 + 0.2::float8", "0.30000000000000004"],
      ["boolean", "false", "false"],
      ["date", "DATE '2027-01-02'", "2027-01-02"],
      ["timestamp", "TIMESTAMP '2027-01-02 03:04:05.678901'", "2027-01-02 03:04:05.678901"],
      [
        "timestamp with a zone",
        "TIMESTAMPTZ '2027-01-02 03:04:05.678901+02'",
        "2027-01-02 01:04:05.678901+00",
      ],
      ["JSON", `'{"n": 9007199254740993}'::jsonb`, '{"n": 9007199254740993}'],
      ["array", "ARRAY[9007199254740993, NULL]", "{9007199254740993,NULL}"],
      ["bytes", String.raw`'\x00ff'::bytea`, String.raw`\x00ff`],
      ["NULL", "NULL::boolean", null],
      ["non-ASCII text", "'żółć 日本語 🙂'", "żółć 日本語 🙂"],
    ],
    placeholder: (n) => `$${n}`,
    series: (count) => `SELECT n FROM generate_series(1, ${count}) n`,
    endless: ENDLESS,
    isEndlessRunning: async () => (await postgres.sleeping()) > 0,
    hugeValue: "SELECT repeat(repeat('x', 1000), 600000)",
    outsideTransaction: (table) => [
      `VACUUM ${table}`,
      `CREATE INDEX CONCURRENTLY ON ${table} (n)`,
      `ANALYZE ${table}; /* then */ REINDEX TABLE CONCURRENTLY ${table}`,
      `DO $$ BEGIN INSERT INTO ${table} VALUES (1); COMMIT; END $$`,
    ],
    transactional: true,
  },
  () => ({ engine, project }),
);

describe("statements", () => {
  test("columns carry PostgreSQL's type names", async () => {
    expect((await sql.must("SELECT 1::bigint AS a, now() AS b, ARRAY['x'] AS c")).preview.columns).toEqual([
      { name: "a", type: "bigint" },
      { name: "b", type: "timestamp with time zone" },
      { name: "c", type: "text[]" },
    ]);
  });

  test("a script takes parameters by name, and an error names its line", async () => {
    const parameters = [
      { name: "n", value: 7 },
      { name: "bytes", type: "BYTES", value: "AP8=" },
    ];
    const script = "CREATE TEMP TABLE t (n int);\nINSERT INTO t VALUES (@n), ($n + 1);\n";
    expect(await sql.must(`${script}SELECT sum(n), @bytes FROM t`, { parameters })).toMatchObject({
      statistics: { affectedRows: 2 },
      preview: { rows: [["15", "\\x00ff"]] },
    });
    expect(await sql.write(`${script}SELECT\nnope`, { parameters })).toMatchObject(
      failedWith("invalidQuery", "at line 4"),
    );
  });

  test.each([
    ["create function f3() returns int language sql begin atomic select 1 case; end; select f3();", "1"],
    ["SELECT 1; SELECT E'a'\n'b\\';c'", "ab';c"],
    ["CREATE TEMP TABLE t (function int); SELECT function, CASE WHEN true THEN 1. END FROM t; SELECT 2", "2"],
  ])("%s runs", async (script, value) => expect(await sql.rows(script)).toEqual([[value]]));

  test("a placeholder in backticks is bound, and NULL and JSON keep their types", async () => {
    const parameters = [
      { name: "id", type: "INT64", value: "2" },
      { name: "day", type: "DATE" },
      { name: "j", type: "JSON", value: '{"a": 9007199254740993}' },
    ];
    const query =
      "SELECT id, @`day`, jsonb_build_object('k', @`j`) FROM generate_series(1, 3) id WHERE id=@`id`";
    expect((await sql.read(query, { parameters })).preview).toMatchObject({
      columns: [{ type: "integer" }, { type: "date" }, { type: "jsonb" }],
      rows: [["2", null, '{"k": {"a": 9007199254740993}}']],
    });
  });

  test("one project's long scripts delay neither another's short ones nor, by more than a turn, its long ones", async () => {
    const other = await postgres.project();
    await sql.rows("SELECT 1", { project: other });
    const order = [];
    const submit = (label, length, extras?) =>
      sql.rows(`SELECT 1 IN (${"1,".repeat(length)}1)`, extras).then(() => order.push(label));
    await Promise.all([
      ...Array.from({ length: 6 }, () => submit("flood", 30_000)),
      submit("long", 5000, { project: other }),
      submit("short", 1, { project: other }),
    ]);
    expect(order[0]).toBe("short");
    expect(order.indexOf("long")).toBeLessThan(5);
  });

  test("a script that leaves its transaction open fails, and writes nothing", async () => {
    expect(await sql.write("BEGIN; CREATE TABLE left_open (n int)")).toMatchObject(
      failedWith("invalidQuery", "COMMIT"),
    );
    expect(await postgres.count("pg_class WHERE relname = 'left_open'")).toBe(0);
  });

  test("a constraint that is checked at COMMIT fails the job", async () => {
    await sql.must("CREATE TABLE deferred (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    expect(await sql.write("INSERT INTO deferred VALUES (1), (1)")).toMatchObject(
      failedWith("invalidQuery", "23505"),
    );
  });

  test.each(["COPY (SELECT 1) TO STDOUT", "CREATE TEMP TABLE t (n int); COPY t FROM STDIN"])(
    "%s is refused",
    async (query) => expect(await sql.write(query)).toMatchObject(failedWith("invalidQuery", "COPY")),
  );

  test("a value of 600 MB leaves the jobs beside it running", async () => {
    const controller = new AbortController();
    const [pid, neighbour] = [workerPid(engine), sql.read(ENDLESS, { signal: controller.signal })];
    expect(await sql.read("SELECT repeat(repeat('x', 1000), 600000)")).toMatchObject(
      failedWith("responseTooLarge"),
    );
    expect(workerPid(engine)).toBe(pid);
    controller.abort();
    expect(await neighbour).toEqual({ kind: "stopped" });
  });

  test("large rows that pass a project's bound on buffers together all arrive", async () => {
    const endings = await Promise.all(
      [1, 2, 3, 4].map(() => sql.read("SELECT repeat(repeat('x', 1000), 30000)")),
    );
    expect(endings).toMatchObject(Array(4).fill({ kind: "done", statistics: { totalRows: 1 } }));
  });

  test("a destination takes columns by name, and WRITE_TRUNCATE may read it and change it", async () => {
    await sql.must("CREATE TABLE daily (a int, b int); CREATE VIEW on_daily AS TABLE daily");
    const into = (query, writeDisposition) =>
      sql.must(query, { destinationTable: "Daily", writeDisposition });
    await into("SELECT 2 AS b, 1 AS a", "WRITE_APPEND");
    await into("SELECT a * 10 AS a, b FROM daily", "WRITE_TRUNCATE");
    expect(await sql.rows("TABLE on_daily")).toEqual([["10", "2"]]);
    await into("DROP VIEW on_daily; SELECT 'x' || a AS c FROM daily", "WRITE_TRUNCATE");
    expect(await sql.rows("TABLE daily")).toEqual([["x10"]]);
  });

  test("WRITE_TRUNCATE neither rounds to the old columns nor drops partitions, and fills an identity", async () => {
    await sql.must(`CREATE TABLE cents (a numeric(10, 2)); CREATE TABLE counted (id int GENERATED ALWAYS AS IDENTITY);
      CREATE TABLE parted (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parted DEFAULT`);
    const replace = (destinationTable, query) =>
      sql.write(query, { destinationTable, writeDisposition: "WRITE_TRUNCATE" });
    await replace("cents", "SELECT 1.23456 AS a");
    await replace("counted", "SELECT 7 AS id");
    await replace("parted", "SELECT 1 AS n");
    expect(await replace("parted", "SELECT sum(n) AS n FROM parted")).toMatchObject(
      failedWith("invalid", "would lose its partitions"),
    );
    expect(await sql.rows("SELECT * FROM cents, counted, part")).toEqual([["1.23456", "7", "1"]]);
  });

  test("jobs that append to a new table at once all succeed", async () => {
    const extras = { destinationTable: "raced", writeDisposition: "WRITE_APPEND" };
    await Promise.all([1, 2, 3, 4].map((n) => sql.must(`SELECT ${n} AS n FROM pg_sleep(0.05)`, extras)));
    expect(await sql.rows("SELECT sum(n) FROM raced")).toEqual([["10"]]);
  });

  test("a job is given its share of slots, and carries its uid", async () => {
    const query =
      "SELECT current_setting('max_parallel_workers_per_gather'), current_setting('application_name')";
    const job = { name: "report", uid: "0f8fad5b-d9cb-469f-a165-70867728950e" };
    for (const way of [sql.read, sql.write]) {
      const { preview } = await way(query, { job, slots: { project: 8, job: 4 } });
      expect(preview.rows).toEqual([["3", expect.stringMatching(`^fairslot:.*:${job.uid}$`)]]);
    }
    expect((await sql.rows(query, { slots: { project: 8, job: 1 } }))[0][0]).toBe("0");
  });

  test("a read takes one round trip, and a write three", async () => {
    const proxy = await givenProxy(postgres.server.settings.port);
    const { sql } = await postgres.given({ port: proxy.port, sslMode: "disable" });
    await sql.must("CREATE TABLE t (n int)");
    const trips = async (job) => {
      proxy.requests = 0;
      expect(await job()).toMatchObject({ kind: "done" });
      return proxy.requests;
    };
    expect(await trips(() => sql.read("SELECT 1"))).toBe(1);
    expect(await trips(() => sql.write("INSERT INTO t VALUES (1)"))).toBe(3);
  });
});

describe("a script's own settings", () => {
  const FLOAT = "0.1::float8 + 0.2::float8";

  test.each([
    [
      "SET DateStyle = 'SQL, DMY'; SELECT d, d::text FROM to_date('2027-02', 'YYYY-MM') d",
      ["2027-02-01", "01/02/2027"],
    ],
    ["SET DateStyle = 'German, DMY'; SELECT TIMESTAMPTZ '01/02/2027 03:00'", ["2027-02-01 03:00:00+00"]],
    [
      "BEGIN; SET LOCAL DateStyle = Postgres; VALUES (TIMESTAMP '2027-02-01'); COMMIT",
      ["2027-02-01 00:00:00"],
    ],
    ["SELECT set_config('DateStyle', 'SQL', false), DATE '2027-02-01'", ["SQL, MDY", "2027-02-01"]],
    ["SET bytea_output = escape; SELECT 'a'::bytea AS b, 'a'::bytea::text AS b", ["\\x61", "a"]],
    [`SET extra_float_digits = -3; SELECT ${FLOAT}, (${FLOAT})::text`, ["0.30000000000000004", "0.3"]],
    ["SET client_encoding = 'LATIN1'; SELECT 'é' AS é, length('é🙂')", ["é", "2"]],
    ["SET IntervalStyle = iso_8601; SELECT INTERVAL '1 day'", ["P1D"]],
    ["SET TIME ZONE 'Asia/Kolkata'; SELECT TIMESTAMPTZ '2027-02-01 00:00Z'", ["2027-02-01 05:30:00+05:30"]],
    ["SET DateStyle = 'SQL, DMY'; SHOW DateStyle", ["SQL, DMY"]],
  ])("%s gives %j", async (script, row) => expect(await sql.rows(script)).toEqual([row]));

  test("leave the order and the count of returned rows as they are", async () => {
    const script = `SET DateStyle = SQL; CREATE TEMP TABLE t (d date);
      INSERT INTO t VALUES ('2027-02-02'), ('2027-02-01') RETURNING d`;
    expect(await sql.must(script)).toMatchObject({
      statistics: { affectedRows: 2 },
      preview: { rows: [["2027-02-02"], ["2027-02-01"]] },
    });
  });

  test("fail a job whose rows cannot be written in the standard form", async () => {
    const script = "PREPARE p AS SELECT current_date AS d; SET DateStyle = SQL; EXECUTE p";
    expect(await sql.write(script)).toMatchObject(
      failedWith("invalidQuery", `"d" .* DateStyle is 'SQL, MDY'`),
    );
    await sql.must("CREATE VIEW restyling AS SELECT set_config('DateStyle', 'SQL', true), current_date");
    expect(await sql.read("TABLE restyling")).toMatchObject(failedWith("invalidQuery", "DateStyle"));
  });

  test("cannot turn a placeholder into text", async () => {
    const script = String.raw`SET standard_conforming_strings = off; SELECT 'a\' ? ' -- '`;
    expect(await sql.write(script, { parameters: [{ type: "STRING" }] })).toMatchObject(
      failedWith("invalidQuery", "standard_conforming_strings"),
    );
  });

  test("are reset to the job's, not to the role's", async () => {
    const { sql, project } = await postgres.given();
    await postgres.server.sql(`ALTER ROLE ${project.name} SET TimeZone = 'America/New_York'`);
    for (const reset of ["RESET ALL", "RESET TimeZone", "SET TIME ZONE DEFAULT", "DISCARD ALL"])
      expect(await sql.rows(`SET TIME ZONE 'Asia/Tokyo'; ${reset}; SHOW TimeZone`), reset).toEqual([["UTC"]]);
  });

  test("are checked without keeping a procedure from committing", async () => {
    await sql.must(
      `CREATE PROCEDURE commits(OUT d date) LANGUAGE plpgsql AS $$ BEGIN COMMIT; d := '2027-02-01'; END $$`,
    );
    expect(await sql.rows("CALL commits(NULL)")).toEqual([["2027-02-01"]]);
  });
});

describe("the short way", () => {
  test("a read that would write takes the long way, having done nothing", async () => {
    await sql.must(`CREATE SEQUENCE s; CREATE TABLE written (n int);
      CREATE FUNCTION "Hides"() RETURNS int LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO written VALUES (1); RETURN 1; EXCEPTION WHEN OTHERS THEN RETURN 0; END';
      CREATE FUNCTION twice(n int) RETURNS int STABLE RETURN n * 2;
      CREATE FUNCTION writes() RETURNS int LANGUAGE sql BEGIN ATOMIC INSERT INTO written VALUES (1); SELECT 1; END`);
    for (const query of [
      "SELECT nextval('s')",
      "SELECT 1 AS n INTO made",
      "SELECT writes()",
      `SELECT twice(${project.name}."Hides" ())`,
      "WITH w AS (INSERT INTO written VALUES (1) RETURNING n) TABLE w",
      "SELECT 1; commit; INSERT INTO written VALUES (1)",
    ]) {
      expect(await sql.read(query), query).toEqual({ kind: "mayWrite" });
    }
    expect(await sql.read("SELECT twice(2)")).toMatchObject({ preview: { rows: [["4"]] } });
    expect(await sql.rows("SELECT count(*), nextval('s'), to_regclass('made') FROM written")).toEqual([
      ["0", "1", null],
    ]);
  });

  test("a write that is hidden behind a view, a row policy or a built-in name is not lost", async () => {
    const { sql } = await postgres.given();
    await sql.must(`CREATE TABLE visits (n int); CREATE TABLE guarded AS SELECT 1 AS n;
      CREATE VIEW plain AS TABLE visits;
      CREATE FUNCTION log(what text) RETURNS int LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO visits VALUES (1); RETURN 1; EXCEPTION WHEN OTHERS THEN RETURN 0; END'`);
    expect(await sql.read("SELECT log('a'::text)")).toEqual({ kind: "mayWrite" });
    expect(await sql.read("SELECT * FROM plain")).toMatchObject({ kind: "done" });

    await sql.must(`ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY logged ON guarded USING (log('a'::text) = 1)`);
    expect(await sql.read("TABLE guarded")).toEqual({ kind: "mayWrite" });

    await sql.must(`DROP POLICY logged ON guarded; CREATE VIEW logging AS SELECT log('a'::text);
      CREATE VIEW "Outer ""one""" AS TABLE logging`);
    for (const query of [
      "TABLE logging",
      `SELECT * FROM visits, "Outer ""one""" o`,
      "SELECT (TABLE ONLY logging)",
    ])
      expect(await sql.read(query), query).toEqual({ kind: "mayWrite" });
    expect(await sql.read("SELECT count(*) FROM visits")).toMatchObject({ preview: { rows: [["0"]] } });
  });

  test("once dblink is installed a rollback proves nothing, and a commit is still known", async () => {
    expect(await sql.read("SELECT 1")).toMatchObject({ kind: "done" });
    await postgres.server.sql("CREATE EXTENSION dblink");
    onTestFinished(async () => void (await postgres.server.sql("DROP EXTENSION dblink")));

    const [abandoned, ran] = [
      await engine.begin(sql.work("SELECT 1")),
      await engine.begin(sql.work("SELECT 1")),
    ];
    await abandoned.abandon();
    await ran.run(never());
    expect(await engine.outcome(project, abandoned.token)).toBe("unknown");
    expect(await engine.outcome(project, ran.token)).toBe("committed");
  });
});

describe("isolation", () => {
  test("no session state passes to the next job on the same connection", async () => {
    const { sql } = await postgres.given();
    const state = `SELECT pg_backend_pid(), current_setting('work_mem'), current_setting('TimeZone'),
      to_regclass('scratch'), (SELECT count(*) FROM pg_prepared_statements WHERE name <> ''),
      (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), (SELECT count(*) FROM pg_listening_channels())`;
    const clean = await sql.rows(state);
    const mess = `SET work_mem = '1GB'; SET TIME ZONE 'Asia/Tokyo'; CREATE TEMP TABLE scratch (n int);
      PREPARE p AS SELECT 1; LISTEN news; SELECT pg_advisory_lock(1)`;
    for (const job of [
      () => sql.must(mess),
      () => sql.write(`${mess}; COMMIT; BEGIN; SELECT 1 / 0`),
      () => sql.read("SELECT pg_advisory_lock(1), set_config('work_mem', '1GB', false)"),
      () => sql.read("SELECT pg_advisory_lock(1), 1 / (random() * 0)::int"),
    ]) {
      await job();
      expect(await sql.rows(state)).toEqual(clean);
    }
  });

  test("a job has its own project's rights, and no more", async () => {
    const other = await postgres.project();
    await sql.must("CREATE TABLE private (n int)", { project: other });
    for (const query of [
      `TABLE ${other.name}.private`,
      `SET ROLE ${other.name}`,
      "SELECT pg_read_file('PG_VERSION')",
    ]) {
      expect(await sql.write(query), query).toMatchObject(failedWith("accessDenied"));
    }
  });
});
