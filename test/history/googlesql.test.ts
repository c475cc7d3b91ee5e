import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, test } from "vitest";
import { prepareDatabase, translate } from "#dist/src/history/views/googlesql/translate.js";
import { appendAll, context, job, openHistory } from "./given.js";
import { AGGREGATES, SCALARS, WINDOWS } from "./googlesql-cases.js";

const ROW = `(SELECT TIMESTAMP '2026-01-10 20:30:07.123456' AS t, DATE '2026-01-31' AS d, 7 AS n, 'abcdef' AS s)`;
const ROWS = "UNNEST([3, NULL, 1, 3]) AS x WITH OFFSET o";
let history;

beforeAll(async () => {
  history = await openHistory();
  await appendAll(history, [
    job("old", { times: [-2e5, -2e5, -2e5] }),
    job("new", { labels: { k: "v" } }),
    job("dry", { dryRun: true }),
  ]);
});

async function run(sql) {
  const result = await history.query(sql, context());
  expect(result.error).toBeUndefined();
  return result;
}
const lines = async (sql) => (await run(sql)).rows.map((row) => row.map(String).join(" "));

async function check(sql, value, type) {
  const { rows, columns } = await run(sql);
  expect(rows).toEqual([[value]]);
  if (type) expect(columns[0].type).toBe(type);
}

describe.each(Object.entries(SCALARS))("%s", (_, cases) => {
  test.each(cases)("%s is %s", (sql, value, type) => check(`SELECT ${sql} FROM ${ROW}`, value, type));

  test("each can be grouped by, and can take aggregates", async () => {
    const instance = await DuckDBInstance.create();
    const db = await instance.connect();
    await prepareDatabase(db, 0);
    const valueOf = (sql) =>
      db.runAndReadAll(translate(sql)).then((result) => String(result.getRows()), String);
    for (const [sql] of cases.filter(([sql]) => !/SELECT|UNNEST|STRUCT/.test(sql))) {
      const plain = await valueOf(`SELECT ${sql} FROM ${ROW}`);
      const aggregated = sql.replace(/(?<![%\\'\w])[tdns](?![\w'])/g, "MAX($&)");
      expect.soft(await valueOf(`SELECT ${sql} FROM ${ROW} GROUP BY ${sql}, 1 + 1`), sql).toBe(plain);
      expect.soft(await valueOf(`SELECT ${aggregated} FROM ${ROW}`), aggregated).toBe(plain);
    }
    db.closeSync();
    instance.closeSync();
  });
});

test.each(AGGREGATES)("%s is %s", (sql, value, type) => check(`SELECT ${sql} FROM ${ROWS}`, value, type));

test.each(WINDOWS)("%s is %s", async (sql, values) => {
  expect((await lines(`SELECT ${sql} FROM ${ROWS} WINDOW w AS (ORDER BY o) ORDER BY o`)).join(" ")).toBe(
    values,
  );
});

