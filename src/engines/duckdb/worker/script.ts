import type { DuckDBConnection } from "@duckdb/node-api";
import { Refusal } from "../../../jobs/errors.js";
import { Binder } from "../../server/binder.js";
import { bindScript, QUERY_STARTS, type Script } from "../../server/script.js";
import { groupStatements } from "../../server/syntax.js";
import { tokenize } from "./tokenizer.js";

/** DuckDB already confines these to the project. What remains possible with them would outlive the job. */
const REFUSED_VERBS = new Set(["attach", "detach", "copy", "export", "import", "load", "install"]);
const TRANSACTION_VERBS = new Set(["begin", "start", "commit", "end", "rollback", "abort", "checkpoint"]);

const VERBS_THAT_ADD_NO_DATA = new Set([
  ...[
    "drop",
    "delete",
    "truncate",
    "vacuum",
    "show",
    "describe",
    "summarize",
    "set",
    "reset",
    "use",
    "pragma",
    "call",
  ],
  ...["from", "pivot", "unpivot", ...QUERY_STARTS, ...TRANSACTION_VERBS],
]);
const WRITING_WORDS = new Set(["insert", "update", "merge"]);
const DROPS_COLUMN = /^alter table (if exists )?\S+( \. \S+)* drop /;

/** A query with none of these words needs no tokenizing for the respective check. */
const MAY_BE_REFUSED = /\b(analy[sz]e|prepare|global)\b/i;
const MAY_CONTROL_TRANSACTIONS = /\b(begin|start|commit|end|rollback|abort|(force_)?checkpoint)\b/i;

/** Takes SQL whose placeholders `rewritePlaceholders` has spelled, and leaves those as they are. */
export async function splitScript(connection: DuckDBConnection, sql: string): Promise<Script> {
  const tokens = await tokenize(connection, sql);
  const script = bindScript(
    new Binder(sql, tokens),
    groupStatements(tokens, () => true),
    "$1",
  );
  if ("kind" in script) throw new Refusal(script.error.reason, script.error.message);
  return script;
}

export function createAccessRefusal(statementName: string): Refusal {
  return new Refusal(
    "accessDenied",
    `${statementName} is not allowed: a job has its project's database, and no files, extensions or other databases.`,
  );
}

/** Throws for what a statement's type does not show: a statement in EXPLAIN ANALYZE or PREPARE, or SET GLOBAL. */
export async function checkStatements(connection: DuckDBConnection, sql: string): Promise<void> {
  if (!MAY_BE_REFUSED.test(sql)) return;
  for (const statement of await splitScript(connection, sql)) {
    const [verb = "", scope] = getExecutedWords(statement.words);
    if (REFUSED_VERBS.has(verb)) throw createAccessRefusal(verb.toUpperCase());
    if ((verb === "set" || verb === "reset") && scope === "global") {
      const message = `${verb.toUpperCase()} GLOBAL is not allowed, because it would affect other jobs. Remove GLOBAL.`;
      throw new Refusal("accessDenied", message);
    }
  }
}

export async function controlsTransactions(connection: DuckDBConnection, sql: string): Promise<boolean> {
  if (!MAY_CONTROL_TRANSACTIONS.test(sql)) return false;
  return (await splitScript(connection, sql)).some(({ words }) => {
    const executed = getExecutedWords(words);
    const [verb = ""] = executed;
    const isCall = verb === "call" || verb === "pragma";
    return TRANSACTION_VERBS.has(verb) || (isCall && executed.some((word) => word.endsWith("checkpoint")));
  });
}

/** Whether the script can run in a database that has reached its storage quota. */
export async function addsNoData(connection: DuckDBConnection, sql: string): Promise<boolean> {
  return (await splitScript(connection, sql)).every(({ words }) => {
    const [verb = ""] = getExecutedWords(words);
    if (verb === "alter") return DROPS_COLUMN.test(words.join(" ")) && !words.includes(",");
    return VERBS_THAT_ADD_NO_DATA.has(verb) && !words.some((word) => WRITING_WORDS.has(word));
  });
}

/** Returns the words of the statement that runs, without any EXPLAIN, PREPARE or FORCE before it. */
function getExecutedWords(words: string[]): string[] {
  let index = 0;
  for (;;) {
    const word = words[index] ?? "";
    if (word === "prepare") index = words.indexOf("as", index) + 1 || words.length;
    else if (/^(explain|analy[sz]e|verbose|force)$/.test(word)) index++;
    else if (word === "(" && index > 0) index = skipParentheses(words, index);
    else return words.slice(index);
  }
}

function skipParentheses(words: string[], openIndex: number): number {
  let [index, depth] = [openIndex, 0];
  do depth += Number(words[index] === "(") - Number(words[index] === ")");
  while (++index < words.length && depth > 0);
  return index;
}
