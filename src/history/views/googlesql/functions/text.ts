import { quoteLiteral } from "../../../../engines/quote.js";
import { requiredText } from "../literals.js";
import { invalid, unless, unsupported } from "../refusals.js";
import { asText } from "../types.js";
import { alike, applied, type Definition, upTo } from "./form.js";
import { mapCase } from "./unicode.js";

/** Unicode's white space. DuckDB's own trim leaves tabs and line ends. */
const SPACES = quoteLiteral(
  "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000",
);

const counted = (name: string, count: string, value: string): string =>
  unless(`${count} < 0`, `${name} takes no negative length.`, value);
const trimming = (native: string): Definition => upTo(2, (s, set = SPACES) => `${native}(${s}, ${set})`);
const padding = (name: string): Definition =>
  upTo(3, (s, n, fill = "' '") => counted(name, n, `${name}(${s}, CAST(${n} AS INTEGER), ${fill})`));
const hashing =
  (native: string): Definition =>
  (s) =>
    `unhex(${native}(${s}))`;

/** A position of 0, or one before the start, is the start. */
function start(s: string, at: string): string {
  return `CASE WHEN ${at} > 0 THEN ${at} WHEN ${at} = 0 THEN 1 WHEN ${at} < 0 THEN greatest(length(${s}) + ${at} + 1, 1) END`;
}

const substring: Definition = [
  (s, at) => `substr(${s}, ${start(s, at)})`,
  (s, at, n) => counted("SUBSTR", n, `substr(${s}, ${start(s, at)}, ${n})`),
];

/** Each match, or its group if the pattern has one. */
function matches(s: string, pattern: string): string {
  const syntax = requiredText(pattern, "a pattern").replace(
    /\\Q[^]*?(\\E|$)|\\[^]|\[\^?\]?(\[:\w+:\]|\\[^]|[^\]\\])*\]/g,
    "_",
  );
  const groups = syntax.match(/\((?!\?)|\(\?P?</g)?.length ?? 0;
  if (groups > 1) throw invalid("The pattern may have at most one capturing group.");
  return `regexp_extract_all(${s}, ${pattern}, ${groups})`;
}

/** The two dialects go on differently after a match of no characters, so only the first match is sure to be the same. */
function refuseEmptyMatches(s: string, pattern: string, condition: string, value: string): string {
  const hasEmptyMatch = `${s} <> '' AND list_contains(regexp_extract_all(${s}, ${pattern}, 0), '')`;
  const message =
    "A pattern that matches no characters is not supported past its first match. Use + in place of *.";
  return unless(`${condition} AND ${hasEmptyMatch}`, message, value);
}

const match: Definition = [
  (s, pattern) => `${matches(s, pattern)}[1]`,
  upTo(4, (s, pattern, from, nth = "1") =>
    unless(
      `${from} < 1 OR ${nth} < 1`,
      "REGEXP_EXTRACT counts from 1.",
      refuseEmptyMatches(
        `substr(${s}, ${from})`,
        pattern,
        `${nth} > 1`,
        `${matches(`substr(${s}, ${from})`, pattern)}[${nth}]`,
      ),
    ),
  ),
];

/** How each of FORMAT's specifiers gives its argument to printf. */
const SPECIFIERS: [letters: RegExp, input: (value: string) => string][] = [
  [/[dis]/, (value) => value],
  [/[feEgG]/, (value) => `CAST(${value} AS DOUBLE)`],
  [/[oxX]/, (value) => unless(`${value} < 0`, "FORMAT does not support a negative %o or %x.", value)],
  [/t/, (value) => `coalesce(${applied(asText, [value])}, 'NULL')`],
];

function format(pattern: string, ...values: string[]): string {
  const inputs: string[] = [];
  const native = requiredText(pattern, "a format").replace(/%[-+ #0']*\d*(\.\d+)?[^]?/g, (specifier) => {
    if (specifier === "%%") return specifier;
    const input = SPECIFIERS.find(([letters]) => letters.test(specifier.slice(-1)))?.[1];
    if (!input) throw unsupported(`the specifier ${specifier}`);
    inputs.push(input(values[inputs.length] ?? ""));
    return specifier.replace(/^%([-+ #0]*)'([-+ #0]*)/, "%$1$2,").replace(/t$/, "s");
  });
  if (inputs.length !== values.length)
    throw invalid(`The format takes ${inputs.length} values, not ${values.length}.`);
  return `printf(${[quoteLiteral(native), ...inputs].join(", ")})`;
}

export const TEXT: Record<string, Definition> = {
  ...alike(`LENGTH CHAR_LENGTH=length CHARACTER_LENGTH=length STARTS_WITH ENDS_WITH STRPOS REPLACE
    TRANSLATE TO_BASE64 FROM_BASE64 FROM_HEX=unhex REGEXP_CONTAINS=regexp_matches`),
  CONCAT: upTo(Infinity, (first, ...rest) =>
    [first, ...rest].map((part) => applied(asText, [part])).join(" || "),
  ),
  LOWER: (s) => mapCase("unicode_lower", s),
  UPPER: (s) => mapCase("unicode_upper", s),
  CONTAINS_SUBSTR: (s, part) => `contains(${mapCase("unicode_fold", s)}, ${mapCase("unicode_fold", part)})`,
  FORMAT: upTo(Infinity, format),
  BYTE_LENGTH: (s) =>
    `if(typeof(${s}) = 'BLOB', octet_length(TRY_CAST(${s} AS BLOB)), strlen(${s}::VARCHAR))`,
  SUBSTR: substring,
  SUBSTRING: substring,
  LEFT: (s, n) => counted("LEFT", n, `left(${s}, ${n})`),
  RIGHT: (s, n) => counted("RIGHT", n, `right(${s}, ${n})`),
  REPEAT: (s, n) => counted("REPEAT", n, `repeat(${s}, ${n})`),
  LPAD: padding("LPAD"),
  RPAD: padding("RPAD"),
  TRIM: trimming("trim"),
  LTRIM: trimming("ltrim"),
  RTRIM: trimming("rtrim"),
  INSTR: (s, part) => `strpos(${s}, ${part})`,
  REVERSE: (s) => `list_aggregate(string_split(${s}, '')[:-:-1], 'string_agg', '')`,
  SPLIT: upTo(2, (s, at = "','") => `if(${at} IS NULL, NULL, string_split(${s}, ${at}))`),
  ASCII: (s) => `ascii(${s})::BIGINT`,
  UNICODE: (s) => `if(${s} = '', 0, unicode(${s}))::BIGINT`,
  CHR: (code) => `if(${code} = 0, '', chr(CAST(${code} AS INTEGER)))`,
  REGEXP_EXTRACT: match,
  REGEXP_SUBSTR: match,
  REGEXP_EXTRACT_ALL: (s, pattern) => refuseEmptyMatches(s, pattern, "true", matches(s, pattern)),
  REGEXP_REPLACE: (s, pattern, by) => `regexp_replace(${s}, ${pattern}, ${by}, 'g')`,
  TO_HEX: (bytes) => `lower(hex(${bytes}))`,
  MD5: hashing("md5"),
  SHA1: hashing("sha1"),
  SHA256: hashing("sha256"),
};
