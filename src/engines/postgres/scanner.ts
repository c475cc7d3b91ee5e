import { loadModule, scanSync, SqlError, type ScanToken } from "libpg-query";
import { type Failed, failed } from "../engine.js";
import { createPlaceholder, getLineNumber, NAMED_PLACEHOLDER, type Token } from "../server/syntax.js";

await loadModule();

const COMMENTS = new Set(["SQL_COMMENT", "C_COMMENT"]);
const QUOTE = /^(?:[bex]|u&)?(['"])|^(\$)[^$]*\$/i;
const OPERATOR = /^[-+*/<>=~!@#%^&|`?$]+$/;
const PLACEHOLDER = new RegExp(String.raw`\?|(?<!@)${NAMED_PLACEHOLDER}`, "y");

/** Tokenizes with PostgreSQL's own scanner. It is WebAssembly that runs on tenants' SQL, so it is for workers only. */
export function tokenize(query: string): Token[] | Failed {
  if (query.includes("\0")) return failed("invalidQuery", "The query holds a NUL character.");
  const sql = query.replace(/^\uFEFF/, " ");
  try {
    const tokens = scanTokens(sql);
    return findPsqlCommand(sql, tokens) ?? tokens;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    // The argument of a psql command, such as the random key of \restrict, need not scan as SQL.
    return (
      findPsqlCommandInPrefix(sql.slice(0, getErrorOffset(sql, error))) ?? describeSyntaxError(sql, error)
    );
  }
}

function findPsqlCommandInPrefix(prefix: string): Failed | undefined {
  try {
    return prefix.includes("\\") ? findPsqlCommand(prefix, scanTokens(prefix)) : undefined;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

export function describeSyntaxError(sql: string, error: SqlError): Failed {
  return failed("invalidQuery", `${error.message} at line ${getLineNumber(sql, getErrorOffset(sql, error))}`);
}

/** `cursorPosition` counts code points. */
function getErrorOffset(sql: string, { sqlDetails }: SqlError): number {
  return Array.from(sql)
    .slice(0, sqlDetails?.cursorPosition ?? 0)
    .join("").length;
}

function scanTokens(sql: string): Token[] {
  const bytes = Buffer.from(sql);
  const tokens: Token[] = [];
  let [start, byteOffset] = [0, 0];
  for (const scanned of sql === "" ? [] : scanSync(sql).tokens) {
    start += bytes.toString("utf8", byteOffset, scanned.start).length;
    byteOffset = scanned.start;
    if (!COMMENTS.has(scanned.tokenName)) appendToken(tokens, sql, scanned, start);
  }
  return tokens;
}

/** The scanner knows only `$1`. It reads the `=@` of `id=@id` as one operator, so placeholders are cut out of those. */
function appendToken(tokens: Token[], sql: string, { text, tokenName }: ScanToken, start: number): void {
  const end = start + text.length;
  let offset = Math.max(start, tokens.at(-1)?.end ?? 0);
  const appendUpTo = (wordEnd: number): void => {
    if (offset >= wordEnd) return;
    const [, quote, dollar] = QUOTE.exec(text) ?? [];
    const word = quote ?? dollar ?? sql.slice(offset, wordEnd).toLowerCase();
    tokens.push({ word, start: offset, end: wordEnd, placeholder: tokenName === "PARAM" });
  };
  for (let index = OPERATOR.test(text) ? offset : end; index < end; index = Math.max(index + 1, offset)) {
    PLACEHOLDER.lastIndex = index;
    const [placeholder] = PLACEHOLDER.exec(sql) ?? [];
    if (placeholder === undefined) continue;
    appendUpTo(index);
    tokens.push(createPlaceholder(placeholder, index));
    offset = index + placeholder.length;
  }
  appendUpTo(end);
}

function findPsqlCommand(sql: string, tokens: Token[]): Failed | undefined {
  const backslash = tokens.find(({ word }) => word === "\\");
  if (!backslash) return undefined;
  const [command] = sql.slice(backslash.start, backslash.start + 32).split(/\s/, 1);
  return failed(
    "invalidQuery",
    `${command ?? ""} at line ${getLineNumber(sql, backslash.start)} is a psql command, not SQL, so nothing was run. Remove it, or run the script with psql.`,
  );
}
