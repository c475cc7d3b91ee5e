import type { Logger } from "pino";
import { isLost, WorkerProcess } from "../workers/worker-process.js";
import type { ClassifierApi, ClassifierSettings } from "./classifier-worker.js";
import { PARSER_FLAGS } from "./parser-flags.js";
import type { Dialect, Statement } from "./statement.js";

const EXEC_ARGV = [...PARSER_FLAGS, "--max-semi-space-size=2"];

export interface LaneOptions extends ClassifierSettings {
  log: Logger;
  timeoutMs: number;
  /** A project's texts share one round trip and one turn, up to this length in all. */
  batchLength: number;
  /** Default: the worker starts at once, and is kept. */
  idleTimeoutMs?: number;
}

interface Request {
  sql: string;
  dialect: Dialect;
  resolve: (statement: Statement | undefined) => void;
}

/** One worker process, which serves projects in turn. It is replaced when a text stalls or kills it. */
export class ClassifierLane {
  /** By project, in the order of their next turns. */
  private readonly queues = new Map<string, Request[]>();
  private worker?: WorkerProcess<ClassifierApi>;
  private ready?: Promise<unknown>;
  private idleTimer?: NodeJS.Timeout;
  private isDraining = false;
  private isClosed = false;

  constructor(private readonly options: LaneOptions) {
    if (options.idleTimeoutMs === undefined) this.startWorker();
  }

  /** Resolves to undefined if the worker died or timed out on this text's batch. */
  classify(sql: string, dialect: Dialect, project: string): Promise<Statement | undefined> {
    return new Promise((resolve) => {
      this.queues.getOrInsert(project, []).push({ sql, dialect, resolve });
      if (!this.isDraining) void this.drainQueues();
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.idleTimer);
    await this.worker?.stop();
  }

  private async drainQueues(): Promise<void> {
    const { batchLength, idleTimeoutMs } = this.options;
    this.isDraining = true;
    clearTimeout(this.idleTimer);
    for (const [project, queue] of this.queues) {
      let length = 0;
      const end = queue.findIndex(({ sql }) => (length += sql.length) > batchLength);
      const batch = queue.splice(0, end < 0 ? Infinity : Math.max(end, 1));
      const statements = await this.classifyBatch(batch);
      // After a failure the project's other texts give up their turns too, or each could cost a timeout.
      const answered = statements || batchLength === 0 ? batch : [...batch, ...queue.splice(0)];
      answered.forEach(({ resolve }, index) => resolve(statements?.[index]));
      this.queues.delete(project);
      if (queue.length > 0) this.queues.set(project, queue);
    }
    this.isDraining = false;
    if (idleTimeoutMs !== undefined)
      this.idleTimer = setTimeout(() => void this.worker?.stop(), idleTimeoutMs).unref();
  }

  private async classifyBatch(batch: Request[]): Promise<Statement[] | undefined> {
    if (this.isClosed) return undefined;
    const worker = this.worker?.alive ? this.worker : this.startWorker();
    await this.ready;
    const timer = setTimeout(() => void worker.stop(), this.options.timeoutMs);
    const statements = await worker.call(
      "classify",
      batch.map(({ sql, dialect }) => ({ sql, dialect })),
    );
    clearTimeout(timer);
    return isLost(statements) ? undefined : statements;
  }

  private startWorker(): WorkerProcess<ClassifierApi> {
    const { log, usesPolyglot } = this.options;
    const module = new URL("./classifier-worker.js", import.meta.url);
    this.worker = new WorkerProcess<ClassifierApi>({
      module,
      log,
      settings: { usesPolyglot },
      execArgv: EXEC_ARGV,
    });
    this.ready = this.worker.call("ready", undefined);
    return this.worker;
  }
}
