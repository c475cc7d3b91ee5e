import { Readable } from "node:stream";
import type { Kind, KubeObject, ObjectMeta } from "../resources/kinds.js";
import { type Call, Connection } from "./connection.js";
import { hasStatus, KubeError } from "./kube-error.js";
import { type ConnectOptions, findTarget, type Target } from "./kubeconfig.js";
import { collectionPath, objectPath, type Query, withQuery } from "./paths.js";

export { hasStatus, KubeError };

const FIELD_MANAGER = "fairslot";
const DEFAULT_TIMEOUT_MS = 30_000;
const PAGE_OBJECTS = 500;
/** An object can take 1.5 MB, so a count alone does not bound a page's memory. */
const PAGE_BYTES = 32 * 1024 * 1024;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

export interface ObjectName {
  name: string;
  /** Left out, for a namespaced kind: the client's. */
  namespace?: string;
}

/** The object that a status was worked out from. */
export interface Version {
  uid: string;
  resourceVersion: string;
  /**
   * Whether server-side apply manages it; see `wasApplied`. False allows the cheapest write, a PUT of the
   * status alone. That makes the API server forget who owns the labels and annotations, so an applier could
   * never remove them again. Left out: true.
   */
  applied?: boolean;
}

export function wasApplied({ managedFields = [] }: Pick<ObjectMeta, "managedFields">): boolean {
  return managedFields.some((entry) => (entry as { operation?: string }).operation === "Apply");
}

export function versionOf(metadata: ObjectMeta): Version {
  return { uid: metadata.uid, resourceVersion: metadata.resourceVersion, applied: wasApplied(metadata) };
}

export interface Selection {
  /** Left out: all namespaces. */
  namespace?: string;
  fieldSelector?: string;
  labelSelector?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Left out: 30 s. */
  timeoutMs?: number;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
}

export interface RequestOptions extends CallOptions, Pick<Call, "maxBytes" | "onData"> {
  query?: Query;
  /** Sent as JSON, unless it is a stream. */
  body?: unknown;
  contentType?: string;
  headers?: Record<string, string>;
  accept?: string;
}

/** An object to write. Its apiVersion and kind are filled in. */
export type Manifest = KubeObject | { metadata: Partial<ObjectMeta>; [field: string]: unknown };

export interface Page<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[];
}

/** Rejects a request that must not be sent. */
export type RequestGuard = (method: Call["method"], path: string) => Promise<void>;

/** The Kubernetes API, over kept connections. Every request has a deadline, and none is retried. */
export class KubeClient {
  /** Told how each request but a GET ended. A client made by `withToken` does not inherit it. */
  onWrite: ((path: string, error?: unknown) => void) | undefined;

  private constructor(
    private readonly connection: Connection,
    /** The context's, or the pod's. */
    readonly namespace: string,
    private readonly bearer?: string,
    private readonly guard?: RequestGuard,
  ) {}

  static async connect(options: ConnectOptions = {}): Promise<KubeClient> {
    return KubeClient.to(await findTarget(options));
  }

  static to(target: Target): KubeClient {
    return new KubeClient(new Connection(target), target.namespace);
  }

  /** A client that acts as the token's owner, with none of this one's credentials. It needs no closing. */
  withToken(bearer: string): KubeClient {
    if (!this.connection.isEncrypted) {
      throw new Error("Acting as a caller needs an https API server: a proxy could lend its own rights.");
    }
    if (!/^[!-~]+$/.test(bearer)) {
      throw new KubeError({ code: 401, reason: "Unauthorized", message: "The bearer token is malformed." });
    }
    return new KubeClient(this.connection, this.namespace, bearer);
  }

  /** A client with this one's credentials that sends only the requests that `guard` accepts. It needs no closing. */
  withGuard(guard: RequestGuard): KubeClient {
    return new KubeClient(this.connection, this.namespace, this.bearer, guard);
  }

  async get<T = KubeObject>(kind: Kind, name: ObjectName, options?: CallOptions): Promise<T | undefined> {
    return this.request<T>("GET", this.pathOf(kind, name), options).catch(ignoreNotFound);
  }

  /** All the selected objects, fetched in pages. */
  async list<T = KubeObject>(kind: Kind, options: Selection & CallOptions = {}): Promise<T[]> {
    const objects: T[] = [];
    for await (const page of this.pages<T>(kind, options)) objects.push(...page.items);
    return objects;
  }

  /** The pages of one consistent list. `attempt` wraps the fetch of each, for instance to retry it. */
  async *pages<T>(
    kind: Kind,
    { namespace, fieldSelector, labelSelector, signal, timeoutMs }: Selection & CallOptions = {},
    attempt = (fetch: () => Promise<Page<T>>) => fetch(),
  ): AsyncGenerator<Page<T>> {
    const path = collectionPath(kind, namespace);
    const query = { fieldSelector, labelSelector, limit: PAGE_OBJECTS, continue: "" };
    const options = { query, signal, timeoutMs, maxBytes: PAGE_BYTES };
    for (;;) {
      let page: Page<T>;
      try {
        page = await attempt(() => this.request("GET", path, options));
      } catch (error) {
        if (!hasStatus(error, 413) || query.limit === 1) throw error;
        query.limit = Math.ceil(query.limit / 8);
        continue;
      }
      yield page;
      if (!page.metadata.continue) return;
      query.continue = page.metadata.continue;
      query.limit = Math.min(PAGE_OBJECTS, query.limit * 2);
    }
  }

