import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { jobError, messageOf } from "../../jobs/errors.js";
import { OUT_OF_MEMORY } from "../../workers/memory-limit.js";
import type {
  Begun,
  Ending,
  Engine,
  EngineContext,
  Failed,
  Lost,
  MayWrite,
  Outcome,
  Project,
  StorageLimit,
  Unavailable,
  Work,
} from "../engine.js";
import { Health } from "./health.js";
import { prepareDataDir, projectDir } from "./layout.js";
import { type DuckDbSettings, type Limits, databasesWithin, limitsOf } from "./limits.js";
import { type Lease, type OpenDatabase, OpenDatabases } from "./open-databases.js";
import { snapshot } from "./snapshot.js";
import { measureStorage, type StorageUse } from "./storage.js";
import { type Run, Suspects } from "./suspects.js";
import { isCovered, newToken } from "./token.js";
import type { Markers } from "./worker/main.js";
import type { Broke } from "./worker/run-job.js";
import { type Worker, Workers } from "./workers.js";

export type { DuckDbSettings };

/** A statement that ignores its interrupt for this long takes its worker with it. */
const STOP_GRACE_MS = 10_000;
const FORGET_BATCH = 200;
const PROBE_MS = 5000;

/** Embedded DuckDB: a database for each project, run in worker processes. */
export class DuckDbEngine implements Engine {
  readonly health: Health;
  private readonly dataDir: string;
  private readonly limits: Limits;
  private readonly workers: Workers;
  private readonly databases: OpenDatabases;
  private readonly suspects = new Suspects();
  /** For each token whose work could still commit, a way to end it. */
  private readonly live = new Map<string, () => Promise<unknown>>();
  private readonly forgotten = new Map<string, string[]>();
  private dataId = "";
  private probe?: NodeJS.Timeout;

  constructor(
    settings: DuckDbSettings,
    private readonly context: EngineContext,
  ) {
    this.dataDir = resolve(settings.dataDir);
    this.limits = limitsOf(settings);
    this.health = new Health(context.onHealthChange);
    const onEnd = (worker: Worker): void => {
      this.suspects.workerDied(worker);
      this.databases.dropAllOf(worker);
    };
    this.workers = new Workers(this.limits, context, onEnd, settings.lockFd);
    this.databases = new OpenDatabases(this.workers, this.limits.openDatabases, {
      beforeClose: (database) => this.removeMarkers(database, 1),
    });
    this.start();
  }

  get workerPids(): number[] {
    return this.workers.pids;
  }

  read(work: Work, signal: AbortSignal): Promise<Ending | Unavailable | MayWrite> {
    return this.suspects.inTurn(work, signal, async () => {
      const lease = await this.lease(work.project, work);
      if ("kind" in lease) return lease;
      const ending = await this.send(lease, work, signal);
      return ending.kind === "broke" ? ending.failure : ending;
    });
  }

  async begin(work: Work): Promise<Begun | Failed | Unavailable> {
    const lease = await this.lease(work.project, work);
    if ("kind" in lease) return lease;
    const { database } = lease;
    const markers = database.epoch === undefined ? await this.markers(database) : undefined;
    if (markers && markers.kind !== "markers") {
      this.databases.release(lease);
      return markers.kind === "failed" ? markers : this.health.hold(work.project.name, markers.message);
    }
    return this.begun(work, lease, newToken(`${this.dataId}-${database.epoch ?? ""}`));
  }

  async outcome(project: Project, token: string): Promise<Outcome | Unavailable> {
    await this.live.get(token)?.();
    return this.lookUp(project, token);
  }

  forget(project: Project, token: string): void {
    const dir = projectDir(this.dataDir, project);
    const tokens = this.forgotten.get(dir);
    if (tokens) tokens.push(token);
    else this.forgotten.set(dir, [token]);
  }

  snapshot(destinationDir: string, copied?: () => Promise<void>): Promise<void> {
    return snapshot(this.dataDir, destinationDir, { databases: this.databases, copied });
  }

  /** Returns undefined for a project that has no database. */
  getStorageUse(project: Project, limit: StorageLimit | undefined): StorageUse | undefined {
    const directory = projectDir(this.dataDir, project);
    return existsSync(directory) ? measureStorage(directory, limit) : undefined;
  }

  /** Keeps fewer databases open, to leave memory for other Engines. No job is stopped for it. */
  fitIn(totalMb: number): void {
    this.databases.limit = Math.min(
      this.limits.openDatabases,
      databasesWithin(totalMb, this.limits.projectMemoryMb),
    );
  }

  async close(): Promise<void> {
    clearTimeout(this.probe);
    this.health.unavailable = "The engine is closed.";
    await this.databases.close();
    await this.workers.stop();
  }

  private start(): void {
    try {
      this.dataId = prepareDataDir(this.dataDir);
      this.health.unavailable = undefined;
      this.workers.release(this.workers.acquire());
      this.context.log.info(this.limits, "DuckDB is ready");
    } catch (error) {
      this.health.unavailable = `The data folder ${this.dataDir} cannot be used: ${messageOf(error)}`;
      this.probe = setTimeout(() => {
        this.start();
        if (!this.health.unavailable) this.context.onHealthChange();
      }, PROBE_MS).unref();
    }
  }

