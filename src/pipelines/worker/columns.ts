import { Refusal } from "../../jobs/errors.js";
import type { Dialect } from "../../sql/statement.js";
import { getSecondsPrecision, hasNanoseconds, isJson, kindOfType, typeIn } from "../column-types.js";
import type { Answer, Question } from "./infer.js";
import type { LoadedColumn } from "./intakes.js";
import { NOT_BASE64, type Suspect } from "./misfits.js";
import { getCheckedText, getRoundingFaults } from "./rounding.js";
import type { Source, SourceColumn } from "./source.js";
import { type Placement, sameName, schemaOf, type Target } from "./targets.js";

interface Findings {
  placement: Placement;
  targets: (Target | undefined)[];
  questions: Question[];
  /** One for each question. */
  answers: Answer[];
}

export const questionsOn = ({ columns }: Source, targets: Findings["targets"]): Question[] =>
  columns.flatMap((column, index) => questionOn(column, index, targets[index]));

/** A column with a type of its own needs no reading, unless it would be rounded or guessed at on its way in. */
function questionOn(column: SourceColumn, index: number, target?: Target): Question[] {
  if (staysJson(column, target)) return [];
  // A generated column is still asked about, as text, so that a file's faults show whatever its columns are.
  const type = target?.generated ? "VARCHAR" : target?.type;
  const kind = type === undefined ? undefined : kindOfType(type);
  if (column.type === undefined) return [{ index, column, kind, type }];
  if (type === undefined) return [];
  // A cast between a float and a decimal goes by the binary value, and not by the digits that it prints as.
  const isConverted =
    kindOfType(column.type) === "number" &&
    (kind === "integer" || kind === "number") &&
    typeIn("duckdb", type) !== column.type;
  return isConverted || typeIn("duckdb", column.type) === "VARCHAR"
    ? [{ index, column: { ...column, sql: `CAST(${column.sql} AS VARCHAR)` }, kind, type }]
    : [];
}

/** Whether a JSON file's values go in as JSON, so that "1" and 1 stay two things. */
function staysJson({ json }: SourceColumn, target?: Target): boolean {
  const type = target?.type;
  if (!json) return false;
  return type === undefined
    ? json.nested
    : isJson(type) || (json.nested && typeIn("duckdb", type) === "JSON");
}

/** What an engine would take without an error, or never gets to see. */
export function findSilentFaults(loaded: LoadedColumn, dialect: Dialect): Suspect[] {
  const { origin, exists, sourceType, reading } = loaded;
  // A column that takes its type from its text has one that holds every value.
  if (!origin || loaded.isInferred) return [];
  const { column } = origin;
  const text = `CAST(${column.sql} AS VARCHAR)`;
  if (kindOfType(loaded.type) === "bytes")
    return sourceType ? [] : [{ ...origin, text, faults: [NOT_BASE64] }];
  const type = exists || dialect === "duckdb" ? loaded.type : typeIn(dialect, loaded.type);
  const isSameScalar =
    kindOfType(type) !== "other" &&
    typeIn("duckdb", type) === sourceType &&
    (getSecondsPrecision(type) ?? 6) >= 6;
  if (type === sourceType || isSameScalar) return [];
  const faults = getRoundingFaults(
    type,
    dialect,
    reading?.kind ?? (sourceType === undefined ? undefined : kindOfType(sourceType)),
  );
  return [{ ...origin, text: getCheckedText(text, reading), faults }];
}

export function columnsOf(
  source: Source,
  { placement, targets, questions, answers }: Findings,
): LoadedColumn[] {
  const columns = source.columns.flatMap((column, index): LoadedColumn[] => {
    const answer: Answer | undefined = answers[questions.findIndex((question) => question.index === index)];
    const target = targets[index];
    // A delimiter at the end of each line makes such a column.
    if (column.name === "" && answer?.isEmpty) return [];
    if (!target) throw new Refusal("invalid", `Column ${index + 1} of the file has values and no name.`);
    if (target.generated) return [];
    const origin = { index, column };
    if (answer) {
      const type = target.type ?? answer.reading?.type ?? "VARCHAR";
      const sql = fitted(answer, column.sql, type);
      return [
        { ...target, origin, type, sql, reading: answer.reading, isInferred: target.type === undefined },
      ];
    }
    const { sql, type = "VARCHAR" } = column.json
      ? { sql: `CAST(${column.json.sql} AS JSON)`, type: "JSON" }
      : column;
    return [{ ...target, origin, type: target.type ?? type, sql, sourceType: type }];
  });
  const absent = placement.table
    ? []
    : (schemaOf(placement) ?? []).filter(
        ({ name }) => !columns.some((column) => sameName(column.name, name)),
      );
  return [...columns, ...absent.map((column) => ({ ...column, sql: "NULL" }))];
}

/** What some types need beyond the reading of their kind. `text` is what the file has. */
function fitted({ sql, reading }: Answer, text: string, type: string): string {
  // PostgreSQL does not read 12.0 or 1e3 as a whole number.
  if (kindOfType(type) === "integer" && reading?.kind === "number")
    return `CAST(CAST(${sql} AS DECIMAL(38,0)) AS VARCHAR)`;
  if (reading && hasNanoseconds(type) && typeIn("duckdb", type) === "TIMESTAMP")
    return String.raw`strftime(CAST(${sql} AS TIMESTAMP), '%Y-%m-%d %H:%M:%S.%f') || regexp_extract(CAST(${text} AS VARCHAR), '\.\d{6}(\d+)', 1)`;
  // Extracts of version 0.1.0 put a ' before a negative one, which can be no part of such a value.
  return /^(?:interval|money)[^[]*$/i.test(type) ? `ltrim(${sql}, '''')` : sql;
}
