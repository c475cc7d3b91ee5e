import pg from "pg";
import type { ErrorReason } from "../../jobs/errors.js";
import { type Failed, failed } from "../engine.js";
import { loginRefused, refused, unreachable, type Login, type Refused } from "../server/driver.js";
import type { ScriptStatement } from "../server/script.js";
import { serverName, type PostgresSettings } from "./settings.js";

/** By SQLSTATE, else by its class. The rest are faults of the query. */
const REASONS: Record<string, ErrorReason> = {
  "08": "backendError",
  "08P01": "invalidQuery",
  "25006": "accessDenied",
  "28": "accessDenied",
  "3D000": "notFound",
  "3F000": "notFound",
  "40": "backendError",
  "42501": "accessDenied",
  "42704": "notFound",
  "42710": "duplicate",
  "42723": "duplicate",
  "42P01": "notFound",
  "42P04": "duplicate",
  "42P06": "duplicate",
  "42P07": "duplicate",
  "53": "resourcesExceeded",
  "54": "resourcesExceeded",
  "55P03": "timeout",
  "57": "backendError",
  "57014": "timeout",
  "58": "backendError",
  XX: "internalError",
};

const TOO_MANY_CONNECTIONS = "53300";
export const ROLE_IS_FULL = "The project's role has used up its CONNECTION LIMIT in PostgreSQL.";

export class SharedBackend extends Error {
  constructor() {
    super(
      "The Engine's host is a connection pooler, such as PgBouncer, that shares a backend between clients. Set its pool_mode to session, or connect to PostgreSQL directly.",
    );
  }
}

/** `statement` is the text that the error's position counts in. */
export function failureOf(error: pg.DatabaseError, statement?: ScriptStatement): Failed {
  const code = error.code ?? "XX000";
  let where = "";
  if (statement && error.position) {
    const before = Array.from(statement.text).slice(0, Number(error.position) - 1);
    where = ` at line ${statement.line + before.filter((character) => character === "\n").length}`;
  }
  const message = [`${error.message}${where} (SQLSTATE ${code})`, error.detail, error.hint];
  return failed(
    REASONS[code] ?? REASONS[code.slice(0, 2)] ?? "invalidQuery",
    message.filter(Boolean).join(". "),
  );
}

/** Sorts a failure to log in or to prepare. Whatever one project can cause makes only that project wait. */
export function refusalOf(error: Error, settings: PostgresSettings, { credentials }: Login): Refused {
  const server = serverName(settings);
  if (!(error instanceof pg.DatabaseError)) {
    return error.message.startsWith("SASL") ? loginRefused(server, credentials) : unreachable(server, error);
  }
  const { code = "", routine } = error;
  const databaseScope = credentials.database ? "project" : "engine";
  const database = credentials.database
    ? "the database that the project's Secret names"
    : `the database "${settings.database}"`;

  if (code === TOO_MANY_CONNECTIONS) {
    if (routine === "InitializeSessionUserId") return refused("project", ROLE_IS_FULL);
    if (routine !== "CheckMyDatabase") return refused("engine", `${server} is out of connections.`);
    return refused(databaseScope, `${server} is out of connections to ${database}.`);
  }
  if (code === "3D000") return refused(databaseScope, `${server} does not have ${database}.`);
  if (code === "42501" && routine === "CheckMyDatabase") {
    return refused("project", `The project's role needs the CONNECT privilege on ${database}.`);
  }
  if (code === "28000" && routine === "ClientAuthentication") {
    const over = settings.sslMode === "disable" ? "without TLS" : "over TLS";
    return refused("project", `No line of pg_hba.conf lets the project's role into ${database} ${over}.`);
  }
  if (code.startsWith("28")) return loginRefused(server, credentials);
  if (code.startsWith("57P")) return unreachable(server, error);
  return refused("project", `${server} cannot serve the project: ${error.message} (SQLSTATE ${code}).`);
}
