import { randomUUID } from "node:crypto";
import type {
  Column,
  Done,
  Engine,
  Project,
  ResultTarget,
  Row,
  Work,
} from "../../../../src/engines/engine.js";
import { quoteTableName } from "../../../../src/engines/table-name.js";
import { JobResult } from "../../../../src/history/results/job-result.js";
import { Refusal } from "../../../../src/jobs/errors.js";
import type { Parameter } from "../../../../src/jobs/spec.js";
import { getStorageLimit } from "../../../../src/quotas/limits.js";
import type { Dialect } from "../../../../src/sql/statement.js";
import type { Leader } from "../../../leader.js";
import { ApiError } from "../../errors.js";
import { errorOfJob } from "../jobs/job-errors.js";
import { engineAt, projectNamed } from "../route.js";

const TIMEOUT_MS = 30_000;
export const MAX_READ_BYTES = 256 * 2 ** 20;

export interface TableRef {
  project: string;
  /** Left out: the project's default. */
  engine?: string;
  schema?: string;
  table: string;
}

export interface Sql {
  query: string;
  parameters?: Parameter[];
}

/** Rows that may lie in a file, until `discard` is called. */
export interface Rows {
  /** Undefined if they outgrew MAX_READ_BYTES. */
  result: JobResult | undefined;
  bytes: number;
  discard: () => void;
}

/** One table, reached with its project's own credentials, on one slot and outside the queues. */
export class Table {
  readonly engine: string;
  readonly dialect: Dialect;
  readonly project: Project;
  /** Quoted, for SQL. */
  readonly sqlName: string;
  private readonly driver: Engine;
  private readonly shortReads: boolean;

  constructor(
    private readonly leader: Leader,
    readonly ref: TableRef,
  ) {
    const project = projectNamed(leader, ref.project);
    this.engine = engineAt(leader, ref.project, ref.engine);
    const managed = leader.directory.engines.get(this.engine);
    if (!managed?.driver || !managed.type || this.obstacle()) throw this.unavailable();
    this.driver = managed.driver;
    this.dialect = managed.type.dialect;
    this.shortReads = managed.resource?.spec.shortReads ?? false;
    this.project = { ...project, credentials: managed.credentialsOf(ref.project) };
    this.sqlName = quoteTableName({ kind: "table", ...ref });
  }

  /** Tells it from every other table, also from a namesake project's. */
  get key(): string {
    return JSON.stringify([this.project.uid, this.engine, this.sqlName]);
  }

  async columns(): Promise<Column[]> {
    const { result, discard } = await this.rows({ query: `SELECT * FROM ${this.sqlName} LIMIT 0` });
    discard();
    if (!result) throw volumeFull();
    return result.columns;
  }

  /** For a query about the table, whose whole answer fits one page. */
  async lookUp(sql: Sql): Promise<Row[]> {
    const { result, discard } = await this.rows(sql);
    const page = await result?.page();
    discard();
    if (!page) throw volumeFull();
    if (page.kind === "failed") throw ApiError.of(page.error);
    if (page.nextPageToken) throw new Refusal("responseTooLarge", "The table has too many columns.");
    return JSON.parse(`[${page.lines.toString().trimEnd().replaceAll("\n", ",")}]`) as Row[];
  }

  async rows(sql: Sql): Promise<Rows> {
    const { results } = this.leader;
    const uid = randomUUID();
    const projectTarget = results.targetFor(this.project, uid);
    const target = { ...projectTarget, maxBytes: Math.min(projectTarget.maxBytes, MAX_READ_BYTES) };
    const discard = (): void => void results.discard(this.project, uid);
    try {
      const done = await this.select(this.workOf(sql, target));
      const { columns = [], rows = [], truncated = false } = done.preview ?? {};
      const result = truncated ? await JobResult.ofFile(target.path, done) : JobResult.ofRows(columns, rows);
      if (result?.kind === "failed") throw ApiError.of(result.error);
      return { result, bytes: result ? (done.result?.bytes ?? 0) : 0, discard };
    } catch (error) {
      discard();
      throw error;
    }
  }

