import type { Logger } from "pino";
import { LineLog } from "../line-log.js";
import { type QuotaName, QUOTAS } from "./catalogue.js";
import type { Reading } from "./limiters.js";
import type { Subject } from "./quota.js";

const FORMAT_VERSION = 1;
const SAVE_DELAY_MS = 250;

/** One subject's use of one quota. */
export interface Account extends Reading {
  quota: QuotaName;
  subject: Subject;
}

/** Long-term use on disk: a line for each change, of which an account's last counts. */
export class Ledger {
  private readonly unsaved = new Set<Account>();
  private readonly file: LineLog;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly path: string,
    private readonly log: Logger,
    everyAccount: () => Account[],
  ) {
    this.file = new LineLog(path, FORMAT_VERSION, everyAccount);
  }

  /** Oldest first. */
  read(): Account[] {
    const lines = this.file.read();
    const accounts = lines.filter(isAccount);
    const skipped = lines.length - accounts.length;
    if (skipped > 0) this.log.warn({ path: this.path, skipped }, "some lines of quota use cannot be read");
    return accounts;
  }

  changed(account: Account): void {
    this.unsaved.add(account);
    this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref();
  }

  /** On a full disk the quotas still hold, from memory, and the next change saves them all. */
  save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.unsaved.size === 0) return;
    try {
      this.file.append([...this.unsaved]);
    } catch (error) {
      this.log.error({ err: error, path: this.path }, "cannot save the use of quotas");
      return;
    }
    this.unsaved.clear();
  }
}

function isAccount(value: unknown): value is Account {
  const { quota = "", subject, used, at } = (value ?? {}) as Partial<Account>;
  return (
    Object.hasOwn(QUOTAS, quota) && subject !== undefined && Number.isFinite(used) && Number.isFinite(at)
  );
}
