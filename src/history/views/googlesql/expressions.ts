import { quoteIdentifier } from "../../../engines/quote.js";
import { call } from "./calls.js";
import { query } from "./clauses.js";
import { applied } from "./functions/form.js";
import { intervalOf, isPart } from "./functions/parts.js";
import { textOf } from "./literals.js";
import { applyOperator } from "./numbers.js";
import { translatePivot } from "./pivots.js";
import { trackValue } from "./plan-checks.js";
import { invalid, unless, unsupported } from "./refusals.js";
import { is, isName, type Node, splitAtCommas } from "./tree.js";
import { cast, typeOf } from "./types.js";

/** An operand is whole: no operator beside it can take it apart. */
interface Piece {
  sql: string;
  operand: boolean;
}

interface Reader {
  nodes: Node[];
  at: number;
  pieces: Piece[];
}

/** An entry of a SELECT or a STRUCT. */
export interface Item {
  sql: string;
  alias?: string;
  /** The alias, or else the last name of a path. */
  name?: string;
  star: boolean;
}

/** Words that are names, except after these. */
const KEYWORD_AFTER: Record<string, string | undefined> = {
  ROW: "CURRENT",
  FIRST: "NULLS",
  LAST: "NULLS",
  SETS: "GROUPING",
};
/** Those that DuckDB reads as GoogleSQL does. Its `^` is a power, and its `|` and shifts bind otherwise. */
const SYMBOLS = ", . + - * / = != <> < <= > >= || & ~".split(" ");
const TYPED_LITERALS = "DATE TIME DATETIME TIMESTAMP NUMERIC BIGNUMERIC DECIMAL BIGDECIMAL JSON".split(" ");
const CLOCKS = ["CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIME"];
const CALLED_KEYWORDS = ["CAST", "EXTRACT", "IF", "LEFT", "RIGHT", "GROUPING", "COLLATE", "RANGE"];
const SUBSCRIPTS = ["OFFSET", "ORDINAL", "SAFE_OFFSET", "SAFE_ORDINAL"];
/** A translation repeats some operands, so nesting can multiply its length. */
const MAX_LENGTH = 2 ** 21;

export function expression(nodes: Node[]): string {
  return joined(piecesOf(nodes));
}

/** An expression that can stand anywhere. */
export function operand(nodes: Node[]): string {
  const pieces = piecesOf(nodes);
  return pieces.length === 1 ? joined(pieces) : `(${joined(pieces)})`;
}

export function itemOf(nodes: Node[]): Item {
  const pieces = piecesOf(nodes);
  const [last, before] = [nodes.at(-1), pieces.at(-2)];
  const star = nodes.some((node, at) => is(node, "*") && (at === 0 || is(nodes[at - 1], ".")));
  const name = isName(last) ? last?.text : undefined;
  if (name === undefined) return { sql: joined(pieces), star };
  if (!before) {
    const path =
      nodes.length === 1 || (is(nodes.at(-2), ".") && !nodes.some((node) => is(node, "||", "LIKE")));
    // DuckDB names the field of a column, but not that of an array's element.
    const alias = path && nodes.some(({ kind }) => kind === "group") ? name : undefined;
    return { sql: joined(pieces), alias, name: path ? name : undefined, star };
  }
  if (before.sql !== "AS" && !before.operand) return { sql: joined(pieces), star };
  return { sql: joined(pieces.slice(0, before.operand ? -1 : -2)), alias: name, name, star };
}

export function structOf(items: Item[]): string {
  if (items.some(({ star }) => star)) throw unsupported("* in a STRUCT");
  if (items.every(({ name }) => name === undefined)) return `row(${items.map(({ sql }) => sql).join(", ")})`;
  const fields = items.map(({ sql, name }, at) => `${quoteIdentifier(name ?? `_field_${at + 1}`)} := ${sql}`);
  return trackValue(`struct_pack(${fields.join(", ")})`);
}

function joined(pieces: Piece[]): string {
  const length = pieces.reduce((sum, { sql }) => sum + sql.length, 0);
  if (length > MAX_LENGTH) throw invalid("The query is too complex. Compute parts of it in a WITH clause.");
  const terms = foldOperators(foldOperators(foldSigns(pieces), "*", "/"), "+", "-");
  return terms.map(({ sql }) => sql).join(" ");
}

function foldSigns(pieces: Piece[]): Piece[] {
  const folded: Piece[] = [];
  for (const piece of pieces) {
    let { sql } = piece;
    while (piece.operand && ["+", "-", "~"].includes(folded.at(-1)?.sql ?? "") && !folded.at(-2)?.operand)
      sql = `(${folded.pop()?.sql ?? ""} ${sql})`;
    folded.push({ ...piece, sql });
  }
  return folded;
}

