import type { Logger } from "pino";
import { type JobError, jobError } from "../jobs/errors.js";
import type { Millis } from "../scheduler/configuration.js";
import { type Amounts, type QuotaName, QUOTAS } from "./catalogue.js";
import { type Account, Ledger } from "./ledger.js";
import { isLongTerm, timeToFree, usedAt } from "./limiters.js";
import type { Limits } from "./limits.js";
import type { Subject } from "./quota.js";
import { tableId } from "./tables.js";
import { type Breach, pausedWords, policySource, quotaError } from "./wording.js";

/** Accounts that have nothing in use are dropped whenever their number has doubled beyond this. */
const MIN_SWEEP_SIZE = 1024;
/** A smaller difference between the two clocks comes from reading them one after the other. */
const MIN_CLOCK_STEP_MS = 250;

export interface Exceeded {
  quota: QuotaName;
  error: JobError;
  /** Left out: waiting alone does not help. */
  retryAfterMs?: Millis;
}

export interface QuotasOptions {
  /** Without a project: those of the organization. */
  limitsOf(project: string | undefined): Limits;
  /** When the project came to be. Earlier use was another's, of the same name. */
  createdAt?(project: string): Millis | undefined;
  /** Where long-term use is kept. */
  path: string;
  log: Logger;
  /** The time of day, by which calendar quotas start anew and use is stored. */
  now: () => Millis;
  /** The clock by which rates refill. Default: `performance.now`. */
  monotonicNow?: () => Millis;
}

const refills = ({ quota }: Account): boolean => QUOTAS[quota].limiter.kind === "refilling";

const entriesOf = (amounts: Amounts): [QuotaName, number][] =>
  Object.entries(amounts) as [QuotaName, number][];

/** Who has used how much of each quota. Every method is synchronous, so no two callers pass one check. */
export class Quotas {
  readonly monotonicNow: () => Millis;
  private readonly accounts = new Map<string, Account>();
  private readonly ledger: Ledger;
  private sweepAt = MIN_SWEEP_SIZE;
  private clockOffset: Millis;

  constructor(private readonly options: QuotasOptions) {
    this.monotonicNow = options.monotonicNow ?? (() => performance.now());
    const now = options.now();
    this.clockOffset = now - this.monotonicNow();
    this.ledger = new Ledger(options.path, options.log, () =>
      [...this.accounts.values()].filter(({ quota }) => isLongTerm(QUOTAS[quota].limiter)),
    );
    for (const account of this.ledger.read()) {
      if (refills(account)) account.at = Math.min(account.at, now);
      this.accounts.set(this.keyOf(account.quota, account.subject), account);
    }
  }

  /** Returns the time of day. When that has stepped, refilling accounts move with it, so the step refills nothing and delays nothing. */
  now(): Millis {
    const now = this.options.now();
    const stepMs = now - this.monotonicNow() - this.clockOffset;
    if (Math.abs(stepMs) < MIN_CLOCK_STEP_MS) return now;
    this.clockOffset += stepMs;
    for (const account of this.accounts.values()) if (refills(account)) account.at += Math.round(stepMs);
    return now;
  }

  limitsOf(project: string | undefined): Limits {
    return this.options.limitsOf(project);
  }

  /** The error for work that cannot wait out a pause, as a job does. */
  paused(project: string): JobError | undefined {
    const { pausedBy } = this.limitsOf(project);
    return pausedBy
      ? jobError("quotaExceeded", `Quota exceeded: ${pausedWords(project, pausedBy)}.`)
      : undefined;
  }

  /** Takes all of the amounts, or none. */
  charge(subject: Subject, amounts: Amounts): Exceeded | undefined {
    const exceeded = this.check(subject, amounts);
    if (exceeded) return exceeded;
    if (this.add(subject, amounts, 1)) this.ledger.save();
    return undefined;
  }

  /** Takes nothing. An amount of 0 asks whether anything is left. */
  check(subject: Subject, amounts: Amounts): Exceeded | undefined {
    const { values } = this.limitsOf(subject.project);
    for (const [quota, amount] of entriesOf(amounts)) {
      const limit = values[quota];
      if (limit === Infinity) continue;
      const { limiter } = QUOTAS[quota];
      if (limiter.kind === "size") {
        if (amount > limit) return this.exceeded(quota, subject, { amount });
        continue;
      }
      const used = this.used(quota, subject);
      const excess = used + Math.max(1, amount) - limit;
      if (excess <= 0) continue;
      const retryAfterMs =
        Math.max(1, amount) > limit ? undefined : timeToFree(limiter, excess, limit, this.now());
      return this.exceeded(quota, subject, { amount, used, retryAfterMs });
    }
    return undefined;
  }

