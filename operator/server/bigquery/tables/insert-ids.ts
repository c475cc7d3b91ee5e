import { hash, randomUUID } from "node:crypto";
import { Refusal } from "../../../../src/jobs/errors.js";
import { type Allocation, SharedBudget } from "../../shared-budget.js";
import { type Digest, DigestSet, MAX_BYTES_PER_DIGEST } from "./digest-set.js";

const RETENTION_MS = 5 * 60_000;
/** Ids that are written within this interval expire together. */
const GENERATION_MS = 60_000;
/** One project alone can hold half: about two million ids. */
const MAX_BYTES = 128 * 2 ** 20;

interface Identified {
  insertId?: string | null;
}

interface Generation {
  digests: DigestSet;
  allocation: Allocation;
  /** On the monotonic clock. */
  closesAt: number;
}

/** Writes a row with a given insertId once. An id is never evicted early: a request that does not fit is refused. */
export class InsertIds {
  private readonly budget: SharedBudget;
  /** By project, oldest first. */
  private readonly generations = new Map<string, Generation[]>();
  /** The ids being written, each with a promise that settles when its write has. */
  private readonly inFlight = new Map<string, Promise<unknown>>();
  /** Keeps a client from choosing ids that collide in the hash table. */
  private readonly salt = randomUUID();

  constructor(maxBytes = MAX_BYTES) {
    this.budget = new SharedBudget(maxBytes);
  }

  /** Passes the rows with new ids to `write`. The ids are recorded only if it succeeds. */
  async writeOnce<Row extends Identified>(
    { project, table }: Record<"project" | "table", string>,
    rows: Row[],
    write: (rows: Row[]) => Promise<void>,
  ): Promise<void> {
    const keys = rows.map(({ insertId }) =>
      insertId ? hash("sha256", `${this.salt}${table}${insertId}`, "hex").slice(0, 24) : "",
    );
    // A retry can arrive while its first attempt is being written, and that may yet fail.
    for (let other = this.findInFlight(keys); other; other = this.findInFlight(keys)) await other;

    const newKeys = new Set<string>();
    const newRows = rows.filter((_, index) => {
      const key = keys[index];
      return !key || (!newKeys.has(key) && !this.isWritten(project, key) && newKeys.add(key));
    });
    if (newRows.length === 0) return;
    const allocation = this.budget.createAllocation(project);
    if (!allocation.tryGrow(newKeys.size * MAX_BYTES_PER_DIGEST)) {
      throw new Refusal(
        "rateLimitExceeded",
        `Exceeded rate limits: project ${project} has sent more insertIds in ${RETENTION_MS / 60_000} minutes than the operator can deduplicate. Send rows more slowly, or without insertId.`,
      );
    }
    const attempt = write(newRows).then(
      () => this.recordKeys(project, newKeys, allocation),
      (error: unknown) => {
        allocation.release();
        throw error;
      },
    );
    const settled = attempt
      .catch(() => undefined)
      .then(() => newKeys.forEach((key) => this.inFlight.delete(key)));
    for (const key of newKeys) this.inFlight.set(key, settled);
    await attempt;
  }

  private findInFlight(keys: string[]): Promise<unknown> | undefined {
    return this.inFlight.get(keys.find((key) => this.inFlight.has(key)) ?? "");
  }

  private isWritten(project: string, key: string): boolean {
    const digest = parseDigest(key);
    return this.generations.get(project)?.some(({ digests }) => digests.has(digest)) ?? false;
  }

  private recordKeys(project: string, keys: Set<string>, allocation: Allocation): void {
    if (keys.size === 0) return;
    const generation = this.getOpenGeneration(project);
    for (const key of keys) generation.digests.add(parseDigest(key));
    generation.allocation.absorb(allocation);
  }

  private getOpenGeneration(project: string): Generation {
    const generations = this.generations.getOrInsert(project, []);
    const newest = generations.at(-1);
    if (newest && performance.now() < newest.closesAt) return newest;
    const generation = {
      digests: new DigestSet(),
      allocation: this.budget.createAllocation(project),
      closesAt: performance.now() + GENERATION_MS,
    };
    generations.push(generation);
    setTimeout(() => {
      generations.shift()?.allocation.release();
      if (generations.length === 0) this.generations.delete(project);
    }, GENERATION_MS + RETENTION_MS).unref();
    return generation;
  }
}

function parseDigest(key: string): Digest {
  const parseWord = (index: number): number => Number.parseInt(key.slice(8 * index, 8 * index + 8), 16);
  return [parseWord(0) || 1, parseWord(1), parseWord(2)];
}
