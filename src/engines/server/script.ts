import type { Parameter } from "../../jobs/spec.js";
import { type Failed, failed } from "../engine.js";
import type { Binder, PlaceholderStyle } from "./binder.js";
import type { Token } from "./syntax.js";

/** One statement of a job. It is sent in a way that makes the server refuse two as one. */
export interface ScriptStatement {
  /** With no semicolon or comment around it, and with the server's own placeholders. */
  text: string;
  /** Its tokens in lower case. Quoted text stands as its first character. */
  words: string[];
  /** Where it starts in the job's SQL, from 1. */
  line: number;
  parameters: Parameter[];
}

export type Script = [ScriptStatement, ...ScriptStatement[]];

export const QUERY_STARTS = new Set(["select", "with", "values", "table", "("]);
export const DML_STARTS = new Set(["insert", "update", "delete", "merge"]);
export const CLOSING_WORDS = new Set(["commit", "end", "rollback", "abort"]);

export function isQuery({ words }: ScriptStatement): boolean {
  return QUERY_STARTS.has(words[0] ?? "");
}

/** Whether it has a plan, and leaves the schema and the session as they were. */
export function isExplainable(statement: ScriptStatement): boolean {
  return isQuery(statement) || DML_STARTS.has(statement.words[0] ?? "");
}

/** With its own transaction control a script commits statement by statement, so this would undo nothing. */
export function strayRollback(script: Script): Failed | undefined {
  let open = false;
  for (const [index, { words, line }] of script.entries()) {
    const [verb = ""] = words;
    if (verb === "begin" || verb === "start") open = true;
    if (!CLOSING_WORDS.has(verb) || words.includes("to") || words.includes("prepared")) continue;
    if (index > 0 && !open && (verb === "rollback" || verb === "abort")) {
      const message = `The ROLLBACK at line ${line} has no transaction to undo, so nothing was run. Begin one before it.`;
      return failed("invalidQuery", message);
    }
    open = words.includes("chain") && !words.includes("no");
  }
  return undefined;
}

/** Turns each group of tokens into a statement that has the parameters which it uses. */
export function bindScript(binder: Binder, groups: Token[][], style: PlaceholderStyle): Script | Failed {
  let [line, countedEnd] = [1, 0];
  const [first, ...rest] = groups.map((tokens) => {
    const start = tokens[0]?.start ?? 0;
    line += binder.sql.slice(countedEnd, start).split("\n").length - 1;
    countedEnd = start;
    return { ...binder.bind(tokens, style), words: tokens.map(({ word }) => word), line };
  });
  if (!first) return failed("invalidQuery", "The query holds no statement.");
  return binder.mismatch() ?? [first, ...rest];
}
