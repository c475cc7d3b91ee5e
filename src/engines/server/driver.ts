import {
  type Begun,
  type Credentials,
  type Ending,
  type EngineLoad,
  type Failed,
  failed,
  type MayWrite,
  type Outcome,
  type Project,
  type Unavailable,
  type Work,
} from "../engine.js";

/** A project that has something to log in with. */
export type Login = Project & { credentials: Credentials };
export type ServerWork = Work & { project: Login };

/** The server cannot be used now, by anyone or by one project. None of the job's SQL has run. */
export interface Refused {
  kind: "refused";
  scope: "engine" | "project";
  message: string;
  /** How long the server asks to be left alone. */
  retryAfterMs?: number;
}

/** A driver gives the refusal itself, which its engine reports to health. */
export interface DriverBegun extends Omit<Begun, "run"> {
  run(signal: AbortSignal): Promise<Ending | Unavailable | Refused>;
}

/** What is particular to one kind of server. It lives in a worker, and no method rejects. */
export interface Driver {
  read(work: ServerWork, signal: AbortSignal): Promise<Ending | MayWrite | Refused>;
  begin(work: ServerWork): Promise<DriverBegun | Failed | Refused>;
  outcome(project: Login, token: string): Promise<Outcome | Refused | Unavailable>;
  /** Stops a job whose worker died, as far as the server can be reached. */
  stop(project: Login, jobUid: string): Promise<unknown>;
  /** Whether the project could run a job now or, without one, whether the server answers. */
  probe(project?: Login): Promise<Refused | undefined>;
  load?(): Promise<EngineLoad | undefined>;
  /** Drops what was opened with the project's earlier credentials. */
  logOut?(projectName: string): void;
}

export interface DriverContext {
  engineName: string;
  /** The same for every engine and worker of one operator process. */
  operatorId: string;
  onMaxConcurrency: (maxConcurrency: number) => void;
}

/** The most that a driver holds of one row, or of one page of rows. */
export const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

export function refused(scope: Refused["scope"], message: string): Refused {
  return { kind: "refused", scope, message };
}

export function isRefused(value: unknown): value is Refused {
  return (value as Partial<Refused> | undefined)?.kind === "refused";
}

export function responseTooLarge(): Failed {
  const limit = `${MAX_RESPONSE_BYTES / 1024 / 1024} MiB`;
  return failed(
    "responseTooLarge",
    `A row of the result is larger than ${limit}. Select less of it, or set destinationTable.`,
  );
}

export function transactionLeftOpen(): Failed {
  return failed(
    "invalidQuery",
    "The script left a transaction open, so it was rolled back. End it with COMMIT.",
  );
}

/** Clients submit a job again if it fails for one of these reasons. */
const RETRIED_REASONS = new Set(["backendError", "internalError"]);

/** For a job of which a part may have taken effect: `doubt` says so, and no client is invited to repeat it. */
export function markPossiblyCommitted(ending: Ending, doubt: string): Ending {
  if (ending.kind === "stopped") return { ...ending, doubt };
  if (ending.kind !== "failed" || !RETRIED_REASONS.has(ending.error.reason)) return ending;
  return failed("outcomeUnknown", `${ending.error.message.replace(/\.$/, "")}. ${doubt}`);
}

/** Names no part of the Secret: tenants' statuses and the log both show it. */
export function loginRefused(server: string, { password }: Credentials, answer?: string): Refused {
  const hint = password?.endsWith("\n")
    ? " The password ends with a line break, which may be a mistake."
    : "";
  const reason = answer ? ` ("${answer}")` : "";
  return refused(
    "project",
    `${server} refused the login${reason}. Check the keys username and password of the project's Secret.${hint}`,
  );
}

/** Node reports a host with several addresses as an AggregateError, which has a code and no message. */
export function unreachable(server: string, error: Error & { code?: string }): Refused {
  const cause = error.message || (error.code ?? error.name);
  const hint = /certificate/i.test(cause)
    ? " Check the Engine's CA, and that its host is on the certificate."
    : "";
  return refused("engine", `${server} cannot be reached: ${cause.replace(/\.$/, "")}.${hint}`);
}
