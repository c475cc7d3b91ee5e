import { isSafeNumber, LosslessNumber, parse } from "lossless-json";
import { z } from "zod";
import { messageOf, Refusal } from "../../../src/jobs/errors.js";

/** A number that a double would round keeps its text. */
export function parseBody(text: string): unknown {
  try {
    return parse(text, null, (digits) =>
      isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits),
    );
  } catch (error) {
    const cause = error instanceof RangeError ? "It is nested too deeply." : messageOf(error);
    throw new Refusal("invalid", `The request's body is not JSON that can be read. ${cause}`);
  }
}

export function isScalar(value: unknown): value is string | number | boolean | LosslessNumber {
  return typeof value !== "object" || value instanceof LosslessNumber;
}

/** Google's APIs take a whole number as a number or as a string. */
export const count = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)], "must be a whole number from 0")
  .pipe(z.int("must be a whole number below 2^53").min(0, "must be a whole number from 0"));

export const flag = z.union([z.boolean(), z.stringbool()], "must be true or false");

/** A field that is taken only with the value that describes what fairslot does anyway. */
export function only(value: string | boolean, advice = ""): z.ZodOptional<z.ZodLiteral> {
  return z.literal(value, `is supported only as ${String(value)}${advice && `: ${advice}`}`).optional();
}

/** Options of Google's Node client that it acts on itself, and also sends. */
export const CLIENT_OPTIONS = {
  maxApiCalls: z.unknown().optional(),
  parseJSON: z.unknown().optional(),
  skipParsing: z.unknown().optional(),
  wrapIntegers: z.unknown().optional(),
};

/** What Google's clients put in any query string. */
const COMMON_PARAMETERS = {
  ...CLIENT_OPTIONS,
  alt: only("json"),
  $alt: z.string().startsWith("json", "is supported only as json").optional(),
  // A partial response only saves bytes, so a reply has all its fields.
  fields: z.string().optional(),
  prettyPrint: flag.optional(),
  $prettyPrint: flag.optional(),
};

export function parameters<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject({ ...COMMON_PARAMETERS, ...shape });
}

export const NO_PARAMETERS = parameters({});

/** Refuses by name a field that is wrong or unknown. */
export function read<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  // Google's Reservation client sends an empty message as "".
  const result = schema.safeParse(input === undefined || input === "" ? {} : input);
  if (result.success) return result.data;
  // An unknown field says more than the lack of the one that it stands in for.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (issue?.code !== "unrecognized_keys") {
    throw new Refusal(
      "invalid",
      `${z.core.toDotPath(issue?.path ?? []) || "The request"}: ${issue?.message ?? ""}.`,
    );
  }
  const names = issue.keys.map((key) => z.core.toDotPath([...issue.path, key]));
  throw new Refusal("invalid", `fairslot does not support ${names.join(", ")}. Leave it out.`);
}
