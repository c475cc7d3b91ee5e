import type { DuckDBConnection, DuckDBPreparedStatement } from "@duckdb/node-api";
import { Refusal } from "../../../jobs/errors.js";
import type { Parameter, QuerySpec } from "../../../jobs/spec.js";
import { SCHEMA_TYPES } from "../../../pipelines/column-types.js";
import { Binder } from "../../server/binder.js";
import { textOf } from "./errors.js";
import { tokenize } from "./tokenizer.js";

/** Returns the SQL by which DuckDB reads the value from its text, so that no digit is lost. Undefined: bind the text. */
function getConversion({ type, value }: Parameter): string | undefined {
  const text = String(value).trim();
  if (type === undefined && typeof value === "number")
    return Number.isSafeInteger(value) ? "$1::BIGINT" : "$1::DOUBLE";
  if (type === undefined || type === "STRING") return undefined;
  if (type === "BYTES") return "from_base64($1)";
  if (type === "INT64" && !/^[+-]?\d+$/.test(text)) throw new Error(`"${text}" is not a whole number`);
  if (type !== "NUMERIC") return `$1::${SCHEMA_TYPES[type]}`;
  const [, fraction = "", exponent = "0"] = /^[^.e]*(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  return `$1::DECIMAL(38, ${Math.max(fraction.length - Number(exponent), 0)})`;
}

/**
 * Returns the query with each placeholder spelled as DuckDB binds it: it would read `@name` as an absolute
 * value. Throws if a placeholder has no value, or a positional value no placeholder.
 */
export async function rewritePlaceholders(
  connection: DuckDBConnection,
  { query, parameters = [] }: QuerySpec,
): Promise<string> {
  if (!query.includes("@") && parameters.length === 0) return query;
  const tokens = await tokenize(connection, query);
  const isScript = tokens.slice(0, -1).some(({ word }) => word === ";");
  const isNumberedOrNamed =
    parameters[0]?.name !== undefined || tokens.some(({ word }) => /^\$\d/.test(word));
  const binder = new Binder(query, tokens, parameters);
  const rewritten = binder.respell(tokens, (parameter) => {
    const { name, type, value } = parameter;
    const position = parameters.indexOf(parameter) + 1;
    // DuckDB cannot bind a statement's $2 unless it also has a $1, so a script's positions become names.
    const placeholder = `$${name ?? (isScript ? `"#${position}"` : position)}`;
    // Neither a bound NULL nor bound JSON keeps its type.
    const needsCast = type !== undefined && (value === undefined || type === "JSON");
    return needsCast ? ` CAST(${placeholder} AS ${SCHEMA_TYPES[type]}) ` : ` ${placeholder} `;
  });
  const { error } = binder.mismatch() ?? {};
  if (error) throw new Refusal(error.reason, error.message);
  // DuckDB would number it from 1 in its statement, and so take another placeholder's value.
  if (parameters.length > 0 && tokens.some(({ word }) => word === "?") && isNumberedOrNamed)
    throw new Refusal("invalidQuery", "The query mixes ? with numbered or named parameters. Use one kind.");
  return query.slice(0, tokens[0]?.start) + rewritten + query.slice(tokens.at(-1)?.end ?? query.length);
}

/** Binds the placeholders of a statement from `rewritePlaceholders`. */
export async function bindParameters(
  connection: DuckDBConnection,
  statement: DuckDBPreparedStatement,
  parameters: Parameter[] = [],
): Promise<void> {
  for (let index = 1; index <= statement.parameterCount; index++) {
    const name = statement.parameterName(index).replace(/^#/, "");
    const parameter = /^\d+$/.test(name)
      ? parameters[Number(name) - 1]
      : parameters.find((each) => each.name?.toLowerCase() === name.toLowerCase());
    if (!parameter) throw new Refusal("invalidQuery", `The job gives no value for parameter $${name}.`);
    await bindValue(connection, statement, index, parameter).catch((error: unknown) => {
      const [cause = ""] = textOf(error).split("\n");
      throw new Refusal(
        "invalid",
        `Parameter $${name} is not a valid ${parameter.type ?? "value"}: ${cause}`,
      );
    });
  }
}

async function bindValue(
  connection: DuckDBConnection,
  statement: DuckDBPreparedStatement,
  index: number,
  parameter: Parameter,
): Promise<void> {
  if (parameter.value === undefined) {
    statement.bindNull(index);
    return;
  }
  const text = String(parameter.value);
  if (text.includes("\0")) throw new Error("it holds a NUL character, which only BYTES can");
  const conversion = getConversion(parameter);
  if (conversion === undefined) {
    statement.bindVarchar(index, text);
    return;
  }
  const converted = await connection.runAndReadAll(`SELECT ${conversion}`, [text]);
  statement.bindValue(index, converted.value(0, 0), converted.columnType(0));
}
