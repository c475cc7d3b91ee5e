import { quoteIdentifier } from "../quote.js";
import { destinationNotEmpty } from "../server/job-script.js";
import { quoteTableName, type TableName } from "../table-name.js";
import { Halt, type Job, type Statement } from "./job.js";
import type { Page } from "./query.js";
import { withoutRows } from "./statements.js";
import { checkNotRenamed, planSwap, swapTable } from "./table-swap.js";

/** Puts a query's rows in a table, as the job's writeDisposition says. */
export async function writeDestination(job: Job, query: Statement, name: TableName): Promise<Page> {
  const table = quoteTableName(name);
  const { work, trace } = job.context;
  const disposition = work.spec.writeDisposition ?? "WRITE_EMPTY";
  const rowLimit = disposition === "WRITE_EMPTY" ? 1 : 0;
  const checkTable = async (): Promise<boolean> => {
    const page = await job.sendUnless(/^TABLE_NOT_FOUND$/, {
      text: `SELECT 1 FROM ${table} LIMIT ${rowLimit}`,
    });
    if (page?.data?.length) throw new Halt(destinationNotEmpty(work));
    return page !== undefined;
  };

  // The first check keeps a project that has no access to the table from taking its lock.
  let exists = await checkTable();
  if (!exists || disposition !== "WRITE_APPEND") {
    await job.lockTable(name);
    exists = await checkTable();
  }
  if (!exists) {
    await checkNotRenamed(job, name);
    return job.send(addPrefix(`CREATE TABLE ${table} AS`, query));
  }
  if (disposition === "WRITE_TRUNCATE") {
    const replaced = await job.sendUnless(
      /^NOT_SUPPORTED$/,
      addPrefix(`CREATE OR REPLACE TABLE ${table} AS`, query),
    );
    return replaced ?? swapTable(job, planSwap(name, trace), query);
  }
  const { columns = [] } = await job.send(withoutRows(query));
  const columnList = columns.map((column) => quoteIdentifier(column.name)).join(", ");
  return job.send(addPrefix(`INSERT INTO ${table} (${columnList})`, query));
}

/** On the statement's first line, so that errors keep their line numbers. */
function addPrefix(prefix: string, statement: Statement): Statement {
  return { ...statement, text: `${prefix} ${statement.text}` };
}
