import { quoteLiteral } from "../../engines/quote.js";

// These patterns keep to the syntax that JavaScript and RE2 share.
const SPACE = String.raw`[ \t\r\n\f\v]*`;
/** A function's name and its parenthesis, a DDE call, or a reference to another file. */
const CALL = String.raw`\p{L}[\p{L}\p{N}_.]*${SPACE}[(（]|\|[\s\S]*!|'[!#]`;
/** A phone number, a handle or `-5 °C` starts as a formula does, and calls nothing. */
const FORMULA = String.raw`${SPACE}(?:[=＝]|[-+@－＋＠][\s\S]*(?:${CALL}))`;

/** A formula that has a ' already gets one more, so that removing one restores every text. */
const NEEDS_ESCAPE = new RegExp(`^'*${FORMULA}`, "u");
const ESCAPED = new RegExp(`^'+${FORMULA}`, "u");

export const escapeFormula = (text: string): string => (NEEDS_ESCAPE.test(text) ? `'${text}` : text);
export const unescapeFormula = (text: string): string => (ESCAPED.test(text) ? text.slice(1) : text);

/** Each escaped value advances the sequence `counter`. */
export const escapeFormulaSql = (text: string, counter: string): string =>
  `CASE WHEN regexp_matches(${text}, ${quoteLiteral(NEEDS_ESCAPE.source)})
    THEN repeat(${quoteLiteral("'")}, least(nextval('${counter}'), 1)) || ${text} ELSE ${text} END`;

export const unescapeFormulaSql = (text: string): string =>
  `CASE WHEN regexp_matches(${text}, ${quoteLiteral(ESCAPED.source)}) THEN substr(${text}, 2) ELSE ${text} END`;
