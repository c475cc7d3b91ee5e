import { type Column, type Failed, failed } from "../engines/engine.js";
import { quoteIdentifier, quoteLiteral } from "../engines/quote.js";
import type { Dialect } from "../sql/statement.js";
import { kindOfType } from "./column-types.js";
import type { Attempt } from "./context.js";
import { causeIn } from "./engine-message.js";
import type { PlannedWrite } from "./load.js";
import type { CopySpec } from "./spec.js";
import { destinationColumns, fetchColumnTypes, selectAll } from "./tables.js";

/** A column whose type in the destination table differs from its type in the source table. */
interface Conversion {
  name: string;
  sourceType: string;
  destinationType: string;
}

interface CheckSyntax {
  /** Where the engine has one, a cast that returns NULL for a value out of range. */
  cast: string;
  /** Returns a condition that two values of one type are equal. */
  compareValues(left: string, right: string): string;
  /** Returns a boolean expression that fails the statement with an error that contains `message`. */
  raiseError(message: string): string;
}

const compareDirectly = (left: string, right: string): string => `${left} IS NOT DISTINCT FROM ${right}`;

const CHECK_SYNTAX: Record<Dialect, CheckSyntax> = {
  duckdb: {
    cast: "TRY_CAST",
    compareValues: compareDirectly,
    raiseError: (message) => `system.main.error(${message})`,
  },
  postgres: {
    cast: "CAST",
    // Some types, such as json, have no equality operator.
    compareValues: (left, right) =>
      compareDirectly(`pg_catalog.to_jsonb(${left})`, `pg_catalog.to_jsonb(${right})`),
    // concat is not immutable, so the planner does not evaluate it even for a view's constant column.
    raiseError: (message) => `CAST(pg_catalog.concat(${message}) AS boolean)`,
  },
  trino: {
    cast: "TRY_CAST",
    compareValues: compareDirectly,
    raiseError: (message) => `CAST(fail(${message}) AS boolean)`,
  },
};

/** The error that a failed check raises is this prefix, the conversion's index and a semicolon. */
const CHECK_ERROR_PREFIX = "fairslot_changed_value_";
const CHECK_ERROR = new RegExp(`${CHECK_ERROR_PREFIX}(\\d+);`);
/** The engines' errors for a cast that does not exist or that rejects a value. */
const CAST_ERROR = /cast|^Conversion Error|SQLSTATE 22|TYPE_MISMATCH/i;
const REMEDY = "Widen the destination's column, or convert the values with INSERT … SELECT and CAST.";

/**
 * An INSERT casts each value to its column's type, and may round it. So the copy's own statement casts each
 * converted value there and back, and fails if it differs: no concurrent write can come between check and copy.
 */
export async function planCopy(attempt: Attempt, copy: CopySpec): Promise<PlannedWrite> {
  const { sourceTable, destinationTable, writeDisposition = "WRITE_EMPTY" } = copy;
  if (copy.createDisposition === "CREATE_NEVER") await destinationColumns(attempt, copy);
  const destination =
    writeDisposition === "WRITE_TRUNCATE" ? [] : await fetchColumnTypes(attempt, destinationTable);
  const source = destination.length === 0 ? [] : await fetchColumnTypes(attempt, sourceTable);
  const conversions = findConversions(attempt.dialect, source, destination);
  const planQuery = (query: string): PlannedWrite => ({
    work: { ...attempt.work, spec: { query, destinationTable, writeDisposition } },
    statistics: {},
  });
  if (conversions.length === 0) return planQuery(selectAll(attempt, sourceTable));

  const checkedValues = new Map(
    conversions.map((conversion, index) => [conversion.name, checkValue(attempt.dialect, conversion, index)]),
  );
  const selectList = source.map(
    ({ name }) => `${checkedValues.get(name) ?? quoteIdentifier(name)} AS ${quoteIdentifier(name)}`,
  );
  return {
    ...planQuery(`SELECT ${selectList.join(", ")} FROM (${selectAll(attempt, sourceTable)}) AS source`),
    explain: (message, signal) => explainFailure({ ...attempt, signal }, copy, conversions, message),
  };
}

