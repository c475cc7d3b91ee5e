import { setMaxListeners } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";
import { clusterClock } from "./cluster-clock.js";
import { KubeError } from "./kube-error.js";

export interface ExchangeOptions {
  /** For the whole exchange, from connecting to the reply's last byte. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** A longer reply fails with the reason `ReplyTooLarge`. */
  maxBytes?: number;
  /**
   * Takes a successful reply as it arrives, in place of collecting it. What it throws ends the exchange.
   * Nothing more is read while a promise that it gives is pending.
   */
  onData?: (chunk: Buffer) => Promise<void> | void;
}

/** One request's reply. It handles undici's callbacks itself, because a stream for each reply costs CPU. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly reply: Promise<string>;
  private readonly resolve: (body: string) => void;
  private readonly reject: (error: Error) => void;
  private readonly deadline: NodeJS.Timeout;
  private readonly chunks: Buffer[] = [];
  private readonly sentAt = performance.now();
  private controller: Dispatcher.DispatchController | undefined;
  private settled = false;
  private status = 0;
  private retryAfter: string | undefined;
  private bytes = 0;

  constructor(
    private readonly server: string,
    private readonly options: ExchangeOptions,
  ) {
    const { signal, timeoutMs } = options;
    signal?.throwIfAborted();
    ({ promise: this.reply, resolve: this.resolve, reject: this.reject } = Promise.withResolvers<string>());
    // The caller may have failed on its own before it came to await the reply.
    this.reply.catch(() => undefined);
    this.deadline = setTimeout(() => {
      const message = `The API server at ${server} did not answer within ${timeoutMs / 1000} s.`;
      this.abort(new KubeError({ code: 0, reason: "Timeout", message }));
    }, timeoutMs);
    if (signal) setMaxListeners(0, signal);
    signal?.addEventListener("abort", this.onSignal);
  }

  abort(error: Error): void {
    if (!this.settle()) return;
    this.reject(error);
    this.controller?.abort(error);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    // A request given up while it was connecting must not be sent late.
    if (this.settled) controller.abort(new Error("Given up"));
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    this.status = status;
    this.retryAfter = headers["retry-after"];
    clusterClock.observe(headers.date, this.sentAt);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    // A resumed reply can bring an empty chunk. To pause for that would resume it again, for ever.
    if (chunk.length === 0) return;
    const { onData, maxBytes = Infinity } = this.options;
    this.bytes += chunk.length;
    try {
      if (this.bytes > maxBytes) {
        const message = `The API server's reply is longer than ${maxBytes} bytes.`;
        throw new KubeError({ code: 413, reason: "ReplyTooLarge", message });
      }
      if (onData && this.status < 300) this.pauseFor(onData(chunk));
      else this.chunks.push(chunk);
    } catch (error) {
      this.abort(error as Error);
    }
  }

  onResponseEnd(): void {
    if (!this.settle()) return;
    const body = Buffer.concat(this.chunks).toString();
    if (this.status < 300) this.resolve(body);
    else this.reject(KubeError.fromReply(this.status, body, this.retryAfter));
  }

  onResponseError(_: unknown, cause: NodeJS.ErrnoException): void {
    if (!this.settle()) return;
    // A name with several addresses fails as an AggregateError, whose message is empty.
    const message = `Cannot reach the API server at ${this.server}: ${cause.message || String(cause.code)}`;
    const malformed = cause.code === "UND_ERR_INVALID_ARG";
    this.reject(malformed ? cause : new KubeError({ code: 0, reason: "Unreachable", message }, { cause }));
  }

  private pauseFor(taken: Promise<void> | void): void {
    if (!(taken instanceof Promise)) return;
    this.controller?.pause();
    taken.then(
      () => this.controller?.resume(),
      (error: unknown) => this.abort(error as Error),
    );
  }

  private readonly onSignal = (): void => this.abort(this.options.signal?.reason as Error);

  /** True for the first caller only. */
  private settle(): boolean {
    if (this.settled) return false;
    this.settled = true;
    clearTimeout(this.deadline);
    this.options.signal?.removeEventListener("abort", this.onSignal);
    return true;
  }
}