  /** Resolves if it is committed. Any failure but `outcomeUnknown` means that nothing was written. */
  async write(sql: Sql): Promise<void> {
    await this.commit(this.workOf(sql));
  }

  private async select(work: Work): Promise<Done> {
    const ending = this.shortReads
      ? await this.driver.read(work, AbortSignal.timeout(TIMEOUT_MS))
      : undefined;
    if (ending && ending.kind !== "mayWrite") return this.doneOf(ending);
    const done = await this.commit(work);
    if (!done) throw new Refusal("backendError", "The engine's answer was lost. Try again.");
    return done;
  }

  /** Undefined if it is committed and its answer is lost. */
  private async commit(work: Work): Promise<Done | undefined> {
    const { driver, project } = this;
    const begun = await driver.begin(work);
    if (begun.kind !== "begun") return this.doneOf(begun);
    try {
      const ending = await begun.run(AbortSignal.timeout(TIMEOUT_MS));
      if (ending.kind === "stopped" && ending.doubt && !work.results) {
        const message = `The engine did not finish within ${TIMEOUT_MS / 1000} s. ${ending.doubt}`;
        throw errorOfJob({ reason: "outcomeUnknown", code: 500, message });
      }
      if (ending.kind !== "lost") return this.doneOf(ending);
      const outcome = await driver.outcome(project, begun.token).catch(() => "unknown");
      if (outcome === "committed") return undefined;
      if (outcome === "rolledBack") return this.doneOf(ending);
      const message = `The engine was lost, and cannot say whether it wrote the rows: ${ending.message}`;
      throw errorOfJob({ reason: "outcomeUnknown", code: 500, message });
    } finally {
      driver.forget?.(project, begun.token);
    }
  }

  private doneOf(ending: Exclude<Awaited<ReturnType<Engine["read"]>>, { kind: "mayWrite" }>): Done {
    switch (ending.kind) {
      case "done":
        return ending;
      case "failed": {
        // The caller wrote no query, so DuckDB's excerpt of ours is of no use.
        const message = ending.error.message.replace(/\n+LINE \d+: .*\n *\^+\s*$/, "");
        throw ending.error.reason === "invalidQuery"
          ? new Refusal("invalid", message)
          : errorOfJob({ ...ending.error, message });
      }
      case "stopped":
        throw new Refusal(
          "timeout",
          `The engine did not finish within ${TIMEOUT_MS / 1000} s. Use a query job.`,
        );
      case "lost":
        throw new Refusal("backendError", ending.message);
      case "unavailable":
        throw this.unavailable();
    }
  }

  private workOf(sql: Sql, results?: ResultTarget): Work {
    const job = { name: "table-call", uid: randomUUID() };
    // Jobs share the DuckDB database that this call may open, and with it this limit.
    const limits = this.leader.quotas.limitsOf(this.project.name);
    const limit = limits.values.spillBytes;
    const spillBytes = limit === Infinity ? undefined : limit;
    const spec = { ...sql, previewRows: 10_000 };
    return {
      job,
      project: this.project,
      spec,
      slots: { job: 1 },
      spillBytes,
      storageLimit: getStorageLimit(limits),
      results,
    };
  }

  private obstacle(): string | undefined {
    const managed = this.leader.directory.engines.get(this.engine);
    if (managed?.resource?.spec.stopPolicy === "Hold") return "its stopPolicy is Hold";
    return managed?.unavailable ?? managed?.blocked(this.ref.project);
  }

  private unavailable(): Refusal {
    const cause = this.obstacle() ?? "it is busy";
    return new Refusal("backendError", `Engine "${this.engine}" cannot serve the project now: ${cause}`);
  }
}

function volumeFull(): Refusal {
  return new Refusal("backendError", "The table's columns cannot be read: the data volume is full.");
}
