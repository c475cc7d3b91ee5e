// SQL on the digits of a number's text, which has a point as its decimal mark and no group marks.

/** How many significant digits survive in each type, whatever they are. */
const SAFE_DIGITS = { FLOAT: 6, DOUBLE: 15 };
/** More than any program prints of a double. */
const MAX_PRINTED_DIGITS = 60;

export type FloatType = keyof typeof SAFE_DIGITS;

/** Without the sign, the point, the exponent, and zeros at either end. */
export const getSignificantDigits = (text: string): string =>
  String.raw`trim(regexp_replace(${text}, '[eE].*|\D', '', 'g'), '0')`;

/** Whether the nearest value of `type` prints as the same number. One that overflows or underflows does not. */
export function survivesAsFloat(text: string, type: FloatType): string {
  const printed = `CAST(TRY_CAST(${text} AS ${type}) AS VARCHAR)`;
  return `CASE WHEN strlen(${text}) <= ${SAFE_DIGITS[type]} AND NOT contains(lower(${text}), 'e') THEN true
    ELSE ${getSignificantDigits(text)} = ${getSignificantDigits(printed)} END`;
}

/** Whether the text is a value of `type` with more digits than it needs, as C's `%.17g` writes 0.1. */
export function isPrintedFloat(text: string, type: FloatType): string {
  const digits = getSignificantDigits(text);
  const format = `'%.' || least(greatest(strlen(${digits}) - 1, 0), ${MAX_PRINTED_DIGITS}) || 'e'`;
  return `${digits} = ${getSignificantDigits(`printf(${format}, CAST(TRY_CAST(${text} AS ${type}) AS DOUBLE))`)}`;
}

/** Whether the last digit other than 0 stands more than `scale` places after the point. */
export function exceedsScale(text: string, scale: number): string {
  const part = (pattern: string): string => `regexp_extract(${text}, '${pattern}', 1)`;
  const digits = `strlen(rtrim(replace(${part(String.raw`([\d.]+)`)}, '.', ''), '0'))`;
  const whole = `strlen(${part(String.raw`^[-+]?(\d*)`)})`;
  const exponent = `coalesce(TRY_CAST(${part(String.raw`[eE]([-+]?\d+)`)} AS DOUBLE), 0)`;
  const candidate = scale < 0 ? "." : String.raw`\.\d{${scale + 1}}|[eE]`;
  return `CASE WHEN regexp_matches(${text}, '${candidate}')
    THEN ${digits} > greatest(0, ${whole} + ${exponent} + ${scale}) ELSE false END`;
}
