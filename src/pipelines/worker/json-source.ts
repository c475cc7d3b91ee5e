import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Refusal } from "../../jobs/errors.js";
import { linesOfFile } from "../../lines.js";
import { MAX_ROW_BYTES } from "./csv-records.js";
import { JsonColumns } from "./json-columns.js";
import { membersOf } from "./json-members.js";
import { unquoted } from "./json-text.js";
import { pathSql, type Sandbox } from "./sandbox.js";
import { fileSql, listSql, rowWith, type Source, type SourceFile } from "./source.js";

const VALUES_FILE = "values.tsv";
const NOT_AN_OBJECT = "it is not one whole JSON object. Put each on a line of its own, with nothing else.";
const LOT_CHARACTERS = 2 ** 19;
/** The densest object of this length fits the worker's heap. */
const MAX_OBJECT_CHARACTERS = 5 * 2 ** 20;

/**
 * Each value is copied, as it is written, into one file with a column for each key. DuckDB's own `read_json`
 * rounds numbers, takes keys in any case, and needs more memory for many files than a project may have.
 */
export async function jsonSource(sandbox: Sandbox, sources: SourceFile[]): Promise<Source> {
  const files = new JsonFiles(sandbox, sources);
  const layout = new JsonColumns();
  let lineBytes = MAX_ROW_BYTES;
  async function* lines(): AsyncGenerator<string> {
    for await (const lot of files.linesFor(layout)) {
      lineBytes = Math.max(lineBytes, Buffer.byteLength(lot) + 1);
      yield lot;
    }
  }
  await pipeline(lines, createWriteStream(join(sandbox.folder, VALUES_FILE)));
  const keys = layout.all;
  if (keys.length === 0) throw new Refusal("invalid", "The JSON holds no object with a key.");

  const texts = keys.map(({ hasStrings }, at) => `${hasStrings ? unquoted(`j${at}`) : `j${at}`} AS c${at}`);
  // A line ends short of the keys that only later ones have.
  const from = `(SELECT *, ${texts.join(", ")} FROM read_csv(${pathSql(VALUES_FILE)}, auto_detect = false, header = false,
    hive_partitioning = false, delim = '\t', quote = '', escape = '', nullstr = 'null', null_padding = true,
    max_line_size = ${lineBytes}, buffer_size = ${2 * lineBytes}, columns = {file_index: 'INTEGER', ${keys.map((_, at) => `j${at}: 'VARCHAR'`).join(", ")}}))`;
  return {
    from,
    files: [VALUES_FILE],
    hasTypedNumbers: true,
    file: sources.length > 1 ? fileSql(sources.map(({ file }) => file)) : undefined,
    columns: keys.map(({ name, hasStrings, hasWords, hasMarkedText, hasNested, hasOthers }, at) => ({
      name,
      sql: `c${at}`,
      json: { sql: `j${at}`, nested: hasNested },
      isString: hasWords || (hasStrings && !hasNested && !hasOthers),
      isText: hasMarkedText,
    })),
    locate: async (column, value) => files.placeOf((await rowWith(sandbox, from, `c${column}`, value)) ?? 1),
  };
}

class JsonFiles {
  private readonly objects: string;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly sources: SourceFile[],
  ) {
    const files = listSql(sources.map(({ file }) => file));
    this.objects = `read_json_objects(${files}, format = 'auto', hive_partitioning = false)`;
  }

  /** Every object's line, after its file's index, several at a time. */
  async *linesFor(layout: JsonColumns): AsyncGenerator<string> {
    // A stream that fails may just end, so the files are checked and counted first.
    let total = 0;
    const lastRows = (await this.counts()).map(([, count]) => (total += count));
    let [row, fileIndex] = [0, 0];
    for await (const lot of this.sandbox.lots(`SELECT json FROM ${this.objects}`, LOT_CHARACTERS)) {
      let lines = "";
      for (const json of lot) {
        row++;
        const fault = faultOf(json);
        const line = fault ? undefined : layout.lineOf(membersOf(json));
        if (line === undefined)
          throw new Refusal(
            "invalid",
            `${await this.placeOf(row)}: ${fault ?? "the object has a key twice. Remove one."}`,
          );
        while (row > (lastRows[fileIndex] ?? row)) fileIndex++;
        lines += `${fileIndex}\t${line}`;
        // A line has a field for every key, so it can be far longer than its object.
        if (lines.length < LOT_CHARACTERS) continue;
        yield lines;
        lines = "";
      }
      yield lines;
    }
    if (row !== total) throw new Error(`Only ${row} of ${total} JSON objects could be read.`);
  }

  /** Where a row is, counted from 1 through all the files. */
  async placeOf(row: number): Promise<string> {
    let wanted = row;
    for (const [source, count] of await this.counts()) {
      if (wanted <= count) return `${source.name}, ${await this.placeIn(source, wanted, count)}`;
      wanted -= count;
    }
    return `Row ${row}`;
  }

  private async placeIn(source: SourceFile, wanted: number, count: number): Promise<string> {
    let [seen, place] = [0, 0];
    for await (const { text, line } of this.linesOf(source))
      if (bare(text) !== "" && ++seen === wanted) place = line;
    // In a file that is not laid out as one object to a line, only the count is known.
    return seen === count ? `line ${place}` : `object ${wanted}`;
  }

  private async counts(): Promise<[SourceFile, number][]> {
    const rows = await this.sandbox
      .rows<bigint[]>(`SELECT file_index, count(*) FROM ${this.objects} GROUP BY file_index`)
      .catch((error: unknown) => this.refuseMalformed(error));
    const counts = new Map(rows.map(([index, count]) => [Number(index), Number(count)]));
    return this.sources.map((source, at) => [source, counts.get(at) ?? 0]);
  }

  /** DuckDB counts values and not lines. */
  private async refuseMalformed(error: unknown): Promise<never> {
    if (!(error instanceof Refusal && error.message.startsWith("Malformed JSON"))) throw error;
    for (const source of this.sources.filter(({ name }) => error.message.includes(`"${name}"`))) {
      for await (const { text, line } of this.linesOf(source))
        if (isBroken(text)) throw new Refusal("invalid", `${source.name}, line ${line}: ${NOT_AN_OBJECT}`);
    }
    throw error;
  }

  private async *linesOf({ file }: SourceFile): AsyncGenerator<{ text: string; line: number }> {
    let line = 0;
    for await (const text of linesOfFile(join(this.sandbox.folder, file))) yield { text, line: ++line };
  }
}

function faultOf(json: string): string | undefined {
  if (!json.startsWith("{")) return NOT_AN_OBJECT;
  return json.length > MAX_OBJECT_CHARACTERS ? "the object is over the limit of 5 MiB. Split it." : undefined;
}

/** Without what a line of an array has around its object. */
const bare = (line: string): string => line.trim().replace(/^\[|[,\]]$/g, "");

function isBroken(line: string): boolean {
  try {
    return bare(line) !== "" && typeof JSON.parse(bare(line)) !== "object";
  } catch {
    return true;
  }
}
