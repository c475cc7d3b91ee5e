import type { Readable } from "node:stream";
import { messageOf } from "../../../src/jobs/errors.js";
import { hasStatus, type KubeClient, KubeError } from "../../kube/client.js";
import { GROUP, type KubeObject } from "../../resources/kinds.js";
import { keepsSecrets } from "../../server/tls/secure-url.js";

/** Only a cluster's admins can write it, so no tenant can say where the operator is. */
const SIGNPOST = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/fairslot-operator";
const SERVICE = `${GROUP}/service`;
const BYTES = "application/octet-stream";
const ELSEWHERE = "or give the operator's address with --server or FAIRSLOT_SERVER";

export interface OperatorCall {
  /** The chart lets only these through the API server. */
  method: "GET" | "POST";
  path: string;
  headers?: Record<string, string>;
  /** Sent as `JSON.stringify` writes it. */
  body?: object;
  /** In place of `body`. It is opened for each attempt, and once more if a login has to sign it. */
  upload?: () => Readable;
  signal?: AbortSignal;
  timeoutMs: number;
  onData: (chunk: Buffer) => Promise<void> | void;
}

/** A way to the operator. It follows no redirect. */
export interface Route {
  /** Whether a token sent this way arrives, and is seen by nobody else. */
  carriesTokens: boolean;
  send(call: OperatorCall): Promise<void>;
  close(): Promise<void>;
}

/** The operator's own refusal. */
export class OperatorError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function directRoute(server: string): Promise<Route> {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Error(`The operator's address must begin with https:// or http://, unlike "${server}".`);
  }
  const { Pool } = await import("undici");
  const pool = new Pool(url.origin, { headersTimeout: 0 });
  const unreachable = (cause: unknown): never => {
    const why = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
    throw new Error(`Cannot reach the operator at ${url.origin}: ${why}`, { cause });
  };
  return {
    carriesTokens: keepsSecrets(url),
    close: () => pool.destroy(),
    async send({ method, path, headers, body, upload, signal, timeoutMs, onData }) {
      const request = {
        method,
        path: url.pathname.replace(/\/$/, "") + path,
        headers: {
          ...headers,
          ...(upload ? { "content-type": BYTES } : body && { "content-type": "application/json" }),
        },
        body: upload?.() ?? (body && JSON.stringify(body)),
        signal,
        headersTimeout: timeoutMs,
      };
      const reply = await pool.request(request).catch(unreachable);
      if (reply.statusCode >= 300) throw refusalOf(reply.statusCode, await reply.body.text());
      for await (const chunk of reply.body) await onData(chunk as Buffer);
    },
  };
}

export async function proxiedRoute(client: KubeClient): Promise<Route> {
  const proxy = await findProxy(client);
  return {
    carriesTokens: false,
    close: () => Promise.resolve(),
    async send({ method, path, upload, ...call }) {
      const options = upload ? { ...call, body: upload(), contentType: BYTES } : call;
      await client.request(method, proxy + path, options).catch((cause: unknown) => {
        if (!(cause instanceof KubeError) || cause.status === 0) throw cause;
        if (cause.foreignReply !== undefined) throw refusalOf(cause.status, cause.foreignReply);
        const advice = `Check that it runs and that no NetworkPolicy keeps the API server out, ${ELSEWHERE}.`;
        throw new Error(`The API server cannot reach the operator: ${cause.message}. ${advice}`, { cause });
      });
    },
  };
}

async function findProxy(client: KubeClient): Promise<string> {
  type Binding = KubeObject & { subjects?: { namespace?: string }[] };
  const binding = await client.request<Binding>("GET", SIGNPOST).catch((error: unknown) => {
    if (hasStatus(error, 403, 404)) return undefined;
    throw error;
  });
  const [namespace, service] = [binding?.subjects?.[0]?.namespace, binding?.metadata.annotations?.[SERVICE]];
  if (namespace && service) return `/api/v1/namespaces/${namespace}/services/${service}/proxy`;
  throw new Error(
    `Cannot find the operator through the API server. Install the chart, with one of your groups in cli.groups, ${ELSEWHERE}.`,
  );
}

function refusalOf(status: number, body: string): OperatorError {
  try {
    return new OperatorError(status, (JSON.parse(body) as { error: { message: string } }).error.message);
  } catch {
    return new OperatorError(
      status,
      `Something other than the operator answered ${status}: ${body.slice(0, 200).trim()}`,
    );
  }
}
