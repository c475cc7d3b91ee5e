import { EXACT_DECIMAL, MAX_DECIMAL_DIGITS, type Reading } from "./readings.js";
import type { Sandbox } from "./sandbox.js";
import type { Source } from "./source.js";

/** A column whose values all fit a reading of numbers with fractions. */
export interface FractionColumn {
  /** SQL for a value's text. */
  text: string;
  reading: Reading;
}

export interface FractionProfile {
  maxWholeDigits: number;
  maxScale: number;
  /** Whether a fraction has a digit other than 0 and ends in 0, as 1.10 does. */
  isPadded: boolean;
  /** The length of every fraction that is not all zeros, if they have the same. */
  fixedScale?: number;
}

/** One row for each value, with the index of its column. It has a point as its decimal mark, and no group marks. */
function unnestValues(source: Source, columns: FractionColumn[], rowLimit?: number): string {
  const list = columns.map(({ text, reading }) => reading.value(text)).join(", ");
  return `(SELECT unnest(list) AS value, unnest([${[...columns.keys()].join(", ")}]) AS column_index
    FROM (SELECT [${list}] AS list FROM ${source.from} ${rowLimit === undefined ? "" : `LIMIT ${rowLimit}`}))`;
}

/** Reads every row, or the first `rowLimit`, once for all columns. */
export async function profileFractions(
  sandbox: Sandbox,
  source: Source,
  columns: FractionColumn[],
  rowLimit?: number,
): Promise<FractionProfile[]> {
  if (columns.length === 0) return [];
  const rows = await sandbox.rows<[number, number, boolean, number | null]>(String.raw`
    SELECT CAST(max(whole_digits) AS INTEGER), CAST(max(strlen(fraction)) AS INTEGER), bool_or(suffix(fraction, '0') AND scale > 0),
      CASE WHEN min(scale) = max(scale) THEN CAST(min(scale) AS INTEGER) END
    FROM (SELECT column_index, strlen(regexp_extract(value, '^-?0*(\d*)', 1)) AS whole_digits,
        regexp_extract(value, '\.(\d+)', 1) AS fraction, CASE WHEN rtrim(fraction, '0') <> '' THEN strlen(fraction) END AS scale
      FROM ${unnestValues(source, columns, rowLimit)})
    GROUP BY column_index ORDER BY column_index`);
  return rows.map(([maxWholeDigits, maxScale, isPadded, fixedScale]) => ({
    maxWholeDigits,
    maxScale,
    isPadded,
    fixedScale: fixedScale ?? undefined,
  }));
}

/**
 * Returns each column's type, or undefined if it must stay text: because no decimal has room for its digits, or
 * because two of its values differ only in trailing zeros, as the versions 1.1 and 1.10 do.
 */
export async function resolveFractionTypes(
  sandbox: Sandbox,
  source: Source,
  columns: FractionColumn[],
): Promise<(string | undefined)[]> {
  const profiles = await profileFractions(sandbox, source, columns);
  const types: (string | undefined)[] = [];
  for (const [index, column] of columns.entries()) {
    const { maxWholeDigits = 0, maxScale = 0, isPadded, fixedScale } = profiles[index] ?? {};
    const mayMerge = isPadded && fixedScale === undefined && !source.hasTypedNumbers;
    if (mayMerge && (await hasMergingValues(sandbox, source, column))) types.push(undefined);
    else if (column.reading.type !== EXACT_DECIMAL) types.push(column.reading.type);
    else
      types.push(
        maxWholeDigits + maxScale > MAX_DECIMAL_DIGITS
          ? undefined
          : `DECIMAL(${MAX_DECIMAL_DIGITS},${maxScale})`,
      );
  }
  return types;
}

async function hasMergingValues(sandbox: Sandbox, source: Source, column: FractionColumn): Promise<boolean> {
  const rows = await sandbox.rows(String.raw`SELECT 1 FROM ${unnestValues(source, [column])}
    WHERE regexp_matches(value, '\.\d*[1-9]\d*$')
    GROUP BY hash(rtrim(value, '0')) HAVING min(strlen(value)) <> max(strlen(value)) LIMIT 1`);
  return rows.length > 0;
}

/** SQL that is true of a later value which could merge with another, given the `profile` of the first rows. */
export function breaksProfile(
  text: string,
  { decimalMark = "." }: Reading,
  profile: FractionProfile,
): string {
  const nonZero = String.raw`regexp_matches(${text}, '[${decimalMark}]0*[1-9]')`;
  if (!profile.isPadded) return String.raw`regexp_matches(${text}, '[${decimalMark}]0*[1-9]\d*0[-)]?$')`;
  const fixed = String.raw`regexp_matches(${text}, '[${decimalMark}]\d{${profile.fixedScale ?? 0}}[-)]?$')`;
  return `CASE WHEN ${fixed} THEN false ELSE ${nonZero} END`;
}
