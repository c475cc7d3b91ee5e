import { quoteLiteral } from "../../engines/quote.js";
import type { Kind } from "../column-types.js";
import type { LoadSpec } from "../spec.js";
import { survivesAsFloat } from "./digits.js";

/** In a column of numbers, dates or booleans these are NULL. In a column of text they are text. */
export const MISSING = ["", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A"];

/** DuckDB makes a join of a long IN or `list_contains`, after which the rows lose their order. */
export const isMissing = (text: string): string =>
  `(list_position([${MISSING.map(quoteLiteral).join(", ")}], ${text}) IS NOT NULL)`;

/** A habit on which people differ, and the field of the job that settles it. */
export type Convention = {
  [Option in "dateOrder" | "decimalMark"]: { option: Option; choice: NonNullable<LoadSpec[Option]> };
}["dateOrder" | "decimalMark"];

/** One way to read a column's text. It is used only if every value fits. */
export interface Reading {
  kind: Kind;
  /** DuckDB's. */
  type: string;
  fits(text: string): string;
  /** SQL for a value that casts to `type`, and whose text every engine reads. */
  value(text: string): string;
  convention?: Convention;
  /** The value is the text itself. */
  plain?: boolean;
  usual?: Usual;
  /** Of a number with a fraction: the character before that. */
  decimalMark?: string;
  /** It needs `twoDigitYearStart`. */
  hasTwoDigitYear?: boolean;
}

/** The spelling that programs write, which is cheaper to test for than `fits`, and implies it. */
interface Usual {
  /** The test takes the text cast to the reading's type, which loses nothing and so can serve as the value. */
  typed: boolean;
  test(text: string, typed: string): string;
}

/** The text is just what DuckDB would print. The range keeps out infinity, BC and years of five digits. */
const asPrinted = (range?: string): Usual => ({
  typed: true,
  test: (text, typed) => `CAST(${typed} AS VARCHAR) = ${text}${range ? ` AND ${typed} ${range}` : ""}`,
});
const PRINTED_TIME = asPrinted("BETWEEN '0001-01-01' AND '9999-12-31'");
const SHORT_DECIMAL: Usual = {
  typed: false,
  test: (text) =>
    String.raw`strlen(${text}) <= 15 AND regexp_full_match(${text}, '-?(?:0|[1-9]\d*)(?:\.\d+)?')`,
};

type Spelling = Partial<
  Pick<Reading, "value" | "convention" | "plain" | "usual" | "decimalMark" | "hasTwoDigitYear">
> & {
  also?: (text: string) => string;
};

function reading(kind: Kind, type: string, pattern: string, { also, ...spelling }: Spelling = {}): Reading {
  const { value = (text: string): string => text } = spelling;
  const fits = (text: string): string =>
    `CASE WHEN regexp_full_match(${text}, ${quoteLiteral(pattern)})${also ? ` AND ${also(text)}` : ""}
      THEN TRY_CAST(${value(text)} AS ${type}) IS NOT NULL ELSE false END`;
  return { ...spelling, kind, type, fits, value };
}

const POINT: Convention = { option: "decimalMark", choice: "POINT" };
const COMMA: Convention = { option: "decimalMark", choice: "COMMA" };
const DMY: Convention = { option: "dateOrder", choice: "DMY" };
const MDY: Convention = { option: "dateOrder", choice: "MDY" };
export const CONVENTIONS = [POINT, COMMA, DMY, MDY];

/** An ordinary space is not among them: 555 123 456 is a telephone. */
const GROUP_MARKS = "\u00a0\u202f'\u2019";

/** DuckDB's most. A column of such numbers gets the scale that its values need. */
export const MAX_DECIMAL_DIGITS = 38;
export const EXACT_DECIMAL = "DECIMAL";

const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const isIpAddress = (text: string): string => `regexp_full_match(${text}, '${OCTET}(?:[.]${OCTET}){3}')`;

const signFirst = (text: string): string => String.raw`regexp_replace(${text}, '^\(?([^()]+)[-)]$', '-\1')`;

/** Unless the column is `declared` a number, 007 and +49 are codes, and stay text. */
function numbers(declared: boolean): Reading[] {
  const digits = declared ? String.raw`\d+` : String.raw`0|[1-9]\d*`;
  const spellings = [
    { mark: ".", groups: "", convention: POINT },
    { mark: ".", groups: `,${GROUP_MARKS}`, convention: POINT },
    { mark: ",", groups: `.${GROUP_MARKS}`, convention: COMMA },
  ];
  return spellings.flatMap(({ mark, groups, convention }) => {
    const plain = groups === "";
    const sign = `[-${declared ? "+" : ""}${plain ? "" : "\u2212"}]?`;
    const whole = plain ? `(${digits})` : String.raw`(${digits}|[1-9]\d{0,2}([${groups}]\d{3})+)`;
    const value = (text: string): string =>
      plain ? text : signFirst(`translate(${text}, ${quoteLiteral(`\u2212${mark}${groups}`)}, '-.')`);
    const spelling = { value, convention, plain };
    const integer = plain ? { plain } : spelling;
    // Accountants write (2.50) or 2.50-. With no fraction that may as well be a footnote or a range.
    const debit = (amount: string): string => (plain ? "" : String.raw`|\(${amount}\)|${amount}-`);
    const wholeNumber = sign + whole + (declared ? debit(whole) : "");
    const fraction = (count: string, exponent = ""): string => {
      const decimals = String.raw`[${mark}]\d${count}`;
      const amount = `${whole}(${decimals})${declared ? "?" : ""}`;
      return `${sign}(${whole}(${decimals})?|${decimals})${exponent}${debit(amount)}`;
    };
    const real = `${fraction("+", String.raw`([eE][-+]?\d+)?`)}|NaN|nan|-?(inf|Inf|Infinity)`;
    const isNumber = (text: string): string =>
      declared || mark === "." ? "true" : `NOT ${isIpAddress(text)}`;
    // An integer has no negative zero.
    const isInteger = (text: string): string => (declared ? "true" : `${text} <> '-0' AND ${isNumber(text)}`);
    const isDouble = (text: string): string =>
      declared ? "true" : `${isNumber(text)} AND ${survivesAsFloat(value(text), "DOUBLE")}`;
    const fractional = { ...spelling, decimalMark: mark };
    return [
      reading("integer", "BIGINT", wholeNumber, {
        ...integer,
        also: isInteger,
        usual: plain ? asPrinted() : undefined,
      }),
      reading("integer", "DECIMAL(38,0)", wholeNumber, { ...integer, also: isInteger }),
      reading("number", "DOUBLE", real, {
        ...fractional,
        also: isDouble,
        usual: plain ? SHORT_DECIMAL : undefined,
      }),
      {
        ...reading("number", "DOUBLE", fraction("+"), { ...fractional, also: isNumber }),
        type: EXACT_DECIMAL,
      },
    ];
  });
}

const DAY = String.raw`\d\d?`;
const YEAR = String.raw`\d{4}`;
const MONTH = "[A-Za-z]{3,9}";
const CLOCK = String.raw`( \d\d?:\d\d(:\d\d)?( [AaPp][Mm])?)?`;
const CLOCK_FORMATS = ["", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"];

/** Every spelling of a date starts so. Its first group is what precedes the first digit. */
export const DATE_PREFIX = String.raw`^(?:(${MONTH} )(${DAY},? \d)|(\d{1,4}[-/. ]\w{1,9}[-/. ]\d))`;

const DATE_SPELLINGS: [pattern: string, formats: string[], order?: Convention][] = [
  [`${YEAR}[/.]${DAY}[/.]${DAY}`, ["%Y/%m/%d", "%Y.%m.%d"]],
  [`${DAY}[.]${DAY}[.]${YEAR}`, ["%d.%m.%Y"]],
  [`${DAY}[-/]${DAY}[-/]${YEAR}`, ["%d/%m/%Y", "%d-%m-%Y"], DMY],
  [`${DAY}[-/]${DAY}[-/]${YEAR}`, ["%m/%d/%Y", "%m-%d-%Y"], MDY],
  [`${DAY}/${DAY}/\\d\\d`, ["%d/%m/%y"], DMY],
  [`${DAY}/${DAY}/\\d\\d`, ["%m/%d/%y"], MDY],
  [`${DAY}[- ]${MONTH}[- ]${YEAR}`, ["%d %b %Y", "%d %B %Y", "%d-%b-%Y"]],
  [`${DAY}-${MONTH}-\\d\\d`, ["%d-%b-%y"]],
  [`${MONTH} ${DAY},? ${YEAR}`, ["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"]],
];

/** SQL for a date's text with its two-digit year, which comes last, replaced by the first such year from `startYear`. */
function expandYear(text: string, startYear: number): string {
  const digits = String.raw`TRY_CAST(regexp_extract(${text}, '[-/](\d\d)(?: |$)', 1) AS INTEGER)`;
  const year = `${startYear} + (${digits} + ${100 - (startYear % 100)}) % 100`;
  return String.raw`concat(regexp_extract(${text}, '^[^ ]*[-/]'), ${year}, regexp_extract(${text}, ' .*'))`;
}

/** With no `twoDigitYearStart` any century serves to recognize such dates, which are then refused. */
function times(declared: boolean, { dateOrder, twoDigitYearStart = 2000 }: LoadSpec): Reading[] {
  const day = `${YEAR}-${DAY}-${DAY}`;
  const clock = String.raw`[ T]\d\d?:\d\d(:\d\d(\.\d{1,${declared ? 9 : 6}}0*)?)?`;
  const endless = declared ? "|-?infinity" : "";
  const cast = (type: string): Spelling => ({ value: (text) => `TRY_CAST(${text} AS ${type})` });
  const spelt = DATE_SPELLINGS.flatMap(([pattern, usualFormats, convention]) => {
    const hasTwoDigitYear = usualFormats.some((format) => format.endsWith("%y"));
    // With dots the day comes first, unless the job says otherwise.
    const formats = usualFormats.map((format) =>
      format.replace("%y", "%Y").replace("%d.%m", dateOrder === "MDY" ? "%m.%d" : "%d.%m"),
    );
    const withYear = (text: string): string => (hasTwoDigitYear ? expandYear(text, twoDigitYearStart) : text);
    const parsed = (type: string, all: string[]): Spelling => ({
      convention,
      hasTwoDigitYear,
      value: (text) =>
        `CAST(try_strptime(${withYear(text)}, [${all.map(quoteLiteral).join(", ")}]) AS ${type})`,
    });
    const withClock = formats.flatMap((format) => CLOCK_FORMATS.map((time) => format + time));
    return [
      reading("date", "DATE", pattern, parsed("DATE", formats)),
      reading("timestamp", "TIMESTAMP", pattern + CLOCK, parsed("TIMESTAMP", withClock)),
    ];
  });
  return [
    reading("date", "DATE", day + endless, { ...cast("DATE"), usual: PRINTED_TIME }),
    reading("timestamp", "TIMESTAMP", `${day}(${clock})?${endless}`, {
      ...cast("TIMESTAMP"),
      usual: PRINTED_TIME,
    }),
    reading(
      "timestamp",
      "TIMESTAMPTZ",
      String.raw`${day}(${clock}(Z| UTC|[-+]\d\d(:?\d\d)?)?)?${endless}`,
      cast("TIMESTAMPTZ"),
    ),
    ...spelt,
  ];
}

const booleans = (words: string): Reading[] => [
  reading("boolean", "BOOLEAN", `(?i)${words}`, {
    value: (text) => `TRY_CAST(${text} AS BOOLEAN)`,
    usual: asPrinted(),
  }),
];

/** The likeliest first. `kind` is that of the column to be filled, if it has one yet. */
export function readingsFor(kind: Kind | "any" | "string", load: LoadSpec): Reading[] {
  switch (kind) {
    case "any":
      return [...numbers(false), ...booleans("true|false"), ...times(false, load)];
    case "string":
      return times(false, load);
    case "integer":
    case "number":
      return numbers(true);
    case "boolean":
      return booleans("true|false|t|f|yes|no|y|n|1|0");
    case "date":
      return times(true, load).filter((each) => each.kind === "date");
    case "timestamp":
      return times(true, load);
    default:
      return [];
  }
}
