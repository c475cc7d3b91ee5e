import type { DuckDBConnection } from "@duckdb/node-api";
import { estimateBytes, namesIn } from "../../estimate.js";
import { quoteIdentifier } from "../../quote.js";
import { isFatal } from "./errors.js";
import { bindParameters } from "./parameters.js";
import { splitScript } from "./script.js";
import type { Session } from "./session.js";

const SAMPLE_ROWS = 2048;

const WIDTHS: [type: RegExp, bytes: number][] = [
  [/^(BOOLEAN|U?TINYINT)$/, 1],
  [/^U?SMALLINT$/, 2],
  [/^(U?INTEGER|FLOAT|DATE)$/, 4],
  [/^(U?BIGINT|DOUBLE|TIME[\w ]*|DECIMAL\([\d,]+\))$/, 8],
  [/^(U?HUGEINT|UUID|INTERVAL)$/, 16],
];

const COLUMNS = `SELECT database_name, schema_name, table_name, column_name, data_type, estimated_size
  FROM system.main.duckdb_tables() JOIN system.main.duckdb_columns() USING (database_name, schema_name, table_name)
  WHERE replace(concat_ws('.', database_name, schema_name, table_name), '"', '') = replace($1, '"', '')`;

const NAMED = `SELECT database_name, schema_name, table_name FROM (
    SELECT database_name, schema_name, table_name FROM system.main.duckdb_tables()
    UNION ALL SELECT database_name, schema_name, view_name FROM system.main.duckdb_views() WHERE NOT internal)
  WHERE lower(table_name) IN (SELECT unnest($1::JSON::VARCHAR[]))`;

interface PlanNode {
  name: string;
  children: PlanNode[];
  extra_info: { Table?: string; Projections?: string | string[]; Filters?: string | string[] };
}

const qualified = (row: string[]): string => row.slice(0, 3).map(quoteIdentifier).join(".");

async function rowsOf(connection: DuckDBConnection, sql: string, values?: string[]): Promise<string[][]> {
  return (await connection.runAndReadAll(sql, values)).getRows().map((row) => row.map(String));
}

/** As BigQuery counts: the whole of each column that a scan touches. */
export async function estimate(session: Session): Promise<number> {
  const { connection, task } = session;
  const statements = await splitScript(connection, task.spec.query);

  const planOf = async (text: string): Promise<PlanNode[] | undefined> => {
    try {
      const statement = await connection.prepare(`EXPLAIN (FORMAT JSON) ${text}`);
      await bindParameters(connection, statement, task.spec.parameters);
      return JSON.parse(String((await statement.runAndReadAll()).value(1, 0))) as PlanNode[];
    } catch (error) {
      if (isFatal(error) || session.stopped) throw error;
      return undefined;
    }
  };
  return estimateBytes(statements, {
    async bytesOf({ text }) {
      session.checkStopped();
      const plan = await planOf(text);
      if (!plan) return undefined;
      let bytes = 0;
      for (const scan of scansIn(plan)) bytes += await bytesOfScan(connection, scan);
      return bytes;
    },
    tablesNamed: async (names) => (await rowsOf(connection, NAMED, [JSON.stringify(names)])).map(qualified),
  });
}

function scansIn(nodes: PlanNode[]): PlanNode["extra_info"][] {
  return nodes.flatMap(({ name, children, extra_info: info }) =>
    name.includes("SCAN") && info.Table !== undefined ? [info] : scansIn(children),
  );
}

async function bytesOfScan(connection: DuckDBConnection, scan: PlanNode["extra_info"]): Promise<number> {
  const mentions = [scan.Projections ?? [], scan.Filters ?? []].flat().map((text) => text.toLowerCase());
  const touched = new Set([...mentions, ...namesIn(mentions.join(" "))]);
  const all = await rowsOf(connection, COLUMNS, [scan.Table ?? ""]);
  const columns = all.filter(([, , , name = ""]) => touched.has(name.toLowerCase()));
  const [first] = columns;
  if (!first) return 0;
  const widths = columns.map(
    ([, , , name = "", type = ""]) =>
      WIDTHS.find(([pattern]) => pattern.test(type))?.[1] ??
      `coalesce(avg(strlen(${quoteIdentifier(name)}::VARCHAR)), 0)`,
  );
  const sample = `SELECT (${widths.join(" + ")})::DOUBLE, count(*) FROM (FROM ${qualified(first)} LIMIT ${SAMPLE_ROWS})`;
  const [[width = "0"] = []] = await rowsOf(connection, sample);
  return Number(width) * Number(first[5]);
}
