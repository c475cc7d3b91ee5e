import type { DuckDBConnection } from "@duckdb/node-api";
import { serializePlan } from "../plan.js";
import { invalid, unsupported } from "./refusals.js";

interface PlanType {
  id: string;
  type_info?: { child_type?: PlanType; child_types?: { first?: string; second: PlanType }[] };
}

/** An operator or an expression of DuckDB's serialized plan. */
interface PlanNode {
  type?: unknown;
  alias?: string;
  qname?: { path: string[] };
  return_type?: PlanType;
  /** Of a constant. */
  value?: { type: PlanType };
  children?: PlanNode[];
  aggregate_index?: number;
}

/** For a NUMERIC, GoogleSQL gives a NUMERIC from these, and DuckDB a DOUBLE. */
const INEXACT_FUNCTIONS = new Set(["/", "avg", "sqrt", "cbrt", "pow", "power", "exp", "ln", "log10"]);

/** Marks a value whose uses `checkPlan` must see. Otherwise DuckDB folds a constant and all around it while it binds. */
export const trackValue = (value: string): string => `tracked(${value})`;
export const TRACKING_MACRO = "CREATE MACRO tracked(x) AS x;";

/**
 * Refuses what DuckDB would answer differently, where only the types and the columns' scopes show it.
 * It must be the last use of `db`, in which it makes tracked values volatile.
 */
export async function checkPlan(db: DuckDBConnection, sql: string): Promise<void> {
  await db.run("CREATE OR REPLACE MACRO tracked(x) AS if(random() < 0, NULL, x)");
  const json = await serializePlan(db, sql, { optimize: false });
  const nodes: PlanNode[] = [];
  const plan = JSON.parse(json, (_, value: unknown) => {
    if (typeof value === "object" && value !== null && "type" in value) nodes.push(value);
    return value;
  }) as { error_message?: string };
  if (plan.error_message !== undefined) throw invalid(plan.error_message);
  nodes.forEach(checkExpression);
  checkAggregateScopes(nodes);
}

const getType = (node?: PlanNode): PlanType | undefined => node?.return_type ?? node?.value?.type;
const isCast = ({ type }: PlanNode): boolean => type === "OPERATOR_CAST";

function checkExpression(node: PlanNode): void {
  const { qname, return_type: resultType, children = [] } = node;
  if (!qname || !resultType) return;
  const name = qname.path.at(-1) ?? "";
  const operandTypes = children.map((child) => getType(isCast(child) ? child.children?.[0] : child)?.id);
  if (INEXACT_FUNCTIONS.has(name) && operandTypes.includes("DECIMAL") && !operandTypes.includes("DOUBLE"))
    throw invalid(
      `INFORMATION_SCHEMA queries do not support ${name === "/" ? "the division" : name.toUpperCase()} of a NUMERIC. Cast it to FLOAT64.`,
    );
  if (isCast(node) && hasOtherFieldNames(getType(children[0]), resultType))
    throw unsupported("a mix of structs whose fields differ in name or order");
}

/** DuckDB matches the fields of two structs by name, and GoogleSQL by position. */
function hasOtherFieldNames(source: PlanType | undefined, target: PlanType | undefined): boolean {
  const [from, to] = [source?.type_info, target?.type_info];
  if (from?.child_type) return hasOtherFieldNames(from.child_type, to?.child_type);
  if (!from?.child_types || !to?.child_types) return false;
  const targetFields = to.child_types;
  return (
    from.child_types.length !== targetFields.length ||
    from.child_types.some(({ first: name, second: type }, index) => {
      const field = targetFields[index];
      const isRenamed = name && field?.first && name.toLowerCase() !== field.first.toLowerCase();
      return isRenamed || hasOtherFieldNames(type, field?.second);
    })
  );
}

/**
 * DuckDB moves an aggregate that reads only the outer query's columns to that query, and GoogleSQL does not. The
 * subquery is then correlated on the aggregate's output, which the plan names `#[aggregate_index.position]`.
 */
function checkAggregateScopes(nodes: PlanNode[]): void {
  const aggregateIndexes = new Set(nodes.flatMap(({ aggregate_index: index }) => index?.toString() ?? []));
  if (nodes.some(({ alias = "" }) => aggregateIndexes.has(/^#\[(\d+)\.\d+\]$/.exec(alias)?.[1] ?? "")))
    throw unsupported("an aggregate in a subquery that reads only columns of the outer query");
}
