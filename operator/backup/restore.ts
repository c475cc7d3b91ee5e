import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Logger } from "pino";
import { filesUnder, ifPresent, removeFolder, syncPath } from "../../src/disk.js";
import { DATABASE_FILE } from "../../src/engines/duckdb/files.js";
import { checkFormat, list, logPath } from "../../src/history/store/files.js";
import { Refusal } from "../../src/jobs/errors.js";
import { LAYOUT } from "../data-directory.js";
import { ADOPTIONS_FILE, Adoptions, storeAdoptions } from "./adoptions.js";
import { readArchive } from "./archive.js";
import { EXPECTED_JOBS_FILE } from "./expected-jobs.js";
import { FOLDERS, SCRATCH } from "./format.js";

const PARTS = [...FOLDERS, LAYOUT.streaming, LAYOUT.journal, EXPECTED_JOBS_FILE, ADOPTIONS_FILE];
/** A whole backup, unpacked. It takes the second name once the old data is out of its way. */
const STAGED = "restore-staged";
const MOVING = "restore-moving";

export interface Staged {
  id: string;
  createdAt: string;
  /** Where the data that is there now will be kept, in the data directory. */
  keptIn?: string;
}

const asideOf = (id: string): string => `replaced-${id}`;

export async function checkRestorable(dataDir: string, replace: boolean): Promise<void> {
  if (existsSync(join(dataDir, STAGED))) {
    throw new Refusal("duplicate", "Another backup is waiting to be restored. Restart the operator first.");
  }
  if (!replace && (await holdsData(dataDir))) {
    throw new Refusal(
      "duplicate",
      "The data directory already holds databases or history. Add --replace to move them aside.",
    );
  }
}

/** Unpacks and checks a backup beside the data, which it leaves alone. The next leader puts it in place. */
export async function stageRestore(
  dataDir: string,
  bytes: AsyncIterable<Buffer>,
  replace: boolean,
): Promise<Staged> {
  await checkRestorable(dataDir, replace);
  await mkdir(join(dataDir, SCRATCH), { recursive: true, mode: 0o700 });
  const dir = await mkdtemp(join(dataDir, SCRATCH, "restore-"));
  try {
    const folders = new Set<string>();
    const { createdAt, files, projects } = await readArchive(bytes, async ({ name, mtime }, data) => {
      const path = join(dir, name);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      for (let folder = dirname(path); folder.startsWith(dir); folder = dirname(folder)) folders.add(folder);
      await pipeline(data, createWriteStream(path, { flags: "wx", flush: true }));
      // A result expires by the time of its file.
      await utimes(path, mtime, mtime);
    });
    if ((await filesUnder(dir)).length !== files)
      throw new Error("An operator started meanwhile. Try again.");
    for (const folder of folders) await syncPath(folder);
    await checkFormat(join(dir, LAYOUT.history));
    const restored = { id: randomUUID().slice(0, 8), at: Date.now() };
    await storeAdoptions(dir, {
      restored,
      adopted: [],
      awaited: projects.map(({ name, uid }) => [name, uid]),
    });
    await checkRestorable(dataDir, replace);
    await rename(dir, join(dataDir, STAGED));
    await syncPath(dataDir);
    return {
      id: restored.id,
      createdAt,
      keptIn: (await holdsData(dataDir)) ? asideOf(restored.id) : undefined,
    };
  } finally {
    await removeFolder(dir);
  }
}

/** Call it with the data locked and not yet open. After a crash at any step, the next call goes on from there. */
export async function finishRestore(dataDir: string, log: Logger): Promise<void> {
  await removeFolder(join(dataDir, SCRATCH));
  const [staged, moving] = [join(dataDir, STAGED), join(dataDir, MOVING)];
  if (existsSync(staged)) {
    const aside = join(dataDir, asideOf((await Adoptions.read(staged)).restored?.id ?? ""));
    await mkdir(aside, { recursive: true, mode: 0o700 });
    await moveParts(dataDir, aside);
    if (await holdsData(aside)) log.warn({ directory: aside }, "Moved the earlier data aside");
    else await removeFolder(aside);
    await rename(staged, moving);
  }
  if (!existsSync(moving)) return;
  await moveParts(moving, dataDir);
  await removeFolder(moving);
  log.info("Restored a backup");
}

async function moveParts(from: string, to: string): Promise<void> {
  for (const part of PARTS) await ifPresent(rename(join(from, part), join(to, part)));
  await Promise.all([syncPath(from), syncPath(to)]);
}

async function holdsData(dataDir: string): Promise<boolean> {
  if ((await filesUnder(join(dataDir, LAYOUT.engines))).some((file) => file.endsWith(DATABASE_FILE)))
    return true;
  const history = join(dataDir, LAYOUT.history);
  const { segments = [], logs = [] } = (await ifPresent(list(history))) ?? {};
  const stats = await Promise.all(logs.map((number) => ifPresent(stat(logPath(history, number)))));
  // A log that has gone has just become a segment.
  return segments.length > 0 || stats.some((log) => log?.size !== 0);
}
