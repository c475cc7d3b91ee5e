import { randomUUID } from "node:crypto";

// DuckDB's JSON functions put each number with a fraction through a double. They leave strings alone,
// so such numbers go through them as strings, with a mark that no file can be expected to hold.
const MARK = randomUUID().slice(-12);
export const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const FRACTION = String.raw`-?\d+[.eE][-+.\deE]*|-0\b`;
const NOT_FINITE = "NaN|-?Infinity";

/** Makes a string of each such token that is not in a string, with `mark` at both ends. */
function marked(json: string, token: string, mark = MARK): string {
  const all = String.raw`regexp_replace(${json}, '(${JSON_STRING})|(${token})', '\1"${MARK}\2${MARK}"', 'g')`;
  const strings = `replace(${all}, '"${MARK}${MARK}"', '')`;
  return `CASE WHEN regexp_matches(${json}, '(?:^|[[:,])\\s*(?:${token})')
    THEN ${mark === MARK ? strings : `replace(${strings}, '${MARK}', '${mark}')`} ELSE CAST(${json} AS VARCHAR) END`;
}

/** SQL for JSON whose numbers are safe from DuckDB's functions, until `unshielded`. */
export const shielded = (json: string): string => marked(json, FRACTION);

export const unshielded = (json: string): string =>
  `replace(replace(${json}, '"${MARK}', ''), '${MARK}"', '')`;

/** For the content of a string that is taken out of `shielded` JSON. */
export const unshieldText = (text: string): string => `replace(${text}, '${MARK}', '')`;

/** SQL for a number's text, as a string that `unshielded` turns into a JSON number. */
export const shieldNumber = (text: string): string =>
  String.raw`CASE WHEN regexp_matches(${text}, '^-?\d') THEN '${MARK}' || ${text} || '${MARK}' ELSE ${text} END`;

/** DuckDB writes NaN and Infinity bare, which is not JSON. */
export const withFiniteNumbers = (json: string): string => marked(json, NOT_FINITE, "");
