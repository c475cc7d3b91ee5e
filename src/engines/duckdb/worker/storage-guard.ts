import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { Refusal } from "../../../jobs/errors.js";
import { MIB } from "../../../memory.js";
import { policySource, quotaError } from "../../../quotas/wording.js";
import { getAvailableBytes, getDirectorySize, getFairShare } from "../../../volume.js";
import type { StorageLimit } from "../../engine.js";
import { CATALOG, SPILL_DIR } from "../files.js";
import { isAtLimit, measureStorage, type StorageUse } from "../storage.js";
import { addsNoData } from "./script.js";
import type { Session } from "./session.js";

const CHECK_INTERVAL_MS = 20;
/** Twice the size at which DuckDB empties its log by itself. */
const USUAL_LOG_BYTES = 32 * MIB;
const USED_BYTES_SQL = `SELECT (used_blocks * block_size)::DOUBLE FROM system.main.pragma_database_size()
  WHERE database_name = '${CATALOG}'`;

/** Keeps one project's database within its storage quota, and its temporary files out of the volume's reserve. */
export class StorageGuard {
  /** The running jobs. One that may add data has the database's use at its start. */
  private readonly sessions = new Map<Session, StorageUse | undefined>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly directory: string) {}

  /** Runs `action`, and stops its session if it takes more room than the project has. */
  async watch<Result>(session: Session, action: () => Promise<Result>): Promise<Result> {
    if (this.sessions.size === 0) this.timer = setInterval(() => this.checkGrowth(), CHECK_INTERVAL_MS);
    this.sessions.set(session, undefined);
    try {
      return await action();
    } finally {
      this.sessions.delete(session);
      if (this.sessions.size === 0) clearInterval(this.timer);
    }
  }

  /** Throws if the session's job may add data to a database that is at its limit. Call it inside `watch`. */
  async admitWrite(session: Session): Promise<void> {
    const { connection, task } = session;
    let use = measureStorage(this.directory, task.storageLimit);
    if (isAtLimit(use)) {
      if (task.spec.destinationTable === undefined && (await addsNoData(connection, task.spec.query))) return;
      if (!(await hasFreeBlocks(connection, use))) {
        // The blocks of dropped tables and deleted rows become free only at a checkpoint.
        await connection.run("CHECKPOINT").catch(() => undefined);
        use = measureStorage(this.directory, task.storageLimit);
        if (!(await hasFreeBlocks(connection, use))) throw createStorageRefusal(use, task.storageLimit);
      }
    }
    this.sessions.set(session, use);
  }

  private checkGrowth(): void {
    const spillBytes = getDirectorySize(join(this.directory, SPILL_DIR));
    const isSpillTooLarge =
      spillBytes > 0 && spillBytes > getFairShare(spillBytes, getAvailableBytes(this.directory));
    for (const [session, initialUse] of this.sessions) {
      const { storageLimit } = session.task;
      const use = initialUse && measureStorage(this.directory, storageLimit);
      if (use && hasOutgrown(use, initialUse)) session.fail(createStorageRefusal(use, storageLimit));
      else if (isSpillTooLarge) session.fail(new Refusal("resourcesExceeded", SPILL_MESSAGE));
    }
  }
}

const SPILL_MESSAGE =
  "Resources exceeded during query execution: the project's temporary files need more than half of the data volume's free space.";

/** A file that was over the limit at the start has free blocks, and may stay that large. */
function hasOutgrown({ databaseBytes, logBytes, limitBytes }: StorageUse, initial: StorageUse): boolean {
  const excessLogBytes = Math.max(0, logBytes - initial.logBytes - USUAL_LOG_BYTES);
  return databaseBytes + excessLogBytes > Math.max(limitBytes, initial.databaseBytes);
}

/** DuckDB reuses the free blocks of its file, and returns only those at the end to the volume. */
async function hasFreeBlocks(connection: DuckDBConnection, use: StorageUse): Promise<boolean> {
  const usedBytes = Number((await connection.runAndReadAll(USED_BYTES_SQL)).value(0, 0));
  return usedBytes + use.logBytes < use.limitBytes;
}

function createStorageRefusal({ limitBytes, availableBytes }: StorageUse, limit?: StorageLimit): Refusal {
  if (limit ? limitBytes < limit.bytes : availableBytes <= 0) {
    const message = "Resources exceeded: the data volume is full. Drop tables, or ask an admin to expand it.";
    return new Refusal("resourcesExceeded", message);
  }
  const source = policySource(limit?.policy) ?? "the data volume's free space";
  const { reason, message } = quotaError({ quota: "storageBytes", subject: {}, limit: limitBytes, source });
  return new Refusal(reason, message);
}
