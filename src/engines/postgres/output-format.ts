import { type Column, type Failed, failed, type Row } from "../engine.js";
import { DML_STARTS, isQuery, type ScriptStatement } from "../server/script.js";
import type { Step } from "./batch.js";

/** The settings that change how typed values are written. Clients can read only the standard form. */
const OUTPUT_SETTINGS = [
  { name: "DateStyle", standard: "ISO", accepts: /^ISO/, columnTypes: /^(date|timestamp)/ },
  { name: "bytea_output", standard: "hex", accepts: /^hex$/, columnTypes: /^bytea/ },
  { name: "extra_float_digits", standard: "1", accepts: /^[1-3]$/, columnTypes: /^(real|double)/ },
  { name: "client_encoding", standard: "UTF8", accepts: /^UTF8$/, columnTypes: /^/ },
];

export const READ_OUTPUT_SETTINGS: Step = {
  text: `SELECT ${OUTPUT_SETTINGS.map(({ name }) => `pg_catalog.current_setting('${name}')`).join()}`,
};

/** `values` is the row of `READ_OUTPUT_SETTINGS`. */
export function isStandardOutput(values: Row = []): boolean {
  return OUTPUT_SETTINGS.every(({ accepts }, index) => accepts.test(values[index] ?? ""));
}

/** Whether its rows can have a type other than text. */
export function returnsTypedRows(statement: ScriptStatement): boolean {
  const [verb = ""] = statement.words;
  if (DML_STARTS.has(verb)) return statement.words.includes("returning");
  return isQuery(statement) || verb === "execute" || verb === "fetch" || verb === "call";
}

/**
 * Wraps a statement so that all its rows are computed under the script's settings, casts to text included,
 * and only then written under the standard ones. A statement that cannot be a WITH query is returned as it is.
 */
export function withStandardOutput(statement: ScriptStatement): ScriptStatement {
  const { text, words } = statement;
  const writes = words.some(
    (word, index) => word === "into" || (DML_STARTS.has(word) && /^[()]$/.test(words[index - 1] ?? "")),
  );
  if (!DML_STARTS.has(words[0] ?? "") && (!isQuery(statement) || writes)) return statement;
  // The count makes the server finish the statement before it changes a setting.
  const calls = OUTPUT_SETTINGS.map(
    ({ name, standard }) => `pg_catalog.set_config('${name}', '${standard}', pg_catalog.count(*) >= 0)`,
  );
  return {
    ...statement,
    text: `WITH fairslot_rows AS MATERIALIZED (${text}) SELECT * FROM fairslot_rows
      WHERE (SELECT ${calls.join(" || ")} FROM fairslot_rows) IS NOT NULL`,
  };
}

export function callsSetConfig({ words }: ScriptStatement): boolean {
  return words.includes("set_config");
}

/** Reports a column that was written in a form that a client would misread. `values` is the row of `READ_OUTPUT_SETTINGS`. */
export function checkOutput(columns: Column[], values: Row = []): Failed | undefined {
  for (const [index, { name, standard, accepts, columnTypes }] of OUTPUT_SETTINGS.entries()) {
    const value = values[index] ?? "";
    const column = accepts.test(value) ? undefined : columns.find(({ type }) => columnTypes.test(type));
    if (!column) continue;
    const message = `The last statement ran, but its column "${column.name}" cannot be returned while ${name} is '${value}'. Set ${name} to '${standard}' before it.`;
    return failed("invalidQuery", message);
  }
  return undefined;
}
