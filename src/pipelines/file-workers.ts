import type { Logger } from "pino";
import { type Ending, failed, type Unavailable } from "../engines/engine.js";
import type { ProjectRef } from "../history/record.js";
import { memoryBudget, MIB } from "../memory.js";
import { OUT_OF_MEMORY } from "../workers/memory-limit.js";
import { WorkerProcess } from "../workers/worker-process.js";
import type { FileStore } from "./file-store.js";
import { WorkerPermits } from "./worker-permits.js";
import type { OutOfDisk } from "./worker/disk-limit.js";
import type { FileApi, OutOfMemory } from "./worker/main.js";

/** A worker that is told to stop gets this long to take back a half-sent object. */
const STOP_GRACE_MS = 5000;

/** The operator's variables that say how to reach the storage. No other is passed on (rule S4). */
const NETWORK_VARIABLE = /^(?:NODE_EXTRA_CA_CERTS|(?:HTTPS?|NO)_PROXY|(?:https?|no)_proxy)$/;

function getWorkerEnvironment(): Record<string, string> {
  const network = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    value && NETWORK_VARIABLE.test(name) ? [[name, value]] : [],
  );
  // The AWS SDK looks for ~/.aws. Without HOME it calls os.homedir(), which throws for a uid with no passwd entry.
  return { TZ: "UTC", MALLOC_ARENA_MAX: "2", HOME: "/nonexistent", ...Object.fromEntries(network) };
}

/** Ends a job's steps early. */
export class Halt extends Error {
  constructor(readonly ending: Ending | Unavailable) {
    super(ending.kind);
  }
}

type Answer<Method extends keyof FileApi> = Exclude<
  Awaited<ReturnType<FileApi[Method]>>,
  { kind: "failed" | "lost" | "outOfMemory" }
>;

/** Files are parsed and sent by a process for each call, a few at a time (rule S5). */
export class FileWorkers {
  private readonly permits: WorkerPermits;

  constructor(
    private readonly log: Logger,
    private readonly budget = memoryBudget().fileWorkers,
  ) {
    this.permits = new WorkerPermits(budget.count);
  }

  /** Throws a `Halt` unless it succeeds. The argument is made when the call's turn has come. */
  async call<Method extends keyof FileApi>(
    project: string,
    method: Method,
    argument: () => Parameters<FileApi[Method]>[0],
    signal: AbortSignal,
  ): Promise<Answer<Method>> {
    const answer = await this.inWorker(project, method, argument, signal);
    if (answer) return answer;
    // Whether the object is there must be looked into.
    if (method === "put") throw new Halt({ kind: "lost", message: "The worker ran out of memory." });
    throw new Halt(
      failed(
        "resourcesExceeded",
        `Resources exceeded: the rows are too wide for a file worker's ${this.budget.eachMb} MiB of memory. Use fewer columns or shorter values, or ask an admin to give the operator more memory.`,
      ),
    );
  }

  /** For a call that runs DuckDB. Each thread holds rows of its own, so what is too wide for several may fit one. */
  async inSandbox<Method extends "planLoad" | "explainLoad" | "writeExtract">(
    { project, files }: { project: ProjectRef; files: Pick<FileStore, "room" | "noRoom"> },
    method: Method,
    request: Omit<Parameters<FileApi[Method]>[0], "buffersMb" | "maxWrittenBytes"> & { threads: number },
    signal: AbortSignal,
  ): Promise<Exclude<Answer<Method>, OutOfDisk>> {
    const { buffersMb } = this.budget;
    const withThreads = (threads: number) => (): Parameters<FileApi[Method]>[0] =>
      ({ ...request, threads, buffersMb, maxWrittenBytes: files.room(project) }) as Parameters<
        FileApi[Method]
      >[0];
    const parallel =
      request.threads > 1
        ? await this.inWorker(project.name, method, withThreads(request.threads), signal)
        : undefined;
    const response = parallel ?? (await this.call(project.name, method, withThreads(1), signal));
    // The files that it wrote are still there, and count as used.
    if ((response as Partial<OutOfDisk>).kind === "outOfDisk") throw files.noRoom(project, 1);
    return response as Exclude<Answer<Method>, OutOfDisk>;
  }

  /** Undefined: it ran out of memory. */
  private async inWorker<Method extends keyof FileApi>(
    project: string,
    method: Method,
    argument: () => Parameters<FileApi[Method]>[0],
    signal: AbortSignal,
  ): Promise<Answer<Method> | undefined> {
    using permit = await this.permits.acquirePermit(project, signal);
    if (!permit) throw new Halt({ kind: "stopped" });
    const worker = new WorkerProcess<FileApi>({
      module: new URL("./worker/main.js", import.meta.url),
      log: this.log,
      settings: { maxResidentBytes: this.budget.eachMb * MIB },
      env: getWorkerEnvironment(),
      execArgv: ["--max-old-space-size=192"],
    });
    const insist = (): unknown =>
      setTimeout(() => void worker.stop(), method === "put" ? STOP_GRACE_MS : 0).unref();
    signal.addEventListener("abort", insist);
    try {
      const answer = await worker.call(method, argument(), signal);
      const ending = answer as Partial<Ending | OutOfMemory>;
      // Only `put` has an effect, which must be looked into before the job may say that it stopped.
      if (signal.aborted && method !== "put") throw new Halt({ kind: "stopped" });
      if (ending.kind === "outOfMemory" || worker.signal === OUT_OF_MEMORY) return undefined;
      if (ending.kind === "failed" || ending.kind === "lost") throw new Halt(ending as Ending);
      return answer as Answer<Method>;
    } finally {
      signal.removeEventListener("abort", insist);
      await worker.stop();
    }
  }
}
