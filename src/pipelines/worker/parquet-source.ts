import { quoteIdentifier } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import type { Sandbox } from "./sandbox.js";
import { fileSql, listSql, rowWith, type Source, type SourceFile } from "./source.js";
import { sameName } from "./targets.js";

type DescribedColumn = [name: string, type: string];

export async function parquetSource(sandbox: Sandbox, sources: SourceFile[]): Promise<Source> {
  const files = sources.map(({ file }) => file);
  const read = (some: string[]): string =>
    `read_parquet(${listSql(some)}, union_by_name = true, hive_partitioning = false)`;
  const from = read(files);
  const described = await sandbox.rows<DescribedColumn>(`DESCRIBE FROM ${from}`);
  const columns = described.map(([name, type]) => ({ name, type, sql: quoteIdentifier(name) }));
  await refuseWideDecimals(sandbox, files);
  if (sources.length > 1)
    for (const source of sources)
      await refuseLossyUnion(sandbox, source.name, read([source.file]), described);

  async function locate(column: number, value: string | null): Promise<string> {
    let row = (await rowWith(sandbox, from, columns[column]?.sql ?? "NULL", value)) ?? 1;
    for (const { name, file } of sources) {
      const count = Number((await sandbox.rows(`SELECT count(*) FROM ${read([file])}`))[0]?.[0]);
      if (row <= count) return `${name}, row ${row}`;
      row -= count;
    }
    return "The file";
  }
  return { from, files, file: files.length > 1 ? fileSql(files) : undefined, columns, locate };
}

/** DuckDB reads a decimal of more than 38 digits as a DOUBLE. */
async function refuseWideDecimals(sandbox: Sandbox, files: string[]): Promise<void> {
  const [column] = await sandbox.rows<[path: string, name: string, precision: bigint]>(
    `SELECT parse_filename(file_name), name, precision FROM parquet_schema(${listSql(files)}) WHERE precision > 38 LIMIT 1`,
  );
  if (!column) return;
  const [file, name, precision] = column;
  throw new Refusal(
    "invalid",
    `${sandbox.names.get(file) ?? file}: column ${name} is a decimal of ${precision} digits, and a load reads at most 38. Write it as a string.`,
  );
}

/** Where files give a column different types, DuckDB casts all to one, which may round: BIGINT to DOUBLE, say. */
async function refuseLossyUnion(
  sandbox: Sandbox,
  fileName: string,
  from: string,
  unionColumns: DescribedColumn[],
): Promise<void> {
  for (const [name, type] of await sandbox.rows<DescribedColumn>(`DESCRIBE FROM ${from}`)) {
    const unionType = unionColumns.find(([other]) => sameName(other, name))?.[1] ?? type;
    if (unionType === type || unionType === "VARCHAR") continue;
    const column = quoteIdentifier(name);
    // DuckDB prints a type with its fields' names quoted.
    const [row] = await sandbox.rows<[string]>(`SELECT CAST(${column} AS VARCHAR) FROM ${from}
      WHERE TRY_CAST(TRY_CAST(${column} AS ${unionType}) AS ${type}) IS DISTINCT FROM ${column} LIMIT 1`);
    if (row)
      throw new Refusal(
        "invalid",
        `${fileName}: ${JSON.stringify(row[0].slice(0, 100))} in column ${name} would change as ${unionType}, the type that the other files call for. Load them with separate jobs.`,
      );
  }
}