/** Makes one checked operand of each operation with one of these `operators`, from left to right. */
function foldOperators(pieces: Piece[], ...operators: string[]): Piece[] {
  const folded: Piece[] = [];
  for (const piece of pieces) {
    const [left, operator] = [folded.at(-2), folded.at(-1)?.sql ?? ""];
    if (!piece.operand || !left?.operand || !operators.includes(operator)) {
      folded.push(piece);
      continue;
    }
    folded.splice(-2, 2, { sql: applyOperator(left.sql, operator, piece.sql), operand: true });
  }
  return folded;
}

function piecesOf(nodes: Node[]): Piece[] {
  const reader: Reader = { nodes, at: 0, pieces: [] };
  while (reader.at < nodes.length) {
    const syntax = specialSyntax(reader);
    const value = syntax === undefined ? readOperand(reader) : undefined;
    if (value !== undefined) reader.pieces.push({ sql: liked(value, reader), operand: true });
    else reader.pieces.push({ sql: syntax ?? take(reader, 1).map(sign).join(""), operand: false });
  }
  return reader.pieces;
}

function take(reader: Reader, count: number): Node[] {
  return reader.nodes.slice(reader.at, (reader.at += count));
}

function sign({ kind, text }: Node): string {
  if (kind !== "keyword" && !SYMBOLS.includes(text)) throw unsupported(`the operator ${text}`);
  if (/^(TABLESAMPLE|COLLATE)$/i.test(text)) throw unsupported(text.toUpperCase());
  return text.toUpperCase();
}

/** What looks like a name or a call, and is neither. */
function specialSyntax(reader: Reader): string | undefined {
  const { nodes, at, pieces } = reader;
  const [before, node, next] = [nodes[at - 1], nodes[at], nodes[at + 1]];
  const word = node?.kind === "word" || node?.kind === "keyword" ? node.text.toUpperCase() : "";
  const read = (count: number, sql: string): string => {
    reader.at += count;
    return sql;
  };
  if (is(before, KEYWORD_AFTER[word] ?? "?")) return read(1, word);
  if (word === "OFFSET" && before?.kind === "integer" && next?.kind === "integer") return read(1, word);
  if (word === "UNKNOWN" && (is(before, "IS") || is(nodes[at - 2], "IS"))) return read(1, "NULL");
  if (!next || !is(next, "(")) return undefined;
  const afterStar = is(before, "*") && (at === 1 || is(nodes[at - 2], "."));
  if (word === "EXCEPT" && afterStar) return read(2, `EXCLUDE (${expression(next.children)})`);
  if (word === "REPLACE" && (afterStar || pieces.at(-1)?.sql.startsWith("EXCLUDE ("))) {
    return read(2, `REPLACE (${expression(next.children)})`);
  }
  if (word === "UNNEST" && is(before, "IN")) return read(2, `(SELECT unnest(${expression(next.children)}))`);
  if (word === "PIVOT") return read(2, `PIVOT (${translatePivot(next.children)})`);
  if (word === "UNPIVOT") return read(2, `UNPIVOT (${expression(next.children)})`);
  return undefined;
}

/** A value with its fields and subscripts, and what is joined to it by `||`. */
function readOperand(reader: Reader): string | undefined {
  let sql = readPrimary(reader);
  while (sql !== undefined) {
    const [node, next] = [reader.nodes[reader.at], reader.nodes[reader.at + 1]];
    if (node && is(node, "[")) sql = element(sql, take(reader, 1)[0]?.children ?? []);
    else if (is(node, ".") && next && isName(next)) {
      reader.at += 2;
      sql = `${sql}.${quoteIdentifier(next.text)}`;
    } else if (is(node, "||")) {
      reader.at += 1;
      return `(${sql} || ${readOperand(reader) ?? ""})`;
    } else break;
  }
  return sql;
}

function readPrimary(reader: Reader): string | undefined {
  const { nodes, at } = reader;
  const [node, next] = [nodes[at], nodes[at + 1]];
  if (!node) return undefined;
  if (is(node, "CASE")) return readCase(reader);
  if (is(node, "INTERVAL")) return readInterval(reader);
  if (is(node, "ARRAY", "STRUCT")) return readConstructor(reader);
  const called = readCall(reader);
  if (called !== undefined) return called;
  if (is(node, ...TYPED_LITERALS) && next?.kind === "sql" && textOf(next.text) !== undefined) {
    reader.at += 2;
    return `(${cast(next.text, typeOf([node]))})`;
  }
  if (node.kind === "symbol" || (node.kind === "keyword" && !is(node, "NULL", "TRUE", "FALSE")))
    return undefined;
  reader.at += 1;
  if (node.kind === "integer") return isAddend(reader) ? node.text : `${node.text}::BIGINT`;
  if (node.kind === "keyword") return node.text.toUpperCase();
  if (node.kind === "sql") return node.text;
  if (isName(node)) return is(node, ...CLOCKS) ? call(node.text, []) : quoteIdentifier(node.text);
  return is(node, "[") ? arrayOf(node.children) : `(${query(node.children)})`;
}

