import { quoteLiteral } from "../../engines/quote.js";
import { Refusal } from "../../jobs/errors.js";
import { pathSql, type Sandbox } from "./sandbox.js";

/** PostgreSQL's limit. */
const MAX_COLUMNS = 1600;

export interface SourceFile {
  /** As the user knows it. */
  name: string;
  /** In the job's folder. */
  file: string;
  bytes: number;
}

export interface SourceColumn {
  /** Empty if the file gives it none. */
  name: string;
  sql: string;
  /** Left out: it is text, which has yet to be read as something. */
  type?: string;
  /** The file says that it is text, so digits stay digits. It may still hold dates. */
  isString?: boolean;
  /** The file marks it as text, which is read as nothing else unless its destination has a type. */
  isText?: boolean;
  /** The values as JSON, in which a string has its quotes, and whether any is an object or an array. */
  json?: { sql: string; nested: boolean };
}

/** A job's files as one table. */
export interface Source {
  from: string;
  /** The files that `from` reads. */
  files: string[];
  /** SQL for the `SourceFile.file` that a row is from. Left out: there is only one. */
  file?: string;
  columns: SourceColumn[];
  /** Where a column first has this value, in words. */
  locate(column: number, value: string | null): Promise<string>;
  /** Whether its syntax says which values are numbers, so that 1.10 and 1.1 are one value. */
  hasTypedNumbers?: boolean;
  /** Whether the file is of a kind in which 1.234 often means 1234. */
  continental?: boolean;
  /** One of its CSV files alone. */
  part?(index: number): Source;
  /** A condition on a value which, if any meets it, calls for `tidied`. */
  untidy?: (text: string) => string;
  /** The same rows, read more slowly and forgivingly. */
  tidied?(): Promise<Source>;
}

export const listSql = (files: string[]): string => `[${files.map(pathSql).join(", ")}]`;

/** Which of the files that one of DuckDB's readers was given a row is from. */
export const fileSql = (files: string[]): string =>
  `[${files.map(quoteLiteral).join(", ")}][CAST(file_index AS BIGINT) + 1]`;

export function checkWidth(columns: number): void {
  if (columns > MAX_COLUMNS)
    throw new Refusal("invalid", `The file has more than the ${MAX_COLUMNS} columns that are allowed.`);
}

/** The first row, from 1, in which a column has this text. */
export async function rowWith(
  sandbox: Sandbox,
  from: string,
  column: string,
  value: string | null,
): Promise<number | undefined> {
  const wanted = value === null ? "IS NULL" : `= decode(unhex('${Buffer.from(value).toString("hex")}'))`;
  const [row] = await sandbox.rows(
    `SELECT place FROM (SELECT CAST(${column} AS VARCHAR) AS text, row_number() OVER () AS place FROM ${from})
    WHERE text ${wanted} LIMIT 1`,
  );
  return row && Number(row[0]);
}
