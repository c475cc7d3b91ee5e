import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { INPUT_VARIABLE } from "../../engines/engine.js";
import { quoteIdentifier, quoteLiteral } from "../../engines/quote.js";
import { messageOf, Refusal } from "../../jobs/errors.js";
import { causeIn } from "../engine-message.js";
import type { ExtractSpec } from "../spec.js";

/** Each holds buffers of its own, within its memory. */
const MAX_THREADS = 4;

export interface SandboxSettings {
  folder: string;
  threads: number;
  buffersMb: number;
}

/** A file of the job's folder, wherever the DuckDB that runs the SQL has that folder. */
export const pathSql = (file: string): string =>
  `getvariable('${INPUT_VARIABLE}') || ${quoteLiteral(`/${file}`)}`;

async function connect(instance: DuckDBInstance, folder: string): Promise<DuckDBConnection> {
  const connection = await instance.connect();
  await connection.run(`SET VARIABLE ${INPUT_VARIABLE} = ${quoteLiteral(folder)}`);
  return connection;
}

/** A DuckDB with no data, which can reach one job's folder and nothing else (rule S4). */
export class Sandbox {
  /** What to call each file in a message. */
  readonly names = new Map<string, string>();

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    readonly folder: string,
  ) {}

  static async open({ folder, threads, buffersMb }: SandboxSettings): Promise<Sandbox> {
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(Math.min(threads, availableParallelism(), MAX_THREADS)),
      // Reading ahead and writing behind take as much memory as the disk's pace happens to let them.
      async_threads: "0",
      memory_limit: `${buffersMb}MiB`,
      temp_directory: join(folder, "spill"),
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const connection = await connect(instance, folder);
    await connection.run(`SET max_temp_directory_size = '1GiB';
      SET allowed_directories = [${quoteLiteral(folder)}];
      SET enable_external_access = false; SET lock_configuration = true`);
    return new Sandbox(instance, connection, folder);
  }

  /** Short of memory or disk, what fails here is the file, which is a `Refusal`. */
  async rows<Row extends unknown[]>(sql: string): Promise<Row[]> {
    try {
      return (await this.connection.runAndReadAll(sql)).getRowsJS() as Row[];
    } catch (error) {
      const message = this.inUsersTerms(messageOf(error));
      throw /^Out of Memory|No space left/.test(message)
        ? new Error(message)
        : new Refusal("invalid", message);
    }
  }

  /** A query's first column, in lots of about this many characters. Other queries may run in between. */
  async *lots(sql: string, characters: number): AsyncGenerator<string[]> {
    const result = await (await connect(this.instance, this.folder)).stream(sql);
    let lot: string[] = [];
    let size = 0;
    for await (const chunk of result) {
      const vector = chunk.getColumnVector(0);
      for (let at = 0; at < vector.itemCount; at++) {
        const text = vector.getItem(at) as string;
        lot.push(text);
        if ((size += text.length) < characters) continue;
        yield lot;
        [lot, size] = [[], 0];
      }
      // Its memory would otherwise wait for the garbage collector.
      chunk.reset();
    }
    if (lot.length > 0) yield lot;
  }

  /** Writes a file in the folder, with the text of `line` for each row, just as it is. */
  async writeLines(
    file: string,
    line: string,
    from: string,
    { header, compression = "NONE" }: { header?: string; compression?: ExtractSpec["compression"] },
  ): Promise<void> {
    await this.rows(`COPY (SELECT ${line} AS ${quoteIdentifier(header ?? "line")} FROM ${from})
      TO ${quoteLiteral(join(this.folder, file))} (FORMAT csv, QUOTE '', ESCAPE '', HEADER ${String(header !== undefined)}, COMPRESSION ${compression === "GZIP" ? "gzip" : "none"})`);
  }

  /** Without the operator's paths or our SQL. */
  private inUsersTerms(message: string): string {
    return causeIn(message)
      .replaceAll(`${this.folder}/`, "\0")
      .replace(/\0([\w.-]+)/g, (_, file: string) => this.names.get(file) ?? file)
      .replace(/^Invalid Input Error: /, "");
  }
}
