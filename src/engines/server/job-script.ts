import { type Failed, failed, type Work } from "../engine.js";
import { parseTableName, type TableName } from "../table-name.js";
import { CLOSING_WORDS, isQuery, type Script, type ScriptStatement, strayRollback } from "./script.js";

/** A job's SQL, ready to be sent. */
export interface JobScript {
  kind: "script";
  statements: Script;
  /** The statement whose rows are the job's result: the last, but for a closing COMMIT. */
  result: ScriptStatement;
  destination?: TableName;
}

export function createJobScript({ spec }: Work, statements: Script | Failed): JobScript | Failed {
  if ("kind" in statements) return statements;
  const stray = strayRollback(statements);
  if (stray) return stray;
  const result = statements.findLast(({ words }) => !CLOSING_WORDS.has(words[0] ?? "")) ?? statements[0];
  if (spec.destinationTable === undefined) return { kind: "script", statements, result };

  if (!isQuery(result))
    return failed("invalid", "With destinationTable, the last statement must be a query.");
  const fold = (bare: string): string => bare.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const destination = parseTableName(spec.destinationTable, fold);
  return destination.kind === "failed" ? destination : { kind: "script", statements, result, destination };
}

export function destinationNotEmpty({ spec }: Work): Failed {
  return failed(
    "duplicate",
    `Already Exists: table ${spec.destinationTable ?? ""} has rows. Set writeDisposition to WRITE_APPEND or WRITE_TRUNCATE.`,
  );
}
