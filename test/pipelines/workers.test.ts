import { copyFile, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { FileWorkers } from "#dist/src/pipelines/file-workers.js";
import { memoryBudget } from "../../src/memory.js";
import { WorkerPermits } from "../../src/pipelines/worker-permits.js";
import { Sandbox } from "../../src/pipelines/worker/sandbox.js";

const AT_THE_CHARTS_LIMIT = memoryBudget(3072).fileWorkers;
const times = (length: number, make) => Array.from({ length }, (_, at) => make(at));

async function given(budget = {}, maxWrittenBytes = 1e10) {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-workers-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const workers = new FileWorkers(pino({ level: "silent" }), { ...AT_THE_CHARTS_LIMIT, ...budget });
  const files = { room: () => maxWrittenBytes, noRoom: () => new Error("no room") };
  const call = (method, request) =>
    workers.inSandbox(
      { project: { name: "a" }, files },
      method,
      { folder, threads: 2, ...request },
      new AbortController().signal,
    );
  return {
    call,
    folder,
    sql: async (text, settings = {}) =>
      (await Sandbox.open({ folder, threads: 1, buffersMb: 1024, ...settings })).rows(text),
    /** Gives the path of the extract of these rows of text. */
    async extract(format: string, rows: string[][]) {
      await writeFile(join(folder, "rows"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
      const columns = rows[0].map((_, at) => ({ name: `c${at}`, type: "VARCHAR" }));
      const source = { rows: { file: "rows", count: rows.length }, columns, dialect: "duckdb" };
      await call("writeExtract", { ...source, format, output: "out", extract: { printHeader: false } });
      return join(folder, "out");
    },
  };
}

test.each([1, 2, 4])(
  "with %i workers, a project waits for one call of each other project at most",
  async (count) => {
    const permits = new WorkerPermits(count);
    const startOrder: string[] = [];
    const runCall = async (project: string) => {
      using permit = await permits.acquirePermit(project, new AbortController().signal);
      expect(permit).toBeDefined();
      startOrder.push(project);
      await setImmediate();
    };
    await Promise.all([...times(50, () => runCall("a")), ...times(50, () => runCall("b")), runCall("c")]);
    expect(startOrder.indexOf("c")).toBeLessThanOrEqual(count + 1);
    expect(startOrder).toHaveLength(101);
  },
);

test("a cancelled call leaves the queue", async () => {
  const permits = new WorkerPermits(1);
  const controller = new AbortController();
  const running = await permits.acquirePermit("a", controller.signal);
  const queued = permits.acquirePermit("b", controller.signal);
  controller.abort();
  expect(await queued).toBeUndefined();
  running[Symbol.dispose]();
  expect(await permits.acquirePermit("c", new AbortController().signal)).toBeDefined();
});

test.each([
  ["t.csv.gz", () => Buffer.concat(Array(4000).fill(gzipSync("1\n".repeat(2 ** 19))))],
  // Each row of the converted copy has a field for every key.
  [
    "t.jsonl",
    () =>
      `${JSON.stringify(Object.fromEntries(times(1000, (at) => [`c${at}`, 1])))}\n${"{}\n".repeat(800_000)}`,
  ],
])("%s is stopped long before it expands to 4 GB", async (name, createContent) => {
  const { call, folder } = await given({}, 2 ** 20);
  await writeFile(join(folder, "f"), createContent());
  const files = [{ name, file: "f", bytes: 1 }];
  await expect(call("planLoad", { files, load: {}, dialect: "duckdb" })).rejects.toThrow("no room");
  for (const file of await readdir(folder))
    expect((await stat(join(folder, file))).size).toBeLessThan(2 ** 30);
});

test("rows that are too wide for several threads are written by one", async () => {
  const { extract, sql } = await given();
  const path = await extract(
    "NEWLINE_DELIMITED_JSON",
    times(20_000, (row) => times(300, (at) => `x${row + at}`)),
  );
  expect(await sql(`SELECT count(*), last(json->>'c299') FROM read_ndjson_objects('${path}')`)).toEqual([
    [20_000n, "x20298"],
  ]);
});

test("long rows go into Parquet in small groups", async () => {
  const { extract, sql } = await given();
  const path = await extract(
    "PARQUET",
    times(5000, (row) => [String(row).padEnd(8200, "x")]),
  );
  const groups = await sql(`SELECT row_group_num_rows FROM parquet_metadata('${path}')`);
  // Where a group ends depends on the threads. Short rows would all be in one.
  expect(groups.length).toBeGreaterThan(1);
});

test.each([
  [
    "400 keys",
    5000,
    (row) => Object.fromEntries(times(400, (at) => [`c${at}`, at % 2 ? `x${row}` : row + 0.5])),
  ],
  ["a value of 5 MB", 6, () => ({ c0: 0.5, s: "y".repeat(5e6) })],
  ["a key that comes late", 100_000, (row) => ({ c0: 0.5, ...(row === 99_999 && { late: "x".repeat(99) }) })],
])("JSON objects with %s fit a worker", async (_, count, make) => {
  const { call, folder, sql } = await given();
  await writeFile(join(folder, "f"), times(count, (row) => JSON.stringify(make(row))).join("\n"));
  const files = [{ name: "t.jsonl", file: "f", bytes: 1 }];
  const { query } = await call("planLoad", { files, load: {}, dialect: "duckdb", maxUnsplittableBytes: 1e9 });
  expect(await sql(`SELECT count(c0) FROM (${query})`, { threads: 2, buffersMb: 128 })).toEqual([
    [BigInt(count)],
  ]);
});

test("a wide file's columns are each read as their own values say", async () => {
  const { call, folder, sql } = await given();
  const kinds = [
    ["1", "BIGINT"],
    ["007", "VARCHAR"],
    ["31/01/2027", "DATE"],
    ["1.5", "DOUBLE"],
  ];
  const line = (make) => `${times(800, make).join()}\n`;
  await writeFile(join(folder, "f"), line((at) => `c${at}`) + line((at) => kinds[at % 4][0]).repeat(30));
  const files = [{ name: "t.csv", file: "f", bytes: 1 }];
  const { query } = await call("planLoad", { files, load: {}, dialect: "duckdb", maxUnsplittableBytes: 1e9 });
  expect((await sql(`DESCRIBE ${query}`)).map(([, type]) => type)).toEqual(
    times(800, (at) => kinds[at % 4][1]),
  );
});

test.each(["csv", "json", "parquet"])(
  "1,000 %s files fit a worker, and the smallest project",
  async (format) => {
    const { call, folder, sql } = await given();
    await sql(`COPY (SELECT 1.5 AS n, 'x' AS s) TO '${folder}/one' (FORMAT ${format})`);
    const files = times(1000, (at) => ({ name: `${at}.${format}`, file: `f${at}`, bytes: 1 }));
    for (const { file } of files) await copyFile(join(folder, "one"), join(folder, file));
    const plan = (dialect) => call("planLoad", { files, load: {}, dialect, maxUnsplittableBytes: 1e9 });
    const { query } = await plan("duckdb");
    expect(
      await sql(`CREATE TABLE t AS ${query}; SELECT sum(n), max(s) FROM t`, { threads: 4, buffersMb: 128 }),
    ).toEqual([[1500, "x"]]);
    await plan("postgres");
    expect(await readFile(join(folder, "rows.csv"), "utf8")).toBe("1.5,x\n".repeat(1000));
  },
);

test.each([
  ["DuckDB's buffers", { buffersMb: 8 }, "448 MiB"],
  ["the process", { eachMb: 16 }, "16 MiB"],
])("rows that outgrow %s fail their job, with the remedy", async (_, budget, size) => {
  const { extract } = await given(budget);
  const { ending } = await extract(
    "CSV",
    times(5000, () => times(100, String)),
  ).catch((halt) => halt);
  expect(ending.error.reason).toBe("resourcesExceeded");
  expect(ending.error.message).toContain(`too wide for a file worker's ${size} of memory. Use fewer columns`);
});
