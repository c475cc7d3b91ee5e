import type { Session } from "./session.js";

/** Null on a standby. */
export const TIMELINE = `CASE WHEN NOT pg_catalog.pg_is_in_recovery()
  THEN pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8) END`;

/** A pid alone is reused. */
export const BACKEND_ID = "pid || '@' || extract(epoch FROM backend_start)";

/** What is learnt of a session at login. */
export interface Facts {
  version: number;
  /** Null if the server does not tell it. */
  systemId: string | null;
  backendId: string;
  /** Whether a pooler stands before the server, and so may give the backend to another client. */
  isPooled: boolean;
  /** False once the server has refused a function that it takes to ask about a transaction later. */
  tracksTransactions: boolean;
}

export interface Capacity {
  /** The connections that other clients leave, in the server and in the session's database. */
  server: number;
  database: number | null;
  role: number | null;
}

export async function readFacts(session: Session): Promise<Facts> {
  const [[version, pid, backendId] = []] = await session.ask(
    `SELECT current_setting('server_version_num'), pid, ${BACKEND_ID} FROM pg_stat_get_activity(pg_backend_pid())`,
  );
  const control = await session.askIfAllowed("SELECT system_identifier FROM pg_control_system()");
  const systemId = control instanceof Error ? null : (control[0]?.[0] ?? null);
  return {
    version: Number(version),
    systemId,
    backendId: backendId ?? "",
    isPooled: Number(pid) !== session.announcedPid,
    tracksTransactions: systemId !== null,
  };
}

export async function readCapacity(session: Session, ownPrefix: string): Promise<Capacity> {
  return askJson(
    session,
    `WITH others AS (
      SELECT datid FROM pg_stat_get_activity(NULL)
      WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND NOT starts_with(application_name, $1))
    SELECT current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
        - coalesce(current_setting('reserved_connections', true)::int, 0) - (SELECT count(*) FROM others) AS server,
      (SELECT nullif(datconnlimit, -1) - (SELECT count(*) FROM others WHERE datid = d.oid)
        FROM pg_database d WHERE datname = current_database()) AS database,
      (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user AND NOT rolsuper) AS role`,
    [ownPrefix],
  );
}

/** Built-in types, whose oids are the same in every database. */
export async function readTypeNames(session: Session): Promise<Map<number, string>> {
  const rows = await session.ask("SELECT oid, format_type(oid, NULL) FROM pg_type WHERE oid < 10000");
  return new Map(rows.map(([oid, name]) => [Number(oid), name ?? ""]));
}

export async function askJson<Shape>(session: Session, query: string, values?: string[]): Promise<Shape> {
  const [row] = await session.ask(`SELECT row_to_json(answer) FROM (${query}) answer`, values);
  return JSON.parse(row?.[0] ?? "null") as Shape;
}
