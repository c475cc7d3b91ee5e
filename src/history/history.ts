import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Logger } from "pino";
import type { Failed } from "../engines/engine.js";
import { linesOfFile } from "../lines.js";
import { memoryBudget, MIB } from "../memory.js";
import { DAY_MS } from "../time.js";
import { getAvailableBytes } from "../volume.js";
import type { WorkerLost } from "../workers/worker-process.js";
import { type Answer, failureOf } from "./answer.js";
import { LIVE_FILE, type Reading } from "./reads/job-source.js";
import type { ExportRequest, JobPage, ProjectSummary } from "./reads/lists.js";
import { type LiveNeeds, writeLive } from "./reads/live-file.js";
import { type ListRequest, liveOnPage, tokenOf } from "./reads/paging.js";
import { type Reader, ReaderPool } from "./reads/reader-pool.js";
import { type Series, SERIES_FIELDS, type SeriesRequest } from "./reads/series.js";
import { type JobField, type JobRecord, type ProjectRef, toLine } from "./record.js";
import { RecordBudget } from "./record-budget.js";
import { AppendQueue } from "./store/append-queue.js";
import { checkFormat, copyHistory } from "./store/files.js";
import { WriterProcess } from "./store/writer-process.js";
import type { QueryContext, QueryResult } from "./views/context.js";
import { resolveViews } from "./views/resolve.js";

export interface HistoryOptions {
  log: Logger;
  retentionDays?: number;
  /** The data directory's lock, which the writer then holds for as long as it lives. */
  lockFd?: number;
  limits?: Partial<HistoryLimits>;
}

/** What a read may draw on beside the history. */
export interface ReadOptions {
  /** Jobs that history may not hold yet. One that it does hold counts once. */
  live?: Iterable<JobRecord>;
  /** Who asks. Callers take turns. */
  user?: string;
  now?: number;
  signal?: AbortSignal;
}

/** All but `readers` and `logBytes` bind each read. */
export interface HistoryLimits {
  /** Processes. Queries and look-ups have half each, or share the only one. */
  readers: number;
  timeoutMs: number;
  threads: number;
  memoryBytes: number;
  /** What its process may take beside that. */
  overheadBytes: number;
  spillBytes: number;
  resultBytes: number;
  logBytes: number;
}

/** Each thread takes 32 MiB for each scan of JSON, and a read has up to three. */
const BUFFERS_FOR_TWO_THREADS_MB = 192;

export function defaultLimits({ readers } = memoryBudget()): HistoryLimits {
  return {
    readers: readers.count,
    timeoutMs: 30_000,
    threads: readers.buffersMb < BUFFERS_FOR_TWO_THREADS_MB ? 1 : 2,
    memoryBytes: readers.buffersMb * MIB,
    overheadBytes: (readers.eachMb - readers.buffersMb) * MIB,
    spillBytes: 2048 * MIB,
    resultBytes: 16 * MIB,
    logBytes: 8 * MIB,
  };
}

type Read<Value> = (worker: Reader, reading: Reading) => Promise<Answer<Value> | WorkerLost>;

const MAX_FOUND = 20;

/**
 * Every finished job, once. One process writes, and others read its files without it. Methods other
 * than `query` reject when they fail, with a `Refusal` if the cause is one to tell the caller.
 */
export class History {
  private readonly writer: WriterProcess;
  private readonly budget = new RecordBudget(() => getAvailableBytes(dirname(this.dir)));
  private readonly appends: AppendQueue;
  private readonly lookups: ReaderPool;
  private readonly queries: ReaderPool;

  private constructor(
    private readonly dir: string,
    private readonly retentionMs: number,
    private readonly limits: HistoryLimits,
    { log, lockFd }: HistoryOptions,
  ) {
    const inherit = lockFd === undefined ? [] : [lockFd];
    this.writer = new WriterProcess({ dir, retentionMs, logBytes: limits.logBytes }, { log, inherit });
    this.appends = new AppendQueue((lines) => this.writer.ask((worker) => worker.call("append", lines)));
    const pool = { ...limits, atOnce: Math.ceil(limits.readers / 2) };
    this.lookups = new ReaderPool(pool, log);
    this.queries = limits.readers > 1 ? new ReaderPool(pool, log) : this.lookups;
  }

  /** The caller sees to it that only one process has the directory open. */
  static async open(dir: string, options: HistoryOptions): Promise<History> {
    const { retentionDays = 180, limits } = options;
    if (!(retentionDays > 0 && Number.isFinite(retentionDays))) {
      throw new Error(`The history's retention must be a number of days above 0, not ${retentionDays}.`);
    }
    const history = new History(
      resolve(dir),
      retentionDays * DAY_MS,
      { ...defaultLimits(), ...limits },
      options,
    );
    await checkFormat(history.dir);
    // A full volume might not let the directory be made again.
    await mkdir(history.scratch, { recursive: true });
    for (const name of await readdir(history.scratch))
      await rm(join(history.scratch, name), { recursive: true });
    await history.writer.open();
    return history;
  }

  /** The processes that it has now, the writer's first. */
  get pids(): number[] {
    return [...new Set([this.writer.pid ?? [], this.lookups.pids, this.queries.pids].flat())];
  }

