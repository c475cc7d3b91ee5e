import { Agent } from "node:https";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { BasicAuth, Trino } from "trino-client";
import { parseJson } from "../../json.js";
import type { Credentials } from "../engine.js";
import { loginRefused, MAX_RESPONSE_BYTES, refused, unreachable, type Refused } from "../server/driver.js";
import { ResponseBuffers } from "../server/response-buffers.js";
import { BRIEF_RETRY, getRetryAfterMs, sendWithRetries } from "./retry.js";
import { serverName, type TrinoSettings } from "./settings.js";

export interface Request {
  method?: "GET" | "POST" | "DELETE";
  /** Only its path and query count, so that a login goes to no other host than the Engine's. */
  url: string;
  headers?: Record<string, string>;
  data?: string;
  /** Takes the chunks of a successful response's body, which is then neither buffered nor bounded. It may throw. */
  createConsumer?: () => (chunk: Buffer) => void;
}

export interface Response {
  /** 0 if there was no answer, or the request was not sent. */
  status: number;
  text: string;
  headers: Record<string, string | undefined>;
  error?: Error;
  /** The body passed `MAX_RESPONSE_BYTES`, and was dropped. */
  isTooLarge?: boolean;
}

/** The client's own transport. Its iterator rounds bigints, and cannot be bounded or timed out. */
interface Transport {
  request(config: object): Promise<unknown>;
}

const TIMEOUT_MS = 30_000;
const EXCERPT_LENGTH = 160;

class BodyTooLarge extends Error {}

/** Requests to one coordinator. It keeps nothing from one to the next but its connections. */
export class Coordinator {
  private readonly agent: Agent;
  private readonly buffers = new ResponseBuffers();
  readonly name: string;

  constructor(private readonly settings: TrinoSettings) {
    this.agent = new Agent({ ca: settings.ca, keepAlive: true, timeout: 5000 });
    this.name = serverName(settings);
  }

  /** Never rejects. */
  send(credentials: Credentials | undefined, request: Request, policy = BRIEF_RETRY): Promise<Response> {
    return sendWithRetries(() => this.sendOnce(credentials, request), policy);
  }

  private async sendOnce(
    credentials: Credentials | undefined,
    { createConsumer, ...request }: Request,
  ): Promise<Response> {
    let body: Readable | undefined;
    const response: Response = { status: 0, text: "", headers: {} };
    const { username = "", password } = credentials ?? {};
    if (credentials && this.check(credentials)) return response;
    try {
      const { pathname, search } = new URL(request.url, this.settings.url);
      const trino = Trino.create({
        server: new URL(this.settings.url).origin,
        source: "fairslot",
        ...(password && { auth: new BasicAuth(username, password) }),
        extraHeaders: { "X-Trino-User": username, "Content-Type": "text/plain; charset=utf-8" },
      });
      await (trino as unknown as { client: Transport }).client.request({
        ...request,
        url: pathname + search,
        httpsAgent: this.agent,
        proxy: false,
        maxRedirects: 0,
        responseType: "stream",
        timeout: TIMEOUT_MS,
        validateStatus: null,
        transformResponse: (stream: Readable, headers: Response["headers"], status: number) => {
          Object.assign(response, { headers, status });
          body = stream;
        },
      });
      const consume = response.status === 200 ? createConsumer?.() : undefined;
      if (body) response.text = await this.readBody(body, username, consume);
      return response;
    } catch (error) {
      // Not the client's error itself, which holds the request and so the password.
      const { message, code } = error as NodeJS.ErrnoException;
      return {
        status: 0,
        text: "",
        headers: {},
        error: new Error(message || code),
        isTooLarge: error instanceof BodyTooLarge,
      };
    }
  }

  /** Returns the body's text, unless `consume` takes its chunks. */
  private async readBody(
    body: Readable,
    username: string,
    consume?: (chunk: Buffer) => void,
  ): Promise<string> {
    const chunks: Buffer[] = [];
    let byteCount = 0;
    const append = (chunk: Buffer): void => {
      byteCount += chunk.length;
      if (byteCount > MAX_RESPONSE_BYTES) throw new BodyTooLarge("its response is too large");
      chunks.push(chunk);
      this.buffers.setSize(username, body, byteCount);
    };
    const idleTimer = setTimeout(() => {
      if (body.isPaused()) idleTimer.refresh();
      else body.destroy(new Error("its response stalled"));
    }, TIMEOUT_MS);
    body.on("resume", () => idleTimer.refresh());
    body.on("data", (chunk: Buffer) => {
      idleTimer.refresh();
      try {
        (consume ?? append)(chunk);
      } catch (error) {
        body.destroy(error as Error);
      }
    });
    try {
      await finished(body);
      return Buffer.concat(chunks).toString();
    } finally {
      body.removeAllListeners("data").removeAllListeners("resume");
      clearTimeout(idleTimer);
      this.buffers.setSize(username, body, 0);
    }
  }

  /** Credentials that are never sent. */
  private check({ username, password }: Credentials): Refused | undefined {
    if (password && !/^https:/i.test(this.settings.url)) {
      return refused(
        "project",
        "The project's Secret has a password, which is never sent over http. Give the Engine an https URL, or remove the password.",
      );
    }
    if (/^[ -~]+$/.test(username)) return undefined;
    return refused("project", "The key username of the project's Secret must be ASCII for Trino.");
  }

  refusal(response: Response, credentials?: Credentials): Refused {
    const { status, error } = response;
    const unsent = credentials && this.check(credentials);
    if (unsent) return unsent;
    if (credentials && (status === 401 || status === 403)) {
      return loginRefused(this.name, credentials, excerptOf(response, credentials));
    }
    // A request that is wrong in itself can come from one project's Secret.
    if (credentials && (status === 400 || status === 431)) {
      return refused("project", `${this.name} refused the project's request with status ${status}.`);
    }
    const retryAfterMs = getRetryAfterMs(response);
    // A rate limit is usually one user's.
    if (credentials && status === 429)
      return {
        ...refused("project", `${this.name} limits the project's requests (status 429).`),
        retryAfterMs,
      };
    return {
      ...unreachable(this.name, error ?? new Error(`it answered with status ${status}`)),
      retryAfterMs,
    };
  }
}

/** The start of a plain-text answer. A proxy may quote the request, so the credentials are masked. */
function excerptOf(
  { text, headers }: Response,
  { username, password = "" }: Credentials,
): string | undefined {
  if (!(headers["content-type"] ?? "text/plain").startsWith("text/plain") || /^\s*</.test(text))
    return undefined;
  const basic = Buffer.from(`${username}:${password}`).toString("base64");
  const masked = [basic, password.trim(), username]
    .filter(Boolean)
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  return masked
    .slice(0, EXCERPT_LENGTH)
    .replace(/[\s\p{C}]+/gu, " ")
    .trim();
}

/** Undefined for a failure, and for an answer that is not JSON, such as a proxy's page. */
export function bodyOf({ status, text }: Response): unknown {
  return status === 200 ? parseJson(text) : undefined;
}
