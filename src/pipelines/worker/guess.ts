import type { Dialect } from "../../sql/statement.js";
import { breaksProfile } from "./fractions.js";
import type { Answer, Guess } from "./infer.js";
import { isMissing } from "./readings.js";
import { getCheckedText, getRoundingFaults } from "./rounding.js";
import type { Source } from "./source.js";

const WRONG = "error('A later row is unlike the first ones.')";

/**
 * SQL that reads each column as guessed, and fails at the first value that would have called for another
 * reading. So it gives what a survey of every row would have given, or nothing, and spares that survey.
 */
export function guarded(
  source: Source,
  guesses: Guess[],
  dialect: Dialect,
): { from: string; answers: Answer[] } {
  // For other engines the values are written as text again, which the usual spelling already is.
  const asText = dialect !== "duckdb";
  // DuckDB would cast once for each mention inside a CASE.
  const casts = guesses.flatMap(({ column, reading }, at) =>
    reading?.usual?.typed ? `TRY_CAST(${column.sql} AS ${reading.type}) AS typed${at}` : [],
  );
  const answers = guesses.map(({ column: { sql: text }, type, reading, fractions }, at): Answer => {
    const checkedText = getCheckedText(text, reading);
    const faults = type === undefined ? [] : getRoundingFaults(type, dialect, reading?.kind);
    const conditions = [
      ...faults.map(({ test }) => test(checkedText)),
      ...(reading && fractions ? [breaksProfile(text, reading, fractions)] : []),
      ...(!reading && source.untidy ? [source.untidy(text)] : []),
    ];
    const guards = conditions.map((condition) => `WHEN ${condition} THEN ${WRONG}`).join(" ");
    if (!reading) return { sql: guards ? `CASE ${guards} ELSE ${text} END` : text, isEmpty: false };
    const { usual } = reading;
    const value = usual?.typed ? `typed${at}` : reading.value(text);
    const other = asText ? `CAST(${value} AS VARCHAR)` : value;
    const sql = `CASE ${guards}
      ${usual ? `WHEN ${usual.test(text, value)} THEN ${asText ? text : value}` : ""}
      WHEN ${text} IS NULL OR ${isMissing(text)} THEN NULL WHEN ${reading.fits(text)} THEN ${other} ELSE ${WRONG} END`;
    return { reading, sql, isEmpty: false };
  });
  return { from: `(SELECT ${["*", ...casts].join(", ")} FROM ${source.from})`, answers };
}
