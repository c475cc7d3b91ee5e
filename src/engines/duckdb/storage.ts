import { join } from "node:path";
import { getAvailableBytes, getFairShare, getFileSize } from "../../volume.js";
import type { StorageLimit } from "../engine.js";
import { DATABASE_FILE, LOG_FILE } from "./files.js";

export interface StorageUse {
  /** Of the database file alone. */
  databaseBytes: number;
  logBytes: number;
  /** The quota `storageBytes`, as far as the volume has room for it. */
  limitBytes: number;
  availableBytes: number;
}

/** Measures the database in `directory` against its quota. Without `limit` it has its fair share of the volume. */
export function measureStorage(directory: string, limit: StorageLimit | undefined): StorageUse {
  const databaseBytes = getFileSize(join(directory, DATABASE_FILE));
  const logBytes = getFileSize(join(directory, LOG_FILE));
  const availableBytes = getAvailableBytes(directory);
  const usedBytes = databaseBytes + logBytes;
  const limitBytes = limit
    ? Math.min(limit.bytes, usedBytes + availableBytes)
    : getFairShare(usedBytes, availableBytes);
  return { databaseBytes, logBytes, limitBytes, availableBytes };
}

export function isAtLimit({ databaseBytes, logBytes, limitBytes }: StorageUse): boolean {
  return databaseBytes + logBytes >= limitBytes;
}
