import { quoteLiteral } from "../../../../engines/quote.js";
import { JSON_STRING, shielded, unshielded, unshieldText } from "../../../../sql/json-numbers.js";
import { requiredText } from "../literals.js";
import { unless, unsupported } from "../refusals.js";
import { alike, applied, type Definition, type Form, safely, typedAs, upTo } from "./form.js";

const strict = (native: string): Definition =>
  upTo(Infinity, (first, ...rest) => {
    const args = [first, ...rest];
    return `if(${args.map((arg) => `${arg} IS NULL`).join(" OR ")}, NULL, ${native}(${args.join(", ")}))`;
  });
const rounding = (native: string): Definition =>
  upTo(2, (x, digits = "0") => typedAs(`${native}(${x}, CAST(${digits} AS INTEGER))`, `rounded_type(${x})`));
const checked =
  (operator: string): Form =>
  (x, y) =>
    safely((a, b) => `${a} ${operator} ${b}`, [x, y]);

const NUMBERS: Record<string, Definition> = {
  ...alike(`ABS CEIL CEILING FLOOR SQRT CBRT POW POWER EXP LN LOG10 SIN COS TAN ASIN ACOS ATAN ATAN2 SINH COSH
    TANH IS_NAN=isnan IS_INF=isinf RAND=random`),
  DIV: (x, y) => `(${x} - ${x} % ${y}) // ${y}`,
  MOD: (x, y) => `${x} % ${y}`,
  LOG: [(x) => `ln(${x})`, (x, base) => `ln(${x}) / ln(${base})`],
  SIGN: (x) => typedAs(`sign(${x})`, x),
  ROUND: rounding("round"),
  TRUNC: rounding("trunc"),
  GREATEST: strict("greatest"),
  LEAST: strict("least"),
  IEEE_DIVIDE: (x, y) => `if(${y} = 0, ${x} * 'inf'::DOUBLE, ${x} / nullif(${y}, 0))`,
  SAFE_DIVIDE: (x, y) => `${x} / nullif(${y}, 0)`,
  SAFE_ADD: checked("+"),
  SAFE_SUBTRACT: checked("-"),
  SAFE_MULTIPLY: checked("*"),
  SAFE_NEGATE: (x) => checked("-")("0", x),
  RANGE_BUCKET: (x, bounds) =>
    `if(${x} IS NULL, NULL, len(list_filter(${bounds}, lambda _bound: _bound <= ${x})))`,
};

const ARRAYS: Record<string, Definition> = {
  ...alike("ARRAY_LENGTH"),
  GENERATE_ARRAY: upTo(3, (first, last, step = "1") =>
    unless(
      `${step} = 0`,
      "GENERATE_ARRAY takes no step of 0.",
      `generate_series(${first}, ${last}, ${step})`,
    ),
  ),
  ARRAY_CONCAT: upTo(Infinity, (first, ...rest) => [first, ...rest].join(" || ")),
  ARRAY_REVERSE: (list) => `${list}[:-:-1]`,
  ARRAY_FIRST: (list) => unless(`len(${list}) = 0`, "ARRAY_FIRST of an empty array.", `${list}[1]`),
  ARRAY_LAST: (list) => unless(`len(${list}) = 0`, "ARRAY_LAST of an empty array.", `${list}[-1]`),
  ARRAY_TO_STRING: [
    (list, between) => joined(list, between),
    (list, between, blank) =>
      joined(`list_transform(${list}, lambda _item: coalesce(_item, ${blank}))`, between),
  ],
};

function joined(list: string, between: string): string {
  return `if(list_count(${list}) = 0, '', list_aggregate(${list}, 'string_agg', ${between}))`;
}

/** A function of the JSON at a path, in a string. Malformed JSON gives NULL, and a number keeps its spelling. */
function atPath(read: (json: string) => string): Definition {
  return upTo(2, (text, path = "'$'") => {
    const steps = requiredText(path, "a JSON path").replace(/\['([^'"]*)'\]/g, '."$1"');
    // DuckDB has wildcards and counts from the end, which GoogleSQL refuses.
    if (!/^\$(\.[^.["*]+|\."[^"]*"|\[\d+\])*$/.test(steps)) throw unsupported(`the JSON path ${steps}`);
    return applied(read, [
      `json_extract(if(json_valid(${text}), ${shielded(text)}, NULL), ${quoteLiteral(steps)})`,
    ]);
  });
}

const scalar = (json: string): string =>
  `if(json_type(${json}) IN ('OBJECT', 'ARRAY'), NULL, ${unshieldText(`${json} ->> '$'`)})`;
const elements = (json: string): string =>
  `if(json_type(${json}) = 'ARRAY', json_extract(${json}, '$[*]'), NULL)`;
const jsonValue = atPath(scalar);
const jsonQuery = atPath((json) => `nullif(${unshielded(`${json}::VARCHAR`)}, 'null')`);
const jsonQueryArray = atPath(
  (json) => `list_transform(${elements(json)}, lambda _item: ${unshielded("_item::VARCHAR")})`,
);
const jsonValueArray = atPath((json) => {
  const nested = `list_has_any(json_type(${json}, '$[*]'), ['OBJECT', 'ARRAY'])`;
  return `if(json_type(${json}) = 'ARRAY' AND NOT ${nested}, list_transform(json_extract_string(${json}, '$[*]'), lambda _item: ${unshieldText("_item")}), NULL)`;
});

/** GoogleSQL writes a whole FLOAT64 with no fraction. It also quotes a long INT64, and spells long floats otherwise. */
function respellNumbers(json: string): string {
  const withoutStrings = `regexp_replace(${json}, '${JSON_STRING}', '', 'g')`;
  return unless(
    String.raw`regexp_matches(${withoutStrings}, '\d{16}|[\d.]{17}|\de|\b0\.0000|Inf')`,
    "TO_JSON_STRING does not support a number of over 15 digits, or with an exponent. Round it, or cast it to STRING.",
    String.raw`regexp_replace(${json}, '(${JSON_STRING})|\.0\b', '\1', 'g')`,
  );
}

const JSON_TEXT: Record<string, Definition> = {
  JSON_VALUE: jsonValue,
  JSON_EXTRACT_SCALAR: jsonValue,
  JSON_QUERY: jsonQuery,
  JSON_EXTRACT: jsonQuery,
  JSON_QUERY_ARRAY: jsonQueryArray,
  JSON_EXTRACT_ARRAY: jsonQueryArray,
  JSON_VALUE_ARRAY: jsonValueArray,
  JSON_EXTRACT_STRING_ARRAY: jsonValueArray,
  TO_JSON_STRING: (x) =>
    unless(
      String.raw`regexp_matches(typeof(${x}), '(^|[^(,] )(TIMESTAMP|BLOB|DECIMAL|INTERVAL)\b')`,
      "TO_JSON_STRING does not support a TIMESTAMP, DATETIME, NUMERIC, BYTES or INTERVAL. Cast it to STRING.",
      applied(respellNumbers, [`coalesce(to_json(${x})::VARCHAR, 'null')`]),
    ),
};

/** Conditions, numbers, arrays and JSON. */
export const VALUES: Record<string, Definition> = {
  ...alike("IF IFNULL NULLIF COALESCE GROUPING ERROR"),
  ...NUMBERS,
  ...ARRAYS,
  ...JSON_TEXT,
};
