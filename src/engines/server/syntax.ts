/** A token of SQL, without blanks or comments. Offsets count UTF-16 code units. */
export interface Token {
  /** In lower case. Quoted text stands as its quote, and a placeholder as `?`, `$1`, `@name` or `$name`. */
  word: string;
  start: number;
  end: number;
  placeholder: boolean;
}

const NAME = String.raw`[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*`;

/** Matches `@name` or `$name`. The name may be in backticks, as Python's DB-API writes it, or in double quotes. */
export const NAMED_PLACEHOLDER = String.raw`[@$](?:${NAME}|\x60[^\x60]*\x60|"[^"]*")`;

export function createPlaceholder(text: string, start: number): Token {
  return {
    word: text.replace(/[`"]/g, "").toLowerCase(),
    start,
    end: start + text.length,
    placeholder: true,
  };
}

/** Groups tokens into statements at the semicolons that `isTerminator` accepts, and drops empty statements. */
export function groupStatements(tokens: Token[], isTerminator: (semicolon: Token) => boolean): Token[][] {
  const groups: Token[][] = [[]];
  for (const token of tokens) {
    if (token.word === ";" && isTerminator(token)) groups.push([]);
    else groups.at(-1)?.push(token);
  }
  return groups.filter((group) => group.length > 0);
}

/** Counts from 1. */
export function getLineNumber(sql: string, offset: number): number {
  return sql.slice(0, offset).split("\n").length;
}
