import { Readable } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { Refusal } from "../../src/jobs/errors.js";
import { onceClosed } from "./request.js";
import { type Allocation, SharedBudget } from "./shared-budget.js";

const MIB = 2 ** 20;
/** The cost of an open request: its socket, headers and handler. */
const REQUEST_OVERHEAD_BYTES = 8 * 1024;
/** A reply of this size fits the socket's own buffer. */
export const SMALL_REPLY_BYTES = 64 * 1024;
/** The chunks that a streamed reply holds between its source and the socket. */
export const STREAM_BYTES = 512 * 1024;

interface Budgets {
  /** Open requests and their bodies. A parsed body takes several times the size that is counted. */
  requests: SharedBudget;
  replies: SharedBudget;
  /** Encoded pages. They only save CPU time, so a page that does not fit is encoded again as it is sent. */
  pages: SharedBudget;
}

/** The memory that one request holds until its reply closes, charged to its owner. */
export class RequestMemory {
  readonly request: Allocation;
  readonly reply: Allocation;
  readonly page: Allocation;
  private closed = false;

  constructor(
    private readonly budgets: Budgets,
    /** `project NAME` or `user NAME`. */
    readonly owner: string,
  ) {
    this.request = budgets.requests.createAllocation(owner);
    this.reply = budgets.replies.createAllocation(owner);
    this.page = budgets.pages.createAllocation(owner);
  }

  /** Throws `rateLimitExceeded` if `bytes` exceed the owner's share. */
  reserveRequest(bytes: number): void {
    if (!this.tryGrow(this.request, bytes)) throw this.createRefusal("open requests and their bodies");
  }

  /** Likewise. A reply larger than a quarter of the budget counts as a quarter, so that it can be sent at all. */
  reserveReply(bytes: number): void {
    const countedBytes = Math.min(bytes, this.budgets.replies.capacityBytes / 4);
    if (!this.tryGrow(this.reply, countedBytes)) throw this.createRefusal("replies that are not yet read");
  }

  tryReservePage(bytes: number): boolean {
    return this.tryGrow(this.page, bytes);
  }

  close(): void {
    this.closed = true;
    for (const allocation of [this.request, this.reply, this.page]) allocation.release();
  }

  /** A handler can outlive its connection, and nothing would release what it took then. */
  private tryGrow(allocation: Allocation, bytes: number): boolean {
    return !this.closed && allocation.tryGrow(bytes);
  }

  private createRefusal(usage: string): Refusal {
    return new Refusal(
      "rateLimitExceeded",
      `Exceeded rate limits: ${this.owner} has used its share of the operator's memory for ${usage}. Finish or close some requests.`,
    );
  }
}

/** Gives each authenticated request its `memory`, and charges large and streamed replies to it. */
export function limitRequestMemory(server: FastifyInstance): void {
  const budgets: Budgets = {
    // One project can send two insertAll bodies of the maximum size at a time.
    requests: new SharedBudget(72 * MIB),
    replies: new SharedBudget(64 * MIB),
    pages: new SharedBudget(48 * MIB),
  };
  server.addHook("onRequest", async (request, reply) => {
    if (!("caller" in request)) return;
    const memory = (request.memory = new RequestMemory(budgets, await findOwner(request)));
    onceClosed(reply, () => memory.close());
    memory.reserveRequest(REQUEST_OVERHEAD_BYTES);
  });
  server.addHook("onSend", (request, reply, payload, done) => {
    if ("memory" in request) chargeReply(request, reply, payload);
    done();
  });
}

/** A project pays only for its members' requests, or an outsider could use up its share. */
async function findOwner({ caller, params }: FastifyRequest): Promise<string> {
  const project = (params as { project?: string } | null)?.project;
  if (project && (await caller.can("get", "queryjobs", project))) return `project ${project}`;
  // A project's members can create any number of ServiceAccounts.
  const [, namespace] = /^system:serviceaccount:([^:]+):/.exec(caller.user) ?? [];
  return namespace ? `project ${namespace}` : `user ${caller.user}`;
}

function chargeReply({ memory, method }: FastifyRequest, { raw }: FastifyReply, payload: unknown): void {
  memory.reply.onPreempt = () => raw.destroy();
  // Other methods may have written something, so their replies are never refused here.
  if (method !== "GET" || memory.reply.bytes > 0) return;
  if (payload instanceof Readable) {
    try {
      memory.reserveReply(Math.max(STREAM_BYTES, 2 * payload.readableHighWaterMark));
    } catch (error) {
      payload.destroy();
      throw error;
    }
  } else if (typeof payload === "string" || payload instanceof Buffer) {
    if (payload.length > SMALL_REPLY_BYTES) memory.reserveReply(Buffer.byteLength(payload));
  }
}
