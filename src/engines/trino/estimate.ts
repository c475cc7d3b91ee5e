import { readsRows } from "../estimate.js";
import { QUERY_STARTS, type ScriptStatement } from "../server/script.js";
import { Halt, type Job, type Statement } from "./job.js";
import { tokenize } from "./script.js";

interface IoPlan {
  /** Trino writes an unknown size as the string "NaN". */
  inputTableColumnInfos: { estimate: { outputSizeInBytes: number | string } }[];
}

export async function estimate(job: Job, statement: ScriptStatement): Promise<number | undefined> {
  if (!readsRows(statement)) return 0;
  const query = queryIn(statement);
  const page = query && (await job.send({ ...query, explain: "TYPE IO, FORMAT JSON" }).catch(unlessFailed));
  const plan = (page?.data as string[][] | undefined)?.[0]?.[0];
  if (!plan?.startsWith("{")) return undefined;
  const { inputTableColumnInfos: inputs } = JSON.parse(plan) as IoPlan;
  const bytes = inputs.reduce((sum, { estimate }) => sum + Number(estimate.outputSizeInBytes), 0);
  return Number.isFinite(bytes) ? Math.ceil(bytes) : undefined;
}

/** Planning a CREATE TABLE AS or an INSERT begins its write, which can leave a table behind. So only its query is planned. */
function queryIn({ text, parameters, words: [verb] }: ScriptStatement): Statement | undefined {
  if (verb !== "create" && verb !== "insert") return { text, parameters };
  const tokens = tokenize(text);
  let depth = 0;
  const first = tokens.findIndex(({ word }, at) => {
    const [before, after] = [tokens[at - 1]?.word, tokens[at + 1]?.word ?? ""];
    const opens = word === "(" ? QUERY_STARTS.has(after) : QUERY_STARTS.has(word) && before !== ".";
    if (depth === 0 && opens && (verb === "insert" || before === "as")) return true;
    depth += Number(word === "(") - Number(word === ")");
    return false;
  });
  if (first < 0) return undefined;
  const skipped = tokens.slice(0, first).filter(({ word }) => word === "?").length;
  const query = text.slice(tokens[first]?.start).replace(/\bwith\s+(no\s+)?data$/i, "");
  // A WITH in parentheses cannot stand as a statement.
  return {
    text: query.startsWith("(") ? `SELECT * FROM (${query})` : query,
    parameters: parameters.slice(skipped),
  };
}

function unlessFailed(error: unknown): undefined {
  if (error instanceof Halt && error.ending.kind === "failed") return undefined;
  throw error;
}
