export type Dialect = "duckdb" | "postgres" | "trino";

/**
 * What a job's SQL appears to do. It picks the job's way and its limits, and is never trusted for
 * safety: the engine enforces that.
 */
export interface Statement {
  /** BigQuery's statement type: SELECT, INSERT, CREATE_TABLE…; SCRIPT for several; UNKNOWN if unparsed. */
  type: string;
  /** One SELECT with no write in sight, which may go the short way (rule S1). */
  read: boolean;
  /** It is known to return no rows, so an interruption after its commit loses none. */
  noRows?: boolean;
  /** The table that a single statement writes, as `table` or `schema.table`. */
  table?: string;
  /** The tables and views that it reads, as it names them. */
  sources?: string[];
  /** The tables in which it changes or removes rows, in any of its statements. */
  mutates?: string[];
  /** The table of each CREATE TABLE AS in a script, but for temporary ones. */
  fills?: string[];
  /** It names one of its Engine's remote functions. */
  remote?: boolean;
  /** It reads or writes its Engine's object storage. */
  storage?: boolean;
}

export const UNKNOWN: Statement = { type: "UNKNOWN", read: false };

const MAX_NAME_LENGTH = 128;

/** Takes the unquoted parts of a name. Two spellings of one table give one result, so that they share its limits. */
export function formatTableName(parts: string[], dialect: Dialect): string {
  const name = parts
    .slice(-2)
    .map((part) => part.slice(0, MAX_NAME_LENGTH))
    .join(".");
  return dialect === "postgres" ? name : name.toLowerCase();
}

/** Reservation and options DDL, which a QueryJob may not hold (rule S6). */
export const ADMIN_DDL = "ADMIN_DDL";

export interface Classifier {
  /** Never rejects: SQL that cannot be scanned, or not in time, is UNKNOWN. Projects take turns. */
  classify(sql: string, dialect: Dialect, project: string): Promise<Statement>;
  close(): Promise<void>;
}
