import { join } from "node:path";
import { expect, test } from "vitest";
import { RecordBudget } from "../../src/history/record-budget.js";
import { StreamingTimeline } from "../../src/history/streaming-timeline.js";
import { job, log, newDir } from "./given.js";

const MIB = 2 ** 20;

test("a project's long SQL and previews take a bounded part of the volume, and other projects' are kept whole", () => {
  const budget = new RecordBudget(() => 900 * MIB);
  const preview = { columns: [], rows: [["x".repeat(16_000)]], truncated: false };
  const createRecord = (project) => job("j", { project, query: "x".repeat(100_000), preview });
  const records = Array.from({ length: 10_000 }, () => budget.fitRecord(createRecord("a")));

  const wholeQueryCount = records.filter(({ query }) => query.length === 100_000).length;
  expect(wholeQueryCount).toBe(Math.floor((30 * MIB) / (100_000 - 4096)));
  expect(records.filter((record) => record.preview).length * 16_000).toBeLessThan((900 * MIB) / 8);
  expect(records.at(-1)).toMatchObject({
    preview: undefined,
    query: expect.stringContaining("History omits 95904 more"),
  });
  const labels = Object.fromEntries(Array.from({ length: 10_000 }, (_, index) => [`label-${index}`, "x"]));
  expect(budget.fitRecord(job("j", { project: "a", labels })).labels).toEqual({
    "fairslot.dev/labels-omitted": "10000",
  });
  expect(budget.fitRecord(createRecord("b"))).toMatchObject({ query: "x".repeat(100_000), preview });
});

test("one project's streaming statistics do not push out another's", async () => {
  const timeline = await StreamingTimeline.open(join(newDir(), "streaming.jsonl"), { log, retentionDays: 1 });
  const count = (project, table) =>
    timeline.count({
      project,
      projectUid: project,
      engine: "e",
      dataset: "d",
      table,
      rows: 1,
      inputBytes: 1,
    });
  count("quiet", "t");
  for (let index = 0; index < 50_010; index++) count("busy", `t${index}`);
  await timeline.save();
  expect(timeline.minutes).toHaveLength(50_000);
  expect(timeline.minutes[0].project).toBe("quiet");
});
