import { parseSync, SqlError } from "libpg-query";

/** The names in a query that may resolve to code or to a relation, as the catalog spells them. It errs toward too many. */
export type References = Record<"schemas" | "relations" | "functions" | "operators" | "types", string[]>;

type NameKind = keyof References;

/** The parse tree's fields that hold a qualified name. Both `t.f` and `(t).f` can call `f(t)`. */
const NAME_FIELDS: Record<string, NameKind | undefined> = {
  funcname: "functions",
  method: "functions",
  fields: "functions",
  indirection: "functions",
  name: "operators",
  operName: "operators",
  useOp: "operators",
  names: "types",
};
const WRITING_NODES = new Set([
  ...["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"],
  ...["intoClause", "lockingClause"],
]);
/** BETWEEN, CASE, IN and USING look up comparison operators that they do not name. */
const COMPARING_NODES = new Set(["A_Expr", "CaseExpr", "SubLink", "JoinExpr"]);
const COMPARISON_OPERATORS = ["=", "<", "<=", ">", ">="];

/** Returns undefined if the query writes or locks rows, or if the parser does not accept it. */
export function findReferences(query: string): References | undefined {
  const names: Record<NameKind, Set<string>> = {
    schemas: new Set(),
    relations: new Set(),
    functions: new Set(),
    operators: new Set(),
    types: new Set(),
  };
  const addName = (field: string, kind: NameKind, nodes: { String?: { sval?: string } }[]): void => {
    const parts = nodes.flatMap((node) => node.String?.sval ?? []);
    if (field === "fields" && parts.length < 2) return;
    // Each step of an indirection is a name of its own. Elsewhere the last part's predecessor is a schema.
    for (const part of field === "indirection" ? parts : parts.slice(-1)) names[kind].add(part);
    if (field !== "fields") for (const schema of parts.slice(-2, -1)) names.schemas.add(schema);
  };

  const tree = parseQuery(query);
  if (!tree) return undefined;
  // A stack, since an expression can nest more deeply than calls can.
  const pending: object[] = [tree];
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const [field, value] of Object.entries(node) as [string, unknown][]) {
      if (WRITING_NODES.has(field)) return undefined;
      if (COMPARING_NODES.has(field)) COMPARISON_OPERATORS.forEach((name) => names.operators.add(name));
      const kind = NAME_FIELDS[field];
      if (kind && Array.isArray(value)) addName(field, kind, value as object[]);
      if (field === "relname") names.relations.add(value as string);
      if (field === "schemaname") names.schemas.add(value as string);
      if (typeof value === "object" && value !== null) pending.push(value);
    }
  }
  return {
    schemas: [...names.schemas],
    relations: [...names.relations],
    functions: [...names.functions],
    operators: [...names.operators],
    // A call of a type's name is a cast to it.
    types: [...names.types.union(names.functions)],
  };
}

function parseQuery(query: string): object | undefined {
  try {
    return parseSync(query).stmts;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}
