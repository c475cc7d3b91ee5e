import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import type { Failed, Row } from "../engine.js";
import { MAX_RESPONSE_BYTES, responseTooLarge, type Login } from "../server/driver.js";
import type { ResponseBuffers } from "../server/response-buffers.js";
import { Batch, type Reply, type Step } from "./batch.js";
import { configureSession } from "./session-settings.js";
import type { PostgresSettings } from "./settings.js";

/** For logging in and for the driver's own queries. A job's statements have no timeout here. */
export const TIMEOUT_MS = 15_000;
const KEEP_ALIVE_MS = 10_000;

/**
 * A role can put its own schema before pg_catalog. It can also have a default `role`, which may
 * neither see nor terminate the backends of the login.
 */
const OWN_QUERY_SETTINGS: Step = {
  text: "SELECT pg_catalog.set_config('search_path', 'pg_catalog', true), pg_catalog.set_config('role', 'none', true)",
};

/** The SQLSTATE classes of errors that pass by themselves: connections, conflicts, resources and shutdowns. */
const TRANSIENT_ERROR = /^(08|40|53|57)/;

export function tlsOptions({ sslMode, ca }: PostgresSettings): ConnectionOptions | false {
  if (sslMode === "disable") return false;
  if (sslMode === "verify-full") return { ca, rejectUnauthorized: true };
  // As in libpq, `require` checks the chain if it is given a CA, and never the name.
  return { ca, rejectUnauthorized: ca !== undefined, checkServerIdentity: () => undefined };
}

/** One connection, for one project. */
export class Session {
  /** Settles when the socket has closed, which the server does as its backend exits. */
  readonly closed: Promise<void>;
  /** Why the session cannot be used any more. */
  broken?: Error;
  /** Set if the job's own statement made the driver hang up. */
  failure?: Failed;
  /** The settings that the server reports whenever they change. */
  readonly reportedSettings = new Map<string, string>();
  /** Drop settings, temporary tables, prepared statements, cursors, advisory locks and LISTENs, and configure the session anew. */
  readonly resetSteps: Step[];
  private readonly client: pg.Client;
  private settle?: () => void;
  private unparsedBytes = 0;

  constructor(
    settings: PostgresSettings,
    readonly project: Login,
    idleTag: string,
    private readonly buffers: ResponseBuffers,
  ) {
    const { username, password, database } = project.credentials;
    this.client = new pg.Client({
      host: settings.host,
      port: settings.port,
      ssl: tlsOptions(settings),
      database: database || settings.database,
      user: username,
      // As a function, so that pg never looks for a ~/.pgpass.
      password: () => password ?? "",
      application_name: idleTag,
      connectionTimeoutMillis: TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    });
    this.resetSteps = [{ text: "DISCARD ALL" }, configureSession(idleTag)];
    this.client.connection.on(
      "parameterStatus",
      (status: { parameterName: string; parameterValue: string }) =>
        this.reportedSettings.set(status.parameterName, status.parameterValue),
    );
    this.closed = new Promise((resolve) => this.client.once("end", resolve));
    this.client.on("error", (error) => this.hangUp(error));
  }

  get inTransaction(): boolean {
    return this.client.getTransactionStatus() !== "I";
  }

  /** The pid that the login was told. A pooler invents one. */
  get announcedPid(): number {
    return (this.client as pg.Client & { processID: number }).processID;
  }

  /** Whether the server ended the connection, rather than the network or a timeout. */
  get closedByServer(): boolean {
    return this.client.connection.stream.readableEnded;
  }

  /** Rejects with pg's error. */
  async connect(): Promise<void> {
    await this.client.connect();
    const { connection } = this.client;
    connection.on("readyForQuery", () => this.settle?.());
    // pg buffers a whole message, and throws outside any promise on a value too long for a string.
    connection.on("message", () => this.setUnparsedBytes(0));
    connection.stream.on("data", (chunk: Buffer) => {
      this.setUnparsedBytes(this.unparsedBytes + chunk.length);
      if (this.unparsedBytes > MAX_RESPONSE_BYTES) this.fail(responseTooLarge());
    });
    const { error, broken } = await this.sendOwn(this.resetSteps);
    const failure = error ?? broken;
    if (failure) throw failure;
  }

  /** One round trip. Never rejects. */
  send(steps: Step[]): Promise<Reply> {
    if (this.broken) return Promise.resolve({ completed: [], rows: [], broken: this.broken });
    const batch = new Batch(steps, (failure) => this.fail(failure));
    return new Promise((resolve) => {
      this.settle = () => {
        this.settle = undefined;
        resolve({ ...batch.reply, broken: this.broken && (batch.reply.error ?? this.broken) });
      };
      this.client.query(batch);
    });
  }

  /** The same for the driver's own statements, which must not take long. */
  async sendOwn(steps: Step[]): Promise<Reply> {
    const timer = setTimeout(() => this.hangUp(new Error("no answer in time")), TIMEOUT_MS);
    const reply = await this.send(steps);
    clearTimeout(timer);
    return reply;
  }

  /** One of the driver's own queries, outside any transaction. Rejects if it fails. */
  async ask(text: string, values?: Step["values"], settings = [OWN_QUERY_SETTINGS]): Promise<Row[]> {
    const { rows, error, broken } = await this.sendOwn([...settings, { text, values }]);
    const failure = error ?? broken;
    if (failure) throw failure;
    return rows.slice(settings.length);
  }

  /** The same for a query whose cost a tenant controls. Returns undefined where `ask` would take the server for lost. */
  async askOrTimeOut(text: string, values: Step["values"]): Promise<Row[] | undefined> {
    const timeout = { text: `SELECT pg_catalog.set_config('statement_timeout', '${TIMEOUT_MS / 2}', true)` };
    try {
      return await this.ask(text, values, [OWN_QUERY_SETTINGS, timeout]);
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === "57014") return undefined;
      throw error;
    }
  }

  /** The same, but returns the error if the server refuses the query for a reason that waiting would not cure. */
  async askIfAllowed(text: string, values?: Step["values"]): Promise<Row[] | pg.DatabaseError> {
    try {
      return await this.ask(text, values);
    } catch (error) {
      if (error instanceof pg.DatabaseError && !TRANSIENT_ERROR.test(error.code ?? "")) return error;
      throw error;
    }
  }

  /** Closes our half only: the server notices, ends the backend, and then closes its own. */
  hangUp(cause = new Error("the connection was closed")): void {
    if (this.broken) return;
    this.broken = cause;
    const { connection } = this.client;
    const { stream } = connection;
    this.setUnparsedBytes(0);
    stream.removeAllListeners("data").resume();
    // A goodbye would wait unread behind a running statement, and do no harm there.
    connection.end();
    const timer = setTimeout(() => stream.destroy(), TIMEOUT_MS);
    void this.closed.then(() => clearTimeout(timer));
    this.settle?.();
  }

  /** For a connection that the server cannot be counted on to close. */
  destroy(): void {
    this.hangUp();
    this.client.connection.stream.destroy();
  }

  private setUnparsedBytes(byteCount: number): void {
    if (byteCount === this.unparsedBytes) return;
    this.unparsedBytes = this.broken ? 0 : byteCount;
    this.buffers.setSize(this.project.uid, this.client.connection.stream, this.unparsedBytes);
  }

  private fail(failure: Failed): void {
    this.failure ??= failure;
    this.hangUp();
  }
}
