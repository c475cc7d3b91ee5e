import type { Failed, Lost } from "../engine.js";
import type { Worker, Workers } from "./workers.js";

export interface OpenDatabase {
  dir: string;
  worker: Worker;
  threads: number;
  spillBytes?: number;
  /** A job has run into that limit, so a higher one is worth reopening for. */
  outOfSpill?: boolean;
  /** Gives nothing once it is open. */
  opening: Promise<Failed | Lost | undefined>;
  /** Of its marker table, once that has been looked at. */
  epoch?: string;
  /** Oldest first. */
  leases: Set<Lease>;
  lastUse: { endedAt: number; tookMs: number };
  /** It takes no more work, and closes when it is idle. */
  retired?: boolean;
  closing?: Promise<void>;
}

export interface Lease {
  database: OpenDatabase;
  since: number;
}

interface Waiter {
  dir: string;
  threads?: number;
  spillBytes?: number;
  since: number;
  resolve: (lease?: Lease) => void;
}

interface Hooks {
  beforeClose: (database: OpenDatabase) => Promise<void>;
}

const MAX_WAIT_MS = 5000;
/** After this long, a busy database is left to drain for a project that has none. */
const STARVING_MS = 1000;
const IDLE_CLOSE_MS = 5 * 60_000;
/** Reopening costs more than a short job, so a stream of those keeps the threads that it has. */
const RETHREAD = { afterIdleMs: 1000, afterJobMs: 250 };

/** Which projects' databases are open, and in which worker. None is ever open in two. */
export class OpenDatabases {
  private readonly open = new Map<string, OpenDatabase>();
  private readonly paused = new Set<string>();
  private waiters: Waiter[] = [];
  private wake?: NodeJS.Timeout;
  private closed = false;
  private readonly sweep = setInterval(() => this.closeIdle(), IDLE_CLOSE_MS / 5).unref();

  constructor(
    private readonly workers: Workers,
    public limit: number,
    private readonly hooks: Hooks,
  ) {}

  /** Gives nothing if no database could be closed for it in time. */
  acquire(dir: string, threads?: number, spillBytes?: number): Promise<Lease | undefined> {
    return new Promise((resolve) => {
      this.waiters.push({ dir, threads, spillBytes, since: performance.now(), resolve });
      this.serve();
    });
  }

  release(lease: Lease): void {
    const { database } = lease;
    const now = performance.now();
    database.leases.delete(lease);
    database.lastUse = { endedAt: now, tookMs: now - lease.since };
    if (database.retired && database.leases.size === 0) void this.shut(database);
    this.serve();
  }

  /** Returns undefined unless the project's worker is too small for the engine's concurrency, and has no thread left. */
  getMaxJobsIfFull(dir: string): number | undefined {
    const { worker, leases } = this.open.get(dir) ?? {};
    return worker && leases && leases.size >= worker.maxJobs && this.workers.isTooSmall(worker)
      ? worker.maxJobs
      : undefined;
  }

  /** Keeps new work from a project while `action` runs. */
  async whilePaused<Result>(dir: string, action: () => Promise<Result>): Promise<Result> {
    this.paused.add(dir);
    try {
      return await action();
    } finally {
      this.paused.delete(dir);
      this.serve();
    }
  }

