import type { Millis } from "../scheduler/configuration.js";
import type { Subject } from "./quota.js";
import type { Exceeded, Quotas } from "./quotas.js";
import { tableId } from "./tables.js";

const MAX_TABLES = 10_000;
/** Time for a held job to take the room that it has waited for. */
const GRACE_MS = 1_000;

const keyOf = ({ project, engine, table = "" }: Subject): string =>
  `${project}\0${engine}\0${tableId(table)}`;

/** Keeps the newest entries. */
function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > MAX_TABLES) map.delete(map.keys().next().value ?? key);
}

/** The rate of updates to a table's metadata: which limit a table has, and how DML counts toward it. */
export class TableRates {
  private readonly partitioned = new Map<string, true>();
  private readonly wantedUntil = new Map<string, Millis>();

  constructor(private readonly quotas: Quotas) {}

  isPartitioned(table: Subject): boolean {
    return this.partitioned.has(keyOf(table)) || this.quotas.used("partitionModificationsPerDay", table) > 0;
  }

  notePartitioned(table: Subject): void {
    remember(this.partitioned, keyOf(table), true);
  }

  quotaOf(table: Subject): "tableUpdateRate" | "partitionedTableUpdateRate" {
    return this.isPartitioned(table) ? "partitionedTableUpdateRate" : "tableUpdateRate";
  }

  refusal(table: Subject): Exceeded {
    const quota = this.quotaOf(table);
    return this.quotas.check(table, { [quota]: 1 }) ?? this.quotas.exceeded(quota, table);
  }

  noteRefusal(table: Subject, { quota, retryAfterMs }: Exceeded): void {
    if (quota !== this.quotaOf(table) || retryAfterMs === undefined) return;
    remember(this.wantedUntil, keyOf(table), this.quotas.monotonicNow() + retryAfterMs + GRACE_MS);
  }

  /** DML takes only room that is free and that no job waits for, so a stream of it starves no ALTER TABLE. */
  countDml(table: Subject): void {
    if (this.quotas.monotonicNow() < (this.wantedUntil.get(keyOf(table)) ?? 0)) return;
    const quota = this.quotaOf(table);
    const room = this.quotas.limitsOf(table.project).values[quota] - this.quotas.used(quota, table);
    if (room > 0) this.quotas.record(table, { [quota]: Math.min(1, room) });
  }
}
