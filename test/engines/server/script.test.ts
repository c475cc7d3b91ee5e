import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isScriptContained } from "../../../src/engines/postgres/containment.js";
import { isAtomic } from "../../../src/engines/postgres/statements.js";
import { parseScript as parsePostgres } from "../../../src/engines/postgres/script.js";
import { parseScript as parseTrino } from "../../../src/engines/trino/script.js";
import { findTableNames } from "../../../src/engines/trino/table-references.js";
import { failedWith } from "../driver.js";

function read(query: string, parameters?) {
  const parsed = parsePostgres({ query, parameters });
  return parsed.kind === "failed" ? parsed : parsed.statements;
}
const readTrino = (query: string, parameters?) => parseTrino({ query, parameters });
const texts = (script) => script.map(({ text }) => text);

test.each([
  String.raw`SELECT 'a;''b\', "c;""d"`,
  String.raw`SELECT E'a\';b', e'\\'`,
  "SELECT $$;$$, $x$ $$; $y$ $x$, a$b$",
  "SELECT /* ; /* ; */ ; */ 1 -- ;\n+ 1",
  "CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)",
  "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN t.end END; SELECT 1 AS end; END",
  "SELECT begin, atomic, function FROM t",
  "SELECT 'é🙂', begin atomic FROM t",
  "create function f3() returns int language sql begin atomic select 1 case; end",
  "SELECT E'a'\n'b\\';c'",
  "SELECT function, CASE WHEN true THEN 1. END FROM t",
])("PostgreSQL reads one statement in %s", (statement) => {
  expect(texts(read(`\uFEFF-- first\r\n${statement};; SELECT 2; /* last */`))).toEqual([
    statement,
    "SELECT 2",
  ]);
});

test.each([
  "SELECT /* ; /* ; */ 'a;''?'",
  "SELECT function, begin, CASE WHEN true THEN 1. END FROM t",
  "WITH FUNCTION f(x int) RETURNS int RETURN CASE WHEN x > 0 THEN 1. END SELECT f(1)",
  "CREATE FUNCTION f() RETURNS int BEGIN BEGIN RETURN CASE WHEN true THEN 1. END; END; RETURN 0; END",
  "WITH FUNCTION f(x int) RETURNS int BEGIN IF x > 0 THEN RETURN 1; END IF; CASE x WHEN 1 THEN RETURN 2; END CASE; RETURN 0; END SELECT f(1)",
])("Trino reads one statement in %s", (statement) => {
  expect(texts(readTrino(`\uFEFF${statement}; SELECT 2`))).toEqual([statement, "SELECT 2"]);
});

test.each(["SELECT 'a; b", "SELECT 1 /* a; b", "SELECT $$a; b"])("%s is not split", (sql) => {
  expect(read(`SELECT 1;\n${sql}`)).toMatchObject(failedWith("invalidQuery", /^unterminated .* at line 2$/));
  expect(texts(readTrino(sql))).toEqual([sql]);
});

test("syntax that the parser lacks is left for the server to judge", () => {
  expect(texts(read("REPACK t; SELECT 2"))).toEqual(["REPACK t", "SELECT 2"]);
});

test.each([String.raw`SELECT E'\uD800'`, String.raw`SELECT E'a\n\u12'`])(
  "the bad escape of %s is named",
  (query) => {
    expect(read(query)).toMatchObject(failedWith("invalidQuery", "invalid Unicode"));
  },
);

test("a script is checked for effects outside its transaction in linear time", () => {
  const isContained = (query) => isScriptContained(read(query), new Set());
  expect(isContained(`COMMENT ON TABLE t IS '${"copy ".repeat(200_000)}'`)).toBe(true);
  expect(isContained("DO $$ BEGIN PERFORM 1; COPY (SELECT 'copy ') TO '/tmp/t'; END $$")).toBe(false);
});

test.each(["samplekey", "9rAnd0mKey"])("psql's \\restrict %s is named", (key) => {
  expect(
    read(`-- dump\n\\restrict ${key}\nCREATE TABLE dumped (id integer);\n\\unrestrict ${key}`),
  ).toMatchObject(failedWith("invalidQuery", /^\\restrict at line 2 is a psql command/));
});

test.each([
  ["id = @`id`", "id =  $1", "id = ?"],
  ["id=@`ID`+1", "id= $1+1", "id=?+1"],
  ['id=-@"id"', "id=- $1", "id=-?"],
  ["'🙂'<@id::text", "'🙂'< $1::text", "'🙂'<?::text"],
  ["id = /* c */@id", "id = /* c */ $1", "id = /* c */?"],
  ["@`id`=@`id`", " $1= $1", "?=?"],
  ["id=$id", "id= $1", "id=?"],
])("%s binds its parameter", (condition, postgresText, trinoText) => {
  const query = `DELETE FROM t WHERE ${condition}`;
  expect(texts(read(query, [{ name: "id" }]))).toEqual([`DELETE FROM t WHERE ${postgresText}`]);
  expect(texts(readTrino(query, [{ name: "id" }]))).toEqual([`DELETE FROM t WHERE ${trinoText}`]);
});

