import { X509Certificate } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import type { FastifyReply, FastifyRequest } from "fastify";
import { Pool } from "undici";
import { GROUP } from "../resources/kinds.js";
import { ApiError } from "./errors.js";
import { whileConnected } from "./request.js";
import type { KeyPair } from "./tls/key-pair.js";
import { isReplicaCertificate } from "./tls/replica-trust.js";
import { keepsSecrets } from "./tls/secure-url.js";

/** The Lease's annotations: where its holder listens, and the certificate that it shows there. */
export const LEADER_URL = `${GROUP}/url`;
export const LEADER_CERTIFICATE = `${GROUP}/certificate`;

const FORWARDED = "x-fairslot-forwarded-for";
const HOP_BY_HOP = new Set(["connection", "expect", "keep-alive", "te", "transfer-encoding", "upgrade"]);

/** Passes a standby's requests on to the leader, which alone has the engines, history and results. */
export class Forwarder {
  private leader: { url: string; certificate: string; pool: Pool } | undefined;
  /** Why the Lease's holder is not followed, for the 503 reply. */
  private rejectionReason: string | undefined;

  /**
   * Takes the annotations of a Lease that another operator holds. Requests carry tokens, and many controllers may
   * edit any Lease, so the holder must prove that it is a replica of the operator that serves `keyPair`.
   */
  follow(
    { [LEADER_URL]: url = "", [LEADER_CERTIFICATE]: certificate = "" }: Record<string, string>,
    keyPair?: KeyPair,
  ): void {
    // Checked first, so that a connection that was verified before a renewal stays in use.
    if (url === this.leader?.url && certificate === this.leader.certificate) return;
    void this.leader?.pool.close();
    this.leader = this.rejectionReason = undefined;
    if (!URL.canParse(url)) return;
    this.rejectionReason = getRejectionReason(new URL(url), certificate, keyPair);
    if (this.rejectionReason) return;
    const connect = certificate ? trustingOnly(certificate) : {};
    // An upload or a result takes as long as it takes, and ends when the caller leaves.
    this.leader = { url, certificate, pool: new Pool(url, { connect, headersTimeout: 0, bodyTimeout: 0 }) };
  }

  async forward(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    if (this.rejectionReason) {
      const message = `This standby cannot forward the request: ${this.rejectionReason}. Try again.`;
      throw new ApiError(503, "backendError", message);
    }
    // Two standbys that each take the other for the leader must not pass a request to and fro.
    if (!this.leader || FORWARDED in request.headers) throw noLeader();
    const { method, url: path } = request;
    const headers = { ...endToEnd(request.headers), [FORWARDED]: request.ip };
    const body = createBodyStream(request);
    const answer = await this.leader.pool
      .request({ method, path, headers, body, signal: whileConnected(reply) })
      .catch((cause: unknown) => {
        throw noLeader(cause);
      });
    request.forwarded = true;
    void reply.code(answer.statusCode).headers(endToEnd(answer.headers)).send(answer.body);
  }

  async close(): Promise<void> {
    await this.leader?.pool.destroy();
  }
}

/** Where a standby says that a request came from. */
export function forwardedFor({ headers }: FastifyRequest): string | undefined {
  return headers[FORWARDED]?.toString().slice(0, 64);
}

/** undici destroys the body of a request that fails. `raw` must outlive that, for the reply and its audit line. */
function createBodyStream({ method, headers, raw }: FastifyRequest): Readable | undefined {
  const hasBody = "transfer-encoding" in headers || Number(headers["content-length"]) > 0;
  if (method === "GET" || method === "HEAD" || !hasBody) return undefined;
  return Readable.from(raw.iterator({ destroyOnReturn: false }), { objectMode: false });
}

function getRejectionReason(url: URL, certificate: string, keyPair?: KeyPair): string | undefined {
  if (!keyPair) {
    const isLocal = url.protocol === "http:" && keepsSecrets(url);
    return isLocal ? undefined : "without TLS, a standby forwards only to a leader on loopback without TLS";
  }
  if (url.protocol !== "https:") return "the leader does not serve TLS";
  if (isReplicaCertificate(certificate, keyPair)) return undefined;
  return "the leader's certificate is neither this replica's nor one with the same issuer and names";
}

/** A certificate names the Service and not a pod, so the leader is known by the very one that it published. */
function trustingOnly(certificate: string): ConnectionOptions {
  const { fingerprint256 } = new X509Certificate(certificate);
  return {
    ca: certificate,
    allowPartialTrustChain: true,
    checkServerIdentity: (_host, shown) =>
      shown.fingerprint256 === fingerprint256 ? undefined : new Error("It shows another certificate."),
  };
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.has(name)));
}

function noLeader(cause?: unknown): ApiError {
  return new ApiError(503, "backendError", "No operator is leading just now. Try again.", { cause });
}
