import { quoteIdentifier } from "../../../engines/quote.js";
import { expression, type Item, itemOf, structOf } from "./expressions.js";
import { AGGREGATES } from "./functions/aggregates.js";
import { isPart } from "./functions/parts.js";
import { reorderUnpivots } from "./pivots.js";
import { unsupported } from "./refusals.js";
import { is, isName, leaf, type Node, splitAtCommas } from "./tree.js";

const CLAUSES = "SELECT FROM WHERE GROUP HAVING QUALIFY WINDOW ORDER LIMIT UNION INTERSECT".split(" ");
const SET_OPERATORS = ["UNION", "INTERSECT", "EXCEPT"];
/** The views' arrays of structs. */
const STRUCT_ARRAY = /^("[^"]*"\.)*"(labels|referenced_tables)"$/i;

type Join = "cross" | "inner" | "outer";

interface Selection {
  sql: string;
  items: Item[];
  asStruct: boolean;
}

/** Translates a query, or whatever else stands in parentheses. `first` is the clause in which it begins. */
export function query(nodes: Node[], first = ""): string {
  let selection: Selection = { sql: "", items: [], asStruct: false };
  const clauses = clausesOf(nodes, first);
  const compound = clauses.some(([name]) => SET_OPERATORS.includes(name));
  const translated = clauses.map(([name, body], index) => {
    const keyword = index === 0 ? "" : `${name} `;
    if (name === "SELECT") return keyword + (selection = select(body)).sql;
    if (name === "FROM") return keyword + expression(tables(body));
    const keyed = name === "GROUP" || name === "ORDER" ? keys(body, selection, name) : body;
    const seesAliases = name === "HAVING" || name === "QUALIFY" || (name === "ORDER" && !compound);
    return keyword + expression(seesAliases ? unaliased(keyed, selection.items) : keyed);
  });
  return translated.join(" ").trim();
}

function clausesOf(nodes: Node[], first: string): [name: string, body: Node[]][] {
  const clauses: [string, Node[]][] = [[first, []]];
  for (const [at, node] of nodes.entries()) {
    const compares = is(nodes[at - 1], "DISTINCT") && is(node, "FROM");
    const begins = is(node, ...CLAUSES) || (is(node, "EXCEPT") && !is(nodes[at - 1], "*"));
    if (node.kind === "keyword" && begins && !compares) clauses.push([node.text.toUpperCase(), []]);
    else clauses.at(-1)?.[1].push(node);
  }
  // DuckDB has these two the other way round.
  for (const [at, [name]] of clauses.entries()) {
    if (name === "WINDOW" && clauses[at - 1]?.[0] === "QUALIFY")
      clauses.splice(at - 1, 0, ...clauses.splice(at, 1));
  }
  return clauses;
}

function select(nodes: Node[]): Selection {
  const quantifier = is(nodes[0], "DISTINCT", "ALL") ? nodes[0]?.text : undefined;
  const rest = nodes.slice(quantifier ? 1 : 0, is(nodes.at(-1), ",") ? -1 : undefined);
  const asStruct = is(rest[0], "AS");
  if (asStruct && !is(rest[1], "STRUCT")) throw unsupported("SELECT AS VALUE");
  const items = splitAtCommas(rest.slice(asStruct ? 2 : 0)).map(itemOf);
  const columns = items.map(({ sql, alias }) => (alias ? `${sql} AS ${quoteIdentifier(alias)}` : sql));
  return { sql: `${quantifier ?? ""} ${asStruct ? structOf(items) : columns.join(", ")}`, items, asStruct };
}

/** A key may be a column's position or its alias. In GROUP BY, DuckDB would prefer a table's column to the alias. */
function keys(nodes: Node[], selection: Selection, clause: string): Node[] {
  const { items, asStruct } = selection;
  return nodes.map((node, at) => {
    const [before, after] = [nodes[at - 1], nodes[at + 1]];
    const starts = !before || is(before, "BY", ",", "ROLLUP", "CUBE", "SETS");
    if (!starts || (after && !is(after, ",", "ASC", "DESC", "NULLS"))) return node;
    if (is(node, "(") && clause === "GROUP" && !is(node.children[0], "SELECT", "WITH")) {
      return { ...node, children: keys(node.children, selection, clause) };
    }
    if (node.kind === "integer")
      return leaf("sql", (asStruct && items[Number(node.text) - 1]?.sql) || node.text);
    const item = aliased(node, items);
    if (!item) return node;
    if (clause === "ORDER" && !asStruct) return leaf("sql", quoteIdentifier(node.text));
    const counted = !asStruct && !items.some(({ star }) => star);
    return leaf("sql", counted ? String(items.indexOf(item) + 1) : `(${item.sql})`);
  });
}