  /**
   * Resolves once the record is durable, which takes up to 200 ms when busy: append many before awaiting
   * any. Of two with one uid the first stays, so after a rejection try again.
   */
  append(record: JobRecord): Promise<void> {
    if (record.state !== "DONE" || !Number.isFinite(record.creationTime)) {
      return Promise.reject(
        new Error(`History takes only DONE jobs with a creation time, unlike ${record.name}.`),
      );
    }
    return this.appends.add(toLine(this.budget.fitRecord(record)));
  }

  /** The uids that it lacks. Calls made at about the same time share one scan. */
  missing(uids: string[]): Promise<string[]> {
    return this.writer.ask((worker) => worker.call("missing", uids));
  }

  /** The last jobs of this name in this very namespace, newest first, whole and with their previews. */
  find({ name: project, uid: projectUid }: ProjectRef, name: string): Promise<JobRecord[]> {
    return this.writer.ask((worker) => worker.call("find", { project, projectUid, name, limit: MAX_FOUND }));
  }

  /** Newest first, with no previews and only the first 4,096 characters of each query. */
  async list(request: ListRequest, options: ReadOptions = {}): Promise<JobPage> {
    const { live, since } = liveOnPage(options.live ?? [], request);
    const page = await this.read(this.lookups, { ...options, live, filter: request }, (worker, reading) =>
      worker.call("list", { reading, request: { ...request, from: since ?? request.from } }),
    );
    if (since === undefined || page.nextPageToken) return page;
    // Jobs that ended meanwhile have left the page short, though older ones are still to come.
    return { ...page, nextPageToken: tokenOf({ creationTime: since, uid: "" }) };
  }

  /** All the records of a time range, oldest first, cut as `list` cuts them. */
  async *records<Field extends JobField = JobField>(
    request: ExportRequest<Field>,
    options: ReadOptions = {},
  ): AsyncGenerator<Pick<JobRecord, Field>> {
    const outDir = await mkdtemp(join(this.scratch, "export-"));
    const path = join(outDir, "records.jsonl");
    try {
      await this.read(
        this.lookups,
        { ...options, filter: request, fields: request.fields },
        (worker, reading) => worker.call("export", { reading, request: { ...request, path } }),
      );
      for await (const line of linesOfFile(path)) yield JSON.parse(line) as JobRecord;
    } finally {
      await rm(outDir, { recursive: true, force: true });
    }
  }

  /** Every project that has jobs here, those of namespaces that are gone included. */
  projects(): Promise<ProjectSummary[]> {
    return this.read(this.lookups, { filter: { projects: [] } }, (worker, reading) =>
      worker.call("projects", { reading, request: {} }),
    );
  }

  series(request: SeriesRequest, options: ReadOptions = {}): Promise<Series> {
    return this.read(
      this.lookups,
      { ...options, filter: request, fields: SERIES_FIELDS },
      (worker, reading) => worker.call("series", { reading, request }),
    );
  }

  /** Runs GoogleSQL over the INFORMATION_SCHEMA views. It gives every row or fails, and never rejects. */
  async query(sql: string, context: QueryContext, signal?: AbortSignal): Promise<QueryResult | Failed> {
    try {
      const request = { ...resolveViews(sql, context), resultBytes: this.limits.resultBytes };
      const projects = request.tables.some((table) => "jobs" in table) ? context.visible : [];
      const options = {
        user: context.user,
        now: context.now,
        live: context.live,
        filter: { projects },
        signal,
      };
      return await this.read(this.queries, options, (worker, reading) =>
        worker.call("query", { reading, request }),
      );
    } catch (error) {
      return failureOf(error);
    }
  }

  /** Copies at least all that was appended before the call into a new or empty directory, for `open`. */
  async snapshot(destinationDir: string): Promise<void> {
    await this.appends.drained();
    await copyHistory(this.dir, destinationDir);
  }

  /** Writes what is unsent, and ends its processes. */
  async close(): Promise<void> {
    await Promise.all([this.lookups.close(), this.queries.close(), this.appends.drained()]);
    await this.writer.close();
  }

  private get scratch(): string {
    return join(this.dir, "scratch");
  }

  private read<Value>(pool: ReaderPool, options: ReadOptions & LiveNeeds, read: Read<Value>): Promise<Value> {
    const { threads, memoryBytes, spillBytes } = this.limits;
    const task = async (worker: Reader): Promise<Answer<Value> | WorkerLost> => {
      const root = await mkdtemp(join(this.scratch, "read-"));
      try {
        // A locked DuckDB may still open what is in its spill directory, so the jobs lie beside that.
        const [scratch, spill] = [join(root, "jobs"), { dir: join(root, "spill"), bytes: spillBytes }];
        await mkdir(scratch);
        const liveSince = await writeLive(join(scratch, LIVE_FILE), options.live ?? [], options);
        const now = Math.floor(options.now ?? Date.now());
        const cutoff = Math.floor(now - this.retentionMs);
        const limits = { threads, memoryBytes, spill };
        return await read(worker, { dir: this.dir, scratch, now, cutoff, liveSince, limits });
      } finally {
        await rm(root, { recursive: true, force: true });
      }
    };
    return pool.run(options.user ?? "", task, options.signal);
  }
}
