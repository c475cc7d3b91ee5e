import type { ParameterType } from "../jobs/spec.js";
import type { Dialect } from "../sql/statement.js";

/** What a column holds, as far as reading its values from text goes. */
export type Kind = "integer" | "number" | "boolean" | "date" | "timestamp" | "bytes" | "other";

interface ColumnType {
  /** Every engine's names for it, and for the narrower types that it stands in for. */
  names: RegExp;
  kind: Kind;
  /** `$1` is what `names` captured. */
  in: Record<Dialect, string>;
}

const type = (
  names: RegExp,
  kind: Kind,
  [duckdb, postgres, trino]: [string, string, string],
): ColumnType => ({
  names: new RegExp(`^(?:${names.source})$`, "i"),
  kind,
  in: { duckdb, postgres, trino },
});

const TYPES = [
  type(/u?tinyint|u?smallint|integer/, "integer", ["INTEGER", "integer", "integer"]),
  type(/bigint|uinteger/, "integer", ["BIGINT", "bigint", "bigint"]),
  type(/ubigint|u?hugeint/, "integer", ["DECIMAL(38,0)", "numeric(38,0)", "decimal(38,0)"]),
  type(/(?:decimal|numeric)(\((?:[12]?\d|3[0-8]), ?\d+\))/, "number", [
    "DECIMAL$1",
    "numeric$1",
    "decimal$1",
  ]),
  // No type of fixed size holds every digit of these.
  type(/numeric.*/, "number", ["VARCHAR", "numeric", "varchar"]),
  type(/real|float/, "number", ["FLOAT", "real", "real"]),
  type(/double(?: precision)?/, "number", ["DOUBLE", "double precision", "double"]),
  type(/boolean/, "boolean", ["BOOLEAN", "boolean", "boolean"]),
  type(/date/, "date", ["DATE", "date", "date"]),
  type(/timestamptz|timestamp(?:\(\d+\))? with time zone/, "timestamp", [
    "TIMESTAMPTZ",
    "timestamptz",
    "timestamp(6) with time zone",
  ]),
  type(/timestamp(?:_s|_ms|_ns|\(\d+\))?(?: without time zone)?/, "timestamp", [
    "TIMESTAMP",
    "timestamp",
    "timestamp(6)",
  ]),
  type(/time(?:\(\d+\))?(?: without time zone)?/, "other", ["TIME", "time", "time(6)"]),
  type(/uuid/, "other", ["UUID", "uuid", "uuid"]),
  type(/blob|bytea|varbinary/, "bytes", ["BLOB", "bytea", "varbinary"]),
  type(/jsonb?|.*\]|(?:struct|map|array|row)\(.*/, "other", ["JSON", "jsonb", "varchar"]),
];
const TEXT = type(/.*/, "other", ["VARCHAR", "text", "varchar"]);

/** BigQuery's types, as DuckDB names them. */
export const SCHEMA_TYPES: Record<ParameterType, string> = {
  STRING: "VARCHAR",
  INT64: "BIGINT",
  FLOAT64: "DOUBLE",
  NUMERIC: "DECIMAL(38,9)",
  BOOL: "BOOLEAN",
  DATE: "DATE",
  TIME: "TIME",
  DATETIME: "TIMESTAMP",
  TIMESTAMP: "TIMESTAMPTZ",
  BYTES: "BLOB",
  JSON: "JSON",
};

export const isList = (name: string): boolean => name.endsWith("]");
const find = (name: string): ColumnType =>
  TYPES.find(({ names }) => names.test(isList(name) ? "[]" : name)) ?? TEXT;

export const kindOfType = (name: string): Kind => find(name).kind;

export const isJson = (name: string): boolean => /^jsonb?$/i.test(name);
export const isText = (name: string): boolean => /^(?:text|(?:var|bp)?char)/i.test(name) && !isList(name);
/** DuckDB's TIMESTAMP, and so every reading of a time, ends at microseconds. */
export const hasNanoseconds = (name: string): boolean =>
  /^time(?:stamp)?(?:_ns|\((?:[7-9]|1\d)\))/i.test(name);

/** How many decimals of a second a type keeps. Undefined if it holds no time. */
export function getSecondsPrecision(name: string): number | undefined {
  if (!/^(?:time|interval)/i.test(name)) return undefined;
  const unit = /_(s|ms|ns)$/i.exec(name)?.[1]?.toLowerCase() ?? "";
  const precision = Number(/\((\d+)\)/.exec(name)?.[1] ?? { s: 0, ms: 3, ns: 9 }[unit] ?? 6);
  // A load reads a timestamp with a time zone as DuckDB's TIMESTAMPTZ.
  return typeIn("duckdb", name) === "TIMESTAMPTZ" ? Math.min(precision, 6) : precision;
}

export function decimalOf(name: string): { precision: number; scale: number } | undefined {
  const [, precision, scale] = /^(?:decimal|numeric)\((\d+), ?(-?\d+)\)$/i.exec(name) ?? [];
  return scale === undefined ? undefined : { precision: Number(precision), scale: Number(scale) };
}

/** An engine's nearest type to one of any engine. No part of the name but its digits is passed on. */
export function typeIn(dialect: Dialect, name: string): string {
  const found = find(name);
  return found.in[dialect].replace("$1", found.names.exec(name)?.[1] ?? "");
}
