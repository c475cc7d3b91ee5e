import { tokenize as tokenizePostgres } from "../engines/postgres/scanner.js";
import { splitStatements as splitPostgres } from "../engines/postgres/script.js";
import type { Token } from "../engines/server/syntax.js";
import { splitStatements as splitTrino, tokenize as tokenizeTrino } from "../engines/trino/script.js";
import { serve, workerSettings } from "../workers/serve.js";
import { describeScript } from "./describe-statement.js";
import { findSourcesByPostgres, findSourcesInPolyglotTree } from "./sources.js";
import { type Dialect, type Statement, UNKNOWN } from "./statement.js";

export interface ClassifierSettings {
  /** Whether to load a second parser, for the sources of SQL that PostgreSQL's grammar rejects. It takes 100 MB. */
  usesPolyglot: boolean;
}

const polyglot = (workerSettings() as ClassifierSettings).usesPolyglot
  ? await import("@polyglot-sql/sdk")
  : undefined;

function classify({ sql, dialect }: { sql: string; dialect: Dialect }): Statement {
  const statements = splitScript(sql, dialect);
  if (!statements) return UNKNOWN;
  const statement = describeScript(sql, statements, dialect);
  const sources =
    findSourcesByPostgres(replacePlaceholders(sql, statements.flat()), dialect) ??
    (dialect === "postgres" ? findSourcesByPostgres(sql, dialect) : findSourcesByPolyglot(sql, dialect));
  return sources?.length ? { ...statement, sources } : statement;
}

/** DuckDB quotes and comments as PostgreSQL does. Returns undefined for text that does not scan. */
function splitScript(sql: string, dialect: Dialect): Token[][] | undefined {
  if (dialect === "trino") return splitTrino(tokenizeTrino(sql));
  const tokens = tokenizePostgres(sql);
  const statements = "kind" in tokens ? tokens : splitPostgres(sql, tokens);
  return "kind" in statements ? undefined : statements;
}

function replacePlaceholders(sql: string, tokens: Token[]): string {
  let [text, copiedEnd] = ["", 0];
  for (const { start, end } of tokens.filter(({ placeholder }) => placeholder)) {
    text += `${sql.slice(copiedEnd, start)} $1 `;
    copiedEnd = end;
  }
  return (text + sql.slice(copiedEnd)).trimStart();
}

function findSourcesByPolyglot(sql: string, dialect: "duckdb" | "trino"): string[] | undefined {
  if (!polyglot) return undefined;
  const grammar = dialect === "duckdb" ? polyglot.Dialect.DuckDB : polyglot.Dialect.Trino;
  const { success, ast, error } = polyglot.parse(sql.trim(), grammar) as {
    success: boolean;
    ast?: unknown[];
    error?: string;
  };
  // polyglot catches a trap, after which its memory cannot be trusted: end this worker.
  if (error?.startsWith("WASM")) throw new Error(error);
  return success && ast ? findSourcesInPolyglotTree(ast, dialect) : undefined;
}

const api = {
  ready: (): Statement => classify({ sql: "FROM t", dialect: "duckdb" }),
  classify: (batch: { sql: string; dialect: Dialect }[]): Statement[] => batch.map(classify),
};

export type ClassifierApi = typeof api;
serve(api);
