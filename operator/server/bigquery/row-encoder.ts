import type { Column } from "../../../src/engines/engine.js";
import { Refusal } from "../../../src/jobs/errors.js";
import { type Conversion, conversionOf, type TimestampFormat } from "./values.js";

const [QUOTE, BACKSLASH, COMMA, OPEN, CLOSE, LETTER_N, ZERO, NINE] = [34, 92, 44, 91, 93, 110, 48, 57];
/** The most that one token adds to the output beyond its own length, apart from a conversion. */
const MAX_WRAPPER_BYTES = 16;
/** Up to this length a loop is faster than a native call. */
const SHORT_VALUE_BYTES = 64;
const NO_BYTES = Buffer.alloc(0);

/** All encoders write here, since `encode` is synchronous and returns a copy. */
let output = Buffer.allocUnsafe(2 ** 19);

/**
 * Rewrites lines such as `["1",null]` as `{"f":[{"v":"1"},{"v":null}]}`, byte by byte, with no object for a value.
 * A chunk may end anywhere, so memory does not grow with the size of a row.
 */
export class RowEncoder {
  private readonly conversions: (Conversion | undefined)[];
  private columnIndex = 0;
  private isFirstRow = true;
  private outputLength = 0;
  /** The end of the previous chunk, which needs more input to be encoded. */
  private remainder: Buffer = NO_BYTES;
  /** Set while a value is partly written: the text of it that is not yet converted. */
  private pendingText: string | undefined;

  constructor(
    private readonly columns: Column[],
    format: TimestampFormat,
  ) {
    this.conversions = columns.map((column) => conversionOf(column, format));
  }

  /** Throws `invalid` for a value that its BigQuery type cannot hold. */
  encode(chunk: Buffer): Buffer {
    const input = this.remainder.length > 0 ? Buffer.concat([this.remainder, chunk]) : chunk;
    this.remainder = NO_BYTES;
    this.outputLength = 0;
    let index = this.pendingText === undefined ? 0 : this.writeValuePart(input, 0);
    while (index < input.length) {
      switch (input[index++] as number) {
        case QUOTE:
          index = this.writeValue(input, index);
          break;
        case COMMA:
          this.writeAscii(",");
          this.columnIndex++;
          break;
        case OPEN:
          this.writeAscii(this.isFirstRow ? '{"f":[' : ',{"f":[');
          this.isFirstRow = false;
          this.columnIndex = 0;
          break;
        case CLOSE:
          this.writeAscii("]}");
          break;
        case LETTER_N:
          this.writeAscii('{"v":null}');
      }
    }
    return Buffer.from(output.subarray(0, this.outputLength));
  }

  /** `start` follows the opening quote. Returns the index of the first byte that is not consumed. */
  private writeValue(input: Buffer, start: number): number {
    const conversion = this.conversions[this.columnIndex];
    const end = findStringEnd(input, start);
    if (input[end] !== QUOTE) {
      if (conversion && !conversion.splitPrefix) {
        this.remainder = input.subarray(start - 1);
        return input.length;
      }
      this.writeAscii('{"v":"');
      this.pendingText = "";
      return this.writeValuePart(input, start);
    }
    this.writeAscii('{"v":"');
    if (
      !conversion ||
      (conversion.numeric && isDigit(input[end - 1])) ||
      conversion.plainLength === end - start
    )
      this.writeBytes(input, start, end);
    else this.writeConverted(conversion, parseString(input, start, end));
    this.writeAscii('"}');
    return end + 1;
  }

  /** Continues a value that spans chunks. */
  private writeValuePart(input: Buffer, start: number): number {
    const conversion = this.conversions[this.columnIndex];
    const end = findStringEnd(input, start);
    const isComplete = input[end] === QUOTE;
    if (conversion?.splitPrefix) {
      const text = (this.pendingText ?? "") + parseString(input, start, end);
      const [prefix, rest] = isComplete ? [text, ""] : conversion.splitPrefix(text);
      if (prefix) this.writeConverted(conversion, prefix);
      this.pendingText = rest;
    } else {
      this.writeBytes(input, start, end);
    }
    if (!isComplete) {
      this.remainder = input.subarray(end);
      return input.length;
    }
    this.writeAscii('"}');
    this.pendingText = undefined;
    return end + 1;
  }

  private writeConverted(conversion: Conversion, text: string): void {
    const converted = conversion.convert(text) ?? refuseValue(this.columns[this.columnIndex] as Column, text);
    this.reserveOutput(converted.length);
    this.writeAscii(converted);
  }

  private writeAscii(text: string): void {
    this.reserveOutput(MAX_WRAPPER_BYTES);
    let length = this.outputLength;
    for (let index = 0; index < text.length; index++) output[length++] = text.charCodeAt(index);
    this.outputLength = length;
  }

  private writeBytes(input: Buffer, start: number, end: number): void {
    this.reserveOutput(end - start);
    let length = this.outputLength;
    if (end - start > SHORT_VALUE_BYTES) length += input.copy(output, length, start, end);
    else for (let index = start; index < end; index++) output[length++] = input[index] as number;
    this.outputLength = length;
  }

  private reserveOutput(byteCount: number): void {
    const requiredBytes = this.outputLength + byteCount;
    if (requiredBytes > output.length) output = Buffer.concat([output], 2 * requiredBytes);
  }
}

/** Returns the index of the closing quote or, if `input` ends first, the end of its last whole escape. */
function findStringEnd(input: Buffer, start: number): number {
  const shortEnd = Math.min(input.length, start + SHORT_VALUE_BYTES);
  for (let index = start; index < shortEnd; index += input[index] === BACKSLASH ? 2 : 1) {
    if (input[index] === QUOTE) return index;
  }
  for (
    let quoteIndex = input.indexOf(QUOTE, start);
    quoteIndex >= 0;
    quoteIndex = input.indexOf(QUOTE, quoteIndex + 1)
  ) {
    if (!isEscaped(input, start, quoteIndex)) return quoteIndex;
  }
  return isEscaped(input, start, input.length) ? input.length - 1 : input.length;
}

/** Whether an odd number of backslashes, none of them before `start`, precedes `index`. */
function isEscaped(input: Buffer, start: number, index: number): boolean {
  let first = index;
  while (first > start && input[first - 1] === BACKSLASH) first--;
  return (index - first) % 2 === 1;
}

function parseString(input: Buffer, start: number, end: number): string {
  return JSON.parse(`"${input.toString("utf8", start, end)}"`) as string;
}

function isDigit(byte = 0): boolean {
  return byte >= ZERO && byte <= NINE;
}

function refuseValue({ name, type }: Column, text: string): never {
  const value = JSON.stringify(text.slice(0, 60));
  const advice = "Cast the column to text or, if the value names a time zone, convert it to UTC.";
  throw new Refusal(
    "invalid",
    `Column "${name}" holds the ${type} ${value}, which BigQuery's types cannot. ${advice}`,
  );
}
