import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  StatementType,
} from "@duckdb/node-api";
import type { Refusal } from "../../../jobs/errors.js";
import type { Column, Work } from "../../engine.js";
import { ResultSink } from "../../result-sink.js";
import { bindParameters } from "./parameters.js";
import { addRows, columnOf, rendererOf } from "./rows.js";
import { createAccessRefusal } from "./script.js";

export type Task = Pick<Work, "spec" | "results" | "storageLimit">;

/** DuckDB loses an interrupt that comes before its statement has begun. */
const INTERRUPT_EVERY_MS = 10;

/** DuckDB already keeps these inside the project. What is left to them would outlive the job. */
const REFUSED = new Set(["ATTACH", "DETACH", "COPY", "COPY_DATABASE", "EXPORT", "LOAD", "UPDATE_EXTENSIONS"]);

/** One try at a job, on a connection of its own. */
export class Session {
  sink?: ResultSink;
  stopped = false;
  /** It has begun a script with its own transactions, so a failure or a stop does not undo all of it. */
  commitsInParts = false;
  /** Why the worker itself stopped it. */
  failure?: Refusal;
  private interrupting?: NodeJS.Timeout;
  private sealed = false;

  constructor(
    readonly connection: DuckDBConnection,
    readonly task: Task,
  ) {}

  readonly stop = (): void => {
    if (this.sealed || this.stopped) return;
    this.stopped = true;
    this.connection.interrupt();
    this.interrupting = setInterval(() => this.connection.interrupt(), INTERRUPT_EVERY_MS);
  };

  fail(failure: Refusal): void {
    if (!this.sealed && !this.stopped) this.failure = failure;
    this.stop();
  }

  checkStopped(): void {
    if (this.stopped) throw new Error("The job was stopped.");
  }

  /** From here on it is too late to stop. */
  seal(): void {
    this.sealed = true;
    clearInterval(this.interrupting);
  }

  /** Starts the job's result afresh. */
  rewind(): void {
    this.sink?.discard();
    this.sink = undefined;
  }

  async prepare(preparing: Promise<DuckDBPreparedStatement>): Promise<DuckDBPreparedStatement> {
    const statement = await preparing;
    const typeName = StatementType[statement.statementType];
    if (REFUSED.has(typeName)) throw createAccessRefusal(typeName);
    await bindParameters(this.connection, statement, this.task.spec.parameters);
    this.checkStopped();
    return statement;
  }

  /** Runs a statement, and closes its result, which would otherwise block the connection. */
  async execute<Answer>(
    statement: DuckDBPreparedStatement,
    take: (result: DuckDBResult) => Promise<Answer>,
  ): Promise<Answer> {
    const result = await statement.stream();
    try {
      return await take(result);
    } finally {
      result.closeSync();
    }
  }

  /** False if `take` gave up before the end. */
  async eachChunk(result: DuckDBResult, take: (chunk: DuckDBDataChunk) => unknown): Promise<boolean> {
    let next = result.fetchChunk();
    try {
      for (let chunk = await next; chunk && chunk.rowCount > 0; chunk = await next) {
        this.checkStopped();
        // DuckDB works on the next chunk while this one is written.
        next = result.fetchChunk();
        const goOn = take(chunk);
        // The garbage collector does not know a chunk's size, and would free it far too late.
        chunk.reset();
        if (goOn === false) return false;
      }
    } finally {
      await next.catch(() => undefined);
    }
    // An interrupted stream can look like one that ended.
    this.checkStopped();
    return true;
  }

  newSink(columns: Column[]): ResultSink {
    this.sink?.discard();
    return (this.sink = new ResultSink(columns, this.task));
  }

  /** Reads a result into a new sink, for as long as `goOn` says. */
  async collect(
    result: DuckDBResult,
    goOn?: (sink: ResultSink, rowCount: number) => boolean,
  ): Promise<boolean> {
    const sink = this.newSink(columnsOf(result));
    const renderers = result.columnTypes().map(rendererOf);
    return this.eachChunk(result, (chunk) => {
      addRows(sink, chunk, renderers);
      return goOn?.(sink, chunk.rowCount);
    });
  }
}

export function columnsOf(source: DuckDBResult | DuckDBPreparedStatement): Column[] {
  return Array.from({ length: source.columnCount }, (_, index) =>
    columnOf(source.columnName(index), source.columnType(index)),
  );
}
