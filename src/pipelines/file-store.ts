import {
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProjectRef } from "../history/record.js";
import { Refusal } from "../jobs/errors.js";
import type { Quotas } from "../quotas/quotas.js";
import { DAY_MS, HOUR_MS } from "../time.js";
import { getAvailableBytes, getFairShare } from "../volume.js";

/** How long each kind of file stays once no live job has it. */
const LIFE_MS = { uploads: HOUR_MS, work: 0, extracts: DAY_MS };
type Area = keyof typeof LIFE_MS;

/** So that the budget bounds the number of files too. */
const LEAST_FILE_BYTES = 64 * 1024;
const SYNC_EVERY_MS = 100;

export interface JobRef {
  project: ProjectRef;
  name: string;
  uid: string;
}

const safe = (part: string): string => encodeURIComponent(part).replaceAll(".", "%2E") || "%";

/** The files of load and extract jobs on the operator's disk. Nothing of a tenant's is used as a path. */
export class FileStore {
  constructor(
    private readonly root: string,
    private readonly quotas: Quotas,
  ) {}

  /** Uploads come before their job, so they go by its name. */
  uploadPath({ project, name }: Omit<JobRef, "uid">, id: string): string {
    return join(this.pathOf(project, "uploads", name), safe(id));
  }

  extractPath({ project, uid }: Omit<JobRef, "name">): string {
    return this.pathOf(project, "extracts", uid);
  }

  /** An empty folder for one attempt. It is not the first if another has left its own behind. */
  async workFolder({ project, uid }: JobRef): Promise<{ folder: string; isFirst: boolean }> {
    const folder = this.pathOf(project, "work", uid);
    const isFirst = !existsSync(folder);
    await remove(folder);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return { folder, isFirst };
  }

  /** How many more bytes the project may put here. */
  room(project: ProjectRef): number {
    const limit = this.quotas.limitsOf(project.name).values.stagedFileBytes;
    const usedBytes = this.used(project);
    return Math.max(0, Math.min(limit, getFairShare(usedBytes, getAvailableBytes(this.root))) - usedBytes);
  }

  requireRoom(project: ProjectRef, bytes: number): void {
    const needed = Math.max(bytes, LEAST_FILE_BYTES);
    if (needed > this.room(project)) throw this.noRoom(project, needed);
  }

  /** Why `bytes` more do not fit. */
  noRoom(project: ProjectRef, bytes: number): Refusal {
    const { error } =
      this.quotas.check({ project: project.name }, { stagedFileBytes: this.used(project) + bytes }) ?? {};
    return error
      ? new Refusal(error.reason, error.message)
      : new Refusal(
          "resourcesExceeded",
          "The operator's disk has no room for the job's files. Try smaller ones.",
        );
  }

  /** Takes exactly `bytes`, or keeps nothing. */
  async receive(job: Omit<JobRef, "uid">, id: string, bytes: number, body: Readable): Promise<void> {
    const path = this.uploadPath(job, id);
    const partial = `${path}.partial`;
    // No await until the file has its full size, so that simultaneous uploads cannot all pass one check.
    this.requireRoom(job.project, bytes);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(partial, "", { flag: "wx" });
    try {
      truncateSync(partial, bytes);
      await writeDurably(partial, exactly(bytes, body));
      await rename(partial, path);
    } finally {
      await remove(partial);
    }
  }

  /** For a job that has ended. What cannot be removed now is swept later. */
  async release({ project, name, uid }: JobRef): Promise<void> {
    await Promise.allSettled([
      remove(this.pathOf(project, "uploads", name)),
      remove(this.pathOf(project, "work", uid)),
    ]);
  }

  /** Removes what has outlived its use: uploads for which no job came, say. */
  async sweep(live: () => Iterable<Pick<JobRef, "name" | "uid">>, now = Date.now()): Promise<void> {
    const inUse = (entry: string): boolean =>
      [...live()].some(({ name, uid }) => entry === safe(name) || entry === uid);
    for (const project of await entriesOf(this.root)) {
      for (const [area, lifeMs] of Object.entries(LIFE_MS)) {
        const folder = join(this.root, project, area);
        const entries = await entriesOf(folder);
        await Promise.allSettled(
          entries.map(async (entry) => {
            const { mtimeMs } = await stat(join(folder, entry));
            if (now - mtimeMs > lifeMs && !inUse(entry)) await remove(join(folder, entry));
          }),
        );
      }
    }
  }

  private pathOf({ uid }: ProjectRef, area: Area, entry: string): string {
    return join(this.root, safe(uid), area, safe(entry));
  }

  private used({ uid }: ProjectRef): number {
    const sizes = new Map<number, number>();
    const folder = join(this.root, safe(uid));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const add = (path: string): void => {
      try {
        const entry = statSync(path);
        // By inode, since a job's folder holds links to its uploads.
        sizes.set(entry.ino, entry.isFile() ? Math.max(entry.size, LEAST_FILE_BYTES) : 0);
        if (entry.isDirectory()) for (const name of readdirSync(path)) add(join(path, name));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
      }
    };
    add(folder);
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  }
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
const entriesOf = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** The disk works while the rest arrives, so that the last sync has little left to wait for. */
async function writeDurably(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const file = await open(path, "r+");
  const sink = createWriteStream(path, { flags: "r+", highWaterMark: 2 ** 22 });
  const written = pipeline(chunks, sink);
  async function keepSyncing(): Promise<void> {
    const ended = written.then(() => true);
    while (!(await Promise.race([ended, sleep(SYNC_EVERY_MS, false)]))) await file.datasync();
  }
  try {
    await Promise.all([written, keepSyncing()]);
    await file.sync();
  } finally {
    sink.destroy();
    await file.close();
  }
}

async function* exactly(bytes: number, body: Readable): AsyncGenerator<Buffer> {
  let received = 0;
  // The connection stays open for the refusal.
  for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((received += chunk.length) > bytes) break;
    yield chunk;
  }
  if (received !== bytes)
    throw new Refusal(
      "invalid",
      `The upload is not the ${bytes} bytes that were announced. Did the file change?`,
    );
}
