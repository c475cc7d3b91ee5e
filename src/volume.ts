import { readdirSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { clamp, MIB } from "./memory.js";

const RESERVE = { share: 0.05, minBytes: 32 * MIB, maxBytes: 2048 * MIB };

/**
 * Returns the free bytes of the volume that holds `path`, less the reserve that only history and statements that
 * free space may use. Negative once the reserve is in use.
 */
export function getAvailableBytes(path: string): number {
  const { blocks, bavail, bsize } = statfsSync(path);
  return bavail * bsize - clamp(blocks * bsize * RESERVE.share, RESERVE.minBytes, RESERVE.maxBytes);
}

/**
 * Returns the size to which something of one project that holds `usedBytes` may grow: until it is as large as
 * what remains available. So however many projects grow, the largest is refused first and a small one has room.
 */
export function getFairShare(usedBytes: number, availableBytes: number): number {
  return Math.max(0, Math.floor((usedBytes + availableBytes) / 2));
}

/** Returns 0 for a directory, and for a file that does not exist. */
export function getFileSize(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : 0;
}

/** Returns the total size of the files directly in `directory`, which need not exist. */
export function getDirectorySize(directory: string): number {
  try {
    return readdirSync(directory).reduce((sum, name) => sum + getFileSize(join(directory, name)), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return 0;
    throw error;
  }
}
