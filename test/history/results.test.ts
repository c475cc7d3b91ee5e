import { existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ResultSink } from "#dist/src/engines/result-sink.js";
import { ResultStore } from "#dist/src/history/results/result-store.js";
import { DAY, job, log, newDir, project } from "./given.js";

const parseRows = (lines: Buffer) =>
  lines
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const columns = [{ name: "n", type: "VARCHAR" }];
const rowsOf = (count, width = 3) =>
  Array.from({ length: count }, (_, n) => [n % 7 === 6 ? null : `é\n${n}`.padEnd(width)]);
const open = (options = {}, dir = newDir()) => ResultStore.open(dir, { log, ...options });
const pathOf = (store, record) => store.pathFor(project(record.project), record.uid);

/** Ends a job as an engine and the lifecycle do. */
async function finish(store, name, rows, owner = "a") {
  const record = job(name, { project: owner, endTime: Date.now() });
  const results = store.targetFor(project(owner), record.uid);
  const sink = new ResultSink(columns, { spec: { previewRows: 2 }, results });
  sink.add(rows);
  const { statistics, preview, result } = sink.finish();
  await store.keep(project(owner), record.uid, result);
  return { ...record, statistics, preview, result };
}

async function streamed(result) {
  const chunks = [];
  for await (const chunk of result.stream()) chunks.push(chunk);
  return parseRows(Buffer.concat(chunks));
}

test("pages and the stream give every row, from a preview or a file, however they are cut", async () => {
  const store = await open();
  const sizes = fc.record({
    count: fc.nat(12),
    width: fc.constantFrom(3, 100_000, 300_000),
    startRow: fc.nat(5),
    maxRows: fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined }),
    maxBytes: fc.constantFrom(undefined, 1, 250_000),
  });
  const property = fc.property(sizes, async ({ count, width, startRow, ...size }) => {
    const rows = rowsOf(count, width);
    const result = await store.read(await finish(store, "j", rows));
    expect(result).toMatchObject({ columns, totalRows: count });
    expect(await streamed(result)).toEqual(rows);
    const pages = [await result.page({ startRow, ...size })];
    while (pages.at(-1).nextPageToken)
      pages.push(await result.page({ pageToken: pages.at(-1).nextPageToken, ...size }));
    expect(pages.flatMap(({ lines }) => parseRows(lines))).toEqual(rows.slice(startRow));
    expect(Math.max(...pages.map(({ rowCount }) => rowCount))).toBeLessThanOrEqual(size.maxRows ?? count);
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test("a page of no rows keeps its place, and a made-up token is refused", async () => {
  const store = await open();
  const result = await store.read(await finish(store, "j", rowsOf(5)));
  const empty = await result.page({ startRow: 3, maxRows: 0 });
  const again = await result.page({ pageToken: empty.nextPageToken, maxRows: 0 });
  expect(parseRows((await result.page({ pageToken: again.nextPageToken })).lines)).toEqual(
    rowsOf(5).slice(3),
  );
  for (const pageToken of ["x", "1_2", "9_0", "1_9999"]) {
    expect((await result.page({ pageToken })).error.reason).toBe("invalid");
  }
});

test("a project's oldest results give way, also across a restart, and other projects' stay", async () => {
  const dir = newDir();
  const first = await open({ maxBytesPerProject: 50_000 }, dir);
  const rows = rowsOf(10, 2000);
  const records = [await finish(first, "theirs", rows, "b"), await finish(first, "old", rows)];
  writeFileSync(`${pathOf(first, records[1])}.partial`, "half");
  first.close();

  const store = await open({ maxBytesPerProject: 50_000 }, dir);
  records.push(await finish(store, "mid", rows), await finish(store, "new", rows));
  const read = await Promise.all(records.map((record) => store.read(record)));
  expect(read.map(({ error }) => error?.reason)).toEqual([undefined, "notFound", undefined, undefined]);
  expect(existsSync(`${pathOf(store, records[1])}.partial`)).toBe(false);
  expect((await store.read({ ...records[3], projectUid: "re-created" })).error.reason).toBe("notFound");
  expect((await store.read(await finish(store, "huge", rowsOf(99, 1000)))).error.reason).toBe(
    "responseTooLarge",
  );
});

test("a project's running jobs share its limit", async () => {
  const store = await open({ maxBytesPerProject: 1_000_000 });
  const sinks = ["a", "a", "a", "b"].map((owner, index) => {
    const results = store.targetFor(project(owner), `job-${index}`);
    return new ResultSink(columns, { spec: { previewRows: 0 }, results });
  });
  for (let batch = 0; batch < 40; batch++) for (const sink of sinks) sink.add(rowsOf(1, 10_000));
  const isComplete = sinks.map((sink) => sink.finish().result.complete);
  expect([isComplete.slice(0, 3).filter(Boolean).length, isComplete[3]]).toEqual([2, true]);
});

test("results expire after a day", async () => {
  let ahead = 0;
  const store = await open({ now: () => Date.now() + ahead });
  const record = await finish(store, "j", rowsOf(5));
  await store.sweep();
  expect(existsSync(pathOf(store, record))).toBe(true);
  ahead = DAY;
  expect((await store.read(record)).error.message).toContain("expired");
  expect((await store.read({ ...record, preview: undefined })).error.message).toContain("expired");
  await store.sweep();
  expect(existsSync(pathOf(store, record))).toBe(false);
});

test("a file that is cut short, gone or too new never passes for a whole result", async () => {
  const store = await open();
  const record = await finish(store, "j", rowsOf(5));
  const path = pathOf(store, record);
  truncateSync(path, statSync(path).size - 1);
  expect((await store.read(record)).error.message).toContain("incomplete");
  const unsized = await store.read({ ...record, result: undefined });
  await expect(streamed(unsized)).rejects.toThrow("incomplete");
  expect((await unsized.page()).error.message).toContain("incomplete");
  writeFileSync(path, `${readFileSync(path, "utf8").replace('"version":1', '"version":2')}\n`);
  expect((await store.read(record)).error.message).toContain("format version 2");
  await store.discard(project("a"), record.uid);
  expect((await unsized.page()).error.reason).toBe("notFound");
});

test("a job with no rows to give says why", async () => {
  const store = await open();
  const error = { reason: "stopped", message: "cancelled", code: 200 };
  expect(await store.read(job("failed", { error }))).toEqual({ kind: "failed", error });
  expect((await store.read(job("queued", { times: [0] }))).error.message).toContain("PENDING");
  expect(await store.read(job("insert", { statistics: { affectedRows: 1 } }))).toMatchObject({
    totalRows: 0,
  });
});

test("results are kept again after their directory has been deleted", async () => {
  const directory = join(newDir(), "results");
  const store = await open({}, directory);
  rmSync(directory, { recursive: true });
  expect(await store.read(await finish(store, "j", rowsOf(5)))).toMatchObject({ totalRows: 5 });
});
