import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { planLoad } from "../../src/pipelines/worker/plan-load.js";
import { Sandbox } from "../../src/pipelines/worker/sandbox.js";

/** The header is each column's name and type, and the rest are its rows as text. */
export async function read(
  content: string | Buffer | Record<string, string | Buffer>,
  { name = "t.csv", table = undefined, mayGuess = false, ...load } = {},
) {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-files-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const contents = typeof content === "string" || Buffer.isBuffer(content) ? { [name]: content } : content;
  const files = await Promise.all(
    Object.entries(contents).map(async ([name, bytes], at) => {
      await writeFile(join(folder, `f${at}`), bytes);
      return { name, file: `f${at}`, bytes: bytes.length };
    }),
  );
  const request = {
    folder,
    threads: 1,
    buffersMb: 256,
    dialect: "duckdb",
    maxUnsplittableBytes: 1e9,
    load,
    table,
    guessFromBytes: mayGuess ? 0 : undefined,
  };
  const { query } = await planLoad({ ...request, files });
  const sandbox = await Sandbox.open(request);
  const columns = await sandbox.rows(`DESCRIBE ${query}`);
  return [
    columns.map(([name, type]) => `${name} ${type}`),
    ...(await sandbox.rows(`SELECT COLUMNS(*)::VARCHAR FROM (${query})`)),
  ];
}
