import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { databasesWithin, HEADROOM, limitsOf, WORKER_MEMORY_MB } from "../src/engines/duckdb/limits.js";
import { defaultLimits } from "../src/history/history.js";
import { FIXED_MB, memoryBudget, MIB } from "../src/memory.js";

/** The most that the operator and all its workers may take, with that many default DuckDB Engines. */
function worstCaseMb(limitMb: number, engines: number) {
  const budget = memoryBudget(limitMb);
  const history = defaultLimits(budget);
  const sizes = limitsOf({ dataDir: "", slots: 4, memoryLimitMb: budget.duckDbMb });
  const engineMb =
    databasesWithin(budget.duckDbMb / engines, sizes.projectMemoryMb) *
    (WORKER_MEMORY_MB + sizes.projectMemoryMb * HEADROOM);
  const filesMb = budget.fileWorkers.count * budget.fileWorkers.eachMb;
  return (
    FIXED_MB +
    filesMb +
    (history.readers * (history.memoryBytes + history.overheadBytes)) / MIB +
    engines * engineMb
  );
}

test("the defaults fit the chart's memory limit together", () => {
  const { memory } = parse(readFileSync("charts/fairslot/values.yaml", "utf8")).resources.limits;
  const limitMb = Number(/^(\d+)Gi$/.exec(memory)[1]) * 1024;
  expect(worstCaseMb(limitMb, 1)).toBeLessThanOrEqual(limitMb);
});

test.each([
  { engines: 1, fromMb: 2048 },
  { engines: 2, fromMb: 3328 },
  { engines: 3, fromMb: 4096 },
])("with $engines DuckDB Engines they fit any limit from $fromMb MiB", async ({ engines, fromMb }) => {
  const limits = fc.oneof(
    fc.integer({ min: fromMb, max: 16_384 }),
    fc.integer({ min: fromMb, max: 2 ** 20 }),
  );
  await fc.assert(
    fc.property(limits, (limitMb) => worstCaseMb(limitMb, engines) <= limitMb),
    { seed: 1, numRuns: 2000 },
  );
});
