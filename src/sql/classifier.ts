import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { MINUTE_MS } from "../time.js";
import { isAdminDdl } from "./admin-ddl.js";
import { ClassifierLane } from "./classifier-lane.js";
import { ADMIN_DDL, type Classifier, type Dialect, type Statement, UNKNOWN } from "./statement.js";

const CACHED_STATEMENTS = 2000;
const MAX_CACHED_LENGTH = 2048;
const NUMBERS = /\b\d+\b/g;

/** The densest SQL of this length takes about 0.1 s, which is then the longest that it delays another project. */
const MAX_SHORT_LENGTH = 16_384;
const LONG_LANE_IDLE_MS = 10_000;
/** How long a project stays out of the short lane after it has stalled or killed that worker. */
const DEMOTION_MS = 10 * MINUTE_MS;

/** A quoted name can hold a number, and a number can be what the parser refused. */
function dependsOnNumbers(statement: Statement): boolean {
  return statement.type === UNKNOWN.type || JSON.stringify(statement).search(NUMBERS) >= 0;
}

/** Classifies in two workers, so that no project's long or pathological SQL delays the ordinary SQL of others. */
export class SqlClassifier implements Classifier {
  private readonly cache = new LRUCache<string, { sql: string; statement: Promise<Statement> }>({
    max: CACHED_STATEMENTS,
  });
  private readonly demotedProjects = new LRUCache<string, true>({ max: CACHED_STATEMENTS, ttl: DEMOTION_MS });
  private readonly shortLane: ClassifierLane;
  private readonly longLane: ClassifierLane;

  constructor(log: Logger, timeoutMs = 2000) {
    this.shortLane = new ClassifierLane({
      log,
      timeoutMs,
      usesPolyglot: true,
      batchLength: MAX_SHORT_LENGTH,
    });
    this.longLane = new ClassifierLane({
      log,
      timeoutMs: 5 * timeoutMs,
      usesPolyglot: false,
      batchLength: 0,
      idleTimeoutMs: LONG_LANE_IDLE_MS,
    });
  }

  /** A project's texts that differ only in their numbers, as those with a date or an id do, are parsed once. */
  async classify(sql: string, dialect: Dialect, project: string): Promise<Statement> {
    if (sql.length > MAX_CACHED_LENGTH || this.demotedProjects.has(project))
      return this.enqueue(sql, dialect, project);
    const key = `${project} ${dialect} ${sql.replace(NUMBERS, "0")}`;
    const first = this.cache.get(key);
    if (!first) {
      const statement = this.enqueue(sql, dialect, project);
      this.cache.set(key, { sql, statement });
      return statement;
    }
    const statement = await first.statement;
    return first.sql === sql || !dependsOnNumbers(statement)
      ? statement
      : this.enqueue(sql, dialect, project);
  }

  async close(): Promise<void> {
    await Promise.all([this.shortLane.close(), this.longLane.close()]);
  }

  private async enqueue(sql: string, dialect: Dialect, project: string): Promise<Statement> {
    if (isAdminDdl(sql)) return { type: ADMIN_DDL, read: false };
    if (sql.length <= MAX_SHORT_LENGTH && !this.demotedProjects.has(project)) {
      const statement = await this.shortLane.classify(sql, dialect, project);
      if (statement) return statement;
      this.demotedProjects.set(project, true);
    }
    return (await this.longLane.classify(sql, dialect, project)) ?? UNKNOWN;
  }
}
