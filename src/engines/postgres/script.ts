import { parseSync, SqlError } from "libpg-query";
import type { QuerySpec } from "../../jobs/spec.js";
import { type Failed, failed } from "../engine.js";
import { Binder } from "../server/binder.js";
import { bindScript, isQuery, type Script } from "../server/script.js";
import { getLineNumber, groupStatements, type Token } from "../server/syntax.js";
import { findReferences, type References } from "./references.js";
import { describeSyntaxError, tokenize } from "./scanner.js";

export type SqlText = Pick<QuerySpec, "query" | "parameters">;

export interface ParsedScript {
  kind: "parsed";
  statements: Script;
  /** Present only if the script is one SELECT that PostgreSQL's grammar shows not to write. */
  references?: References;
}

/** The grammar's only two constructs that contain a semicolon. */
const CONTAINS_SEMICOLONS = /\bbegin atomic\b|\bcreate (or replace )?rule\b/;
/** In these statements `$1` is the statement's own argument. */
const DECLARES_ARGUMENTS = /^(prepare|create (or replace )?(function|procedure))\b/;

/** Splits a job's SQL into statements, and gives each the parameters that it uses. */
export function parseScript({ query, parameters }: SqlText): ParsedScript | Failed {
  const tokens = tokenize(query);
  if ("kind" in tokens) return tokens;
  const groups = splitStatements(query, tokens);
  if ("kind" in groups) return groups;

  const declarations = groups.filter((group) => DECLARES_ARGUMENTS.test(joinWords(group.slice(0, 4)))).flat();
  for (const token of declarations) token.placeholder &&= !/^\$\d/.test(token.word);
  const binder = new Binder(query, tokens, parameters);
  const misplaced = declarations.find((token) => binder.isPlaceholder(token));
  if (misplaced) {
    const line = getLineNumber(query, misplaced.start);
    const message = `The placeholder ${misplaced.word} at line ${line} cannot be bound inside PREPARE or a routine's definition.`;
    return failed("invalidQuery", message);
  }

  const statements = bindScript(binder, groups, "$1");
  if ("kind" in statements) return statements;
  const isOneQuery = statements.length === 1 && isQuery(statements[0]);
  return {
    kind: "parsed",
    statements,
    references: isOneQuery ? findReferences(statements[0].text) : undefined,
  };
}

/**
 * Asks PostgreSQL's parser which semicolons end a statement. Where all of them must, the parser is left out,
 * so that a server of another version can accept syntax that this parser lacks.
 */
export function splitStatements(sql: string, tokens: Token[]): Token[][] | Failed {
  if (!CONTAINS_SEMICOLONS.test(joinWords(tokens))) return groupStatements(tokens, () => true);
  // A ? or an @name can be an operator or a placeholder, so each reading is tried.
  let groups = splitByGrammar(sql, tokens, () => false);
  if ("kind" in groups) groups = splitByGrammar(sql, tokens, ({ word }) => word !== "?");
  return "kind" in groups ? splitByGrammar(sql, tokens, () => true) : groups;
}

function splitByGrammar(
  sql: string,
  tokens: Token[],
  isValue: (placeholder: Token) => boolean,
): Token[][] | Failed {
  const semicolonOffsets = new Map<Token, number>();
  let [parserInput, byteLength, copiedEnd] = ["", 0, 0];
  for (const token of tokens) {
    const text = token.placeholder && isValue(token) ? " $1 " : sql.slice(token.start, token.end);
    const part = sql.slice(copiedEnd, token.start).replace(/^\uFEFF/, " ") + text;
    parserInput += part;
    byteLength += Buffer.byteLength(part);
    copiedEnd = token.end;
    if (token.word === ";") semicolonOffsets.set(token, byteLength - 1);
  }
  try {
    // A last statement with no semicolon has no stmt_len.
    const spans = (parseSync(parserInput).stmts ?? []).map(
      ({ stmt_location: start = 0, stmt_len: length = Infinity }) => ({ start, end: start + length }),
    );
    let spanIndex = 0;
    return groupStatements(tokens, (semicolon) => {
      const offset = semicolonOffsets.get(semicolon) ?? 0;
      while ((spans[spanIndex]?.end ?? Infinity) <= offset) spanIndex++;
      return offset < (spans[spanIndex]?.start ?? Infinity);
    });
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return describeSyntaxError(parserInput, error);
  }
}

function joinWords(tokens: Token[]): string {
  return tokens.map(({ word }) => word).join(" ");
}
