import { quoteIdentifier, quoteLiteral } from "../../../engines/quote.js";
import { DAY } from "../../../time.js";
import { instant } from "./functions/zones.js";
import { textOf } from "./literals.js";
import { refuseNan } from "./numbers.js";
import { trackValue } from "./plan-checks.js";
import { unless, unsupported } from "./refusals.js";
import { is, type Node, splitAtCommas } from "./tree.js";

const TYPES: Record<string, string> = {
  BIGINT: "INT64 INT INTEGER SMALLINT BIGINT TINYINT BYTEINT",
  DOUBLE: "FLOAT64",
  "DECIMAL(38, 9)": "NUMERIC DECIMAL",
  BOOLEAN: "BOOL BOOLEAN",
  VARCHAR: "STRING",
  BLOB: "BYTES",
  DATE: "DATE",
  TIME: "TIME",
  TIMESTAMP: "DATETIME",
  TIMESTAMPTZ: "TIMESTAMP",
};

/** The strings that GoogleSQL converts, for the types of which DuckDB converts more. */
const SPELLINGS: Record<string, string | undefined> = {
  BIGINT: String.raw`\s*[+-]?(\d+|0x[\da-f]+)\s*`,
  DOUBLE: "[^_]*",
  BOOLEAN: "true|false",
  DATE: DAY,
  TIMESTAMP: String.raw`${DAY}([ t]\d+:\d+:[\d.]+)?`,
  TIMESTAMPTZ: `${DAY}([ t].*)?`,
};

/** GoogleSQL keeps the hours of a difference apart from days, and DuckDB does not. */
export const INTERVAL_AS_TEXT =
  "INFORMATION_SCHEMA queries do not support an INTERVAL as a result or a STRING. Use TIMESTAMP_DIFF.";

export function typeOf(nodes: Node[]): string {
  const [name, inner] = nodes;
  if (nodes.length === 2 && inner && is(inner, "<")) {
    if (is(name, "ARRAY")) return `${typeOf(inner.children)}[]`;
    const fields = splitAtCommas(inner.children).map(([field, ...type]) => {
      if (!field || type.length === 0) throw unsupported("a STRUCT type with an unnamed field");
      return `${quoteIdentifier(field.text)} ${typeOf(type)}`;
    });
    return `STRUCT(${fields.join(", ")})`;
  }
  const type = Object.entries(TYPES).find(([, names]) => is(name, ...names.split(" ")))?.[0];
  if (type && !inner) return type;
  if (type) throw unsupported(is(inner, "FORMAT") ? "CAST with FORMAT" : "a type with parameters");
  throw unsupported(`the type ${name?.text ?? "that is left out"}`);
}

/** `typeof` is a constant, so DuckDB keeps one branch of each CASE. */
export function cast(value: string, type: string, how: "CAST" | "TRY_CAST" = "CAST"): string {
  const text = `CAST(${value} AS VARCHAR)`;
  if (type === "VARCHAR") return asText(value);
  if (type === "BLOB") return `if(typeof(${value}) = 'BLOB', ${how}(${value} AS BLOB), encode(${text}))`;
  const [, shown, zone] = /^([\d :.T-]+) (\w+\/[\w/+-]+)$/.exec(textOf(value) ?? "") ?? [];
  if (type === "TIMESTAMPTZ" && how === "CAST" && shown && zone) {
    return instant(quoteLiteral(shown), quoteLiteral(zone));
  }
  const spelling = SPELLINGS[type];
  if (/^DECIMAL|STRUCT/.test(type)) return trackValue(`${how}(${value} AS ${type})`);
  if (!spelling) return `${how}(${value} AS ${type})`;
  const misspelt = `typeof(${value}) = 'VARCHAR' AND NOT regexp_full_match(${text}, '(?i)${spelling}')`;
  // DuckDB rounds a half to the even integer, and reads an offset from UTC only with two digits.
  const special: Record<string, string | undefined> = {
    BIGINT: `WHEN typeof(${value}) = 'DOUBLE' THEN ${how}(round(TRY_CAST(${value} AS DOUBLE)) AS BIGINT)`,
    TIMESTAMPTZ: String.raw`WHEN typeof(${value}) = 'VARCHAR'
      THEN ${how}(regexp_replace(${text}, '(:[\d.]+) ?([+-])0?(\d)(:\d\d)?$', '\1\20\3\4') AS TIMESTAMPTZ)`,
  };
  const converted = `CASE WHEN ${misspelt} THEN ${how}('bad value: ' || ${text} AS ${type}) ${special[type] ?? ""}
    ELSE ${how}(${value} AS ${type}) END`;
  return type === "DOUBLE" ? refuseNan(converted) : converted;
}

/** A value as GoogleSQL spells it: no `.0` on a whole number, and a second's fraction in 3 or 6 digits. */
export function asText(value: string): string {
  if (textOf(value) !== undefined) return value;
  const [type, text, number] = [
    `typeof(${value})`,
    `CAST(${value} AS VARCHAR)`,
    `TRY_CAST(${value} AS DOUBLE)`,
  ];
  const short = `printf('%.15g', ${number})`;
  return String.raw`(CASE
    WHEN ${type} = 'INTERVAL' THEN ${unless(`${type} = 'INTERVAL'`, INTERVAL_AS_TEXT, "NULL")}
    WHEN ${type} = 'DOUBLE' THEN if(${short}::DOUBLE = ${number}, ${short}, printf('%.17g', ${number}))
    WHEN ${type} LIKE 'DECIMAL%' THEN ${withoutTrailingZeros(text)}
    WHEN ${type} LIKE 'TIME%' THEN regexp_replace(regexp_replace(${text}, '\.\d+', '\000'), '(\.(\d{3})+)0*', '\1')
    WHEN ${type} = 'BLOB' THEN decode(TRY_CAST(${value} AS BLOB))
    ELSE ${text} END)`;
}

export function withoutTrailingZeros(decimalText: string): string {
  return String.raw`regexp_replace(${decimalText}, '\.0*$|(\.\d*[1-9])0+$', '\1')`;
}