/** DuckDB adds only an INTEGER to a DATE. Beside a number, which is a BIGINT already, the literal widens. */
function isAddend({ pieces }: Reader): boolean {
  return ["+", "-"].includes(pieces.at(-1)?.sql ?? "") && pieces.at(-2)?.operand === true;
}

function readCall(reader: Reader): string | undefined {
  const { nodes, at } = reader;
  let end = at + 1;
  while (is(nodes[end], ".") && isName(nodes[end + 1])) end += 2;
  const args = nodes[end];
  if (!args || !is(args, "(") || !(isName(nodes[at]) || is(nodes[at], ...CALLED_KEYWORDS))) return undefined;
  const name = take(reader, end - at)
    .map(({ text }) => text)
    .join("");
  reader.at += 1;
  const window = is(nodes[reader.at], "OVER") ? expression(take(reader, 2)) : undefined;
  return call(name, args.children, window);
}

function readCase(reader: Reader): string {
  let depth = 0;
  const rest = reader.nodes.slice(reader.at);
  const end = rest.findIndex(
    (node) => node.kind === "keyword" && (depth += Number(is(node, "CASE")) - Number(is(node, "END"))) === 0,
  );
  return `(CASE ${expression(take(reader, end < 0 ? rest.length : end + 1).slice(1))})`;
}

function readInterval(reader: Reader): string {
  const rest = reader.nodes.slice(reader.at + 1);
  const end = rest.findIndex(
    (node, at) => node.kind === "word" && isPart(node.text) && at > 0 && rest[at - 1]?.kind !== "symbol",
  );
  if (end < 0 || is(rest[end + 1], "TO"))
    throw unsupported("an INTERVAL other than a number and one date part");
  reader.at += end + 2;
  return intervalOf(operand(rest.slice(0, end)), rest[end]?.text ?? "");
}

function readConstructor(reader: Reader): string {
  const type = take(reader, is(reader.nodes[reader.at + 1], "<") ? 2 : 1);
  const [values] = take(reader, 1);
  const nodes = values?.children ?? [];
  if (is(type[0], "ARRAY") && !is(values, "[")) return `ARRAY(${query(nodes)})`;
  if (type.length === 1) return is(values, "[") ? arrayOf(nodes) : structOf(splitAtCommas(nodes).map(itemOf));
  return cast(is(values, "[") ? arrayOf(nodes) : `row(${expression(nodes)})`, typeOf(type));
}

/** The first struct names the fields. The others match it by position, where DuckDB would go by name. */
function arrayOf(nodes: Node[]): string {
  const elements = splitAtCommas(nodes).map((nodes, at) => {
    if (at === 0 || nodes.length !== 2 || !is(nodes[0], "STRUCT")) return expression(nodes);
    return structOf(
      splitAtCommas(nodes[1]?.children ?? []).map((field) => ({ ...itemOf(field), name: undefined })),
    );
  });
  return `([${elements.join(", ")}])`;
}

function element(array: string, nodes: Node[]): string {
  const named = nodes.length === 2 && is(nodes[0], ...SUBSCRIPTS);
  const how = named ? (nodes[0]?.text.toUpperCase() ?? "") : "OFFSET";
  const index = operand(named ? (nodes[1]?.children ?? []) : nodes);
  const form = (list: string, at: string): string => {
    const place = how.endsWith("OFFSET") ? `(${at} + 1)` : at;
    const value = `list_extract(${list}, greatest(${place}, 0))`;
    if (how.startsWith("SAFE")) return value;
    return unless(
      `${place} NOT BETWEEN 1 AND len(${list})`,
      `An array's ${how} is out of bounds. SAFE_${how} gives NULL there.`,
      value,
    );
  };
  return applied(form, [array, index]);
}

/** Reads the LIKE that follows a value, if one does. In DuckDB a backslash escapes only if the query says so. */
function liked(value: string, reader: Reader): string {
  const not = is(reader.nodes[reader.at], "NOT") ? 1 : 0;
  if (!is(reader.nodes[reader.at + not], "LIKE")) return value;
  reader.at += not + 1;
  const like = (pattern: string): string =>
    `${value} ${not ? "NOT " : ""}LIKE ${pattern}${textOf(pattern)?.includes("\\") === false ? "" : " ESCAPE '\\'"}`;
  if (!is(reader.nodes[reader.at], "ANY", "SOME", "ALL")) return `(${like(readOperand(reader) ?? "")})`;
  const [quantifier, patterns] = take(reader, 2);
  if (!patterns || !is(patterns, "(")) throw unsupported("LIKE ANY or LIKE ALL over an array");
  const tests = splitAtCommas(patterns.children).map(operand).map(like);
  return `(${tests.join(is(quantifier, "ALL") ? " AND " : " OR ")})`;
}
