import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { InsertIds } from "../../operator/server/bigquery/tables/insert-ids.js";
import { FairCache } from "../../operator/server/fair-cache.js";
import { SharedBudget } from "../../operator/server/shared-budget.js";

test("a budget is never exceeded, and no owner holds more than half", async () => {
  const step = fc.record({
    owner: fc.constantFrom("a", "b", "c"),
    bytes: fc.nat(40),
    isPreemptible: fc.boolean(),
    releaseIndex: fc.nat(60),
  });
  const staysBounded = (steps) => {
    const budget = new SharedBudget(100);
    const held = [];
    const sumBytes = (entries) => entries.reduce((sum, { allocation }) => sum + allocation.bytes, 0);
    for (const { owner, bytes, isPreemptible, releaseIndex } of steps) {
      const allocation = budget.createAllocation(owner);
      if (isPreemptible) allocation.onPreempt = () => undefined;
      expect(allocation.tryGrow(bytes) ? bytes : 0).toBe(allocation.bytes);
      held.push({ owner, allocation });
      expect(sumBytes(held)).toBeLessThan(100);
      expect(sumBytes(held.filter((entry) => entry.owner === owner))).toBeLessThanOrEqual(50);
      held[releaseIndex]?.allocation.release();
    }
    for (const { allocation } of held) allocation.release();
    expect(budget.createAllocation("d").tryGrow(50)).toBe(true);
  };
  await fc.assert(fc.property(fc.array(step, { size: "medium" }), staysBounded), { seed: 1 });
});

test("owners that never release end with equal shares, whichever came first", () => {
  const budget = new SharedBudget(110);
  const owners = Array.from({ length: 10 }, (_, index) => ({ name: String(index), bytes: 0 }));
  for (const owner of [...owners, ...owners]) {
    for (;;) {
      const allocation = budget.createAllocation(owner.name);
      allocation.onPreempt = () => owner.bytes--;
      if (!allocation.tryGrow(1)) break;
      owner.bytes++;
    }
  }
  for (const { bytes } of owners) expect(Math.abs(bytes - 10)).toBeLessThanOrEqual(1);
});

test("a full cache evicts from its largest owner, not its oldest entry", () => {
  const disposed = [];
  const cache = new FairCache({
    maxBytes: 4,
    ttlMs: 60_000,
    getSize: () => 1,
    dispose: ({ key }) => disposed.push(key),
  });
  cache.set("quiet", "q", { key: "q" });
  for (const key of ["1", "2", "3", "4", "5"]) cache.set("busy", key, { key });
  expect(disposed).toEqual(["1", "2"]);
  expect(cache.get("quiet", "q")).toEqual({ key: "q" });
});

test("no insertId is forgotten early: a project over its share is refused until its ids expire", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ids = new InsertIds(64_000);
  async function countWritten(project: string, start: number, count: number) {
    const rows = Array.from({ length: count }, (_, index) => ({ insertId: String(start + index) }));
    let writtenCount = 0;
    await ids.writeOnce(
      { project, table: project },
      rows,
      async (newRows) => void (writtenCount = newRows.length),
    );
    return writtenCount;
  }
  expect(await countWritten("quiet", 0, 10)).toBe(10);
  expect(await countWritten("busy", 0, 500)).toBe(500);
  vi.advanceTimersByTime(290_000);
  expect(await countWritten("busy", 0, 900)).toBe(400);
  await expect(countWritten("busy", 900, 200)).rejects.toThrow("Exceeded rate limits");
  expect([await countWritten("busy", 0, 900), await countWritten("quiet", 0, 20)]).toEqual([0, 10]);
  vi.advanceTimersByTime(80_000);
  expect(await countWritten("busy", 500, 600)).toBe(200);
});
