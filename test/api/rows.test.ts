import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fieldTypeOf } from "../../operator/server/bigquery/columns.js";
import { RowEncoder } from "../../operator/server/bigquery/row-encoder.js";

/** Encodes `rows` from chunks of `chunkBytes`. */
async function encoded(
  types: string[],
  rows: (string | null)[][],
  format = "FLOAT64",
  chunkBytes = Infinity,
) {
  const encoder = new RowEncoder(
    types.map((type) => ({ name: "c", type })),
    format,
  );
  const lines = Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  const chunks = [];
  for (let offset = 0; offset < lines.length; offset += chunkBytes)
    chunks.push(encoder.encode(lines.subarray(offset, offset + chunkBytes)));
  return JSON.parse(`[${Buffer.concat(chunks)}]`).map(({ f }) => f.map(({ v }) => v));
}

const chunkBytes = fc.integer({ min: 1, max: 200 });

test("converted values are the same wherever a chunk ends", async () => {
  const types = ["bytea", "BLOB", "timestamp with time zone", "double", "date"];
  const escapeByte = (byte) =>
    byte >= 32 && byte < 127 && byte !== 92
      ? String.fromCharCode(byte)
      : `\\x${byte.toString(16).padStart(2, "0")}`;
  const isConverted = async (values, size) => {
    const buffers = values.map((bytes) => Buffer.from(bytes));
    const rows = buffers.map((bytes) => [
      `\\x${bytes.toString("hex")}`,
      [...bytes].map(escapeByte).join(""),
      "1970-01-01 00:00:01+00",
      "-inf",
      "2027-01-02",
    ]);
    expect(await encoded(types, rows, "INT64", size)).toEqual(
      buffers.map((bytes) => [
        bytes.toString("base64"),
        bytes.toString("base64"),
        "1000000",
        "-Infinity",
        "2027-01-02",
      ]),
    );
  };
  await fc.assert(fc.property(fc.array(fc.uint8Array({ size: "medium" })), chunkBytes, isConverted), {
    seed: 1,
  });
});

test("any text survives the rewriting of a page", async () => {
  const value = fc.option(
    fc.string({
      size: "medium",
      unit: fc.oneof(fc.constantFrom(...'"\\[],n\n'), fc.string({ unit: "binary", maxLength: 1 })),
    }),
  );
  const survives = async (rows, size) => {
    expect(await encoded(["text", "text"], rows, "INT64", size)).toEqual(rows);
  };
  await fc.assert(fc.property(fc.array(fc.tuple(value, value)), chunkBytes, survives), { seed: 1 });
});

// prettier-ignore
test.each([
  ["UBIGINT", "NUMERIC"], ["DECIMAL(38,9)", "NUMERIC"], ["decimal(38, 0)", "BIGNUMERIC"], ["decimal(12, 10)", "BIGNUMERIC"],
  ["numeric", "BIGNUMERIC"], ["TIMESTAMP_NS", "STRING"], ["timestamp(9) with time zone", "STRING"], ["timestamp(3)", "DATETIME"],
  ["time with time zone", "STRING"], ["integer[]", "STRING"], ["array(integer)", "JSON"], ["MAP(VARCHAR, INTEGER)", "STRING"],
])("%s is a %s, which holds all its digits", (engineType, type) => {
  expect(fieldTypeOf(engineType)).toBe(type);
});

// prettier-ignore
test.each([
  ["9999-12-31 23:59:59.999999+00", "253402300799999999", "253402300799.999999", "9999-12-31T23:59:59.999999Z"],
  ["1970-01-01 05:30:00.000001+05:30", "1", "0.000001", "1970-01-01T00:00:00.000001Z"],
  ["1969-12-31 23:59:58.5 UTC", "-1500000", "-1.500000", "1969-12-31T23:59:58.500000Z"],
  ["1970-01-01 00:00:00.000 -01:00", "3600000000", "3600.000000", "1970-01-01T01:00:00.000000Z"],
])("the timestamp %s is exact in each format", async (text, ...expected) => {
  const inFormat = (format: string) => encoded(["timestamp with time zone"], [[text]], format);
  expect((await Promise.all(["INT64", "FLOAT64", "ISO8601_STRING"].map(inFormat))).flat(2)).toEqual(expected);
});

test.each([
  ["numeric", "NaN"],
  ["timestamp with time zone", "infinity"],
  ["timestamp(3) with time zone", "2027-11-07 01:30:00.000 America/New_York"],
])("the %s %s is refused, and not changed", async (type, text) => {
  await expect(encoded([type], [[text]])).rejects.toThrow(text);
});
