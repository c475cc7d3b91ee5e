import { availableParallelism } from "node:os";
import { clamp, memoryBudget } from "../../memory.js";

export interface DuckDbSettings {
  /** This Engine's own folder. */
  dataDir: string;
  slots: number;
  /** For all workers together. Left out: DuckDB's part of the container's or the machine's memory. */
  memoryLimitMb?: number;
  /** DuckDB's `memory_limit` for each project. Left out: what lets 20 be open, and at least 128. */
  projectMemoryLimitMb?: number;
  /** The data directory's lock, which workers hold too, so that it outlasts the last of them. */
  lockFd?: number;
}

export interface Limits {
  /** Each has a worker process of its own. */
  openDatabases: number;
  maxThreads: number;
  projectMemoryMb: number;
}

export const MAX_CONCURRENCY = 256;
/** What a worker may use beside its database. */
export const WORKER_MEMORY_MB = 96;
/** The code of Node.js and DuckDB, which counts in each worker's resident size and is in memory once for all processes. */
const SHARED_CODE_MB = 96;
/** DuckDB's limit covers its buffers, and not the values in flight between operators. */
export const HEADROOM = 1.25;

const DEFAULT_OPEN_DATABASES = 20;
const MAX_OPEN_DATABASES = 64;
const MIN_PROJECT_MEMORY_MB = 128;

export function limitsOf(settings: DuckDbSettings): Limits {
  const totalMb = settings.memoryLimitMb ?? memoryBudget().duckDbMb;
  const getProjectMb = (databaseCount: number): number =>
    (totalMb / databaseCount - WORKER_MEMORY_MB) / HEADROOM;
  const requestedMb =
    settings.projectMemoryLimitMb ?? Math.max(getProjectMb(DEFAULT_OPEN_DATABASES), MIN_PROJECT_MEMORY_MB);
  const projectMemoryMb = clamp(
    requestedMb,
    1,
    Math.floor(Math.max(getProjectMb(1), MIN_PROJECT_MEMORY_MB / 2)),
  );
  return {
    projectMemoryMb,
    openDatabases: databasesWithin(totalMb, projectMemoryMb),
    maxThreads: clamp(settings.slots, 1, availableParallelism()),
  };
}

/** How many can be open at once. Never none, or no job could run. */
export function databasesWithin(totalMb: number, projectMemoryMb: number): number {
  return clamp(totalMb / (WORKER_MEMORY_MB + projectMemoryMb * HEADROOM), 1, MAX_OPEN_DATABASES);
}

/** Returns the resident size above which a worker whose database may use `databaseMb` ends itself. */
export function getMaxResidentMb(databaseMb: number): number {
  return SHARED_CODE_MB + WORKER_MEMORY_MB + databaseMb * HEADROOM;
}
