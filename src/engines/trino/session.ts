import type { ServerWork } from "../server/driver.js";
import type { TableName } from "../table-name.js";
import type { Response } from "./coordinator.js";
import type { TrinoSettings } from "./settings.js";

/** Request headers with one value, by the response header that sets each. */
const VALUES = {
  "x-trino-set-catalog": "X-Trino-Catalog",
  "x-trino-set-schema": "X-Trino-Schema",
  "x-trino-set-path": "X-Trino-Path",
  "x-trino-started-transaction-id": "X-Trino-Transaction-Id",
};

/** Request headers that list `name=value`, with the response headers that add and remove one. */
const LISTS = {
  "X-Trino-Session": ["x-trino-set-session", "x-trino-clear-session"],
  "X-Trino-Role": ["x-trino-set-role"],
  "X-Trino-Prepared-Statement": ["x-trino-added-prepare", "x-trino-deallocated-prepare"],
};

const NO_TRANSACTION = "NONE";
/** Trino's own ceiling for its default. More only costs memory. */
const MAX_TASK_CONCURRENCY = 32;

/** Trino keeps no session: the client sends it with each statement. This is one job's, and ends with it. */
export class Session {
  private readonly values: Record<string, string>;
  private readonly lists = new Map(Object.keys(LISTS).map((header) => [header, new Map<string, string>()]));

  constructor({ catalog, schema }: TrinoSettings, { job, project, slots }: ServerWork) {
    this.values = {
      ...(catalog && { "X-Trino-Catalog": catalog }),
      ...(schema && { "X-Trino-Schema": schema }),
      "X-Trino-Time-Zone": "UTC",
      // Without the first two, times and intervals are rounded to milliseconds.
      "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME,PARAMETRIC_INTERVAL,PATH",
      "X-Trino-Client-Tags": `project:${project.name},job:${job.name},uid:${job.uid}`,
      "X-Trino-Transaction-Id": NO_TRANSACTION,
    };
    // Rule D4. The first must be a power of two.
    const taskConcurrency = Math.min(2 ** Math.floor(Math.log2(slots.job)), MAX_TASK_CONCURRENCY);
    this.add("X-Trino-Session", `task_concurrency=${taskConcurrency},max_drivers_per_task=${slots.job}`);
  }

  get inTransaction(): boolean {
    return this.values["X-Trino-Transaction-Id"] !== NO_TRANSACTION;
  }

  /** Returns a key that is the same for every spelling of one table's name. Trino ignores case. */
  resolveTable({ schema = this.values["X-Trino-Schema"], table }: TableName): string {
    return JSON.stringify([this.values["X-Trino-Catalog"], schema, table]).toLowerCase();
  }

  headers(): Record<string, string> {
    const headers = { ...this.values };
    for (const [header, entries] of this.lists) {
      if (entries.size > 0) headers[header] = [...entries.values()].join();
    }
    return headers;
  }

  /** Takes in what a statement such as USE or SET SESSION has changed. */
  update({ headers }: Response): void {
    for (const [set, header] of Object.entries(VALUES)) {
      const value = headers[set];
      if (value) this.values[header] = value;
    }
    if (headers["x-trino-clear-transaction-id"]) this.values["X-Trino-Transaction-Id"] = NO_TRANSACTION;
    for (const [header, [add = "", remove = ""]] of Object.entries(LISTS)) {
      this.add(header, headers[add]);
      for (const name of items(headers[remove])) this.lists.get(header)?.delete(name);
    }
  }

  private add(header: string, entries?: string): void {
    for (const entry of items(entries)) this.lists.get(header)?.set(entry.split("=", 1).join(), entry);
  }
}

/** Values are URL-encoded, so a comma always divides. */
function items(list?: string): string[] {
  return list?.split(",").map((item) => item.trim()) ?? [];
}
