import type { Logger } from "pino";
import { lineSplitter } from "../../src/lines.js";
import type { Kind } from "../resources/kinds.js";
import type { KubeClient, Page, Selection } from "./client.js";
import { hasStatus, KubeError, type Status } from "./kube-error.js";
import { collectionPath } from "./paths.js";
import { backoffMs, logLevel, pause, retrying } from "./retry.js";

const TIMEOUT_SECONDS = 30;
/** A watch that the API server has not ended by this multiple of its timeout has gone silent. */
const SILENT_AFTER = 1.25;
/** One that ends sooner, with nothing new, is not started again at once. */
const HEALTHY_WATCH_MS = 1_000;

export interface WatchOptions extends Selection {
  log?: Logger;
  signal: AbortSignal;
  /** Begins with the changes after this resourceVersion, and lists only if those are no longer kept. */
  after?: string;
  /** The longest that one request lasts, and so about how long silence goes unnoticed. Left out: 30. */
  timeoutSeconds?: number;
}

export interface WatchHandlers<T> {
  /** A full list begins, also in the middle of another, which is then void. */
  listing?(): void;
  listed(object: T): void;
  /** Awaited between the last `listed` and `synced`. No event is delivered meanwhile. It must not reject. */
  checkListed?(): Promise<void>;
  /** The list is complete: what it did not hold no longer exists. */
  synced?(): void;
  /** Created or edited. */
  changed(object: T): void;
  /** Deleted, or no longer selected. */
  deleted(object: T): void;
  /** With each failure that is about to be retried; with undefined once the watch works again. */
  failing?(error: KubeError | undefined): void;
}

type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T & Pick<Page<T>, "metadata"> }
  | { type: "ERROR"; object: Status };

/** Lists a kind and follows its changes through any fault, keeping no objects. Resolves on abort; never rejects. */
export function watch<T>(
  client: KubeClient,
  kind: Kind,
  options: WatchOptions,
  handlers: WatchHandlers<T>,
): Promise<void> {
  return new Watch(client, kind, options, handlers).run();
}

class Watch<T> {
  private readonly log: Logger | undefined;
  /** Where to resume. Undefined: a list is needed. */
  private resourceVersion: string | undefined;
  /** Since the last event: what the backoff grows with. */
  private failures = 0;
  private reportedFailing = false;

  constructor(
    private readonly client: KubeClient,
    private readonly kind: Kind,
    private readonly options: WatchOptions,
    private readonly handlers: WatchHandlers<T>,
  ) {
    this.log = options.log?.child({ watch: kind.plural });
    this.resourceVersion = options.after;
  }

  async run(): Promise<void> {
    while (!this.options.signal.aborted) {
      try {
        if (this.resourceVersion === undefined) await this.list();
        await this.follow();
      } catch (error) {
        await this.recover(error);
      }
    }
  }

  private async list(): Promise<void> {
    const when = (error: KubeError): boolean => {
      if (error.transient) this.report(error);
      return error.transient;
    };
    const retry = { signal: this.options.signal, log: this.log, when };
    let version: string | undefined;
    for await (const page of this.client.pages<T>(this.kind, this.options, (get) => retrying(get, retry))) {
      if (version === undefined) this.notify(() => this.handlers.listing?.());
      version = page.metadata.resourceVersion;
      for (const object of page.items) this.notify(() => this.handlers.listed(object));
    }
    await this.handlers.checkListed?.();
    this.resourceVersion = version;
    this.report(undefined);
    this.notify(() => this.handlers.synced?.());
  }

  private async follow(): Promise<void> {
    const { namespace, fieldSelector, labelSelector, signal } = this.options;
    const { timeoutSeconds: longest = TIMEOUT_SECONDS } = this.options;
    const timeoutSeconds = Math.ceil(longest * (1 - Math.random() / 3));
    const { resourceVersion } = this;
    const selectors = { fieldSelector, labelSelector };
    // A quiet kind gives no other sign that its watch was accepted.
    const accepted = setTimeout(() => this.report(undefined), HEALTHY_WATCH_MS * 2);
    const began = performance.now();
    const split = lineSplitter();
    try {
      await this.client.request("GET", collectionPath(this.kind, namespace), {
        query: { ...selectors, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
        timeoutMs: timeoutSeconds * 1000 * SILENT_AFTER + 1000,
        signal,
        onData: (chunk) => {
          for (const line of split(chunk)) this.receive(JSON.parse(line) as WatchEvent<T>);
        },
      });
    } finally {
      clearTimeout(accepted);
    }
    const endedEarly = performance.now() - began < HEALTHY_WATCH_MS;
    if (endedEarly && this.resourceVersion === resourceVersion) {
      await pause(backoffMs(++this.failures), signal);
    } else {
      this.failures = 0;
      this.report(undefined);
    }
  }

  private receive(event: WatchEvent<T>): void {
    if (event.type === "ERROR") throw new KubeError(event.object);
    const { type, object } = event;
    this.resourceVersion = object.metadata.resourceVersion;
    this.failures = 0;
    this.report(undefined);
    if (type === "DELETED") this.notify(() => this.handlers.deleted(object));
    else if (type !== "BOOKMARK") this.notify(() => this.handlers.changed(object));
  }

  private async recover(thrown: unknown): Promise<void> {
    const { signal } = this.options;
    if (signal.aborted) return;
    const error = this.explain(thrown);
    if (voidsPosition(error)) this.resourceVersion = undefined;
    const failures = ++this.failures;
    const level = failures === 1 && hasStatus(error, 401, 403, 404) ? "warn" : logLevel(failures);
    this.log?.[level]({ failures, status: error.status }, `Watching again after: ${error.message}`);
    if (error.status !== 410) this.report(error);
    await pause(backoffMs(failures, error), signal);
  }

  private explain(error: unknown): KubeError {
    if (hasStatus(error, 404)) {
      const message = `The cluster has no kind ${this.kind.kind}. Install the CRDs: fairslot crds --install`;
      return new KubeError({ code: 404, reason: "NotFound", message });
    }
    if (error instanceof KubeError) return error;
    // A parser's message quotes its input, which may be a Secret.
    const message = error instanceof SyntaxError ? "The reply is not JSON." : (error as Error).message;
    return new KubeError({ code: 0, reason: "Unreadable", message });
  }

  private report(error: KubeError | undefined): void {
    if (!error && !this.reportedFailing) return;
    this.reportedFailing = error !== undefined;
    this.notify(() => this.handlers.failing?.(error));
  }

  private notify(handler: () => void): void {
    if (this.options.signal.aborted) return;
    try {
      handler();
    } catch (error) {
      this.log?.error({ err: error }, "A watch handler failed");
    }
  }
}

/** History was compacted, the CRD was removed, an event was unreadable, or etcd was restored to an earlier state. */
function voidsPosition({ status, reason, message }: KubeError): boolean {
  return (
    [404, 410].includes(status) || reason === "Unreadable" || /too large resource version/i.test(message)
  );
}
