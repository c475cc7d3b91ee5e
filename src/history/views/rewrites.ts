import { is, readPath, type Token, tokenize, unquote } from "../../sql/tokens.js";

/** A change to a query's text, made before it is translated. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

export function applyEdits(sql: string, edits: Edit[]): string {
  let edited = "";
  let at = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    edited += sql.slice(at, start) + text;
    at = end;
  }
  return edited + sql.slice(at);
}

/** A Reservation's name, alone or after any project and location. */
const RESERVATION_ID = /^(?:[\w.:-]+:[\w-]+\.)?([\w.-]+)$/;

/**
 * A Reservation is identified by its name, whatever project and location a query puts before that. So a
 * `reservation_id` that is compared with `'admin:US.prod'`, `'prod'` or a `reservation_name` is compared by name.
 */
export function compareReservationsByName(sql: string): string {
  const tokens = [...tokenize(sql)];
  const edits = tokens.flatMap((token, index): Edit[] => {
    const path = findPath(tokens, index, "reservation_id");
    const others = path && findComparedTokens(tokens, path);
    if (!path || !others) return [];
    const start = tokens[path.first]?.start ?? token.start;
    const text = ` REGEXP_EXTRACT(${sql.slice(start, token.end)}, r':[^.]*\\.(.*)') `;
    const literals = others.filter(({ kind }) => kind === "string");
    return [
      { start, end: token.end, text },
      ...literals.map((literal) => ({ ...literal, text: `'${getName(literal) ?? ""}'` })),
    ];
  });
  return applyEdits(sql, edits);
}

/** The indexes of an operand's first and last tokens. */
interface Operand {
  first: number;
  last: number;
}

const getName = (token: Token | undefined): string | undefined =>
  token?.kind === "string" ? RESERVATION_ID.exec(unquote(token))?.[1] : undefined;
const isEquality = (token: Token | undefined): boolean => ["=", "!=", "<>"].some((sign) => is(token, sign));
const isConcatenated = (tokens: Token[], { first, last }: Operand): boolean =>
  [tokens[first - 1], tokens[last + 1]].some((token) => token?.text.startsWith("|"));

/** The path that ends at `last`, if it ends in `column`. */
function findPath(tokens: Token[], last: number, column: string): Operand | undefined {
  const token = tokens[last];
  if (!token || token.kind === "string" || unquote(token).toLowerCase() !== column) return undefined;
  let first = last;
  while (is(tokens[first - 1], ".")) first -= 2;
  return isConcatenated(tokens, { first, last }) ? undefined : { first, last };
}

/** The literals or the `reservation_name` that `path` is compared with. Undefined if it is anything else. */
function findComparedTokens(tokens: Token[], { first, last }: Operand): Token[] | undefined {
  const isName = (index: number): boolean =>
    getName(tokens[index]) === undefined
      ? findPath(tokens, index, "reservation_name") !== undefined
      : !isConcatenated(tokens, { first: index, last: index });
  const getIfNames = (...indexes: number[]): Token[] | undefined =>
    indexes.every(isName) ? indexes.flatMap((index) => tokens[index] ?? []) : undefined;
  if (isEquality(tokens[first - 1])) return getIfNames(first - 2);
  if (isEquality(tokens[last + 1]))
    return getIfNames(Math.max(last + 2, readPath(tokens, last + 2).next - 1));
  const keyword = last + (is(tokens[last + 1], "NOT") ? 2 : 1);
  if (!is(tokens[keyword], "IN") || !is(tokens[keyword + 1], "(")) return undefined;
  const indexes = [keyword + 2];
  for (let comma = keyword + 3; is(tokens[comma], ","); comma += 2) indexes.push(comma + 1);
  return getIfNames(...indexes);
}
