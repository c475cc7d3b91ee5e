import { type JobError, jobError } from "../jobs/errors.js";
import type { Millis } from "../scheduler/configuration.js";
import { HOUR_MS, SECOND_MS } from "../time.js";
import { type QuotaName, QUOTAS } from "./catalogue.js";
import type { Quota, Subject } from "./quota.js";

/** What ran into a limit. */
export interface Breach {
  quota: QuotaName;
  subject: Subject;
  limit: number;
  /** What sets the limit, in words. Left out: it is the default, or not known. */
  source?: string;
  amount?: number;
  used?: number;
  retryAfterMs?: Millis;
}

const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const BYTE_UNITS = [
  ["TiB", 2 ** 40],
  ["TB", 1e12],
  ["GiB", 2 ** 30],
  ["GB", 1e9],
  ["MiB", 2 ** 20],
  ["MB", 1e6],
  ["KiB", 2 ** 10],
  ["kB", 1e3],
] as const;
const TIME_UNITS = [
  ["h", HOUR_MS],
  ["min", 60 * SECOND_MS],
  ["s", SECOND_MS],
] as const;

/** In the unit that it was most likely written in. */
function formatBytes(bytes: number): string {
  const fitting = BYTE_UNITS.filter(([, size]) => bytes >= size);
  const exact = fitting.slice(0, 2).find(([, size]) => (bytes * 10) % size === 0);
  const [unit, size] = exact ?? fitting[0] ?? ["bytes", 1];
  return `${NUMBERS.format(bytes / size)} ${unit}`;
}

function formatDuration(ms: Millis): string {
  const [unit, size] = TIME_UNITS.find(([, each]) => ms >= each) ?? ["ms", 1];
  return `${NUMBERS.format(Math.ceil((10 * ms) / size) / 10)} ${unit}`;
}

export function formatAmount(amount: number, unit: Quota["unit"]): string {
  if (unit === "ms") return formatDuration(amount);
  const whole = Math.ceil(amount);
  if (unit === "bytes") return formatBytes(whole);
  return `${NUMBERS.format(whole)} ${whole === 1 ? unit.slice(0, -1) : unit}`;
}

/** `5 operations in 10 s`, say. */
export function formatLimit(quota: QuotaName, limit: number): string {
  if (limit === Infinity) return "unlimited";
  const { limiter, unit } = QUOTAS[quota];
  const amount = formatAmount(limit, unit);
  if (limiter.kind === "refilling") return `${amount} in ${formatDuration(limiter.periodMs)}`;
  return limiter.kind === "calendar" ? `${amount} a ${limiter.period}` : amount;
}

export function describeDefault(quota: QuotaName): string {
  return QUOTAS[quota].defaultText ?? formatLimit(quota, QUOTAS[quota].limit);
}

export const policySource = (policy: string | undefined): string | undefined =>
  policy === undefined ? undefined : `QuotaPolicy "${policy}"`;

/** BigQuery's message, then which limit it was, when to retry, and a remedy. */
export function quotaError(breach: Breach): JobError {
  const { quota, subject, limit, source, amount, retryAfterMs } = breach;
  const { reason, message, remedy, per } = QUOTAS[quota];
  const fields: Record<string, string | number | undefined> = { ...subject, limit, amount };
  const table = per.includes("table") && !message.includes("{table}") ? ` for table ${subject.table}` : "";
  const sentences = [
    message.replace(/\{(\w+)\}/g, (_, field: string) => String(fields[field] ?? "")),
    `The limit ${quota} is ${formatLimit(quota, limit)}${table}${source ? `, set by ${source}` : ""}${useOf(breach)}.`,
    retryAfterMs === undefined ? "" : `Retry in ${formatDuration(retryAfterMs)}.`,
    remedy,
  ];
  return jobError(reason, sentences.filter(Boolean).join(" "));
}

/** The quota of an error that `quotaError` made. */
export function quotaNamedIn({
  reason,
  message,
}: {
  reason: string;
  message: string;
}): QuotaName | undefined {
  const name = /The limit (\w+) is /.exec(message)?.[1] as QuotaName | undefined;
  return name && Object.hasOwn(QUOTAS, name) && QUOTAS[name].reason === reason ? name : undefined;
}

function useOf({ quota, limit, used, amount }: Breach): string {
  if (used === undefined || !amount) return "";
  const { unit } = QUOTAS[quota];
  const needs = `this needs ${formatAmount(amount, unit)}`;
  return amount > limit
    ? `; ${needs}, so waiting will not help`
    : `; ${needs}, with ${formatAmount(used, unit)} used`;
}

export const pausedWords = (project: string, policy: string): string =>
  `project "${project}" is paused by QuotaPolicy "${policy}"`;