test.each([
  [`SELECT x FROM ${ROWS} ORDER BY x LIMIT 2`, ["null", "1"]],
  [`SELECT x FROM ${ROWS} ORDER BY 1 DESC LIMIT 2 OFFSET 2`, ["1", "null"]],
  [`SELECT DIV(o, 2) AS o, COUNT(*) FROM ${ROWS} GROUP BY o ORDER BY o`, ["0 2", "1 2"]],
  [`SELECT DIV(o, 2) o, COUNT(*) FROM ${ROWS} GROUP BY ROLLUP(o) ORDER BY 1`, ["null 4", "0 2", "1 2"]],
  [`SELECT 'all' kind, SUM(x) x FROM ${ROWS} GROUP BY kind HAVING x > 6`, ["all 7"]],
  [`SELECT -o AS o FROM ${ROWS} ORDER BY o + 1 LIMIT 1`, ["-3"]],
  [`SELECT x, SUM(o) FROM ${ROWS} WHERE x > 0 GROUP BY ALL ORDER BY SUM(o)`, ["1 2", "3 3"]],
  [
    `SELECT x day, SUM(o) AS user, FROM ${ROWS} GROUP BY day ORDER BY CAST(user AS STRING) DESC LIMIT 1`,
    ["3 3"],
  ],
  [`SELECT SUM(SUM(o)) OVER () FROM ${ROWS} GROUP BY x LIMIT 1`, ["6"]],
  [`SELECT o FROM ${ROWS} QUALIFY ROW_NUMBER() OVER (ORDER BY o DESC) = 1`, ["3"]],
  [`SELECT o FROM ${ROWS} QUALIFY ROW_NUMBER() OVER w = 1 WINDOW w AS (ORDER BY o DESC)`, ["3"]],
  [
    `SELECT r.e.why, COUNT(*) FROM (SELECT STRUCT(x AS why) e FROM ${ROWS}) r GROUP BY why HAVING why > 1`,
    ["3 2"],
  ],
  [`SELECT * EXCEPT (t, d) REPLACE (n * 2 AS n) FROM ${ROW}`, ["14 abcdef"]],
  [`SELECT r.* EXCEPT (t, d), 2 * LENGTH(REPLACE(s, 'a', '')) FROM ${ROW} r`, ["7 abcdef 10"]],
  ["SELECT * FROM UNNEST(['a', 'b']) WITH OFFSET ORDER BY offset DESC", ["b 1", "a 0"]],
  ["SELECT b FROM UNNEST([STRUCT(1 AS a, 'x' AS b), (2, 'y')]) WHERE a = 2", ["y"]],
  ["SELECT r.*, r.a FROM UNNEST([STRUCT(1 AS a, 'x' AS b)]) r", ["1 x 1"]],
  ["SELECT labels.key FROM INFORMATION_SCHEMA.JOBS, UNNEST(labels) AS labels", ["k"]],
  ["SELECT key FROM INFORMATION_SCHEMA.JOBS j JOIN UNNEST(j.labels) l ON l.value = 'v'", ["k"]],
  [
    "SELECT job_id FROM INFORMATION_SCHEMA.JOBS WHERE EXISTS (SELECT 1 FROM UNNEST(labels) l WHERE l.key = 'k')",
    ["new"],
  ],
  ["SELECT job_id FROM INFORMATION_SCHEMA.JOBS LEFT JOIN UNNEST(labels) l WHERE l IS NULL", ["old"]],
  ["SELECT APPROX_QUANTILES(x, 100)[OFFSET(55)] FROM UNNEST(GENERATE_ARRAY(1, 100)) x", ["55"]],
  [
    "SELECT value FROM (SELECT labels[SAFE_OFFSET(0)].value FROM INFORMATION_SCHEMA.JOBS) ORDER BY 1",
    ["null", "v"],
  ],
  ["(SELECT 1 UNION ALL SELECT 2) EXCEPT DISTINCT (SELECT 1)", ["2"]],
  ["WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT MAX(n) FROM r", ["3"]],
  [`SELECT * FROM (SELECT x, o FROM ${ROWS}) PIVOT (SUM(o) FOR x IN (1 AS one, 3 AS three))`, ["2 3"]],
  ["SELECT v, k FROM (SELECT 1 a, 2 b) UNPIVOT (v FOR k IN (a, b)) ORDER BY k", ["1 a", "2 b"]],
  ["SELECT u.* FROM (SELECT 0 z, 1 a, 2 b) UNPIVOT (v FOR k IN (a, b)) AS u ORDER BY k", ["0 1 a", "0 2 b"]],
  ["SELECT * FROM (SELECT 1 a, 2 b) UNPIVOT ((v, w) FOR k IN ((a, b)))", ["1 2 a_b"]],
  [`SELECT _3, _1 FROM (SELECT x, o FROM ${ROWS}) PIVOT (AVG(o) FOR x IN (1, 3))`, ["1.5 2.0"]],
  ["SELECT n_a, n_other FROM (SELECT 'a' k) PIVOT (COUNT(*) AS n FOR k IN ('a', 'b c' other))", ["1 0"]],
  [`SELECT (SELECT SUM(o + y) FROM UNNEST([1, 2]) y) FROM ${ROWS} ORDER BY o LIMIT 2`, ["3", "5"]],
  [
    `SELECT x, (SELECT MAX(y) FROM UNNEST([1, 5]) y WHERE y > x), COUNT(*) FROM ${ROWS} WHERE x = 3 GROUP BY x`,
    ["3 5 2"],
  ],
  [`SELECT o * 2 + 1 FROM ${ROWS} GROUP BY o * 2 ORDER BY 1 LIMIT 1`, ["1"]],
  [`SELECT (SELECT ${Array(60).fill("n * 2").join(" + ")}) FROM ${ROW}`, ["840"]],
  ["SELECT STRUCT(1 AS a, 2 AS b) UNION ALL SELECT (3, 4) ORDER BY 1", ['{"a":1,"b":2}', '{"a":3,"b":4}']],
  ["SELECT COUNTIF(CAST(RAND() AS STRING) IS NULL) FROM UNNEST(GENERATE_ARRAY(1, 99))", ["0"]],
  [`SELECT ${"SUBSTR(CONCAT(".repeat(15)}s${", 'x'), 2)".repeat(15)} FROM ${ROW}`, ["xxxxxx"]],
])("%s", async (sql, expected) => {
  expect(await lines(sql)).toEqual(expected);
});

