import { randomUUID } from "node:crypto";
import type { FastifyReply } from "fastify";
import type { Column } from "../../../../src/engines/engine.js";
import { quoteIdentifier } from "../../../../src/engines/quote.js";
import type { JobResult } from "../../../../src/history/results/job-result.js";
import { Refusal } from "../../../../src/jobs/errors.js";
import { FairCache } from "../../fair-cache.js";
import { onceClosed } from "../../request.js";
import { refuseIf } from "../route.js";
import { encodePage, type Paging, type RowPage } from "../rows.js";
import { isView } from "./dialects.js";
import { MAX_READ_BYTES, type Table } from "./table.js";
import type { Turns } from "./turns.js";

const MAX_SNAPSHOT_ROWS = 1_000_000;
/** For a table so wide that those are too large. */
const FALLBACK_ROWS = 1000;
const MAX_KEPT_BYTES = 4 * MAX_READ_BYTES;
const MIN_COUNTED_BYTES = 2 ** 20;
const IDLE_MS = 10 * 60_000;
/** The page after a snapshot's last, in a table that has more. */
const BEYOND = "beyond";

interface Snapshot {
  table: string;
  result: JobResult;
  totalRows: number;
  hasMore: boolean;
  bytes: number;
  discard: () => void;
}

export interface TablePage extends RowPage {
  columns: Column[];
  totalRows: number;
}

/** An engine gives a table's rows in no fixed order, so pages come from a copy that the first one makes. */
export class TableReader {
  private readonly snapshots = new FairCache<Snapshot>({
    maxBytes: MAX_KEPT_BYTES,
    getSize: ({ bytes }) => Math.max(bytes, MIN_COUNTED_BYTES),
    ttlMs: IDLE_MS,
    refreshOnRead: true,
    dispose: ({ discard }) => discard(),
  });

  constructor(private readonly turns: Turns) {}

  async readPage(
    reply: FastifyReply,
    table: Table,
    paging: Paging,
    selected: string[] = [],
  ): Promise<TablePage> {
    const {
      leader: { quotas },
      memory,
    } = reply.request;
    const project = table.project.name;
    const subject = { project };
    refuseIf(quotas.check(subject, { tabledataListBytesPerMinute: 0 }));
    const [id = "", pageToken] = (paging.pageToken || randomUUID()).split(".");
    if (id === BEYOND) throw tooLarge();
    if (!paging.pageToken)
      this.snapshots.set(
        project,
        id,
        await this.turns.take(table, () => snapshotOf(table, paging, selected)),
      );
    const snapshot = this.snapshots.get(project, id);
    if (snapshot?.table !== table.key) {
      throw new Refusal(
        "invalid",
        "The page token has expired, or is not this table's. Start again from the first page.",
      );
    }

    const { result, totalRows, hasMore } = snapshot;
    let page: RowPage | undefined;
    try {
      page = await encodePage(result, { ...paging, pageToken, startIndex: 0 }, memory);
    } finally {
      // Once a token is out, the client may ask for its page again.
      if (!paging.pageToken && !page?.pageToken) onceClosed(reply, () => this.snapshots.delete(project, id));
    }
    quotas.record(subject, { tabledataListBytesPerMinute: page.byteCount });
    const last = hasMore ? BEYOND : undefined;
    return {
      ...page,
      pageToken: page.pageToken ? `${id}.${page.pageToken}` : last,
      columns: result.columns,
      totalRows,
    };
  }
}

async function snapshotOf(
  table: Table,
  { startIndex = 0, maxResults }: Paging,
  selected: string[],
): Promise<Snapshot> {
  // A view's query could be of any cost, and would pass the queues by.
  if (await isView(table))
    throw new Refusal("invalid", `Cannot list a table of type VIEW. Query ${table.sqlName} instead.`);
  const columns = selected.length > 0 ? selectionOf(await table.columns(), selected) : "*";
  for (const limit of maxResults === 0
    ? [0]
    : [MAX_SNAPSHOT_ROWS, Math.min(maxResults ?? Infinity, FALLBACK_ROWS)]) {
    const query = `SELECT ${columns} FROM ${table.sqlName} OFFSET ${startIndex} LIMIT ${limit}`;
    const { result, bytes, discard } = await table.rows({ query });
    if (!result) continue;
    const sawEnd = result.totalRows < limit && (result.totalRows > 0 || startIndex === 0);
    const seen = startIndex + result.totalRows;
    const totalRows = sawEnd ? seen : await countRows(table, discard);
    return { table: table.key, result, totalRows, hasMore: limit > 0 && totalRows > seen, bytes, discard };
  }
  throw tooLarge();
}

async function countRows(table: Table, onFailure: () => void): Promise<number> {
  try {
    return Number((await table.lookUp({ query: `SELECT count(*) FROM ${table.sqlName}` }))[0]?.[0]);
  } catch (error) {
    onFailure();
    throw error;
  }
}

/** In the table's order, which is how clients read the rows. */
function selectionOf(columns: Column[], selected: string[]): string {
  const wanted = new Set(selected.map((name) => name.trim().toLowerCase()));
  const names = columns.map(({ name }) => name).filter((name) => wanted.has(name.toLowerCase()));
  for (const name of names) wanted.delete(name.toLowerCase());
  if (wanted.size > 0)
    throw new Refusal("invalid", `selectedFields: the table has no column ${[...wanted].join(", ")}.`);
  return names.map(quoteIdentifier).join(", ");
}

function tooLarge(): Refusal {
  const limits = `${MAX_SNAPSHOT_ROWS} rows or ${MAX_READ_BYTES / 2 ** 20} MiB, as far as the volume has room`;
  return new Refusal("responseTooLarge", `A table is listed up to ${limits}. Read this one with a query.`);
}
