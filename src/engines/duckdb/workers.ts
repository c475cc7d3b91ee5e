import { clamp } from "../../memory.js";
import { type WorkerOptions, WorkerProcess } from "../../workers/worker-process.js";
import type { EngineContext } from "../engine.js";
import { type Limits, MAX_CONCURRENCY } from "./limits.js";
import type { DuckDbApi } from "./worker/main.js";

/** Each running statement holds a thread of libuv's pool. These are for opening and closing. */
const SPARE_THREADS = 16;
const MIN_JOBS = 48;

export class Worker extends WorkerProcess<DuckDbApi> {
  /** `maxJobs` sizes its thread pool, which cannot grow and whose threads count toward a pod's limit on processes. */
  constructor(
    readonly maxJobs: number,
    options: Pick<WorkerOptions, "log" | "settings" | "inherit">,
  ) {
    super({
      ...options,
      module: new URL("./worker/main.js", import.meta.url),
      env: { TZ: "UTC", UV_THREADPOOL_SIZE: String(maxJobs + SPARE_THREADS), MALLOC_ARENA_MAX: "4" },
      execArgv: ["--max-semi-space-size=2"],
    });
  }
}

/** The worker processes. Each holds one project's database at a time, so no project's job can end another's. */
export class Workers {
  private readonly all = new Set<Worker>();
  /** Those that hold no database, most recently used last. */
  private idle: Worker[] = [];

  constructor(
    private readonly limits: Limits,
    private readonly context: EngineContext,
    private readonly onEnd: (worker: Worker) => void,
    private readonly lockFd?: number,
  ) {}

  get pids(): number[] {
    return [...this.all].flatMap(({ alive, pid }) => (alive ? (pid ?? []) : []));
  }

  acquire(): Worker {
    for (const worker of this.idle) if (this.isTooSmall(worker)) void worker.stop();
    this.idle = this.idle.filter(({ alive }) => alive);
    return this.idle.pop() ?? this.start();
  }

  /** Whether the engine's concurrency has risen above what the worker was started for. */
  isTooSmall({ maxJobs }: Worker): boolean {
    return maxJobs < Math.min(this.concurrency, MAX_CONCURRENCY);
  }

  release(worker: Worker): void {
    if (worker.alive) this.idle.push(worker);
  }

  /** Stops idle workers until `keptCount` are left. */
  stopIdle(keptCount: number): void {
    for (const worker of this.idle.splice(0, this.idle.length - Math.max(0, keptCount))) void worker.stop();
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.all, (worker) => worker.stop()));
  }

  private get concurrency(): number {
    return this.context.getConcurrency?.() ?? MAX_CONCURRENCY;
  }

  private start(): Worker {
    const worker = new Worker(clamp(2 * this.concurrency, MIN_JOBS, MAX_CONCURRENCY), {
      log: this.context.log,
      settings: this.limits,
      inherit: this.lockFd === undefined ? [] : [this.lockFd],
    });
    this.all.add(worker);
    void worker.ended.then(() => {
      this.all.delete(worker);
      this.idle = this.idle.filter((other) => other !== worker);
      this.onEnd(worker);
    });
    return worker;
  }
}
