import type { Parameter, ParameterType } from "../../jobs/spec.js";
import type { Row } from "../engine.js";
import { quoteLiteral } from "../quote.js";
import { isQuery, type ScriptStatement } from "../server/script.js";
import type { Statement } from "./job.js";

/** A typed NULL is cast to `type`. A value is too, unless it has a `literal` that keeps all its digits. */
const PARAMETER_TYPES: Record<ParameterType, { type: string; literal?: (text: string) => string }> = {
  STRING: { type: "varchar" },
  INT64: { type: "bigint" },
  FLOAT64: { type: "double" },
  NUMERIC: { type: "decimal(38, 9)", literal: decimalLiteral },
  BOOL: { type: "boolean" },
  DATE: { type: "date" },
  TIME: { type: "time(6)" },
  DATETIME: {
    type: "timestamp(6)",
    literal: (text) => `TIMESTAMP ${quoteLiteral(text.replace(/(?<=\d)T/, " "))}`,
  },
  TIMESTAMP: {
    type: "timestamp(6) with time zone",
    literal: (text) =>
      `at_timezone(CAST(${quoteLiteral(text.replace(/(?<=\d)T/, " "))} AS timestamp(6) with time zone), 'UTC')`,
  },
  BYTES: { type: "varbinary", literal: (text) => `from_base64(${quoteLiteral(text)})` },
  JSON: { type: "json", literal: (text) => `json_parse(${quoteLiteral(text)})` },
};

/** A literal takes no exponent, so such a number is cast to a scale that holds all its digits. */
function decimalLiteral(text: string): string {
  const [, fraction = "", exponent] = /^[^.e]*(?:\.(\d*))?e([-+]?\d+)$/i.exec(text) ?? [];
  if (exponent === undefined) return `DECIMAL ${quoteLiteral(text)}`;
  return `CAST(${quoteLiteral(text)} AS decimal(38, ${Math.max(0, fraction.length - Number(exponent))}))`;
}

/** Trino's grammar lets no query write, except through a table function. A view that it reads may still call one. */
export function onlyReads(statement: ScriptStatement): boolean {
  return isQuery(statement) && !callsTableFunction(statement.words);
}

/** A table function can hand any text to the database behind a connector. */
export function callsTableFunction(words: string[]): boolean {
  return words.some((word, index) => word === "table" && words[index + 1] === "(");
}

/** Trino plans this to nothing, and still gives the columns. */
export function withoutRows({ text, parameters, line }: Statement): Statement {
  return { text: `SELECT * FROM (${text}) LIMIT 0`, parameters, line };
}

/** The protocol has no field for values: they go beside the statement, each as one literal, never in it. */
export function bind(text: string, parameters: Parameter[]): string {
  if (parameters.length === 0) return text;
  return `EXECUTE IMMEDIATE ${quoteLiteral(text)} USING ${parameters.map(literalOf).join(", ")}`;
}

function literalOf({ type, value }: Parameter): string {
  if (!type) return typeof value === "string" ? quoteLiteral(value) : String(value ?? "NULL");
  const rule = PARAMETER_TYPES[type];
  if (value === undefined) return `CAST(NULL AS ${rule.type})`;
  return rule.literal?.(String(value)) ?? `CAST(${quoteLiteral(String(value))} AS ${rule.type})`;
}

/** JSON with access to its source text, which the linter's TypeScript 6 does not describe. */
interface ExactJson {
  parse(text: string, reviver: (key: string, value: unknown, at: { source: string }) => unknown): unknown;
  rawJSON(source: string): unknown;
}

/** The rows of a page, with every digit of its numbers. Arrays, maps and rows become JSON. */
export function exactRows(pageText: string): Row[] {
  const json = JSON as unknown as ExactJson;
  const page = json.parse(pageText, (_, value, at) =>
    typeof value === "number" ? json.rawJSON(at.source) : value,
  );
  return (page as { data: unknown[][] }).data.map((row) =>
    row.map((value) => (value === null || typeof value === "string" ? value : JSON.stringify(value))),
  );
}