test.each([
  ["FARM_FINGERPRINT(s)", "function FARM_FINGERPRINT"],
  ["NET.HOST(s)", "function NET.HOST"],
  ["`date_part`('year', d)", "function DATE_PART"],
  ["constructor(1)", "function CONSTRUCTOR"],
  ["ROUND(1.5, 0, 'ROUND_HALF_EVEN')", "ROUND: A call with 3 arguments"],
  ["n ^ 2", "operator ^"],
  ["CAST(d AS STRING FORMAT 'YYYY')", "CAST with FORMAT"],
  ["JSON '1'", "type JSON"],
  ["FORMAT('%T', s)", "specifier %T"],
  ["FORMAT('%d %d', n)", "takes 2 values"],
  ["FORMAT_TIMESTAMP('%Z', t, 'Asia/Tokyo')", "element %Z"],
  ["FORMAT_DATE(s, d)", "FORMAT_DATE: INFORMATION_SCHEMA queries do not support a format that is not"],
  ["REGEXP_EXTRACT(s, '(a)(b)')", "at most one capturing group"],
  ["DATE_TRUNC(d, FORTNIGHT)", "FORTNIGHT"],
  ["TIMESTAMP_DIFF(t, t, MONTH)", "does not count MONTH"],
  ["EXTRACT(HOUR FROM t - t)", "Use TIMESTAMP_DIFF"],
  ["TO_JSON_STRING(STRUCT(t))", "TO_JSON_STRING does not support"],
  ["DATE(t, 'Mars/Olympus')", "Mars/Olympus"],
  ["[1][OFFSET(n)]", "out of bounds"],
  ["GENERATE_ARRAY(1, 2, 0)", "no step of 0"],
  ["LEFT(s, -1)", "LEFT takes no negative length"],
  ["CAST('1.5' AS INT64)", "1.5"],
  ["DIV(n, 0)", "zero"],
  ["MOD(n, 0)", "zero"],
  ["n / 0.0", "zero"],
  ["9223372036854775807 + n", "Overflow"],
  ["SAFE.ABS(1 / (n - 7))", "zero"],
  [String.raw`'\d'`, "Illegal escape"],
  ["CAST(n AS BIGNUMERIC)", "type BIGNUMERIC"],
  ["CAST(n AS NUMERIC) / 3", "the division of a NUMERIC"],
  ["SAFE_DIVIDE(n, NUMERIC '3')", "the division of a NUMERIC"],
  ["AVG(CAST(n AS NUMERIC))", "AVG of a NUMERIC"],
  ["ABS(NUMERIC '1' / 3)", "the division of a NUMERIC"],
  ["ABS(IF(TRUE, STRUCT(1 AS a, 2 AS b), STRUCT(3 AS b, 4 AS a)).a)", "differ in name or order"],
  ["SQRT(NUMERIC '2')", "SQRT of a NUMERIC"],
  ["1e308 * n > 0", "infinite or NaN"],
  ["1 / (-1e308 - 1e308)", "infinite or NaN"],
  ["POW(n, 1000)", "infinite or NaN"],
  ["EXP(n * 1000)", "infinite or NaN"],
  ["(SELECT SUM(x) FROM UNNEST([1e308, 1e308]) x)", "infinite or NaN"],
  ["IEEE_DIVIDE(0, n - 7) > 1", "do not support NaN"],
  ["SAFE_CAST('NaN' AS FLOAT64)", "do not support NaN"],
  ["d - DATE '2026-01-01'", "Use DATE_DIFF"],
  ["t - t", "Use TIMESTAMP_DIFF"],
  ["STRUCT([t - t] AS a)", "Use TIMESTAMP_DIFF"],
  ["CAST(t - t AS STRING)", "Use TIMESTAMP_DIFF"],
  ["REGEXP_EXTRACT_ALL(s, 'a*')", "matches no characters"],
  ["REGEXP_EXTRACT(s, '.*', 1, 2)", "matches no characters"],
  ["TO_JSON_STRING(9007199254740993)", "over 15 digits"],
  ["IF(n > 7, STRUCT(1 AS a, 2 AS b), STRUCT(3 AS b, 4 AS a))", "differ in name or order"],
  ["CASE WHEN n > 7 THEN [STRUCT(1 AS a)] ELSE [STRUCT(2 AS b)] END", "differ in name or order"],
  [
    "* FROM (SELECT STRUCT(1 AS a, 2 AS b)) UNION ALL SELECT STRUCT(3 AS b, 4 AS a)",
    "differ in name or order",
  ],
  ["(SELECT 1 FROM (SELECT 1 k) PIVOT (MIN(k) a, MAX(k) b FOR k IN (1 one)))", "PIVOT of several aggregates"],
  ["(SELECT 1 FROM (SELECT 1 k) PIVOT (COUNT(*) FOR k IN (-1)))", "needs an alias"],
  ["(SELECT SUM(n) FROM UNNEST([1, 2]))", "only columns of the outer query"],
  ["ARRAY(SELECT COUNT(n) AS total FROM UNNEST([1, 2]))", "only columns of the outer query"],
  ["EXISTS (SELECT 1 FROM UNNEST([1, 2]) y GROUP BY y HAVING MAX(n) > y)", "only columns of the outer query"],
  ["(SELECT (SELECT MAX(s)))", "only columns of the outer query"],
  ["1)", "unmatched ) at [1:9]"],
  ["SUM(".repeat(40) + "n" + ")".repeat(40), "too complex"],
  ["(".repeat(5000), "nested too deeply"],
])("refuses expression %#: %s", async (sql, message) => {
  const { error } = await history.query(`SELECT ${sql} FROM ${ROW}`, context());
  expect(error).toMatchObject({ reason: "invalidQuery", message: expect.stringContaining(message) });
});