  async create<T = KubeObject>(kind: Kind, object: Manifest, options?: WriteOptions): Promise<T> {
    const path = collectionPath(kind, object.metadata.namespace ?? this.namespace);
    return this.request("POST", path, writing(typed(kind, object), options));
  }

  /** Fails with 409 unless `metadata.resourceVersion` is current. */
  async replace<T = KubeObject>(kind: Kind, object: Manifest, options?: WriteOptions): Promise<T> {
    return this.request("PUT", this.pathOf(kind, object.metadata), writing(typed(kind, object), options));
  }

  /** Server-side apply. It takes over fields that others manage, unless `force` is false. */
  async apply<T = KubeObject>(
    kind: Kind,
    object: Manifest,
    options: WriteOptions & { fieldManager?: string; force?: boolean } = {},
  ): Promise<T> {
    const { fieldManager = FIELD_MANAGER, force = true } = options;
    return this.request("PATCH", this.pathOf(kind, object.metadata), {
      ...writing(typed(kind, object), options, { fieldManager, force }),
      contentType: "application/apply-patch+yaml",
    });
  }

  /** A JSON merge patch: null removes a field. */
  async patch<T = KubeObject>(
    kind: Kind,
    name: ObjectName,
    patch: object,
    options?: WriteOptions,
  ): Promise<T> {
    return this.request("PATCH", this.pathOf(kind, name), {
      ...writing(patch, options),
      contentType: "application/merge-patch+json",
    });
  }

  /** False if it was already gone. With a `uid`, a successor under the same name is left alone. */
  async delete(kind: Kind, name: ObjectName & { uid?: string }, options?: WriteOptions): Promise<boolean> {
    const body = { preconditions: { uid: name.uid }, dryRun: options?.dryRun ? ["All"] : undefined };
    try {
      await this.request("DELETE", this.pathOf(kind, name), { ...options, body });
      return true;
    } catch (error) {
      if (hasStatus(error, 404) || (name.uid && hasStatus(error, 409))) return false;
      throw error;
    }
  }

  /**
   * Replaces the whole status, and gives the new resourceVersion. Fails with 409 if the object has changed
   * or is a successor under the same name, and with 404 if it is gone.
   */
  async replaceStatus(kind: Kind, name: ObjectName, version: Version, status: object): Promise<string> {
    const { uid, resourceVersion, applied = true } = version;
    const path = `${this.pathOf(kind, name)}/status?fieldValidation=Ignore`;
    type Reply = Pick<KubeObject, "metadata">;
    const reply = applied
      ? this.request<Reply>("PATCH", path, statusPatch(version, status)).catch(failedTestAsConflict)
      : this.request<Reply>("PUT", path, {
          body: typed(kind, { metadata: { name: name.name, uid, resourceVersion }, status }),
          accept: METADATA_ONLY,
        });
    return (await reply).metadata.resourceVersion;
  }

  /** Any request. Gives the reply parsed; as text if `accept` is not JSON; or nothing, if `onData` took it. */
  async request<T>(method: Call["method"], path: string, options: RequestOptions = {}): Promise<T> {
    const { body, accept = "application/json", contentType = "application/json" } = options;
    if (this.guard) await this.guard(method, path);
    const reply = this.connection.send({
      method,
      path: options.query ? withQuery(path, options.query) : path,
      headers: {
        ...options.headers,
        Accept: accept,
        ...(body !== undefined && { "Content-Type": contentType }),
      },
      body: body === undefined || body instanceof Readable ? body : JSON.stringify(body),
      bearer: this.bearer,
      timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      signal: options.signal,
      maxBytes: options.maxBytes,
      onData: options.onData,
    });
    const onWrite = method === "GET" ? undefined : this.onWrite;
    if (onWrite) {
      reply.then(
        () => onWrite(path),
        (error: unknown) => onWrite(path, error),
      );
    }
    const text = await reply;
    return (text && accept.startsWith("application/json") ? JSON.parse(text) : text) as T;
  }

  /** Ends the requests in flight, and the connections. */
  async close(): Promise<void> {
    if (this.bearer === undefined && !this.guard) await this.connection.close();
  }

  private pathOf(kind: Kind, { name = "", namespace = this.namespace }: Partial<ObjectName>): string {
    return objectPath(kind, name, namespace);
  }
}

function typed({ apiVersion, kind }: Kind, object: object): object {
  return { apiVersion, kind, ...object };
}

/** Strict, or a field that the installed CRD does not know would be dropped in silence. */
function writing(
  body: object,
  { dryRun, signal, timeoutMs }: WriteOptions = {},
  query?: Query,
): RequestOptions {
  return {
    body,
    signal,
    timeoutMs,
    query: { fieldValidation: "Strict", dryRun: dryRun ? "All" : undefined, ...query },
  };
}

function statusPatch({ uid, resourceVersion }: Version, status: object): RequestOptions {
  const body = [
    { op: "test", path: "/metadata/uid", value: uid },
    { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion },
    { op: "add", path: "/status", value: status },
  ];
  return { body, contentType: "application/json-patch+json", accept: METADATA_ONLY };
}

/** A failed `test` is a 422 like a failed validation, but does not say that the object "is invalid". */
function failedTestAsConflict(error: unknown): never {
  if (!hasStatus(error, 422) || error.message.includes("is invalid")) throw error;
  throw new KubeError({ code: 409, reason: "Conflict", message: "Another object now has this name." });
}

function ignoreNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}
