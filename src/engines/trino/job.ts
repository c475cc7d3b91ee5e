import type { Parameter } from "../../jobs/spec.js";
import { type Done, type Ending, type EngineStatistics, failed } from "../engine.js";
import { ResultSink } from "../result-sink.js";
import { refused, responseTooLarge, type Refused, type ServerWork } from "../server/driver.js";
import type { TableName } from "../table-name.js";
import type { Coordinator, Response } from "./coordinator.js";
import { failureOf, TURNED_AWAY } from "./errors.js";
import type { Leftovers } from "./leftovers.js";
import { runQuery, type Page, type QueryEnd } from "./query.js";
import type { Session } from "./session.js";
import { bind, exactRows } from "./statements.js";
import type { TableLocks } from "./table-locks.js";

/** Ends the trace of the statement that completes a job. */
export const LAST = ":last";

export interface Statement {
  text: string;
  parameters?: Parameter[];
  line?: number;
  /** Options for EXPLAIN, which then stands before it. */
  explain?: string;
  /** Its rows are the job's result. */
  isResult?: boolean;
  /** Once it has finished, so has the job. */
  isLast?: boolean;
  /** Runs to its end whatever the signal says. */
  unstoppable?: boolean;
}

/** Ends a job's statements early. */
export class Halt extends Error {
  constructor(
    readonly ending: Ending | Refused,
    /** Trino's name for the error, if it gave one. */
    readonly errorName?: string,
  ) {
    super(ending.kind);
  }
}

export interface JobContext {
  coordinator: Coordinator;
  leftovers: Leftovers;
  tableLocks: TableLocks;
  session: Session;
  work: ServerWork;
  trace: string;
  signal: AbortSignal;
}

/** One job's statements, sent one after another in one session. */
export class Job {
  readonly statistics: EngineStatistics = {};
  /** Whether Trino may have run any of them. */
  started = false;
  /** Of a dry run: the bytes that the job would process. */
  estimate?: number;
  private sink?: ResultSink;
  private releaseLock?: () => void;

  constructor(readonly context: JobContext) {}

  /** Gives a refusal only if nothing has started. Whatever `steps` throws but a `Halt` is a bug. */
  async perform(steps: () => Promise<void>): Promise<Ending | Refused> {
    try {
      await steps();
      return this.finish();
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      this.sink?.discard();
      if (this.context.session.inTransaction) await this.tidy("ROLLBACK");
      return error.ending;
    } finally {
      this.releaseLock?.();
    }
  }

  /** Waits for the jobs that hold the table's lock, and then holds it until this job ends. */
  async lockTable(name: TableName): Promise<void> {
    const { tableLocks, leftovers, session, work, signal } = this.context;
    this.releaseLock = await tableLocks.acquire(session.resolveTable(name), signal);
    if (signal.aborted) throw new Halt({ kind: "stopped" });
    // The last holder may have been interrupted with its statement still running.
    const refusal = await leftovers.stop(work.project);
    if (refusal) throw new Halt({ kind: "lost", message: refusal.message });
  }

  /** Gives the last page, with the columns and counts of all. Throws a `Halt` unless the statement succeeds. */
  async send(statement: Statement): Promise<Page> {
    const { coordinator, session, work, trace } = this.context;
    // Trino gives no values to an EXPLAIN that stands inside the bound text.
    const text = bind(statement.text, statement.parameters ?? []);
    let seen: Partial<Page> = {};
    const end = await runQuery(coordinator, {
      credentials: work.project.credentials,
      text: statement.explain ? `EXPLAIN (${statement.explain}) ${text}` : text,
      headers: { ...session.headers(), "X-Trino-Trace-Token": statement.isLast ? trace + LAST : trace },
      signal: statement.unstoppable ? undefined : this.context.signal,
      isContinuation: this.started,
      onPage: (page, response) => {
        session.update(response);
        if (statement.isResult) this.receive(page, response);
        seen = { ...seen, ...page };
      },
    });
    const error = end.kind === "ended" ? end.page.error : undefined;
    this.started ||= end.kind !== "unsent" && !TURNED_AWAY[error?.errorName ?? ""];
    if (end.kind !== "ended" || error) throw new Halt(await this.endingOf(end, statement), error?.errorName);

    const { stats } = end.page;
    this.add("totalSlotMs", stats?.cpuTimeMillis);
    // processedBytes includes what stages exchange, but is all there is for a connector that counts no input.
    this.add("totalBytesProcessed", stats?.physicalInputBytes || stats?.processedBytes);
    this.add("spilledBytes", stats?.spilledBytes);
    this.add("affectedRows", seen.updateCount);
    return { ...seen, ...end.page };
  }

  /** The same, but undefined for an error whose name matches. */
  async sendUnless(errorName: RegExp, statement: Statement): Promise<Page | undefined> {
    try {
      return await this.send(statement);
    } catch (error) {
      if (error instanceof Halt && errorName.test(error.errorName ?? "")) return undefined;
      throw error;
    }
  }

  /** Cleans up, and lets no failure of its own hide the job's. */
  async tidy(text: string): Promise<void> {
    await this.send({ text, unstoppable: true }).catch(() => undefined);
  }

  private receive({ columns, data, updateType }: Page, response: Response): void {
    if (!columns || updateType) return;
    this.sink ??= new ResultSink(
      columns.map(({ name, type }) => ({ name, type })),
      this.context.work,
    );
    if (!data) return;
    if (this.sink.needs === "count") this.sink.count(data.length);
    else this.sink.add(exactRows(response.text));
  }

  private async endingOf(end: QueryEnd, statement: Statement): Promise<Ending | Refused> {
    const { coordinator, leftovers, work, trace, signal } = this.context;
    if (end.kind === "ended") {
      const error = end.page.error as NonNullable<Page["error"]>;
      // A cancel that reaches a query as it starts can end it with an internal error instead of USER_CANCELED.
      if (signal.aborted && (!statement.unstoppable || error.errorName === "USER_CANCELED"))
        return { kind: "stopped" };
      const scope = this.started ? undefined : TURNED_AWAY[error.errorName];
      return scope
        ? refused(scope, `${coordinator.name}: ${error.message}.`)
        : failureOf(error, statement.line);
    }
    const { response } = end;
    if (!response) return { kind: "stopped" };
    if (end.kind === "unsent" && [400, 413, 431].includes(response.status)) {
      return failed("invalid", `Trino refused the request with status ${response.status}: ${response.text}`);
    }
    const refusal = coordinator.refusal(response, work.project.credentials);
    if (!this.started) return refusal;

    await leftovers.add(work.project, trace);
    return response.isTooLarge ? responseTooLarge() : { kind: "lost", message: refusal.message };
  }

  private add(name: keyof EngineStatistics, amount?: number): void {
    if (amount !== undefined) this.statistics[name] = (this.statistics[name] ?? 0) + amount;
  }

  private finish(): Done {
    const done = this.sink?.finish(this.statistics) ?? { kind: "done", statistics: this.statistics };
    return this.context.work.spec.dryRun
      ? { ...done, statistics: { totalBytesProcessed: this.estimate } }
      : done;
  }
}
