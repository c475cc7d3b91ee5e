import pg from "pg";
import type { Parameter, ParameterType } from "../../jobs/spec.js";
import type { Script, ScriptStatement } from "../server/script.js";
import type { Step } from "./batch.js";

const { builtins } = pg.types;

const PARAMETER_OIDS: Record<ParameterType, number> = {
  STRING: builtins.TEXT,
  INT64: builtins.INT8,
  FLOAT64: builtins.FLOAT8,
  NUMERIC: builtins.NUMERIC,
  BOOL: builtins.BOOL,
  DATE: builtins.DATE,
  TIME: builtins.TIME,
  DATETIME: builtins.TIMESTAMP,
  TIMESTAMP: builtins.TIMESTAMPTZ,
  BYTES: builtins.BYTEA,
  JSON: builtins.JSONB,
};

// Each is matched against a statement's words. One that is missed in the first list could commit
// unseen, so that list is the grammar's; the server itself refuses one that is missed in the second.
const TRANSACTION_CONTROL = /^(begin|start|commit|end|abort|prepare transaction|rollback(?! (\w+ )?to ))\b/;
const NO_TRANSACTION = [
  /^(vacuum|discard all|alter system|cluster( verbose| \(.*\))?$)/,
  /^(create|drop) (database|tablespace|(unique )?index concurrently)\b/,
  /^(create|alter|drop) subscription\b/,
  /^reindex .*\b(concurrently|schema|database|system)\b/,
  /^alter database \S+ set tablespace\b/,
  /^alter table .* concurrently$/,
];

/** Whether the job's statements can be one transaction that only the driver ends. */
export function isAtomic(script: Script): boolean {
  if (script.length === 1 && mayCommitInside(script[0])) return false;
  return script.every(({ words }) => {
    const text = words.join(" ");
    return !TRANSACTION_CONTROL.test(text) && !NO_TRANSACTION.some((pattern) => pattern.test(text));
  });
}

function mayCommitInside({ words: [verb], text }: ScriptStatement): boolean {
  return verb === "call" || (verb === "do" && /\b(commit|rollback|call)\b/i.test(text));
}

export function stepOf({ text, parameters }: Pick<ScriptStatement, "text" | "parameters">): Step {
  return {
    text,
    values: parameters.map(valueOf),
    types: parameters.map(({ type }) => (type ? PARAMETER_OIDS[type] : 0)),
  };
}

function valueOf({ type, value }: Parameter): string | Buffer | null {
  if (value === undefined) return null;
  return type === "BYTES" ? Buffer.from(String(value), "base64") : String(value);
}
