import type { Dialect } from "../../sql/statement.js";
import { decimalOf, getSecondsPrecision, isList, type Kind, kindOfType, typeIn } from "../column-types.js";
import { exceedsScale, getSignificantDigits, isPrintedFloat, survivesAsFloat } from "./digits.js";
import type { Fault } from "./misfits.js";
import { isMissing, type Reading } from "./readings.js";

/** What the faults are looked for in: a number in its plain spelling, and any other value as the file has it. */
export const getCheckedText = (text: string, reading?: Reading): string =>
  reading?.kind === "integer" || reading?.kind === "number"
    ? `CASE WHEN NOT ${isMissing(text)} THEN ${reading.value(text)} END`
    : text;

const matchPattern =
  (pattern: string): Fault["test"] =>
  (text) =>
    `regexp_matches(${text}, '${pattern}')`;

/** The values that an engine would round or cut to fit `type`, with no error. `valueKind` is what they are known to be. */
export function getRoundingFaults(type: string, dialect: Dialect, valueKind?: Kind): Fault[] {
  if (dialect === "duckdb" && /^(?:struct|map)\(/i.test(type)) return [createStructFault(type)];
  const fieldTypes = /^record\((.*)\)$/.exec(type)?.[1]?.split("; ");
  if (fieldTypes)
    return fieldTypes.flatMap((fieldType, index) =>
      getRoundingFaults(fieldType, dialect).map((fault) => applyToField(fault, index)),
    );
  // A value in these could belong to any of the types. PostgreSQL itself refuses a fraction for an integer.
  const nestedTypes = /^nested\((.*)\)(?:\[\])?$/.exec(type)?.[1]?.split("; ");
  if (nestedTypes)
    return nestedTypes
      .filter((nestedType) => kindOfType(nestedType) !== "integer" && kindOfType(nestedType) !== "boolean")
      .flatMap((nestedType) => getRoundingFaults(`${nestedType}[]`, dialect));
  const elementType = type.replace(/(?:\[\d*\])+$/, "");
  const faults = [...getNumberFaults(elementType, valueKind), ...getTimeFaults(elementType, valueKind)];
  return isList(type) ? faults.map(applyToElements) : [...faults, ...getTextFaults(type)];
}

function getNumberFaults(type: string, valueKind?: Kind): Fault[] {
  if (kindOfType(type) === "integer") {
    const test: Fault["test"] = (text) =>
      `(${exceedsScale(text, 0)} OR regexp_matches(${text}, '(?i)nan|inf'))`;
    return valueKind === "integer" ? [] : [{ test, words: "is not a whole number." }];
  }
  if (kindOfType(type) === "boolean")
    return valueKind === "boolean"
      ? []
      : [{ test: matchPattern(String.raw`^-|[2-9]|\d\d|\.\d*[1-9]`), words: "is not true or false." }];
  const words = `has more decimals than ${type} keeps. Round it, or widen the column.`;
  const moneyScale = /^money\((\d+)\)$/.exec(type)?.[1];
  if (moneyScale) return [{ test: matchPattern(String.raw`\.\d{${moneyScale}}\d*[1-9]\d*[^\d,]*$`), words }];
  const scale = decimalOf(type)?.scale;
  if (scale !== undefined)
    return valueKind === "integer" && scale >= 0
      ? []
      : [{ test: (text) => exceedsScale(text, scale), words }];
  const floatType = typeIn("duckdb", type);
  if (floatType !== "FLOAT" && floatType !== "DOUBLE") return [];
  return [
    {
      test: (text) =>
        `CASE WHEN ${survivesAsFloat(text, floatType)} THEN false ELSE NOT ${isPrintedFloat(text, floatType)} END`,
      words: `would be rounded to fit ${type}. Round it, or use a decimal column.`,
    },
  ];
}

function getTimeFaults(type: string, valueKind?: Kind): Fault[] {
  if (kindOfType(type) === "date" && valueKind !== "date")
    return [
      {
        test: matchPattern(String.raw`\d[ T][0:.]*[1-9]`),
        words: "has a time of day, and the column holds dates.",
      },
    ];
  const precision = getSecondsPrecision(type);
  if (precision === undefined) return [];
  const excess = String.raw`\.\d{${precision}}\d*[1-9]`;
  const faults = [
    {
      test: matchPattern(
        /^interval/i.test(type) ? String.raw`(?i):\d+${excess}|${excess}\d* ?s` : String.raw`:\d+${excess}`,
      ),
      words: `has more than the ${precision} decimals of a second that ${type} keeps. Round it, or load it as text.`,
    },
  ];
  const lastField = /^interval .*?(year|month|day|hour|minute)$/.exec(type)?.[1];
  if (lastField) return [createIntervalFault(type, lastField)];
  if (!/^time(?:_ns|\(\d+\))?(?: without time zone)?$/i.test(type)) return faults;
  const test = matchPattern(String.raw`\d-\d+-\d|:[\d.]+ ?[-+]0*:?0*[1-9]`);
  return [...faults, { test, words: `has a date or an offset, which ${type} drops.` }];
}

/** PostgreSQL drops all that is below the last field of a type such as `interval day to hour`. */
function createIntervalFault(type: string, lastField: string): Fault {
  const fields = ["year", "month", "day", "hour", "minute", "microsecond"];
  const test: Fault["test"] = (text) => {
    const interval = `TRY_CAST(${text} AS INTERVAL)`;
    const dropped = fields.slice(fields.indexOf(lastField) + 1).map((field) => `${field}(${interval}) <> 0`);
    // A bare integer counts the last field. A spelling that DuckDB cannot read might hold anything.
    return String.raw`(NOT regexp_full_match(${text}, '-?\d+') AND coalesce(${dropped.join(" OR ")}, true))`;
  };
  return { test, words: `is not a whole number of ${lastField}s, as ${type} keeps.` };
}

/** SQL has an engine cut the excess without an error if it is all spaces. */
function getTextFaults(type: string): Fault[] {
  const length = /^(?:varchar|character varying)\((\d+)\)$/i.exec(type)?.[1];
  const words = `does not fit its type, ${type}.`;
  return length === undefined ? [] : [{ test: (text) => `length(${text}) > ${length}`, words }];
}

/** An array is in JSON's syntax or an engine's own. Its elements are numbers or times, which hold no comma. */
function applyToElements({ test, words }: Fault): Fault {
  const splitElements = (text: string): string =>
    String.raw`regexp_extract_all(${text}, '[^\][{}()\\,"'' ](?:[^\][{}()\\,"'']*[^\][{}()\\,"'' ])?')`;
  return {
    test: (text) => `len(list_filter(${splitElements(text)}, lambda element: ${test("element")})) > 0`,
    words: `has an element that ${words}`,
  };
}

/** For a field of a PostgreSQL composite value, such as `(1.25,"a, b")`. */
function applyToField({ test, words }: Fault, index: number): Fault {
  const field = String.raw`(?:"(?:[^"\\]|\\.)*"|[^,()"])*`;
  const getField = (text: string): string =>
    String.raw`trim(regexp_extract(${text}, '(?s)^\s*\((?:${field},){${index}}(${field})', 1), '"')`;
  return { test: (text) => test(getField(text)), words: `has a field that ${words}` };
}

/** The sandbox's DuckDB casts as the engine does, so a number was rounded if the result lacks its digits. */
function createStructFault(type: string): Fault {
  const test: Fault["test"] = (text) => {
    const typed = `CASE WHEN json_valid(${text}) THEN TRY_CAST(TRY_CAST(${text} AS JSON) AS ${type}) ELSE TRY_CAST(${text} AS ${type}) END`;
    const stored = `CAST(${typed} AS VARCHAR)`;
    const storedDigits = String.raw`list_transform(regexp_extract_all(${stored}, '\d+\.?\d*'), lambda number: ${getSignificantDigits("number")})`;
    return String.raw`len(list_filter(regexp_extract_all(${text}, '\b\d+\.\d+|\b\d{8,}'), lambda token:
      NOT contains(${stored}, token) AND list_position(${storedDigits}, ${getSignificantDigits("token")}) IS NULL)) > 0`;
  };
  return { test, words: `has a number that would be rounded to fit ${type}.` };
}
