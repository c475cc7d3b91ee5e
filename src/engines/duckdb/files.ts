/** DuckDB names the catalog after the file, and a schema of the same name would be ambiguous. */
export const CATALOG = "project_db";
export const DATABASE_FILE = `${CATALOG}.duckdb`;
export const LOG_FILE = `${DATABASE_FILE}.wal`;
export const SPILL_DIR = "spill";
/** A database file starts with three headers, one of which each checkpoint rewrites. */
export const HEADER_BYTES = 3 * 4096;
