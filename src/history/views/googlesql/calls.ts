import { Refusal } from "../../../jobs/errors.js";
import { expression, operand } from "./expressions.js";
import { AGGREGATES, type Modifiers } from "./functions/aggregates.js";
import { applied, type Definition, formOf, safely } from "./functions/form.js";
import { extract } from "./functions/parts.js";
import { TEXT } from "./functions/text.js";
import { TIME } from "./functions/time.js";
import { VALUES } from "./functions/values.js";
import { ARITHMETIC_FUNCTIONS, checkArithmetic, refuseNan } from "./numbers.js";
import { invalid, unsupported } from "./refusals.js";
import { cut, is, leaf, type Node, splitAtCommas } from "./tree.js";
import { cast, typeOf } from "./types.js";

const FUNCTIONS: Record<string, Definition | undefined> = { ...VALUES, ...TEXT, ...TIME };

/** Those whose arguments are not just a list. */
const SYNTAXES: Record<string, ((nodes: Node[]) => string) | undefined> = {
  CAST: (nodes) => conversion(nodes, "CAST"),
  SAFE_CAST: (nodes) => conversion(nodes, "TRY_CAST"),
  EXTRACT: (nodes) => {
    const [part, source = []] = cut(nodes, "FROM");
    const [time, zone] = cut(source, "AT", "TIME", "ZONE");
    return applied(extract, (zone ? [part, time, zone] : [part, time]).map(operand));
  },
  WEEK: ([day]) => `"WEEK ${day?.kind === "word" ? day.text : ""}"`,
};

/** Only a function that is listed reaches DuckDB, which has many of the same name and another meaning. */
export function call(written: string, nodes: Node[], window?: string): string {
  const name = written.toUpperCase().replace(/^SAFE\./, "");
  const safe = name.length < written.length;
  if (name in AGGREGATES && !safe) return checkResult(name, aggregate(name, nodes, window));
  const [syntax, definition] = [SYNTAXES[name], FUNCTIONS[name]];
  if (window !== undefined && (syntax ?? definition)) throw invalid(`${name} takes no OVER clause.`);
  if (syntax && !safe) return syntax(nodes);
  if (!definition) throw unsupported(`the function ${written.toUpperCase()}`);
  const args = splitAtCommas(nodes).map(operand);
  return checkResult(
    name,
    naming(name, () => (safe ? safely : applied)(formOf(definition, args.length), args)),
  );
}

function checkResult(name: string, result: string): string {
  if (name === "IEEE_DIVIDE") return refuseNan(result);
  return ARITHMETIC_FUNCTIONS.has(name) ? checkArithmetic(result) : result;
}

function conversion(nodes: Node[], how: "CAST" | "TRY_CAST"): string {
  const [value, type = []] = cut(nodes, "AS");
  return applied((from) => cast(from, typeOf(type), how), [operand(value)]);
}

function aggregate(name: string, nodes: Node[], window = ""): string {
  const distinct = is(nodes[0], "DISTINCT");
  const [unlimited, limit] = cut(nodes.slice(distinct ? 1 : 0), "LIMIT");
  const [unordered, order] = cut(unlimited, "ORDER", "BY");
  const [unfiltered, having] = cut(unordered, "HAVING");
  const nulls = is(unfiltered.at(-1), "NULLS") ? unfiltered.at(-2)?.text.toUpperCase() : undefined;
  const args = splitAtCommas(nulls ? unfiltered.slice(0, -2) : unfiltered).map(operand);
  if (having && name === "ANY_VALUE" && is(having[0], "MAX", "MIN")) {
    const by = [...unfiltered, leaf("symbol", ","), ...having.slice(1)];
    return aggregate(is(having[0], "MAX") ? "MAX_BY" : "MIN_BY", by, window);
  }
  if (having) throw unsupported(`HAVING in ${name}`);
  const modifiers: Modifiers = {
    nulls,
    limit: limit && operand(limit),
    of: (native, inputs, filter) =>
      `${native}(${distinct ? "DISTINCT " : ""}${inputs}${order ? ` ORDER BY ${expression(order)}` : ""})` +
      `${filter ? ` FILTER (WHERE ${filter})` : ""} ${window}`,
  };
  return naming(name, () => `(${formOf(AGGREGATES[name]?.(modifiers) ?? [], args.length)(...args)})`);
}

function naming(name: string, task: () => string): string {
  try {
    return task();
  } catch (error) {
    throw error instanceof Refusal ? invalid(`${name}: ${error.error.message}`) : error;
  }
}
