import { QUERY_STARTS } from "../server/script.js";
import { tokenize } from "./script.js";

/** Reserved words after which a comma no longer separates relations. */
const ENDS_FROM_CLAUSE = new Set(["select", "values", "where", "group", "having", "order"]);
const PRECEDES_RELATION = new Set(["from", "join", "table"]);
const IDENTIFIER = /^[\p{L}_"]/u;

/** Returns the names, as written, that a query may read as a table or a view. It errs toward too many. */
export function findTableNames(query: string): string[] {
  const tokens = tokenize(query);
  const getWord = (index: number): string => tokens[index]?.word ?? "";
  const names = new Set<string>();
  /** For each open parenthesis, whether the tokens in it are in a FROM clause. */
  const fromClauses = [false];
  let expectsRelation = false;
  for (const [index, { word }] of tokens.entries()) {
    if (expectsRelation && IDENTIFIER.test(word) && !QUERY_STARTS.has(word)) {
      let lastIndex = index;
      while (getWord(lastIndex + 1) === ".") lastIndex += 2;
      const parts = tokens.slice(index, lastIndex + 1).map(({ start, end }) => query.slice(start, end));
      if (getWord(lastIndex + 1) !== "(") names.add(parts.join(""));
    }
    if (word === "(") fromClauses.push(expectsRelation);
    else if (word === ")") fromClauses.pop();
    else if (word === "from" || ENDS_FROM_CLAUSE.has(word)) fromClauses.splice(-1, 1, word === "from");
    expectsRelation =
      PRECEDES_RELATION.has(word) ||
      (word === "(" && expectsRelation) ||
      (word === "," && fromClauses.at(-1) === true);
  }
  return [...names];
}
