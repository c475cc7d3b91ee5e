import { randomUUID } from "node:crypto";
import { quoteLiteral } from "../../engines/quote.js";
import { shielded, unshielded } from "../../sql/json-numbers.js";
import { DATE_PREFIX } from "./readings.js";

const TEXT_MARK = randomUUID().slice(-12);
/** PostgreSQL's limit. */
const MAX_DIMENSIONS = 6;

/**
 * JSON has no dates, so a load takes a column of strings that all spell dates for dates. An extract writes the
 * first digit of such a text as a \u escape, which every JSON parser reads as the same string.
 */
export const MARKED_TEXT = /^"(?:[A-Za-z]+ )?\\u003\d/;

/** SQL for a text that `escapeMarkedTexts` marks if it could be taken for a date. */
export const markText = (text: string): string =>
  String.raw`regexp_replace(${text}, ${quoteLiteral(DATE_PREFIX)}, '\1${TEXT_MARK}\2\3')`;

export const escapeMarkedTexts = (json: string): string => `replace(${json}, '${TEXT_MARK}', '\\u003')`;

/** A string's content, and any other value as it is written. */
export const unquoted = (json: string): string =>
  `CASE WHEN prefix(${json}, '"') THEN json_extract_string(${json}, '$') ELSE ${json} END`;

/** A JSON array in PostgreSQL's syntax for an array. Any other text stays as it is. */
export function asPostgresArray(text: string, ofJson: boolean): string {
  const array = (json: string, depth: number): string => {
    const item = `item${depth}`;
    const content = ofJson ? unshielded(item) : unquoted(unshielded(item));
    const inner =
      ofJson || depth === MAX_DIMENSIONS ? "" : `WHEN prefix(${item}, '[') THEN ${array(item, depth + 1)}`;
    return String.raw`'{' || array_to_string(list_transform(CAST(json_extract(${json}, '$[*]') AS VARCHAR[]), lambda ${item}:
      CASE WHEN coalesce(${item}, 'null') = 'null' THEN 'NULL' ${inner}
      ELSE '"' || replace(replace(${content}, '\', '\\'), '"', '\"') || '"' END), ',') || '}'`;
  };
  return `CASE WHEN prefix(${text}, '[') AND json_valid(${text}) THEN ${array(shielded(text), 1)} ELSE ${text} END`;
}
