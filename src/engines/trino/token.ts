import { type Failed, failed, type Work } from "../engine.js";
import type { JobScript } from "../server/job-script.js";
import type { TableName } from "../table-name.js";
import { onlyReads } from "./statements.js";
import { findTableNames } from "./table-references.js";

/** Stored with RUNNING, as JSON. */
export interface Token {
  version: 1;
  /** The trace token of every statement of this attempt. */
  trace: string;
  writes: boolean;
  /** Of a job that only queries: the names that may be views over a table function. */
  tables?: string[];
  /** Of a WRITE_TRUNCATE: its destination, and the USE statements by which that name resolves. */
  swap?: { destination: TableName; setup: string[] };
}

const MAX_TOKEN_LENGTH = 512;

/** Whether the job's own text writes. */
export function scriptWrites({ destination, statements }: JobScript): boolean {
  return destination !== undefined || !statements.every(onlyReads);
}

export function createToken(trace: string, script: JobScript, { spec }: Work): string | Failed {
  const { statements, destination } = script;
  const token: Token = { version: 1, trace, writes: true };
  if (!scriptWrites(script)) {
    const tables = [...new Set(statements.flatMap(({ text }) => findTableNames(text)))];
    const text = JSON.stringify({ ...token, writes: false, tables } satisfies Token);
    return text.length <= MAX_TOKEN_LENGTH ? text : JSON.stringify(token);
  }
  if (destination && spec.writeDisposition === "WRITE_TRUNCATE") {
    const uses = statements.filter(({ words }) => words[0] === "use");
    const catalogUse = uses.findLast(({ words }) => words.includes("."));
    const setup = [...new Set([catalogUse, uses.at(-1)])].flatMap((statement) => statement?.text ?? []);
    token.swap = { destination, setup };
  }
  const text = JSON.stringify(token);
  if (text.length <= MAX_TOKEN_LENGTH) return text;
  return failed(
    "invalid",
    "destinationTable and the script's USE statements are too long to be stored for recovery.",
  );
}