test("a filter on a truncated time keeps older jobs from being copied", async () => {
  const sql = `SELECT job_id, (SELECT estimated_size FROM duckdb_tables()) FROM INFORMATION_SCHEMA.JOBS
    WHERE TIMESTAMP_TRUNC(creation_time, DAY) >= TIMESTAMP(CURRENT_DATE())`;
  expect(await lines(sql)).toEqual(["new 1"]);
});

test.each([
  "CURRENT_TIMESTAMP() - INTERVAL 1 DAY",
  "TIMESTAMP(DATE_SUB(CURRENT_DATE('Asia/Tokyo'), INTERVAL 1 DAY), 'Asia/Tokyo')",
  "TIMESTAMP_TRUNC(TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 2 HOUR), DAY, 'America/New_York')",
  "TIMESTAMP_SECONDS(300 * DIV(UNIX_SECONDS(CURRENT_TIMESTAMP()), 300) - 600)",
  "CAST(FORMAT_DATE('%F', CURRENT_DATE() - 1) AS TIMESTAMP)",
])("older jobs are not copied for creation_time >= %s", async (bound) => {
  const copied = "(SELECT estimated_size FROM duckdb_tables())";
  expect(
    await lines(`SELECT job_id, ${copied} FROM INFORMATION_SCHEMA.JOBS WHERE creation_time >= ${bound}`),
  ).toEqual(["new 1"]);
});

test("a dry run is no job of the views", async () => {
  expect(await lines("SELECT job_id FROM INFORMATION_SCHEMA.JOBS ORDER BY 1")).toEqual(["new", "old"]);
});
