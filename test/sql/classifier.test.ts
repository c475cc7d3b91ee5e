import { pino } from "pino";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { SqlClassifier } from "#dist/src/sql/classifier.js";

const log = pino({ level: "silent" });
const classifier = new SqlClassifier(log, 60_000);
afterAll(() => classifier.close());
const SELECT = { type: "SELECT", read: true };

test.each([
  "select 1;",
  "\ufeffselect 1; -- c\n",
  "(select 1) union select 2",
  "values (1)",
  "select 'insert' as update_",
  "select 1 as into, (update) from (select 1 as update)",
  "with x as (select 1) select count(*) update from x",
  "select 4 // 2, [x for x in [1]], {a: 1}.a",
])("%j is a read", async (sql) => expect(await classifier.classify(sql, "duckdb")).toEqual(SELECT));

test.each([
  ["update ts set a = a // 2;", { type: "UPDATE", mutates: ["ts"] }],
  ["create or replace table ts as from range(3) r(a)", { type: "CREATE_TABLE_AS_SELECT" }],
  ["insert into ts(a) select 4 // 2", { type: "INSERT" }],
  [
    "merge into ts using u on a // 2 = b when matched then delete",
    { type: "MERGE", mutates: ["ts"], sources: ["u"] },
  ],
  [
    "update /* c */ project_db.main.TS as x set a = a // 2",
    { type: "UPDATE", table: "main.ts", mutates: ["main.ts"] },
  ],
  ["UPDATE rows SET a = 1", { type: "UPDATE", table: "rows", mutates: ["rows"] }],
  ["insert or replace into `ts` by name select 4 // 2 as a", { type: "INSERT" }],
  ["with w as (select 4 // 2) delete from ts where a = @`a`", { type: "DELETE", mutates: ["ts"] }],
  ["alter table if exists ts set sorted by (a)", { type: "ALTER_TABLE" }],
])("%s, in DuckDB's own syntax, still names its table", async (sql, statement) => {
  expect(await classifier.classify(sql, "duckdb")).toEqual({
    read: false,
    noRows: true,
    table: "ts",
    ...statement,
  });
});

test("DuckDB's FROM-first query is a read", async () =>
  expect(await classifier.classify("from t", "duckdb")).toEqual({ ...SELECT, sources: ["t"] }));

test.each([
  ['insert into "S".T values (1)', "INSERT", "S.t"],
  ["update t x set a = 1", "UPDATE", "t"],
  ["merge into s.t as x using u on true when matched then delete", "MERGE", "s.t"],
  ["with a as (delete from t returning *) select * from a", "DELETE", "t"],
  ["select 1 into x", "CREATE_TABLE_AS_SELECT", "x"],
  ["create table t (a int)", "CREATE_TABLE", "t"],
  ["truncate t", "TRUNCATE_TABLE", "t"],
  ["drop table t", "DROP_TABLE", "t"],
  ["create materialized view v as select 1", "CREATE_MATERIALIZED_VIEW", undefined],
  ["select * from t for update", "SELECT", undefined],
  ["select 1; select 2", "SCRIPT", undefined],
  ["create unique index concurrently i on t (a)", "CREATE_INDEX", undefined],
  [
    "create function f() returns int language sql begin atomic delete from t; select 1; end",
    "CREATE_FUNCTION",
    undefined,
  ],
  ["do $$ begin delete from t; end $$", "DO", undefined],
  ["alter table only t add b int", "ALTER_TABLE", "t"],
  ["selec 1", "UNKNOWN", undefined],
  ["select 'unclosed", "UNKNOWN", undefined],
  ["-- nothing", "UNKNOWN", undefined],
  ["CREATE RESERVATION `a.region-us.prod` OPTIONS (slot_capacity = 8)", "ADMIN_DDL", undefined],
])("%s is %s", async (sql, type, table) => {
  const mutates = /^(UPDATE|DELETE|MERGE|TRUNCATE)/.test(type) ? [table] : undefined;
  const noRows = /^(SELECT|SCRIPT|UNKNOWN|ADMIN_DDL|DELETE)$/.test(type) ? undefined : true;
  const sources = { MERGE: ["u"], SELECT: ["t"] }[type];
  expect(await classifier.classify(sql, "postgres")).toEqual({
    type,
    read: false,
    noRows,
    table,
    mutates,
    sources,
  });
});

