import { createHash, createPublicKey, type KeyObject, verify } from "node:crypto";
import { Readable } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { KubeClient } from "../../kube/client.js";
import { KINDS } from "../../resources/kinds.js";
import type { Login } from "../../resources/login.js";
import { ApiError } from "../errors.js";
import { API_ROOT } from "../fairslot/protocol.js";
import type { Access } from "./access.js";
import type { Authenticator, Caller } from "./caller.js";
import { Challenges } from "./challenges.js";
import {
  type Claim,
  LOGIN_HEADER,
  MAX_REQUESTS_PER_LOGIN,
  parseLoginHeader,
  signedBytes,
} from "./signed-request.js";

/** The CLI then logs in again, so a revoked credential stops working. */
const SESSION_MS = 5 * 60_000;
/** Anyone may ask for a challenge, and the body is only `{}`. */
const MAX_CHALLENGE_BODY_BYTES = 1024;
const MAX_SESSIONS = 2000;
const MAX_REDEMPTIONS_AT_ONCE = 64;

interface Session {
  caller: Caller;
  key: KeyObject;
  serials: Set<number>;
}

const refused = (why: string): ApiError => new ApiError(401, "authError", `The login ${why}.`);

/**
 * Knows callers who cannot send a token: those with a client certificate, and all who come through the API
 * server. They state their identity and a public key in a Login, which the API server's admission vouches for,
 * and sign each request. Nothing secret is stored or sent, and no request counts twice.
 */
export class Logins {
  private readonly sessions = new LRUCache<string, Session>({ max: MAX_SESSIONS, ttl: SESSION_MS });
  private readonly challenges: Challenges;
  private redeeming = 0;

  constructor(
    private readonly client: KubeClient,
    private readonly access: Access,
    log: Logger,
  ) {
    this.challenges = new Challenges(client, log);
  }

  /** Only for our own API: the others act through the caller's token. */
  readonly bySignature: Authenticator = (request) =>
    LOGIN_HEADER in request.headers && request.url.startsWith(`${API_ROOT}/`)
      ? this.signerOf(request)
      : undefined;

  serve(server: FastifyInstance): void {
    const config = { anonymous: true, call: "fairslot.challenge" };
    server.post(`${API_ROOT}/challenge`, { config, bodyLimit: MAX_CHALLENGE_BODY_BYTES }, async () => ({
      challenge: await this.challenges.issue(),
    }));
    server.addHook("preParsing", (request, _reply, body, done) => {
      const digest = signatureOf(request)?.claim.bodyDigest;
      done(null, digest === undefined ? body : Readable.from(checked(body, digest), { objectMode: false }));
    });
  }

  private async signerOf(request: FastifyRequest): Promise<Caller> {
    const signed = signatureOf(request);
    if (!signed) throw refused("header is malformed");
    const { claim, signature } = signed;
    const signedBy = (key: KeyObject): boolean =>
      verify(null, signedBytes(claim, request.method, request.url), key, signature);
    const id = `${claim.namespace}/${claim.challenge}`;
    const known = this.sessions.get(id);
    if (known && !signedBy(known.key)) throw refused("did not sign this request");
    const session = known ?? (await this.redeem(claim, signedBy));
    if (!known) this.sessions.set(id, session);
    if (claim.serial > MAX_REQUESTS_PER_LOGIN || session.serials.has(claim.serial))
      throw refused("has been used for this before");
    session.serials.add(claim.serial);
    return session.caller;
  }

  /** Deleting the Login is what makes it count once. */
  private async redeem(
    { namespace, challenge: name }: Claim,
    signedBy: (key: KeyObject) => boolean,
  ): Promise<Session> {
    if (!this.challenges.isCurrent(name)) throw refused("has expired");
    if (this.redeeming >= MAX_REDEMPTIONS_AT_ONCE)
      throw new ApiError(503, "backendError", "Too many logins at once. Try again.");
    this.redeeming++;
    try {
      const [login] = await Promise.all([
        this.client.get<Login>(KINDS.Login, { namespace, name }),
        this.challenges.requirePolicy(),
      ]);
      const key = login && !login.metadata.deletionTimestamp ? publicKeyOf(login) : undefined;
      if (!login || !key || !signedBy(key) || !(await this.client.delete(KINDS.Login, login.metadata))) {
        throw refused("does not exist, or did not sign this request");
      }
      // There is no token to act with, and the API server accepts nothing from this client.
      return {
        caller: this.access.callerOf(login.spec, this.client.withToken("none")),
        key,
        serials: new Set(),
      };
    } finally {
      this.redeeming--;
    }
  }
}

function signatureOf({ headers }: FastifyRequest): ReturnType<typeof parseLoginHeader> {
  return parseLoginHeader(headers[LOGIN_HEADER]?.toString() ?? "");
}

function publicKeyOf({ spec }: Login): KeyObject | undefined {
  try {
    return createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: spec.publicKey } });
  } catch {
    return undefined;
  }
}

/** Fails at its end unless it is the body that was signed. */
async function* checked(body: Readable, digest: string): AsyncGenerator<Buffer> {
  const hash = createHash("sha256");
  for await (const chunk of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    yield chunk;
  }
  if (digest !== hash.digest("base64url")) throw refused("did not sign this body");
}
