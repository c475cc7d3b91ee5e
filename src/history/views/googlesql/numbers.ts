import { unless } from "./refusals.js";

const NOT_FINITE =
  "A FLOAT64 result is infinite or NaN, which INFORMATION_SCHEMA queries do not support here.";
const DATE_MINUS_DATE = "INFORMATION_SCHEMA queries do not support one DATE minus another. Use DATE_DIFF.";
const NOT_A_NUMBER =
  "INFORMATION_SCHEMA queries do not support NaN. SAFE_DIVIDE gives NULL for a division by zero.";

/** Mentions `value` once, so that nested operators do not multiply. `typeof` is constant, so one branch remains. */
const bindValue = (value: string, body: string): string =>
  `(list_transform([${value}], lambda _value: ${body})[1])`;

const testFloat = (test: string): string =>
  `typeof(_value) = 'DOUBLE' AND ${test}(TRY_CAST(_value AS DOUBLE))`;

/**
 * The result of arithmetic as GoogleSQL has it: a FLOAT64 that overflows is an error, and a NUMERIC is rounded to
 * 9 decimals. DuckDB gives infinity, and keeps the decimals of both factors.
 */
export function checkArithmetic(result: string): string {
  const rounded =
    "if(typeof(_value) LIKE 'DECIMAL%', cast_to_type(CAST(_value AS DECIMAL(38, 9)), _value), _value)";
  return bindValue(result, unless(testFloat("NOT isfinite"), NOT_FINITE, rounded));
}

export function applyOperator(left: string, operator: string, right: string): string {
  // Only an addend is a bare integer. It cannot make a FLOAT64 overflow, and a DATE takes nothing wider.
  if (/^\d+$/.test(right)) return `(${left} ${operator} ${right})`;
  if (operator !== "-") return checkArithmetic(`${left} ${operator} ${right}`);
  // DuckDB gives a number of days, and GoogleSQL an INTERVAL.
  return checkArithmetic(
    `${left} - ${bindValue(right, unless("typeof(_value) = 'DATE'", DATE_MINUS_DATE, "_value"))}`,
  );
}

/** In DuckDB NaN equals itself and sorts last, and in GoogleSQL it does neither, so no expression may give one. */
export const refuseNan = (result: string): string =>
  bindValue(result, unless(testFloat("isnan"), NOT_A_NUMBER, "_value"));

/** The functions and aggregates that can overflow, or give NaN. */
export const ARITHMETIC_FUNCTIONS = new Set(
  `POW POWER EXP SINH COSH LOG SAFE_DIVIDE SAFE_ADD SAFE_SUBTRACT SAFE_MULTIPLY
  SUM AVG CORR COVAR_POP COVAR_SAMP PERCENTILE_CONT`.split(/\s+/),
);

/** `rounded_type(x)` has the type of `ROUND(x)`, which for an INT64 is FLOAT64. */
export const NUMBER_MACROS = "CREATE MACRO rounded_type(x BIGINT) AS NULL::DOUBLE, (x) AS x;";
