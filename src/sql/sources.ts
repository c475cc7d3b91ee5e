import { parseSync } from "libpg-query";
import { type Dialect, formatTableName } from "./statement.js";

/** They are stored with the job. */
const MAX_SOURCES = 16;
/** PostgreSQL's parser cuts a name to this, where the other engines keep it whole. */
const MAX_POSTGRES_NAME_BYTES = 63;

/** Where a parser's tree has what `collectSources` looks for. */
interface TreeShape {
  /** The part of a statement that reads rows, if it is a query, DML or CREATE TABLE AS. */
  getReadingNode(statement: unknown): unknown;
  /** The schema and name of the table that the node reads. */
  getTable(node: unknown): unknown[] | undefined;
  /** The children of `parent[key]` that name tables without reading them. */
  getTargets(key: string, node: unknown): unknown[];
  withKey: string;
  cteNamePath: string;
}

const POSTGRES_TREE: TreeShape = {
  getReadingNode: (statement) =>
    /^(Select|Insert|Update|Delete|Merge)Stmt$/.test(getFirstKey(at(statement, "stmt")))
      ? statement
      : at(statement, "stmt.CreateTableAsStmt.query"),
  getTable: (node) =>
    at(node, "RangeVar") ? [at(node, "RangeVar.schemaname"), at(node, "RangeVar.relname")] : undefined,
  getTargets: (key, node) => (key === "lockingClause" ? [node] : []),
  withKey: "withClause",
  cteNamePath: "CommonTableExpr.ctename",
};

const POLYGLOT_TREE: TreeShape = {
  getReadingNode: (statement) =>
    /^(select|union|intersect|except|subquery|(un)?pivot|insert|update|delete|merge)$/.test(
      getFirstKey(statement),
    )
      ? statement
      : at(statement, "create_table.as_select"),
  getTable: (node) =>
    at(node, "name.name") !== undefined && "schema" in (node as object)
      ? [at(node, "schema.name"), at(node, "name.name")]
      : undefined,
  getTargets(key, node) {
    if (/^(insert|update|delete)$/.test(key)) return [at(node, "table")];
    return /^(merge|into)$/.test(key) ? [at(node, "this.table"), at(node, "this.alias.this.table")] : [];
  },
  withKey: "with",
  cteNamePath: "alias.name",
};

/** Returns the tables that `sql` reads, or undefined if PostgreSQL's grammar does not accept it. */
export function findSourcesByPostgres(sql: string, dialect: Dialect): string[] | undefined {
  try {
    const sources = collectSources(parseSync(sql).stmts ?? [], POSTGRES_TREE, dialect);
    const mayBeCut = sources.some((name) => Buffer.byteLength(name) >= MAX_POSTGRES_NAME_BYTES - 3);
    return mayBeCut && dialect !== "postgres" ? undefined : sources;
  } catch {
    // A syntax error, or nesting deeper than the stack. The library replaces an instance that has failed.
    return undefined;
  }
}

export function findSourcesInPolyglotTree(statements: unknown[], dialect: Dialect): string[] {
  return collectSources(statements, POLYGLOT_TREE, dialect);
}

function collectSources(statements: unknown[], shape: TreeShape, dialect: Dialect): string[] {
  const names = new Set<string>();
  const targets = new Set<unknown>();
  const format = (parts: unknown[]): string => formatTableName(parts.filter(Boolean) as string[], dialect);

  function visit(node: unknown, aliases: string[]): void {
    if (targets.has(node) || names.size >= MAX_SOURCES) return;
    const table = shape.getTable(node);
    if (table) {
      if (!aliases.includes(format(table))) names.add(format(table));
      return;
    }
    const withClause = at(node, shape.withKey);
    const ctes = (at(withClause, "ctes") ?? []) as unknown[];
    const all =
      ctes.length > 0 ? [...aliases, ...ctes.map((cte) => format([at(cte, shape.cteNamePath)]))] : aliases;
    // Unless it is recursive, a WITH query sees only those before it.
    for (const [index, cte] of ctes.entries())
      visit(cte, at(withClause, "recursive") ? all : all.slice(0, aliases.length + index));
    for (const [key, child] of Object.entries(node as object) as [string, unknown][]) {
      if (key === shape.withKey || child === null || typeof child !== "object") continue;
      for (const target of shape.getTargets(key, child)) targets.add(target);
      visit(child, all);
    }
  }

  for (const statement of statements) visit(shape.getReadingNode(statement) ?? {}, []);
  return [...names];
}

function getFirstKey(node: unknown): string {
  return Object.keys(node ?? {})[0] ?? "";
}

function at(node: unknown, path: string): unknown {
  return path
    .split(".")
    .reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], node);
}
