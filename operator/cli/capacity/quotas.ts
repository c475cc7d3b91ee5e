import { QUOTAS } from "../../../src/quotas/catalogue.js";
import type { ProjectQuotas, QuotaReport } from "../../../src/quotas/usage.js";
import { formatAmount, formatLimit, pausedWords } from "../../../src/quotas/wording.js";
import { type Cell, tableOf } from "../output/table.js";

const HEAD = ["QUOTA", "FOR", "USED", "LIMIT", "SET BY"];
/** A project can have thousands of tables. `--all` and JSON show every one. */
const BUSIEST = 5;

export async function describeQuotas(
  { project, pausedBy, quotas }: ProjectQuotas,
  all: boolean,
): Promise<string[]> {
  const shown = quotas.filter(({ setBy, uses }) => all || setBy !== undefined || uses.length > 0);
  const rows = shown.flatMap((report) => rowsOf(report, all ? Infinity : BUSIEST));
  const table =
    rows.length > 0
      ? await tableOf([HEAD, ...rows])
      : ["No use is counted, and every limit has its default. --all lists them."];
  const gaps = quotas.flatMap(({ quota, notEnforced }) =>
    notEnforced.map(({ engine, message }) => `${quota} is not enforced on engine "${engine}". ${message}`),
  );
  return [
    ...(pausedBy ? [`The ${pausedWords(project, pausedBy)}.`, ""] : []),
    ...table,
    ...(gaps.length > 0 ? ["", ...gaps] : []),
  ];
}

function rowsOf({ quota, limit, setBy, uses }: QuotaReport, most: number): Cell[][] {
  const defaultText = setBy === undefined ? QUOTAS[quota].defaultText : undefined;
  if (uses.length === 0)
    return [[quota, undefined, undefined, defaultText ?? formatLimit(quota, limit ?? Infinity), setBy]];
  return uses.slice(0, most).map((use) => {
    const subject = [use.engine, use.table, use.user, use.method].filter(Boolean).join(" ");
    const share = use.limit ? ` (${Math.round((100 * use.used) / use.limit)}%)` : "";
    const used = formatAmount(use.used, QUOTAS[quota].unit) + share;
    return [quota, subject || undefined, used, formatLimit(quota, use.limit ?? Infinity), setBy];
  });
}
