import type { QuerySpec } from "../../jobs/spec.js";
import type { Failed } from "../engine.js";
import { Binder } from "../server/binder.js";
import { bindScript, type Script } from "../server/script.js";
import { createPlaceholder, groupStatements, NAMED_PLACEHOLDER, type Token } from "../server/syntax.js";

const SKIPPED = String.raw`[ \t\n\r\f\v]+|^\uFEFF|--[^\n\r]*|/\*[^]*?\*/`;
// An unclosed quote or comment runs to the end, for Trino to report. A doubled ' reads as two tokens.
const QUOTED = String.raw`'[^']*'?|(?:"[^"]*"?)+|\$\$[^]*?(?:\$\$|$)|/\*[^]*`;
const WORD = String.raw`[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*|\d+\.?\d*|@@|[^]`;
const TOKEN = new RegExp(
  String.raw`(?<skipped>${SKIPPED})|(?<quoted>${QUOTED})|(?<placeholder>\?|${NAMED_PLACEHOLDER})|${WORD}`,
  "gy",
);

/** These follow an END that closes a block whose start is not counted. */
const UNCOUNTED_BLOCKS = new Set(["if", "loop", "while", "repeat"]);

/** Trino's own lexer exists only in Java. */
export function tokenize(sql: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: text, index: start, groups = {} } of sql.matchAll(TOKEN)) {
    if (groups.skipped !== undefined) continue;
    const word = groups.quoted?.[0] ?? text.toLowerCase();
    const token = { word, start, end: start + text.length, placeholder: false };
    tokens.push(groups.placeholder === undefined ? token : createPlaceholder(text, start));
  }
  return tokens;
}

/** A semicolon ends a statement unless it is in the BEGIN block of a routine. */
export function splitStatements(tokens: Token[]): Token[][] {
  const terminators = new Set<Token>();
  let [blockDepth, hasFunction, isInRoutine] = [0, false, false];
  for (const [index, token] of tokens.entries()) {
    const { word } = token;
    const previous = tokens[index - 1]?.word;
    if (word === ";" && blockDepth === 0) {
      terminators.add(token);
      [hasFunction, isInRoutine] = [false, false];
    } else if (word === "function") hasFunction = true;
    else if (word === "returns" && previous === ")") isInRoutine = hasFunction;
    else if (blockDepth > 0 || (isInRoutine && word === "begin")) {
      blockDepth += getDepthChange(previous, word, tokens[index + 1]?.word);
      isInRoutine = false;
    }
  }
  return groupStatements(tokens, (semicolon) => terminators.has(semicolon));
}

function getDepthChange(previous: string | undefined, word: string, next = ""): number {
  if (word === "end") return UNCOUNTED_BLOCKS.has(next) ? 0 : -1;
  return Number((word === "begin" && previous !== ".") || (word === "case" && previous !== "end"));
}

/** Splits a job's SQL into statements, and gives each the parameters that it uses. */
export function parseScript({ query, parameters }: Pick<QuerySpec, "query" | "parameters">): Script | Failed {
  const tokens = tokenize(query);
  return bindScript(new Binder(query, tokens, parameters), splitStatements(tokens), "?");
}
