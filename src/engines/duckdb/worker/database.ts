import { mkdir, rm, stat, statfs } from "node:fs/promises";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { DATABASE_FILE, HEADER_BYTES, SPILL_DIR } from "../files.js";
import { ensureMarkers } from "./markers.js";
import { StorageGuard } from "./storage-guard.js";

/** Of the free disk, so that one project's sort leaves room for the others' commits. */
const SPILL_SHARE = 0.25;

/** One project's DuckDB instance. Two never share one, since SQL can read its instance's files. */
export class Database {
  /** Stops each running job, for when DuckDB has given up on the database. */
  readonly jobs = new Set<() => void>();
  readonly storage: StorageGuard;
  broken = false;
  private checking: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly instance: DuckDBInstance,
    readonly dir: string,
  ) {
    this.storage = new StorageGuard(dir);
  }

  static async open(
    dir: string,
    threads: number,
    memoryMb: number,
    spillBytes = Infinity,
  ): Promise<Database> {
    const [file, spill] = [join(dir, DATABASE_FILE), join(dir, SPILL_DIR)];
    await mkdir(dir, { recursive: true });
    await rm(spill, { recursive: true, force: true });
    // A crash or a full disk while the file was being made leaves one that holds nothing and cannot open.
    const existing = await stat(file).catch(() => undefined);
    if (existing && existing.size < HEADER_BYTES) await rm(file);
    const { bavail, bsize } = await statfs(dir);
    const instance = await DuckDBInstance.create(file, {
      threads: String(threads),
      async_threads: "0",
      memory_limit: `${memoryMb}MiB`,
      temp_directory: spill,
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const database = new Database(instance, dir);
    // Given among the options above, DuckDB reports this limit and does not keep to it.
    const limitSpill = `SET max_temp_directory_size = '${Math.floor(Math.min(spillBytes, bavail * bsize * SPILL_SHARE))}B'`;
    try {
      await database.use((own) =>
        own.run(`${limitSpill}; SET allowed_configs = ['TimeZone'];
          SET enable_external_access = false; SET lock_configuration = true`),
      );
    } catch (error) {
      instance.closeSync();
      throw error;
    }
    return database;
  }

  /** Each use has a new connection, so no variable, temporary object or transaction outlives it. */
  async use<Result>(action: (connection: DuckDBConnection) => Promise<Result>): Promise<Result> {
    const connection = await this.instance.connect();
    try {
      return await action(connection);
    } finally {
      connection.closeSync();
    }
  }

  /** One at a time, so that two repairs of the marker table cannot conflict. */
  epoch(): Promise<string> {
    const epoch = this.checking.then(() => this.use(ensureMarkers));
    this.checking = epoch.catch(() => undefined);
    return epoch;
  }

  markBroken(): void {
    this.broken = true;
    for (const stop of this.jobs) stop();
  }

  /** If it fails, the log still holds every commit. */
  async checkpoint(): Promise<void> {
    await this.use((own) => own.run("CHECKPOINT")).catch(() => undefined);
  }

  async close(): Promise<void> {
    // Closing would checkpoint on the event loop.
    await this.checkpoint();
    this.instance.closeSync();
  }
}
