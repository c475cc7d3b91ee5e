import { ERROR_CODES } from "../../src/jobs/errors.js";
import { QUOTA_NAMES, type QuotaName, QUOTAS } from "../../src/quotas/catalogue.js";
import { MEASURES } from "../../src/quotas/measures.js";
import type { Limiter, Measure } from "../../src/quotas/quota.js";
import { describeDefault } from "../../src/quotas/wording.js";
import { code, table } from "./reference.js";

const ENGINES = { duckdb: "DuckDB", postgres: "PostgreSQL", trino: "Trino" } as const;
const HOW = { measured: "Enforced", estimated: "Estimated", never: "Not enforced" } as const;
const MEASURE_TITLES: Record<Measure, string> = {
  bytes: "Bytes processed",
  spill: "Spill",
  partitions: "Partitions",
  storage: "Storage",
};

const RECOVERY: Record<Limiter["kind"], string> = {
  refilling: "It refills gradually.",
  calendar: "It starts anew at midnight UTC.",
  atOnce: "There is room again when one ends.",
  queue: "There is room again when one moves on.",
  size: "Waiting does not help.",
};

const INTRODUCTION = `# Quotas

A quota's error starts with BigQuery's message, so search this page for it. The rest of the error names the limit, the
policy that set it, when to retry and a remedy. \`fairslot quota\` shows a project's use, and a
[QuotaPolicy](../tasks/set-quotas.md) changes any limit or turns it off.

| Reason | Means | A QueryJob | The REST API |
| --- | --- | --- | --- |
| \`rateLimitExceeded\` | short-term: retry in seconds, with backoff | waits as \`PENDING\` and says why | refuses |
| any other | long-term, or a bound on one job | ends \`DONE\` with the error | refuses |

A job is charged when it gets its place, before any of its SQL runs. A dry run is never charged. Use that lasts a day or
more is kept in the data directory, and survives a restart or a kill; shorter rates start afresh, and so does a namespace that is created again. A job that a crash makes
run again can be charged its bytes again.

A table is known by its name as written, in any letter case and with or without the schema \`main\` or \`public\`. Two
projects that write one table each have its limits to themselves. In a script of several statements, UPDATE, DELETE and
MERGE take their turn in the DML queue, and each of the first 100 CREATE TABLE AS counts toward \`tableModificationsPerDay\`,
unless its table is temporary. The rates of table updates never hold a script, and statements inside a function or a \`DO\` block
count toward no table's limit.`;

const ESTIMATES = `## What each engine measures

Bytes are estimated by a dry run before the job, when the job or a QuotaPolicy sets a limit on them. The estimate is
reserved, and replaced by the measured figure if the engine has one. A job that fails costs nothing; one that is stopped
costs its estimate. With no limit set there is no dry run, so the default daily limit counts only Trino's bytes, after
each job.

On DuckDB and PostgreSQL, a statement that cannot be planned ahead, such as one that reads a table which its script makes,
counts all of each existing table that it names, also through a view that the script makes. Rows that a function makes or reads inside its own body are not seen. On
Trino a job can have no estimate: \`maximumBytesBilled\` then refuses it, and under a daily or monthly limit such jobs run
one at a time.

\`fairslot quota\` and a QuotaPolicy's \`status.notEnforced\` name each limit that an engine does not enforce.`;

export function quotasPage(): string {
  const overview = QUOTA_NAMES.map((name) => {
    const { per, reason } = QUOTAS[name];
    return [
      `[${code(name)}](#${name.toLowerCase()})`,
      describeDefault(name),
      per.join(", "),
      `${code(reason)}, ${ERROR_CODES[reason]}`,
    ];
  });
  return [
    INTRODUCTION,
    table(["Limit", "Default", "For each", "Error"], overview),
    ESTIMATES,
    ...(Object.keys(MEASURE_TITLES) as Measure[]).flatMap(measureSection),
    "## The limits",
    ...QUOTA_NAMES.flatMap(quotaSection),
  ].join("\n\n");
}

function measureSection(measure: Measure): string[] {
  const items = Object.entries(ENGINES).map(([dialect, title]) => {
    const { how, text } = MEASURES[dialect as keyof typeof ENGINES][measure];
    return `- **${title}.** ${HOW[how]}. ${text}`;
  });
  return [`### ${MEASURE_TITLES[measure]}`, items.join("\n")];
}

function quotaSection(name: QuotaName): string[] {
  const { what, message, limiter, remedy, notes } = QUOTAS[name];
  const recovery =
    limiter.kind === "calendar" && limiter.period === "month"
      ? "It starts anew each month, in UTC."
      : RECOVERY[limiter.kind];
  return [
    `### ${name}`,
    `> ${message.replace(/\{(\w+)\}/g, (_, field: string) => field.toUpperCase())}`,
    [`${what}.`, notes, recovery, remedy].filter(Boolean).join(" "),
  ];
}
