import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { MIB } from "../src/memory.js";
import { LAYOUT } from "./data-directory.js";
import { pause } from "./kube/retry.js";

const BALLAST_BYTES = 16 * MIB;
const RELEASE_BELOW_BYTES = MIB;
const CREATE_ABOVE_BYTES = 3 * BALLAST_BYTES;
const CHECK_INTERVAL_MS = 1000;

/**
 * Keeps a file on the data volume, and deletes it when the volume is full. History and DROP then have room even
 * if something that no quota governs filled the volume. It never rejects.
 */
export async function updateBallast(dataDirectory: string, log: Logger): Promise<void> {
  const path = join(dataDirectory, LAYOUT.ballast);
  try {
    const { bavail, bsize } = await statfs(dataDirectory);
    const freeBytes = bavail * bsize;
    if (!existsSync(path)) {
      // Random, so that a compressing file system stores it in full.
      if (freeBytes > CREATE_ABOVE_BYTES) await writeFile(path, randomBytes(BALLAST_BYTES));
    } else if (freeBytes < RELEASE_BELOW_BYTES) {
      await rm(path);
      log.warn({ directory: dataDirectory }, "The data volume is full. Drop tables, or expand it.");
    }
  } catch (error) {
    log.debug({ err: error, path }, "Cannot update the ballast file");
  }
}

export async function maintainBallast(
  dataDirectory: string,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  for (;;) {
    await pause(CHECK_INTERVAL_MS, signal);
    if (signal.aborted) return;
    await updateBallast(dataDirectory, log);
  }
}
