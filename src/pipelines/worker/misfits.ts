import { quoteLiteral } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import { decimalOf, isJson, isText, kindOfType } from "../column-types.js";
import type { Sandbox } from "./sandbox.js";
import type { Source, SourceColumn } from "./source.js";
import { tally } from "./tally.js";

/** What may be wrong with a value. */
export interface Fault {
  /** SQL that is true of such a value's text. */
  test: (text: string) => string;
  words: string;
}

/** A column of the source, with the text that it gives and the faults to look for in that. */
export interface Suspect {
  index: number;
  column: SourceColumn;
  text: string;
  faults: Fault[];
}

/** How DuckDB, PostgreSQL and Trino name a NOT NULL column that got a NULL. */
const NULL_IN =
  /^Constraint Error: NOT NULL constraint failed: [^.]*\.(.*)|^null value in column "(.*?)" (?:of|violates)|NOT NULL column: (.*)/;

/** Refuses the file if any of the column's values meets the condition. */
export async function refuseFirst(
  sandbox: Sandbox,
  source: Source,
  { column, index }: Pick<Suspect, "column" | "index">,
  { condition, words }: { condition: string; words: string },
): Promise<void> {
  const [row] = await sandbox.rows<[string | null]>(
    `SELECT CAST(${column.sql} AS VARCHAR) FROM ${source.from} WHERE ${condition} LIMIT 1`,
  );
  if (!row) return;
  const [value] = row;
  const shown = value === null ? "the value" : JSON.stringify(value.slice(0, 100));
  throw new Refusal(
    "invalid",
    `${await source.locate(index, value)}: ${shown} in column ${column.name || index + 1} ${words}`,
  );
}

/** Looks for every fault in one pass, and refuses the file for the first that is there. */
export async function refuseMisfits(sandbox: Sandbox, source: Source, all: Suspect[]): Promise<void> {
  const suspects = all.filter(({ faults }) => faults.length > 0);
  const counted = suspects.map(({ text, faults }) => ({
    column: { sql: text },
    readings: faults.map(({ test }) => ({ fits: test })),
  }));
  const tallies = await tally(sandbox, source, counted);
  for (const [at, suspect] of suspects.entries()) {
    const fault = suspect.faults.find((_, which) => tallies[at]?.fitting[which]);
    if (fault) await refuseFirst(sandbox, source, suspect, { ...fault, condition: fault.test(suspect.text) });
  }
}

export const NOT_BASE64: Fault = {
  test: (text) => `${text} IS NOT NULL AND try(from_base64(${text})) IS NULL`,
  words: "is not base64.",
};

/**
 * What in this column could have made the engine say `objection`. Only the engine knows what its types
 * and triggers accept, so these are looked for after it has refused, and never in its place.
 */
export function faultsBehind(objection: string, { name, type }: { name: string; type: string }): Fault[] {
  const required = NULL_IN.exec(objection)?.slice(1).find(Boolean);
  if (required !== undefined)
    return required === name
      ? [{ test: (text) => `${text} IS NULL`, words: "is missing, and the column is NOT NULL." }]
      : [];
  const test = misfitOf(objection, type);
  return test ? [{ test, words: `does not fit its type, ${type}.` }] : [];
}

function misfitOf(objection: string, type: string): Fault["test"] | undefined {
  if (isText(type)) {
    const length = /\((\d+)\)$/.exec(type)?.[1];
    if (length === undefined || !/too long|truncate/.test(objection)) return undefined;
    return (text) => `length(rtrim(${text}, ' ')) > ${length}`;
  }
  const kind = kindOfType(type);
  const { precision = Infinity, scale } = decimalOf(type) ?? {};
  // Every engine's names for whole numbers are DuckDB's too.
  const bounded = kind === "integer" ? type : precision <= 38 && `DECIMAL(${precision},${scale ?? 0})`;
  if (bounded) {
    if (!/range|overflow|convert|cast/i.test(objection)) return undefined;
    return (text) => `lower(${text}) <> 'nan' AND TRY_CAST(${text} AS ${bounded}) IS NULL`;
  }
  if (isJson(type)) return /json/i.test(objection) ? (text) => `NOT json_valid(${text})` : undefined;
  if (kind !== "other" && kind !== "number") return undefined;
  // An engine quotes the value that it cannot read, at times in lower case.
  const said = `lower(${quoteLiteral(objection.replaceAll("\0", ""))})`;
  const quotes = (text: string, mark: string): string =>
    `contains(${said}, ${mark} || lower(${text}) || ${mark})`;
  return (text) => `(${quotes(text, quoteLiteral('"'))} OR ${quotes(text, quoteLiteral("'"))})`;
}