describe.each([
  ["PostgreSQL", read],
  ["Trino", readTrino],
])("%s", (_, parse) => {
  test.each([
    ["id = @`id`", [], "uses @id, which is not given"],
    ["id = @`an id`", [{ name: "id" }], "uses @an id, which is not given"],
    ["id=@id", [], "uses @id, which is not given"],
    ["id = /* c */@id", [], "uses @id, which is not given"],
    ["id<@id", [{ name: "other" }], "uses @id, which is not given"],
    ["id = @ id", [{ name: "id" }], "ambiguous"],
    ["id = ?", [{}, {}], "Parameter 2 is given"],
    ["true", [{}], "Parameter 1 is given"],
    ["id IN (?,?)", [{}], "uses parameter 2"],
  ])("refuses %s with %j", (condition, parameters, message) => {
    expect(parse(`DELETE FROM t WHERE ${condition}`, parameters)).toMatchObject(
      failedWith("invalidQuery", message),
    );
  });
});

test("a placeholder never becomes an argument of a routine or of a prepared statement", () => {
  for (const query of ["CREATE FUNCTION f(int) RETURNS int RETURN @n", "PREPARE p (int) AS SELECT @n"])
    expect(read(query, [{ name: "n" }])).toMatchObject(failedWith("invalidQuery", "cannot be bound inside"));
  const routine = "CREATE FUNCTION f(int, int) RETURNS int BEGIN ATOMIC SELECT $2; END";
  expect(texts(read(`${routine}; SELECT f(?,0) LIMIT?OFFSET 0`, [{}, {}]))).toEqual([
    routine,
    "SELECT f( $1,0) LIMIT $2 OFFSET 0",
  ]);
});

test("no quoted text ends a statement or takes a parameter", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."';\"\\$?@a1-/*\n") });
  const property = fc.property(text, fc.constantFrom(read, readTrino), (value, parse) => {
    const statement = `SELECT '${value.replaceAll("'", "''")}', "n${value.replaceAll('"', '""')}"`;
    const script = parse(`${statement}; ${statement}`, [{ name: "a" }]);
    expect(texts(script)).toEqual([statement, statement]);
  });
  await fc.assert(property, { seed: 1 });
});

test("PostgreSQL keeps its operators", () => {
  const query = "SELECT j ? 'k', a<@b, v@@q, @ n";
  expect(read(query)).toMatchObject([{ text: query }]);
  expect(read(`${query}, $1`, [{}])).toMatchObject([{ text: `${query},  $1` }]);
});

test("each statement gets the parameters that it uses", () => {
  const [a, b] = [{ value: 1 }, { value: 2 }];
  expect(read("SELECT $2; SELECT $2, $1, $2", [a, b])).toMatchObject([
    { text: "SELECT  $1", parameters: [b] },
    { text: "SELECT  $1,  $2,  $1", parameters: [b, a] },
  ]);
  expect(readTrino("SELECT ?; SELECT ?", [a, b])).toMatchObject([{ parameters: [a] }, { parameters: [b] }]);
  expect(texts(read("SELECT @N, @ other, v @@n", [{ name: "n" }]))).toEqual(["SELECT  $1, @ other, v @@n"]);
});

test.each([
  ["-- nothing", [], "invalidQuery", "no statement"],
  ["SELECT '\0'", [], "invalidQuery", "NUL"],
  ["SELECT $1, $2", [{}], "invalidQuery", "parameter 2"],
  ["SELECT $1", [{}, {}], "invalidQuery", "Parameter 2"],
  ["SELECT @a", [{ name: "a" }, { name: "A" }], "invalid", "Two parameters"],
])("%j with %j is refused", (query, parameters, reason, message) => {
  expect(read(query, parameters)).toMatchObject(failedWith(reason, message));
});

test.each([
  ["INSERT INTO t VALUES ('commit'); CALL p()", true],
  ["SAVEPOINT s; ROLLBACK TO s; ROLLBACK WORK TO SAVEPOINT s", true],
  [
    "PREPARE transactions AS SELECT 1; REINDEX TABLE t; CLUSTER t; REFRESH MATERIALIZED VIEW CONCURRENTLY v",
    true,
  ],
  ["DO $$ BEGIN PERFORM 1; END $$", true],
  ["SELECT 1; COMMIT AND CHAIN", false],
  ["SELECT 1; ROLLBACK AND CHAIN", false],
  ["SELECT 1; Abort", false],
  ["SELECT 1; PREPARE/**/TRANSACTION'x'", false],
  ["CREATE UNIQUE INDEX CONCURRENTLY ON t (n)", false],
  ["CALL p()", false],
])("whether %s is one transaction: %s", (query, atomic) => {
  expect(isAtomic(read(query))).toBe(atomic);
});

test.each([
  ["SELECT a, b FROM (VALUES (1, 2), (3, 4)) t (a, b), UNNEST(x) ORDER BY a, b", []],
  [
    'SELECT a, b FROM c . s."T ""1""" x, u JOIN v ON f(a, b), w GROUP BY a, b',
    ['c.s."T ""1"""', "u", "v", "w"],
  ],
  ["SELECT (TABLE t) FROM ((u CROSS JOIN v), (SELECT a, b FROM w WHERE c), x)", ["t", "u", "v", "w", "x"]],
  ["SELECT 1 FROM t, LATERAL (SELECT 1 FROM u), v WHERE a IN (SELECT b FROM w)", ["t", "u", "v", "w"]],
])("the tables of Trino's %s are %j", (query, names) => expect(findTableNames(query)).toEqual(names));