function findConversions(dialect: Dialect, source: Column[], destination: Column[]): Conversion[] {
  const getKey = (name: string): string => (dialect === "postgres" ? name : name.toLowerCase());
  const destinationTypes = new Map(destination.map(({ name, type }) => [getKey(name), type]));
  return source.flatMap(({ name, type: sourceType }) => {
    // The engine itself refuses a column that the destination lacks.
    const destinationType = destinationTypes.get(getKey(name)) ?? sourceType;
    return destinationType === sourceType ? [] : [{ name, sourceType, destinationType }];
  });
}

/** Returns an expression for the column's own value, which raises an error if the conversion would change it. */
function checkValue(dialect: Dialect, conversion: Conversion, index: number): string {
  const { name, sourceType, destinationType } = conversion;
  const syntax = CHECK_SYNTAX[dialect];
  const column = quoteIdentifier(name);
  const textType = dialect === "postgres" ? "text" : "varchar";
  // The types that a converted value passes through on each path back to sourceType.
  const returnPaths = [destinationType === "money" ? ["numeric"] : []];
  // As in a load, a float holds a number if it prints with the same digits. A direct cast can miss that.
  if ([sourceType, destinationType].every((type) => kindOfType(type) === "number"))
    returnPaths.push([textType]);
  const conditions = returnPaths.map((path) => {
    const types = [destinationType, ...path, sourceType];
    const roundTrip = types.reduce((value, type) => `${syntax.cast}(${value} AS ${type})`, column);
    return syntax.compareValues(roundTrip, column);
  });
  // The message depends on the row, so that no planner raises it while folding constants.
  const message = `${quoteLiteral(`${CHECK_ERROR_PREFIX}${index};`)} || CAST(${column} IS NULL AS ${textType})`;
  return `CASE WHEN ${conditions.join(" OR ")} THEN ${column} WHEN ${syntax.raiseError(message)} THEN ${column} END`;
}

/** Returns undefined if the engine's `message` is not about a conversion. */
async function explainFailure(
  attempt: Attempt,
  copy: CopySpec,
  conversions: Conversion[],
  message: string,
): Promise<Failed | undefined> {
  const prefix = `Cannot copy ${copy.sourceTable} to ${copy.destinationTable}`;
  const changed = conversions[Number(CHECK_ERROR.exec(message)?.[1])];
  if (changed)
    return failed("invalid", `${prefix}: a value would change in ${describeConversion(changed)}. ${REMEDY}`);
  if (!CAST_ERROR.test(message)) return undefined;
  const located = await locateCastError(attempt, copy, conversions);
  const columns = (located ? [located.conversion] : conversions).map(describeConversion).join(" or ");
  const cause = (located?.message ?? message).replace(/\.$/, "");
  return failed("invalid", `${prefix}: ${cause}. Check ${columns}. ${REMEDY}`);
}

/** An engine's own cast error names no column. This checks each alone, if the source can be read with no effect. */
async function locateCastError(
  attempt: Attempt,
  { sourceTable }: CopySpec,
  conversions: Conversion[],
): Promise<{ conversion: Conversion; message: string } | undefined> {
  const { engine, dialect, shortReads, work, signal } = attempt;
  if (!shortReads || conversions.length === 1) return undefined;
  for (const [index, conversion] of conversions.entries()) {
    const query = `SELECT count(${checkValue(dialect, conversion, index)}) FROM (${selectAll(attempt, sourceTable)}) AS source`;
    const ending = await engine.read({ ...work, spec: { query }, results: undefined }, signal);
    if (ending.kind === "done") continue;
    if (ending.kind !== "failed" || ending.error.reason !== "invalidQuery") return undefined;
    const message = causeIn(ending.error.message);
    return { conversion, message: CHECK_ERROR.test(message) ? "a value would change" : message };
  }
  return undefined;
}

function describeConversion({ name, sourceType, destinationType }: Conversion): string {
  return `column ${name} (${sourceType} to ${destinationType})`;
}