  /** Closes those that are idle, so that they reopen with no log to replay. */
  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.sweep);
    this.serve();
    await Promise.all(this.idle().map((database) => this.shut(database)));
  }

  private serve(): void {
    if (this.waiters.length === 0) return;
    const now = performance.now();
    const draining = this.makeRoom(now);
    this.waiters = this.waiters.filter((waiter) => {
      const held = this.closed || this.paused.has(waiter.dir) || waiter.dir === draining?.dir;
      const lease = held ? undefined : this.lease(waiter, now);
      const answered = lease !== undefined || this.closed || now - waiter.since > MAX_WAIT_MS;
      if (answered) waiter.resolve(lease);
      return !answered;
    });
    if (this.waiters.length === 0) return;
    this.wake ??= setTimeout(() => {
      this.wake = undefined;
      this.serve();
    }, STARVING_MS / 4);
  }

  /** Closes idle databases for projects that need a place. Gives a busy one to drain, if that is not enough. */
  private makeRoom(now: number): OpenDatabase | undefined {
    const homeless = this.waiters.filter(({ dir }) => !this.open.has(dir));
    if (!homeless[0]) return undefined;
    const staying = [...this.open.values()].filter(({ closing }) => !closing);
    const excess = staying.length + new Set(homeless.map(({ dir }) => dir)).size - this.limit;
    if (excess <= 0) return undefined;
    const idle = this.idle()
      .filter(({ closing }) => !closing)
      .slice(0, excess);
    for (const database of idle) void this.shut(database);
    if (idle.length > 0 || now - homeless[0].since < STARVING_MS) return undefined;
    // The one whose jobs are youngest is likely to drain first.
    const busySince = ({ leases }: OpenDatabase): number => leases.values().next().value?.since ?? now;
    return staying.sort((a, b) => busySince(b) - busySince(a))[0];
  }

  private lease({ dir, threads, spillBytes }: Waiter, now: number): Lease | undefined {
    const database = this.open.get(dir) ?? this.tryOpen(dir, threads ?? 1, spillBytes);
    if (!database || database.retired || !database.worker.alive) return undefined;
    if (this.workers.isTooSmall(database.worker) && database.leases.size === 0) void this.shut(database);
    if (database.closing || this.getMaxJobsIfFull(dir) !== undefined) return undefined;
    const { endedAt, tookMs } = database.lastUse;
    const worthReopening =
      now - endedAt > RETHREAD.afterIdleMs || tookMs > RETHREAD.afterJobMs || database.outOfSpill;
    const differs = threads !== database.threads || spillBytes !== database.spillBytes;
    const tighter = (spillBytes ?? Infinity) < (database.spillBytes ?? Infinity);
    if (threads !== undefined && database.leases.size === 0 && (tighter || (differs && worthReopening))) {
      void this.shut(database);
      return undefined;
    }
    const lease = { database, since: now };
    database.leases.add(lease);
    return lease;
  }

  private tryOpen(dir: string, threads: number, spillBytes?: number): OpenDatabase | undefined {
    if (this.open.size >= this.limit) return undefined;
    const worker = this.workers.acquire();
    const opening = worker.call("open", { dir, threads, spillBytes });
    const lastUse = { endedAt: performance.now(), tookMs: 0 };
    const database: OpenDatabase = { dir, worker, threads, spillBytes, opening, leases: new Set(), lastUse };
    this.open.set(dir, database);
    return database;
  }

  /** A worker's files are free once it is gone. */
  dropAllOf(worker: Worker): void {
    for (const database of this.open.values()) {
      if (database.worker === worker) this.open.delete(database.dir);
    }
    this.serve();
  }

  private shut(database: OpenDatabase): Promise<void> {
    database.retired = true;
    return (database.closing ??= (async () => {
      if (!(await database.opening)) await this.hooks.beforeClose(database);
      if ((await database.worker.call("close", undefined)) === true) this.workers.release(database.worker);
      else await database.worker.stop();
      if (this.open.get(database.dir) === database) this.open.delete(database.dir);
      this.workers.stopIdle(this.limit - this.open.size);
      this.serve();
    })());
  }

  /** Longest idle first. */
  private idle(): OpenDatabase[] {
    return [...this.open.values()]
      .filter(({ leases }) => leases.size === 0)
      .sort((a, b) => a.lastUse.endedAt - b.lastUse.endedAt);
  }

  private closeIdle(): void {
    for (const database of this.idle()) {
      if (performance.now() - database.lastUse.endedAt > IDLE_CLOSE_MS) void this.shut(database);
    }
    this.workers.stopIdle(1);
  }
}
