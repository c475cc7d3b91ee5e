import type { Column } from "../../../src/engines/engine.js";
import { fieldTypeOf } from "./columns.js";

export const TIMESTAMP_FORMATS = ["FLOAT64", "INT64", "ISO8601_STRING"] as const;
export type TimestampFormat = (typeof TIMESTAMP_FORMATS)[number];

/** Turns an engine's text for a value into BigQuery's. */
export interface Conversion {
  /** Undefined if BigQuery's type has no such value. */
  convert(text: string): string | undefined;
  /** Text that ends in a digit needs no conversion. */
  numeric?: boolean;
  /** Nor does text of this length. */
  plainLength?: number;
  /** For a type whose values can be large: splits the start of one into a text that converts alone, and the rest. */
  splitPrefix?: (text: string) => [prefix: string, rest: string];
}

const FLOAT_WORDS: Record<string, string> = {
  inf: "Infinity",
  "-inf": "-Infinity",
  nan: "NaN",
  "-nan": "NaN",
};
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d{1,6}))? ?(?:UTC|([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?)$/;

/** Engines also have `infinity`, and years BC or of five digits. */
const YEARS_1_TO_9999 = /^\d{4}-[\d :.T-]+$/;

const BYTES: Record<string, Conversion | undefined> = {
  bytea: {
    convert: (text) => (text.startsWith("\\x") ? base64(text.slice(2), "hex") : undefined),
    splitPrefix: splitHexBytes,
  },
  BLOB: {
    convert: (text) => base64(text.replace(/\\x(..)/g, fromHex), "latin1"),
    splitPrefix: splitEscapedBytes,
  },
};

/** Undefined if the engine's text is BigQuery's already. */
export function conversionOf({ type }: Column, format: TimestampFormat): Conversion | undefined {
  switch (fieldTypeOf(type)) {
    case "FLOAT":
      return { numeric: true, convert: (text) => FLOAT_WORDS[text] ?? text };
    case "BIGNUMERIC":
      return { numeric: true, convert: () => undefined };
    case "DATE":
      return { plainLength: "2027-01-31".length, convert: () => undefined };
    case "TIME":
      return { convert: (text) => (text.startsWith("24") ? undefined : text) };
    case "DATETIME":
      return { convert: (text) => (YEARS_1_TO_9999.test(text) ? text.replace(" ", "T") : undefined) };
    case "TIMESTAMP":
      return { convert: (text) => timestampAs(format, text) };
    case "BYTES":
      return BYTES[type];
    default:
      return undefined;
  }
}

function timestampAs(format: TimestampFormat, text: string): string | undefined {
  const [, day, time, fraction = "", sign, hours = 0, minutes = 0, rest = 0] = TIMESTAMP.exec(text) ?? [];
  if (day === undefined || time === undefined) return undefined;
  const offset = (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(rest));
  const seconds = Date.parse(`${day}T${time}Z`) / 1000 - offset;
  const sixDigits = fraction.padEnd(6, "0");
  if (format === "ISO8601_STRING")
    return `${new Date(seconds * 1000).toISOString().slice(0, -5)}.${sixDigits}Z`;
  // Microseconds outgrow a double in the year 2255, so they are never one.
  const micros =
    seconds > 0 ? `${seconds}${sixDigits}` : String(BigInt(seconds) * 1_000_000n + BigInt(sixDigits));
  if (format === "INT64") return micros;
  const digits = micros.replace("-", "").padStart(7, "0");
  return `${seconds < 0 ? "-" : ""}${digits.slice(0, -6)}.${digits.slice(-6)}`;
}

/** Base64 texts can be joined only if each but the last encodes a multiple of three bytes. */
function splitHexBytes(text: string): [prefix: string, rest: string] {
  if (text.length < "\\x000000".length) return ["", text];
  const end = text.length - ((text.length - 2) % 6);
  return [text.slice(0, end), `\\x${text.slice(end)}`];
}

/** Likewise, for DuckDB's text, in which a byte is one character or `\xNN`. */
function splitEscapedBytes(text: string): [prefix: string, rest: string] {
  let end = 0;
  for (let index = 0, byteCount = 0; index <= text.length; index += text[index] === "\\" ? 4 : 1) {
    if (byteCount++ % 3 === 0) end = index;
  }
  return [text.slice(0, end), text.slice(end)];
}

function fromHex(_escape: string, hex: string): string {
  return String.fromCharCode(Number.parseInt(hex, 16));
}

function base64(text: string, encoding: BufferEncoding): string {
  return Buffer.from(text, encoding).toString("base64");
}