  /** The same as a check for amounts of 0, and far cheaper while nothing is in use. */
  checkLeft(subject: Subject, quotas: readonly QuotaName[]): Exceeded | undefined {
    const { values } = this.limitsOf(subject.project);
    const spent = quotas.find(
      (quota) => values[quota] < Infinity && this.used(quota, subject) + 1 > values[quota],
    );
    return spent && this.check(subject, { [spent]: 0 });
  }

  /** For use that is known only afterwards. It can go past the limit, and is then paid off first. */
  record(subject: Subject, amounts: Amounts): void {
    this.add(subject, amounts, 1);
  }

  /** Gives back what was charged: a request has ended, or work was not done after all. */
  release(subject: Subject, amounts: Amounts, chargedAt?: Millis): void {
    this.add(subject, amounts, -1, chargedAt);
  }

  /** Adds differences of either sign to an earlier charge. */
  correct(subject: Subject, differences: Amounts, chargedAt?: Millis): void {
    this.add(subject, differences, 1, chargedAt);
  }

  used(quota: QuotaName, subject: Subject): number {
    const account = this.accounts.get(this.keyOf(quota, subject));
    return account ? this.usedOf(account) : 0;
  }

  /** The refusal for a limit that someone else keeps the count of. */
  exceeded(quota: QuotaName, subject: Subject, details: Partial<Breach> = {}): Exceeded {
    const { values, setBy } = this.limitsOf(subject.project);
    const breach = { quota, subject, limit: values[quota], source: policySource(setBy[quota]), ...details };
    return { quota, error: quotaError(breach), retryAfterMs: breach.retryAfterMs };
  }

  /** Those with something in use, as of now. */
  inUse(): Account[] {
    const at = this.now();
    const current = Array.from(this.accounts.values(), (account) => ({
      ...account,
      used: this.usedOf(account),
      at,
    }));
    return current.filter(({ used }) => used > 0);
  }

  /** Stores at once what would otherwise be stored in a moment. */
  save(): void {
    this.ledger.save();
  }

  /** True if long-term use has changed. */
  private add(subject: Subject, amounts: Amounts, sign: 1 | -1, chargedAt?: Millis): boolean {
    let lasting = false;
    for (const [quota, amount] of entriesOf(amounts)) {
      const { limiter } = QUOTAS[quota];
      if (limiter.kind === "size" || amount === 0) continue;
      // What was charged before midnight is not taken from the new day's use.
      const lapsed =
        chargedAt !== undefined &&
        limiter.kind === "calendar" &&
        usedAt(limiter, { used: 1, at: chargedAt }, 0, this.now()) === 0;
      if (lapsed && sign * amount < 0) continue;
      const account = this.accountOf(quota, subject);
      account.used = Math.max(0, this.usedOf(account) + sign * amount);
      const now = this.now();
      account.at = Math.max(account.at, now);
      if (!isLongTerm(limiter)) continue;
      this.ledger.changed(account);
      lasting = true;
    }
    return lasting;
  }

  private usedOf(account: Account): number {
    const { quota, subject } = account;
    if (this.isPredecessors(account)) return 0;
    return usedAt(QUOTAS[quota].limiter, account, this.limitsOf(subject.project).values[quota], this.now());
  }

  private isPredecessors({ quota, subject: { project }, at }: Account): boolean {
    if (project === undefined || !QUOTAS[quota].per.includes("project")) return false;
    const createdAt = this.options.createdAt?.(project) ?? 0;
    // That time is from another clock, which may be ahead.
    return at < createdAt && createdAt <= this.now();
  }

  private accountOf(quota: QuotaName, subject: Subject): Account {
    const key = this.keyOf(quota, subject);
    const known = this.accounts.get(key);
    if (known) return known;
    if (this.accounts.size >= this.sweepAt) this.sweep();
    const parts = QUOTAS[quota].per.map((part) => [part, partOf(subject, part)] as const);
    const account = {
      quota,
      subject: { project: subject.project, ...Object.fromEntries(parts) },
      used: 0,
      at: 0,
    };
    this.accounts.set(key, account);
    return account;
  }

  /** A user's budget spans the projects that have the same limit for it, so naming others gains nothing. */
  private keyOf(quota: QuotaName, subject: Subject): string {
    const { per, limiter } = QUOTAS[quota];
    let key: string = quota;
    for (const part of per) key += `\0${partOf(subject, part)}`;
    if (limiter.kind !== "refilling" || per.includes("project")) return key;
    return `${key}\0${this.limitsOf(subject.project).values[quota]}`;
  }

  private sweep(): void {
    for (const [key, account] of this.accounts) if (this.usedOf(account) === 0) this.accounts.delete(key);
    this.sweepAt = Math.max(MIN_SWEEP_SIZE, 2 * this.accounts.size);
  }
}

function partOf(subject: Subject, part: keyof Subject): string {
  const value = subject[part] ?? "";
  return part === "table" ? tableId(value) : value;
}
