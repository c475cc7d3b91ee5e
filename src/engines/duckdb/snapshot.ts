import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { foldersIn, ifPresent, syncPath } from "../../disk.js";
import { DATABASE_FILE, HEADER_BYTES, LOG_FILE } from "./files.js";
import { prepareDataDir, PROJECTS_DIR } from "./layout.js";
import type { OpenDatabases } from "./open-databases.js";

const TRIES_BEFORE_PAUSE = 3;
const MAX_TRIES = 100;
const RETRY_MS = 100;

export interface SnapshotOptions {
  /** Lets it hold back the jobs of a database that keeps changing. Left out: it can only try again. */
  databases?: OpenDatabases;
  /** Called after each database. */
  copied?: () => Promise<void>;
}

/** Copies every project's database, each as it was at one moment. */
export async function snapshot(
  dataDir: string,
  destination: string,
  { databases, copied }: SnapshotOptions,
): Promise<void> {
  prepareDataDir(destination);
  for (const name of await foldersIn(join(dataDir, PROJECTS_DIR))) {
    for (const uid of await foldersIn(join(dataDir, PROJECTS_DIR, name))) {
      const [from, to] = [join(dataDir, PROJECTS_DIR, name, uid), join(destination, PROJECTS_DIR, name, uid)];
      if (!existsSync(join(from, DATABASE_FILE))) continue;
      const insist = (): Promise<boolean> => copy(from, to, MAX_TRIES);
      const whole =
        (await copy(from, to, TRIES_BEFORE_PAUSE)) ||
        (await (databases?.whilePaused(from, insist) ?? insist()));
      if (!whole)
        throw new Error(`The database of project ${name} changed too often to be copied. Try again.`);
      await copied?.();
    }
  }
}

/**
 * Between checkpoints DuckDB only appends to its log and writes to free blocks. So the log, and then
 * the file, are what a crash would have left, provided that no checkpoint began or ended meanwhile.
 */
async function copy(from: string, to: string, tries: number): Promise<boolean> {
  await mkdir(to, { recursive: true });
  for (let tried = 0; tried < tries; tried++) {
    const before = await checkpointOf(from);
    if (before) {
      await rm(join(to, LOG_FILE), { force: true });
      await ifPresent(copyDurably(from, to, LOG_FILE));
      await copyDurably(from, to, DATABASE_FILE);
      if ((await checkpointOf(from))?.equals(before)) return true;
    }
    await sleep(RETRY_MS);
  }
  return false;
}

async function copyDurably(from: string, to: string, name: string): Promise<void> {
  await copyFile(join(from, name), join(to, name), constants.COPYFILE_FICLONE);
  await syncPath(join(to, name));
}

/** The file's headers, or nothing during a checkpoint, when commits go to a second log. */
async function checkpointOf(dir: string): Promise<Buffer | undefined> {
  const file = await open(join(dir, DATABASE_FILE));
  const { buffer } = await file
    .read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0)
    .finally(() => file.close());
  const logs = (await readdir(dir)).filter((name) => name.includes(".wal") && name !== LOG_FILE);
  return logs.length === 0 ? buffer : undefined;
}
