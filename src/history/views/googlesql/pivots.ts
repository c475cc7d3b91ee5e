import { quoteIdentifier } from "../../../engines/quote.js";
import { expression, itemOf } from "./expressions.js";
import { textOf } from "./literals.js";
import { ARITHMETIC_FUNCTIONS } from "./numbers.js";
import { unsupported } from "./refusals.js";
import { cut, is, leaf, type Node, splitAtCommas } from "./tree.js";

/** The inside of a PIVOT. Each new column gets its whole name here, since DuckDB would put the parts in another order. */
export function translatePivot(nodes: Node[]): string {
  const [aggregates, [column, , values] = []] = cut(nodes, "FOR");
  const [aggregate = [], second] = splitAtCommas(aggregates);
  if (second) throw unsupported("a PIVOT of several aggregates");
  // DuckDB takes only a bare aggregate, with nothing around it.
  const [name, ...rest] = aggregate;
  const isWrapped = name !== undefined && ARITHMETIC_FUNCTIONS.has(name.text.toUpperCase());
  const { sql, alias: prefix } = itemOf(
    isWrapped && rest[0]
      ? [leaf("sql", `${name.text}(${expression(rest[0].children)})`), ...rest.slice(1)]
      : aggregate,
  );
  const entries = splitAtCommas(values?.children ?? []).map((value) => {
    const item = itemOf(value.map((node) => (node.kind === "integer" ? leaf("sql", node.text) : node)));
    const suffix = item.alias ?? getDefaultName(item.sql, prefix);
    return `${item.sql} AS ${quoteIdentifier(prefix === undefined ? suffix : `${prefix}_${suffix}`)}`;
  });
  return `${sql} FOR ${expression(column ? [column] : [])} IN (${entries.join(", ")})`;
}

function getDefaultName(value: string, prefix?: string): string {
  const text = textOf(value);
  if (text !== undefined && /^[a-z]\w*$/i.test(text)) return text;
  if (prefix === undefined && /^\d+$/.test(value)) return `_${value}`;
  throw unsupported("a PIVOT value that needs an alias and has none");
}

/** Puts the new columns of each UNPIVOT among a table's `nodes` in GoogleSQL's order: the values, then the name. */
export function reorderUnpivots(nodes: Node[]): Node[] {
  const index = nodes.findIndex((node, at) => at > 0 && is(node, "UNPIVOT") && is(nodes[at + 1], "("));
  const [values, [name] = []] = cut(nodes[index + 1]?.children ?? [], "FOR");
  if (index < 0 || !name) return nodes;
  const valueNames = expression(is(values[0], "(") ? (values[0]?.children ?? []) : values);
  const columns = `${valueNames}, ${expression([name])}`;
  const table = `(SELECT * EXCLUDE (${columns}), ${columns} FROM ${expression(nodes.slice(0, index + 2))})`;
  return reorderUnpivots([leaf("sql", table), ...nodes.slice(index + 2)]);
}
