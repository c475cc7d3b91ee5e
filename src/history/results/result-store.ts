import { mkdir, readdir, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Logger } from "pino";
import { PARTIAL } from "../../disk.js";
import { type Failed, failed, type ResultTarget, type StoredResult } from "../../engines/engine.js";
import { getAvailableBytes, getFairShare } from "../../volume.js";
import { type JobRecord, type ProjectRef, RESULT_LIFE_MS, timeSpan } from "../record.js";
import { JobResult } from "./job-result.js";
import { describeLostRows, LOST_IN_INTERRUPTION } from "./lost-rows.js";

export interface ResultStoreOptions {
  log: Logger;
  maxBytesPerProject?: number;
  now?: () => number;
}

interface Kept {
  bytes: number;
  expiry: number;
}

const DEFAULT_MAX_BYTES_PER_PROJECT = 2 ** 30;
/** So that the limit bounds the number of files too: ext4 has one inode for this many bytes. */
const MIN_FILE_BYTES = 16 * 1024;
const VOLUME_CACHE_MS = 100;

/** A directory of their own makes it cheap to sum the project's unfinished results. */
const getPartialPath = (path: string): string => join(dirname(path) + PARTIAL, basename(path) + PARTIAL);

/** The files of results that outgrow their previews. The directory is the only record of them. */
export class ResultStore {
  /** Each project's directory, with its files by path, oldest first. */
  private readonly projects = new Map<string, { bytes: number; files: Map<string, Kept> }>();
  private timer?: NodeJS.Timeout;
  private volume = { measuredAt: -Infinity, availableBytes: 0 };

  private constructor(
    private readonly dir: string,
    private readonly options: Required<ResultStoreOptions>,
  ) {}

