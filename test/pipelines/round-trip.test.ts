import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { formatOf, resolveExtract } from "../../src/pipelines/spec.js";
import { planLoad } from "../../src/pipelines/worker/plan-load.js";
import { Sandbox } from "../../src/pipelines/worker/sandbox.js";
import { writeExtract } from "../../src/pipelines/worker/write-extract.js";
import { createArbitraryTable, selectAsText, selectRows } from "./arbitrary-tables.js";

async function createFixture() {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-round-trip-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const settings = { folder, threads: 1, buffersMb: 256, dialect: "duckdb" } as const;
  const sandbox = await Sandbox.open(settings);

  /** Returns the file's text, and a query that loads it with no options. */
  async function extractAndLoad(query: string, name: string) {
    const columns = (await sandbox.rows<string[]>(`DESCRIBE ${query}`)).map(([name, type]) => ({
      name,
      type,
    }));
    const rows = await sandbox.rows(`SELECT COLUMNS(*)::VARCHAR FROM (${query})`);
    await writeFile(join(folder, "rows"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    const { bytes, escapedCells } = await writeExtract({
      ...settings,
      columns,
      rows: { file: "rows", count: rows.length },
      output: "out",
      format: formatOf(name),
      extract: resolveExtract({ sourceTable: "t" }, name),
    });
    const load = { destinationTable: "t", sourceUris: [] };
    const plan = await planLoad({
      ...settings,
      files: [{ name, file: "out", bytes }],
      load,
      maxUnsplittableBytes: 1e9,
    });
    return { text: await readFile(join(folder, "out"), "utf8"), escapedCells, loadQuery: plan.query };
  }
  return { sandbox, extractAndLoad };
}

// Narrow tables give a load the least evidence of their delimiter, header and quoting.
test.each([
  ["t.csv", 40],
  ["t.tsv", 15],
  ["t.jsonl", 15],
])("a narrow table loads back from %s with no options", async (name, numRuns) => {
  const { sandbox, extractAndLoad } = await createFixture();
  const property = fc.asyncProperty(createArbitraryTable(1, 3), async (columns) => {
    const query = selectRows(columns);
    const { loadQuery } = await extractAndLoad(query, name);
    expect((await sandbox.rows(`DESCRIBE ${loadQuery}`)).map((row) => row.slice(0, 2))).toEqual(
      columns.map(({ name, loadedType }) => [name, expect.stringMatching(loadedType)]),
    );
    expect(await sandbox.rows(selectAsText(columns, `(${loadQuery})`))).toEqual(
      await sandbox.rows(selectAsText(columns, `(${query})`)),
    );
  });
  await fc.assert(property, { seed: 1, numRuns });
});

test.each(["t.csv", "t.tsv"])("texts that look like numbers load back from %s as texts", async (name) => {
  const { sandbox, extractAndLoad } = await createFixture();
  for (const selectList of ["'1.50' AS a", "'1.50' AS a, '1,234.50' AS b", "1 AS id, '1,234.50' AS b"]) {
    const query = `SELECT ${selectList}`;
    const { loadQuery } = await extractAndLoad(query, name);
    const readAsText = (source: string) => sandbox.rows(`SELECT COLUMNS(*)::VARCHAR FROM (${source})`);
    expect(await readAsText(loadQuery), selectList).toEqual(await readAsText(query));
  }
});

test("an extract escapes only formulas, counts them, and a load restores them", async () => {
  const unchanged = ["+47 555 0100", "+1 (555) 010-0100", "@ada", "-5 °C", "-", "'quoted'", "a=b"];
  const escaped = [
    "=1+1",
    " =A1",
    "＝A1",
    "+SUM(A1)",
    "@SUM (1)",
    "-1+\nWEBSERVICE(A1)",
    "-2+3|cmd!A0",
    "'=A1",
  ];
  const texts = [...unchanged, ...escaped];
  const { sandbox, extractAndLoad } = await createFixture();
  const query = selectRows([{ name: "=name", type: "text", loadedType: /VARCHAR/, values: texts }]);
  const { text, escapedCells, loadQuery } = await extractAndLoad(query, "t.csv");
  const cells = ["'=name", ...unchanged, ...escaped.map((each) => `'${each}`)];
  expect(text).toBe(cells.map((cell) => `"${cell}"\n`).join(""));
  expect(escapedCells).toBe(escaped.length + 1);
  expect((await sandbox.rows(`SELECT "=name" FROM (${loadQuery})`)).flat()).toEqual(texts);
});

test("a text that spells a date is the same string to a JSON parser", async () => {
  const { extractAndLoad } = await createFixture();
  const { text } = await extractAndLoad("SELECT '2027-01-31' AS s, 1.50 AS n", "t.jsonl");
  expect(JSON.parse(text)).toEqual({ s: "2027-01-31", n: 1.5 });
});
