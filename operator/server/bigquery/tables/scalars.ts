import { stringify } from "lossless-json";
import { CLOCK, DAY } from "../../../../src/time.js";
import { type FieldType, fieldTypeOf } from "../columns.js";
import { isScalar } from "../fields.js";

/** Gives a value's text in a form that every engine reads, or undefined if the type would not keep the value. */
export type ScalarReader = (value: unknown) => string | undefined;

const DECIMAL = String.raw`[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?`;
const DECIMAL_PARTS = new RegExp(`^${DECIMAL}$`, "i");
const ZONE = String.raw` ?(Z|UTC|[+-]\d\d(:?\d\d)?)?`;

type Form = FieldType | "ZONED_TIME";

/** Types that are read as a STRING, since BigQuery's are too narrow for them, and are checked all the same. */
const WIDER_TYPES: [RegExp, Form][] = [
  [/^bignum$/i, "INTEGER"],
  [/^numeric\(/, "BIGNUMERIC"],
  [/^timestamp(\(\d+\))? with time zone$/i, "TIMESTAMP"],
  [/^timestamp(_ns|\(\d+\))$/i, "DATETIME"],
  [/^time(\(\d+\))? with time zone$/i, "ZONED_TIME"],
  [/^time(_ns|\(\d+\))$/i, "TIME"],
];

/** What each type takes. Engines would round `1.5` to an integer, or drop an offset, without a word. */
const SYNTAX: Partial<Record<Form, RegExp>> = {
  INTEGER: /^[+-]?\d+$/,
  NUMERIC: DECIMAL_PARTS,
  BIGNUMERIC: DECIMAL_PARTS,
  FLOAT: new RegExp(`^(${DECIMAL}|[+-]?inf(inity)?|nan)$`, "i"),
  BOOLEAN: /^(true|false|1|0)$/i,
  BYTES: /^[A-Za-z0-9+/_-]*={0,2}$/,
  DATE: new RegExp(`^${DAY}$`),
  TIME: new RegExp(`^${CLOCK}$`),
  ZONED_TIME: new RegExp(`^${CLOCK}${ZONE}$`),
  DATETIME: new RegExp(`^${DAY}([T ]${CLOCK}Z?)?$`),
  TIMESTAMP: new RegExp(`^${DAY}([T ]${CLOCK}${ZONE})?$`),
};

const withOffset = (text: string): string =>
  text
    .replace(/ ?(Z|UTC)$/, "+00:00")
    .replace("T", " ")
    .replace(/ (?=[+-])/, "");

/** From each of those forms to one that every engine reads. */
const SPELLINGS: Partial<Record<Form, (text: string) => string>> = {
  BYTES: (text) => Buffer.from(text, "base64").toString("base64"),
  DATETIME: (text) => text.replace("T", " ").replace("Z", ""),
  TIMESTAMP: withOffset,
  ZONED_TIME: withOffset,
};

const DECIMALS_OF_UNIT: Record<string, number> = { s: 0, ms: 3, ns: 9 };

export function scalarReader(typeName: string): ScalarReader {
  const form = WIDER_TYPES.find(([pattern]) => pattern.test(typeName))?.[1] ?? fieldTypeOf(typeName);
  if (form === "JSON") return (value) => (typeof value === "string" ? ifJson(value) : stringify(value));
  const [syntax, fits, spell] = [SYNTAX[form], fitTest(form, typeName), SPELLINGS[form]];
  return (value) => {
    if (!isScalar(value)) return undefined;
    const inSeconds = form === "TIMESTAMP" && typeof value !== "string" && typeof value !== "boolean";
    const text = inSeconds ? timeAt(Number(value.toString())) : value.toString();
    if (syntax?.test(text) === false || fits?.(text) === false) return undefined;
    return spell ? spell(text) : text;
  };
}

/** Whether a text of the right syntax is stored with nothing lost. */
function fitTest(form: Form, typeName: string): ((text: string) => boolean) | undefined {
  switch (form) {
    case "NUMERIC":
    case "BIGNUMERIC": {
      if (typeName === "numeric") return undefined;
      const scale = Number(/, ?(-?\d+)\)$/.exec(typeName)?.[1] ?? 0);
      return (text) => decimalsOf(text) <= scale;
    }
    case "TIME":
    case "ZONED_TIME":
    case "DATETIME":
    case "TIMESTAMP": {
      const [, digits, unit = ""] = /\((\d+)\)|_(\w+)$/.exec(typeName.toLowerCase()) ?? [];
      const tooFine = new RegExp(String.raw`\.\d{${digits ?? DECIMALS_OF_UNIT[unit] ?? 6}}0*[1-9]`);
      return (text) => !tooFine.test(text);
    }
    case "FLOAT": {
      const round = /^double/i.test(typeName) ? Number : Math.fround;
      return (text) => Number.isFinite(round(Number(text))) || /n/i.test(text);
    }
    case "BYTES":
      // A character left over holds no whole byte, and decoding would drop it.
      return (text) => text.replace(/=+$/, "").length % 4 !== 1;
    default:
      if (typeName === "money") return (text) => !/\.\d\d0*[1-9]|\de/i.test(text);
      return /^interval\b/i.test(typeName) ? createIntervalTest(typeName.toLowerCase()) : undefined;
  }
}

const INTERVAL_FIELDS = ["year", "month", "day", "hour", "minute"];
/** A fraction of a year or month, also in ISO 8601, or of a unit that is less than a second. */
const INEXACT_FRACTION = /\.0*[1-9]\d* *(y|mo|q|dec|c|mil|ms|mic|us)|^-?P[^T]*\.0*[1-9]\d*M/i;

/** Engines round an interval to its precision, and PostgreSQL drops the fields below the type's last. */
function createIntervalTest(typeName: string): (text: string) => boolean {
  const fieldCount = INTERVAL_FIELDS.findIndex((field) => typeName.endsWith(field)) + 1;
  if (fieldCount > 0) {
    const units = INTERVAL_FIELDS.slice(0, fieldCount).join("|").replace("month", "month|mon");
    const wholeFields = new RegExp(String.raw`^([+-]?\d+|([+-]?\d+ *(${units})s? *)+)$`, "i");
    return (text) => wholeFields.test(text);
  }
  const precision = /\((\d)\)$/.exec(typeName)?.[1] ?? 6;
  const tooFine = new RegExp(String.raw`\.\d{${precision}}0*[1-9]`);
  // A whole number of milliseconds or microseconds can also be finer than the precision.
  const subsecondUnit = Number(precision) < 6 ? /\d *(mil+is|ms|mic|us)/i : undefined;
  return (text) => !tooFine.test(text) && !INEXACT_FRACTION.test(text) && !subsecondUnit?.test(text);
}

/** The place of the last digit that is not zero: 2 for `1.250`, and -2 for `3e2`. */
function decimalsOf(text: string): number {
  const [, whole = "", fraction = "", exponent = 0] = DECIMAL_PARTS.exec(text) ?? [];
  const digits = whole + fraction;
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? -Infinity : end - whole.length - Number(exponent);
}

function ifJson(text: string): string | undefined {
  try {
    JSON.parse(text);
    return text;
  } catch {
    return undefined;
  }
}

/** Empty if no date is that far from 1970. */
function timeAt(seconds: number): string {
  const micros = Math.round((seconds - Math.floor(seconds)) * 1e6);
  const date = new Date((Math.floor(seconds) + Math.floor(micros / 1e6)) * 1000);
  if (Number.isNaN(date.getTime())) return "";
  return `${date.toISOString().slice(0, -5)}.${String(micros % 1e6).padStart(6, "0")}Z`;
}