test.each([
  [
    'select t.a from s.A t join "B" on true, generate_series(1, 2) g where a in (select 1 from c)',
    ["s.a", "B", "c"],
  ],
  ["with a as (select * from a), b as (select * from a, c) select * from b", ["a", "c"]],
  ["with recursive r as (select 1 union all select 1 from r) select * from r", undefined],
  ["insert into t select * from t union select * from u", ["t", "u"]],
  ["delete from t using u; create table k as select * from m; drop table x, y", ["u", "m"]],
  [`select * from "${"<".repeat(100_000)}"`, ["<".repeat(63)]],
  ["select * from t where a = ? and b = @`b` for update of t", ["t"]],
  ["select * from t where j ? 'k'", ["t"]],
])("the tables that a job reads are named (%#)", async (sql, sources) => {
  expect((await classifier.classify(sql, "postgres")).sources).toEqual(sources);
});

test("a script names each table whose rows it changes, once", async () => {
  const script = "update a set x = 1; insert into b values (1); delete from s.c; delete from A";
  expect(await classifier.classify(script, "duckdb")).toEqual({
    type: "SCRIPT",
    read: false,
    noRows: true,
    mutates: ["a", "s.c"],
  });
});

test("texts that differ only in a number are not mistaken for each other", async () => {
  const texts = [
    'delete from "2026" where a = 1',
    'delete from "2027" where a = 2',
    "delete from t1",
    "delete from t2",
  ];
  const answers = await Promise.all(texts.map((sql) => classifier.classify(sql, "duckdb")));
  expect(answers.map(({ table }) => table)).toEqual(["2026", "2027", "t1", "t2"]);
});

test.each([
  ["insert into t values (1) returning a", undefined],
  ["insert into t values (1); select 1", undefined],
  ["call p()", undefined],
  ["insert into t select a as returning from u", true],
  ["with d as (delete from u returning a) insert into t select a from d", true],
  ["begin; create table t (a int); grant select on t to r; commit", true],
])("%s has noRows %s", async (sql, noRows) => {
  expect((await classifier.classify(sql, "postgres")).noRows).toBe(noRows);
});

test("SQL that overwhelms a parser harms no other statement", async () => {
  const deep = `from t select ${"(".repeat(5000)}1${")".repeat(5000)}`;
  const texts = [
    ["select 'a'", "b"],
    [deep, "deep"],
    ["select 'b'", "b"],
  ];
  const answers = await Promise.all(
    texts.map(([sql, project]) => classifier.classify(sql, "duckdb", project)),
  );
  expect(answers).toEqual([SELECT, SELECT, SELECT]);
});

test.each([120_000, 16_000])(
  "a project's 33 texts of %i characters do not hold up another project's",
  async (length) => {
    const order = [];
    const classify = (sql, project) =>
      classifier.classify(sql, "postgres", project).then(() => order.push(project));
    const long = `select ${"a + 1, ".repeat(length / 7)}1`;
    const flood = Array.from({ length: 33 }, () => classify(long, "a"));
    await Promise.all([...flood, classify(`select 'quiet ${"x".repeat(length / 1000)}'`, "b")]);
    expect(order.indexOf("b")).toBeLessThanOrEqual(1);
  },
);

test("a statement that is not parsed in time is UNKNOWN", async () => {
  const hurried = new SqlClassifier(log, 1);
  onTestFinished(() => hurried.close());
  expect((await hurried.classify(`select ${"a, ".repeat(50_000)}a`, "duckdb")).type).toBe("UNKNOWN");
});
