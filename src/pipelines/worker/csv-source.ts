import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { quoteLiteral } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import type { LoadSpec } from "../spec.js";
import { type Layout, layoutOf } from "./csv-layout.js";
import { faultAt, MAX_ROW_BYTES, NULL_ROW_FIELD, recordsOf } from "./csv-records.js";
import { unescapeFormula, unescapeFormulaSql } from "./formulas.js";
import type { Sandbox } from "./sandbox.js";
import { fileSql, listSql, type Source, type SourceFile } from "./source.js";
import { sameName } from "./targets.js";

/** A quarter of DuckDB's own, so that a project with little memory can load too. */
const BUFFER_BYTES = 4 * MAX_ROW_BYTES;

/** How a read fails on a file that the more forgiving parser has to see. */
export const IRREGULAR = /CSV (Error|Parser)|^Error when sniffing/;

interface CsvPart {
  file: string;
  layout: Layout;
  /** For each of its fields, the column of the job's first file that has its name. */
  places: number[];
  /** `file` is our own copy: commas, double quotes, and nothing but rows. */
  tidy: boolean;
}

/** DuckDB reads a regular file as it is. Any other is first copied into a regular one. */
export async function csvSource(
  sandbox: Sandbox,
  sources: SourceFile[],
  load: LoadSpec,
  known?: string[],
): Promise<Source> {
  const parts: CsvPart[] = [];
  for (const { name, file } of sources) {
    const layout = await layoutOf({ name, path: join(sandbox.folder, file) }, load, known);
    const part = { file, layout, places: placesIn(parts[0]?.layout ?? layout, layout), tidy: false };
    parts.push(layout.skippedLines <= 1 ? part : await tidy(part));
  }
  return sourceOf(parts);
}

function placesIn(first: Layout, layout: Layout): number[] {
  const { names } = layout;
  const places = names.map((name, at) => {
    if (sameName(name, first.names[at] ?? "")) return at;
    return name === "" ? -1 : first.names.findIndex((other) => sameName(name, other));
  });
  if (names.length === first.names.length && !places.includes(-1) && new Set(places).size === names.length)
    return places;
  throw new Refusal(
    "invalid",
    `${layout.name} has other columns (${names.join(", ")}) than ${first.name}. Load them with separate jobs.`,
  );
}

function sourceOf(parts: CsvPart[]): Source {
  const columns = (parts[0]?.layout.names ?? []).map((name, at) => ({
    name,
    sql: `c${at}`,
    isText: parts.some(({ layout, places }) => layout.textFields.includes(places.indexOf(at))),
  }));
  const groups = Map.groupBy(parts, (part) => `${selectValues(part)} ${optionsOf(part)} ${isRow(part)}`);
  const reads = [...groups.values()].flatMap((group) => {
    const [part] = group;
    const files = group.map(({ file }) => file);
    return part
      ? `SELECT ${selectValues(part)}, ${fileSql(files)} AS file FROM read_csv(${listSql(files)}, ${optionsOf(part)}) WHERE ${isRow(part)}`
      : [];
  });
  const source: Source = {
    from: `(${reads.join(" UNION ALL ")})`,
    files: parts.map(({ file }) => file),
    file: parts.length > 1 ? "file" : undefined,
    columns,
    continental: parts.some(({ layout }) => layout.delimiter === ";"),
    locate: (column, value) => locate(parts, column, value),
    part: (index) => sourceOf(parts.slice(index, index + 1)),
  };
  if (parts.every((part) => part.tidy)) return source;
  return {
    ...source,
    // Spaces count only inside quotes, and DuckDB does not say which values had them.
    untidy: (text) => `prefix(${text}, ' ') OR suffix(${text}, ' ')`,
    async tidied() {
      const tidied: CsvPart[] = [];
      for (const part of parts) tidied.push(part.tidy ? part : await tidy(part));
      return sourceOf(tidied);
    },
  };
}

function selectValues({ layout, places }: CsvPart): string {
  const values = places.map((_, index) =>
    layout.escapedFields.includes(places.indexOf(index))
      ? `${unescapeFormulaSql(`c${index}`)} AS c${index}`
      : `c${index}`,
  );
  return values.join(", ");
}

/** Leaves out blank rows, as `recordsOf` does. The first field nearly always settles it. */
function isRow({ layout, tidy }: CsvPart): string {
  if (tidy) return "true";
  const fields = layout.names.map((_, at) => `c${at}`).join(", ");
  const marker = quoteLiteral(NULL_ROW_FIELD);
  const nullRow = quoteLiteral(layout.names.map(() => NULL_ROW_FIELD).join());
  // Only the other parser can tell a row of NULLs from the same texts in quotes.
  return `CASE WHEN c0 <> '' AND c0 <> ${marker} THEN true
    WHEN c0 = ${marker} AND concat_ws(',', ${fields}) = ${nullRow} THEN error('CSV Parser: a row of NULLs')
    ELSE ${layout.keepsEmptyTexts ? `coalesce(${fields}) IS NOT NULL` : `concat(${fields}) <> ''`} END`;
}

function optionsOf({ layout, places, tidy }: CsvPart): string {
  const quote = quoteLiteral(tidy ? '"' : layout.quote);
  return `auto_detect = false, strict_mode = true, hive_partitioning = false, quote = ${quote}, escape = ${quote},
    allow_quoted_nulls = false, buffer_size = ${BUFFER_BYTES}, max_line_size = ${MAX_ROW_BYTES},
    delim = ${quoteLiteral(tidy ? "," : layout.delimiter)}, header = ${String(!tidy && layout.skippedLines === 1)},
    ${tidy ? String.raw`new_line = '\n',` : ""} columns = {${places.map((at) => `c${at}: 'VARCHAR'`).join(", ")}}`;
}

async function tidy({ file, layout, places }: CsvPart): Promise<CsvPart> {
  const width = layout.names.length;
  const quoted = (field: string | null): string => (field === null ? "" : `"${field.replaceAll('"', '""')}"`);
  async function* lines(): AsyncGenerator<string> {
    for await (const { fields, line } of recordsOf(layout)) {
      if (line <= layout.skippedLines) continue;
      if (fields.slice(width).some(Boolean) || layout.names.slice(fields.length).some(Boolean)) {
        const remedy =
          fields.length > width
            ? `Put quotes round a value that holds ${JSON.stringify(layout.delimiter)}.`
            : "Complete the line, or remove it.";
        throw faultAt(
          layout,
          line,
          `expected ${width} fields, and found ${fields.length} (${JSON.stringify(fields.join(layout.delimiter).slice(0, 80))}). ${remedy}`,
        );
      }
      yield `${layout.names.map((_, at) => quoted(fields[at] ?? null)).join(",")}\n`;
    }
  }
  await pipeline(lines, createWriteStream(`${layout.path}.tidy`));
  return { file: `${file}.tidy`, layout, places, tidy: true };
}

async function locate(parts: CsvPart[], column: number, value: string | null): Promise<string> {
  for (const { layout, places } of parts) {
    const at = places.indexOf(column);
    for await (const { fields, line } of recordsOf(layout)) {
      const field = fields[at] ?? null;
      const isMatch = field === value || (field !== null && unescapeFormula(field) === value);
      if (line > layout.skippedLines && isMatch) return `${layout.name}, line ${line}`;
    }
  }
  return parts.map(({ layout }) => layout.name).join(" or ");
}