  private async lease(project: Project, work?: Work): Promise<Lease | Failed | Unavailable> {
    if (this.health.unavailable) return { kind: "unavailable" };
    const slots = work?.slots.project;
    const threads = slots === undefined ? undefined : Math.min(slots, this.limits.maxThreads);
    const lease = await this.databases.acquire(projectDir(this.dataDir, project), threads, work?.spillBytes);
    if (!lease) {
      const maxJobs = this.databases.getMaxJobsIfFull(projectDir(this.dataDir, project));
      const cause =
        maxJobs === undefined
          ? `The project's database cannot be opened yet: DuckDB has memory for ${this.databases.limit} at once (memoryLimitMb).`
          : `The project's worker runs ${maxJobs} jobs at once. It gets a larger one when it next has none running.`;
      return this.health.hold(project.name, cause);
    }
    const problem = await lease.database.opening;
    if (!problem) return lease;
    lease.database.retired = true;
    this.databases.release(lease);
    if (problem.kind === "lost") return this.health.hold(project.name, problem.message);
    const { message } = problem.error;
    return message.includes("Could not set lock") ? this.health.hold(project.name, message) : problem;
  }

  private begun(work: Work, lease: Lease, token: string): Begun {
    const abandon = (): Promise<void> => {
      if (this.live.delete(token)) this.databases.release(lease);
      return Promise.resolve();
    };
    const run = async (signal: AbortSignal): Promise<Ending> => {
      if (!this.live.has(token)) return { kind: "stopped" };
      const controller = new AbortController();
      const stop = (): void => controller.abort();
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      const ending = this.suspects.inTurn(work, controller.signal, () =>
        this.write(work, lease, token, controller.signal),
      );
      this.live.set(token, () => (stop(), ending));
      return ending.finally(() => {
        this.live.delete(token);
        signal.removeEventListener("abort", stop);
      });
    };
    this.live.set(token, abandon);
    return { kind: "begun", token, run, abandon };
  }

  private async write(work: Work, begunWith: Lease, token: string, signal: AbortSignal): Promise<Ending> {
    let lease: Lease | Failed | Unavailable = begunWith;
    if (!begunWith.database.worker.alive) {
      this.databases.release(begunWith);
      lease = await this.lease(work.project, work);
    }
    if ("kind" in lease)
      return { kind: "lost", message: "The worker process ended before the job was sent." };
    const { database } = lease;
    await this.removeMarkers(database, FORGET_BATCH);
    const ending = await this.send(lease, work, signal, token);
    // Either can mean that the marker table was dropped: the next job looks at it again.
    if (ending.kind === "failed" || /_fairslot|commits_v1/i.test(work.spec.query)) database.epoch = undefined;
    if (ending.kind === "mayWrite") throw new Error("a write was answered as a read");
    if (ending.kind !== "broke") return ending;
    const { failure } = ending;
    if ((await this.lookUp(work.project, token)) !== "rolledBack")
      return { kind: "lost", message: failure.error.message };
    return signal.aborted ? { kind: "stopped" } : failure;
  }

  /** Runs a job in its worker, as a write if it has a token, and releases the lease. */
  private async send(
    lease: Lease,
    work: Work,
    signal: AbortSignal,
    token?: string,
  ): Promise<Ending | MayWrite | Broke> {
    const { worker } = lease.database;
    const run: Run = { job: work.job.uid, worker, startedAt: performance.now() };
    let grace: NodeJS.Timeout | undefined;
    const insist = (): void => {
      grace = setTimeout(() => {
        run.guilty = true;
        void worker.stop();
      }, STOP_GRACE_MS);
    };
    signal.addEventListener("abort", insist);
    this.suspects.started(run);
    const job = {
      spec: work.spec,
      results: work.results,
      input: work.input,
      storageLimit: work.storageLimit,
    };
    const ending = await (token === undefined
      ? worker.call("read", job, signal)
      : worker.call("write", { ...job, token }, signal));
    signal.removeEventListener("abort", insist);
    clearTimeout(grace);
    this.suspects.ended(run);
    if (ending.kind === "failed" && ending.outOfSpill) lease.database.outOfSpill = true;
    if (ending.kind === "broke" || ending.kind === "lost") lease.database.retired = true;
    this.databases.release(lease);
    if (ending.kind === "lost" && token === undefined && signal.aborted) return { kind: "stopped" };
    return ending.kind === "lost" && run.guilty ? { kind: "broke", failure: this.deathOf(worker) } : ending;
  }

  private deathOf({ signal }: Worker): Failed {
    const error =
      signal === OUT_OF_MEMORY
        ? jobError(
            "resourcesExceeded",
            `Resources exceeded during query execution: the query needs more than the project's ${this.limits.projectMemoryMb} MiB of memory (projectMemoryLimitMb).`,
          )
        : jobError("internalError", `The query ended its DuckDB worker (${signal ?? "exit"}).`);
    return { kind: "failed", error };
  }

  private async lookUp(project: Project, token: string): Promise<Outcome | Unavailable> {
    const lease = await this.lease(project);
    if ("kind" in lease)
      return lease.kind === "failed" ? this.health.hold(project.name, lease.error.message) : lease;
    const markers = await this.markers(lease.database, token);
    this.databases.release(lease);
    if (markers.kind !== "markers") {
      return this.health.hold(
        project.name,
        markers.kind === "lost" ? markers.message : markers.error.message,
      );
    }
    if (markers.states.includes("committed")) return "committed";
    const covered = isCovered(token, `${this.dataId}-${markers.epoch}`);
    return covered && markers.states.length === 0 ? "rolledBack" : "unknown";
  }

  private async markers(database: OpenDatabase, token?: string): Promise<Markers | Failed | Lost> {
    const markers = await database.worker.call("markers", token ?? null);
    if (markers.kind === "markers") database.epoch = markers.epoch;
    else database.retired = true;
    return markers;
  }

  private async removeMarkers({ dir, worker }: OpenDatabase, atLeast: number): Promise<void> {
    const tokens = this.forgotten.get(dir) ?? [];
    if (tokens.length < atLeast || !worker.alive) return;
    this.forgotten.delete(dir);
    await worker.call("forget", tokens);
  }
}