  /** Call it before any job runs: it removes unfinished files. */
  static async open(dir: string, options: ResultStoreOptions): Promise<ResultStore> {
    const { log, maxBytesPerProject = DEFAULT_MAX_BYTES_PER_PROJECT, now = Date.now } = options;
    const store = new ResultStore(resolve(dir), { log, maxBytesPerProject, now });
    await mkdir(dir, { recursive: true, mode: 0o700 });
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      if (entry.isDirectory()) await store.adopt(join(store.dir, entry.name));
    }
    await store.sweep();
    return store;
  }

  pathFor(project: ProjectRef, jobUid: string): string {
    return join(
      this.dir,
      encodeURIComponent(`${project.name}_${project.uid}`),
      `${encodeURIComponent(jobUid)}.jsonl`,
    );
  }

  /** For `Work.results`. Older results give way, so the project's running jobs share its whole limit. */
  targetFor(project: ProjectRef, jobUid: string): ResultTarget {
    const path = this.pathFor(project, jobUid);
    return { path, partialPath: getPartialPath(path), maxBytes: this.getLimit(dirname(path)) };
  }

  /** Takes over a job's file, given `Done.result`, and removes the project's oldest to make room. Never rejects. */
  async keep(project: ProjectRef, jobUid: string, result: StoredResult | undefined): Promise<void> {
    if (!result?.complete) return;
    const path = this.pathFor(project, jobUid);
    this.count(path, { bytes: result.bytes, expiry: this.options.now() + RESULT_LIFE_MS });
    this.timer ??= this.sweepIn(RESULT_LIFE_MS);
    await this.trim(dirname(path), Math.max(this.getLimit(dirname(path)), result.bytes, MIN_FILE_BYTES));
  }

  /** Removes what a lost worker may have left. Never rejects. */
  async discard(project: ProjectRef, jobUid: string): Promise<void> {
    const path = this.pathFor(project, jobUid);
    await Promise.all([path, path + PARTIAL, getPartialPath(path)].map((each) => this.remove(each)));
  }

  /** A finished job's whole result, from its file or its preview, or why that cannot be had. */
  async read(record: JobRecord): Promise<JobResult | Failed> {
    const { name, preview, result } = record;
    if (record.state !== "DONE")
      return failed("invalid", `Job ${name} is ${record.state}, and has no result yet.`);
    if (record.error) return { kind: "failed", error: record.error };
    if (preview && !preview.truncated) return JobResult.ofRows(preview.columns, preview.rows);
    const gone = (cause: string): Failed => failed("notFound", describeLostRows(name, cause));
    const isCounted = record.statistics.totalRows !== undefined;
    if (result?.complete === false && !isCounted) return gone(LOST_IN_INTERRUPTION);
    // A load, copy or extract counts rows, and gives none.
    if (record.jobType !== "QUERY" || (!preview && !isCounted)) return JobResult.ofRows([], []);
    if (timeSpan(record).last + RESULT_LIFE_MS <= this.options.now())
      return gone("expired 24 hours after it ended");
    const path = this.pathFor({ name: record.project, uid: record.projectUid }, record.uid);
    const limit = `the ${this.getLimit(dirname(path))} bytes that the project has for results`;
    if (result?.complete === false) {
      const advice = "Select less, or write it to a destinationTable.";
      return failed(
        "responseTooLarge",
        `${describeLostRows(name, `outgrew ${limit}, alone or with those of its other running jobs`)} ${advice}`,
      );
    }
    return (
      (await JobResult.ofFile(path, record)) ?? gone(`is not kept: it, or newer results, outgrew ${limit}`)
    );
  }

  /** Removes what has expired, and sleeps until more will have. */
  async sweep(): Promise<void> {
    for (const projectDir of this.projects.keys())
      await this.trim(projectDir, this.options.maxBytesPerProject);
    let next = Infinity;
    for (const { files } of this.projects.values())
      next = Math.min(next, files.values().next().value?.expiry ?? next);
    clearTimeout(this.timer);
    this.timer = next === Infinity ? undefined : this.sweepIn(next - this.options.now());
  }

  close(): void {
    clearTimeout(this.timer);
    this.projects.clear();
  }

  private sweepIn(delay: number): NodeJS.Timeout {
    return setTimeout(() => void this.sweep(), Math.min(delay, RESULT_LIFE_MS)).unref();
  }

  private async adopt(projectDir: string): Promise<void> {
    const paths = (await readdir(projectDir)).map((name) => join(projectDir, name));
    if (paths.length === 0) return rmdir(projectDir);
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
    for (const { path, stats } of files.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)) {
      if (path.endsWith(PARTIAL)) await this.remove(path);
      else this.count(path, { bytes: stats.size, expiry: stats.mtimeMs + RESULT_LIFE_MS });
    }
  }

  /** A project's kept results and those being written each get half of its fair share of the volume. */
  private getLimit(projectDir: string): number {
    const now = performance.now();
    if (now - this.volume.measuredAt > VOLUME_CACHE_MS)
      this.volume = { measuredAt: now, availableBytes: getAvailableBytes(dirname(this.dir)) };
    const share = getFairShare(this.projects.get(projectDir)?.bytes ?? 0, this.volume.availableBytes);
    return Math.min(this.options.maxBytesPerProject, Math.floor(share / 2));
  }

  private count(path: string, { bytes, expiry }: Kept): void {
    const kept = { bytes: Math.max(bytes, MIN_FILE_BYTES), expiry };
    this.forget(path);
    const project = this.projects.getOrInsertComputed(dirname(path), () => ({ bytes: 0, files: new Map() }));
    project.bytes += kept.bytes;
    project.files.set(path, kept);
  }

  private forget(path: string): void {
    const project = this.projects.get(dirname(path));
    if (!project) return;
    project.bytes -= project.files.get(path)?.bytes ?? 0;
    project.files.delete(path);
    if (project.files.size === 0) this.projects.delete(dirname(path));
  }

  private async trim(projectDir: string, maxBytes: number): Promise<void> {
    const project = this.projects.get(projectDir) ?? { bytes: 0, files: [] };
    const removals: Promise<void>[] = [];
    for (const [path, { expiry }] of project.files) {
      if (project.bytes <= maxBytes && expiry > this.options.now()) break;
      removals.push(this.remove(path));
    }
    await Promise.all(removals);
  }

  private async remove(path: string): Promise<void> {
    this.forget(path);
    await rm(path, { force: true }).catch((error: unknown) => {
      this.options.log.warn({ err: error, path }, "Could not remove a result file.");
    });
  }
}
