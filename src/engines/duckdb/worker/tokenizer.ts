import type { DuckDBConnection } from "@duckdb/node-api";
import { LRUCache } from "lru-cache";
import type { Token } from "../../server/syntax.js";

type RawToken = [byteOffset: number, type: string, text: string];

const TOKENS_SQL = `SELECT system.main.to_json(system.main.list(system.main.json_array(start, token_type, word)))
  FROM system.main.sql_tokenize($1) WHERE token_type <> 'COMMENT'`;

/** DuckDB's parser reads these as spaces, and `sql_tokenize` as letters. */
const UNICODE_SPACE = /[\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]/g;
const NOT_A_NAME = new Set(["OPERATOR", "TERMINATOR", "STRING_LITERAL"]);

/** A parameterized query is usually sent many times, and tokenizing it costs as much as running it. */
const cache = new LRUCache<string, Token[]>({
  maxSize: 2 ** 17,
  sizeCalculation: (_, sql) => sql.length + 1,
});

/** Returns the tokens of `sql` by DuckDB's own tokenizer, with each placeholder joined into one token. */
export async function tokenize(connection: DuckDBConnection, sql: string): Promise<Token[]> {
  const cached = cache.get(sql);
  if (cached) return cached;
  const text = sql.replace(UNICODE_SPACE, " ");
  const json = (await connection.runAndReadAll(TOKENS_SQL, [text])).value(0, 0);
  const bytes = Buffer.from(text);
  const tokens: Token[] = [];
  let [start, previousOffset] = [0, 0];
  for (const [offset, type, word] of (JSON.parse(String(json)) ?? []) as RawToken[]) {
    start += bytes.toString("utf8", previousOffset, offset).length;
    previousOffset = offset;
    const end = start + word.length;
    if (!NOT_A_NAME.has(type) && joinPlaceholder(tokens, word, start)) continue;
    const quote = type === "STRING_LITERAL" ? "'" : /^["`]/.exec(word)?.[0];
    tokens.push({ word: quote ?? word.toLowerCase(), start, end, placeholder: word === "?" });
  }
  cache.set(sql, tokens);
  return tokens;
}

/** Joins a name or number with the `@`, `$` or `?` before it if they form a placeholder, and returns whether they do. */
function joinPlaceholder(tokens: Token[], word: string, start: number): boolean {
  const previous = tokens.at(-1);
  const name = word.replace(/^["`]|["`]$/g, "").toLowerCase();
  const isNumber = /^\.?\d/.test(word);
  const end = start + word.length;
  if (previous?.word === "$" || (previous?.word === "?" && isNumber)) {
    Object.assign(previous, { word: `$${name}`, end, placeholder: true });
    return true;
  }
  if (isNumber || previous?.end !== start || !/(?<!@)@$/.test(previous.word)) return false;
  // The tokenizer reads the `=@` of `id=@id` as one operator.
  previous.word = previous.word.slice(0, -1);
  if (--previous.end === previous.start) tokens.pop();
  tokens.push({ word: `@${name}`, start: start - 1, end, placeholder: true });
  return true;
}
