import { hash } from "node:crypto";
import { failed } from "../engine.js";
import { quoteIdentifier } from "../quote.js";
import { quoteTableName, type TableName } from "../table-name.js";
import { NO_SUCH_TABLE } from "./errors.js";
import { Halt, type Job, type Statement } from "./job.js";
import type { Page } from "./query.js";

/** The quoted names of a destination, of the table that replaces it, and of its old rows meanwhile. */
export interface Swap {
  table: string;
  replacement: string;
  backup: string;
}

const getBackupPrefix = ({ table }: TableName): string =>
  `fairslot_old_${hash("sha256", table.toLowerCase()).slice(0, 8)}`;

/** Throws if an interrupted swap has renamed the missing table: a new one of its name would strand those rows. */
export async function checkNotRenamed(job: Job, name: TableName): Promise<void> {
  const from = name.schema === undefined ? "" : ` FROM ${quoteIdentifier(name.schema)}`;
  const page = await job.sendUnless(/^PERMISSION_DENIED$/, {
    text: `SHOW TABLES${from} LIKE '${getBackupPrefix(name)}%'`,
  });
  const [table] = (page?.data?.[0] ?? []) as string[];
  if (table === undefined) return;
  const names = { table: quoteTableName(name), backup: quoteTableName({ ...name, table }) };
  const message = `Nothing was written: another job's WRITE_TRUNCATE of the table was interrupted. ${describeBackup(names)}`;
  throw new Halt(failed("invalid", message));
}

/** The names follow from the attempt's trace, so that another operator can find the tables. */
export function planSwap(name: TableName, trace: string): Swap {
  const suffix = trace.slice(-8);
  return {
    table: quoteTableName(name),
    replacement: quoteTableName({ ...name, table: `fairslot_new_${suffix}` }),
    backup: quoteTableName({ ...name, table: `${getBackupPrefix(name)}_${suffix}` }),
  };
}

/** Replaces a table on a connector that has no CREATE OR REPLACE. The old rows go only once the new are in place. */
export async function swapTable(job: Job, swap: Swap, query: Statement): Promise<Page> {
  const { table, replacement, backup } = swap;
  let page: Page;
  try {
    page = await job.send({ ...query, text: `CREATE TABLE ${replacement} AS ${query.text}`, isLast: false });
  } catch (error) {
    await job.tidy(`DROP TABLE IF EXISTS ${replacement}`);
    throw error;
  }
  try {
    await job.send({ text: renameTable(table, backup), unstoppable: true });
    await job.send({ text: renameTable(replacement, table), unstoppable: true, isLast: query.isLast });
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    const isReplaced = await finalizeSwap(job, swap).catch(() => {
      throw appendSentence(error, describeBackup(swap));
    });
    if (!isReplaced) throw error;
    return page;
  }
  await job.tidy(`DROP TABLE ${backup}`);
  return page;
}

/** Ends an interrupted swap with the table under its own name. Returns true if it is seen to hold the new rows. */
export async function finalizeSwap(job: Job, { table, replacement, backup }: Swap): Promise<boolean> {
  if (await tableExists(job, backup)) {
    if (!(await tableExists(job, replacement)) && (await tableExists(job, table))) {
      await job.tidy(`DROP TABLE ${backup}`);
      return true;
    }
    await job.send({ text: renameTable(backup, table), unstoppable: true });
  }
  await job.tidy(`DROP TABLE IF EXISTS ${replacement}`);
  return false;
}

export function describeBackup({ table, backup }: Pick<Swap, "table" | "backup">): string {
  return `If ${table} is missing, its rows are in ${backup}: restore them with ${renameTable(backup, table)}.`;
}

async function tableExists(job: Job, table: string): Promise<boolean> {
  const statement = { text: `SELECT 1 FROM ${table} LIMIT 0`, unstoppable: true };
  return (await job.sendUnless(NO_SUCH_TABLE, statement)) !== undefined;
}

function renameTable(from: string, to: string): string {
  return `ALTER TABLE ${from} RENAME TO ${to}`;
}

function appendSentence({ ending }: Halt, sentence: string): Halt {
  if (ending.kind === "failed")
    return new Halt(failed(ending.error.reason, `${ending.error.message}. ${sentence}`));
  return new Halt({
    kind: "lost",
    message: "message" in ending ? `${ending.message} ${sentence}` : sentence,
  });
}