/** Within an expression too, an alias hides a column. It does not in an aggregate's arguments. */
function unaliased(nodes: Node[], items: Item[]): Node[] {
  return nodes.map((node, at) => {
    const [before, after] = [nodes[at - 1], nodes[at + 1]];
    if (node.kind === "group") {
      const aggregated = (before?.text.toUpperCase() ?? "") in AGGREGATES && !is(after, "OVER");
      const apart = aggregated || is(node.children[0], "SELECT", "WITH");
      return apart ? node : { ...node, children: unaliased(node.children, items) };
    }
    const item = aliased(node, items);
    const otherSense =
      is(before, ".", "AS", "OVER", "NULLS", "CURRENT") ||
      is(after, "(", ".") ||
      after?.text.startsWith("'") === true ||
      isPart(node.text);
    // Worked out again, these would not be the same value.
    return !item || otherSense || /random\(\)|\(SELECT /.test(item.sql) ? node : leaf("sql", `(${item.sql})`);
  });
}

/** The last name of a path, such as `error_result.reason`, is an alias too. */
function aliased(node: Node, items: Item[]): Item | undefined {
  if (!isName(node)) return undefined;
  const named = items.filter(({ name }) => name?.toLowerCase() === node.text.toLowerCase());
  const [only, other] = named;
  return named.find(({ alias }) => alias) ?? (only?.sql.includes('"."') && !other ? only : undefined);
}

/** GoogleSQL's comma binds as tightly as a JOIN. */
function tables(nodes: Node[]): Node[] {
  const joined: Node[] = [];
  for (let start = 0; start < nodes.length;) {
    const next = nodes.findIndex((node, at) => at >= start && is(node, ",", "JOIN"));
    const end = next < 0 ? nodes.length : next;
    joined.push(...reorderUnpivots(table(nodes.slice(start, end), joinBefore(nodes, start))));
    if (next >= 0) joined.push(leaf("keyword", is(nodes[next], ",") ? "CROSS JOIN" : "JOIN"));
    start = end + 1;
  }
  return joined;
}

function joinBefore(nodes: Node[], at: number): Join {
  if (!is(nodes[at - 1], "JOIN") || is(nodes[at - 2], "CROSS")) return "cross";
  return is(nodes[at - 2], "LEFT", "FULL", "OUTER") ? "outer" : "inner";
}

function table(nodes: Node[], join: Join): Node[] {
  const [first, second, ...rest] = nodes;
  if (first && is(first, "(")) return [leaf("sql", `(${query(first.children, "FROM")})`), ...nodes.slice(1)];
  if (!first || !second || !is(second, "(")) return nodes;
  const args = expression(second.children);
  // No table function of DuckDB's has the name of one of GoogleSQL's.
  if (!is(first, "UNNEST")) return [leaf("sql", `${quoteIdentifier(first.text)}(${args})`), ...rest];
  const source = unnested(args, rest, join);
  const condition = join !== "cross" && !is(rest[0], "ON", "USING") ? " ON true" : "";
  return [leaf("sql", source + condition), ...rest];
}

/** Takes `[AS] element WITH OFFSET [AS] position` off `rest`. With no alias, a struct's fields are the columns. */
function unnested(array: string, rest: Node[], join: Join): string {
  const takeAlias = (): string | undefined => {
    if (is(rest[0], "AS")) rest.shift();
    return isName(rest[0]) ? quoteIdentifier(rest.shift()?.text ?? "") : undefined;
  };
  const element = takeAlias();
  const columns = [element ? `unnest(${array}) AS ${element}` : `unnest(${array}, max_depth := 2)`];
  // As a table, the element shows its fields as columns too. But a table that an outer join lacks is not NULL.
  if (element && STRUCT_ARRAY.test(array) && join !== "outer" && !is(rest[0], "WITH")) {
    return `(SELECT unnest(${array}, max_depth := 2)) AS ${element}`;
  }
  if (is(rest[0], "WITH") && is(rest[1], "OFFSET")) {
    rest.splice(0, 2);
    columns.push(`generate_subscripts(${array}, 1) - 1 AS ${takeAlias() ?? '"offset"'}`);
  }
  return `(SELECT ${columns.join(", ")})`;
}
