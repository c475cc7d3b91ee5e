import { EventEmitter, once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { isRefused, refused, type DriverContext, type Login, type Refused } from "../server/driver.js";
import { ResponseBuffers } from "../server/response-buffers.js";
import type { Tags } from "../server/tags.js";
import { StillRunning, terminate } from "./backends.js";
import { readExternalFunctions } from "./containment.js";
import { refusalOf, ROLE_IS_FULL, SharedBackend } from "./errors.js";
import { readCapacity, readFacts, readTypeNames, type Facts } from "./facts.js";
import { Session } from "./session.js";
import { initialConnections, jobsFor, serverName, type PostgresSettings } from "./settings.js";

export interface Lease {
  session: Session;
  facts: Facts;
}

interface Member {
  /** When it was opened, or a job last gave it back. */
  usedAt: number;
  /** Opened with credentials that have changed since. */
  retired?: boolean;
  roleLimit?: number | null;
}

const IDLE_MS = 30_000;
/** Long enough for a connection that is closing, or that the driver has borrowed for a moment. */
const WAIT_MS = 2000;
/** Unless the Engine sets maxConnections, the rest is left for other clients. */
const SHARE_OF_FREE = 0.9;

/** Every project's connections, under one bound. The longest idle one makes room for another project. */
export class Pool {
  typeNames = new Map<number, string>();
  externalFunctions = new Set<string>();
  private readonly members = new Map<Session, Member>();
  /** Longest idle first. */
  private idle: Lease[] = [];
  private readonly swept = new Set<string>();
  /** The roles and databases for which a pooler was seen to be in session mode. */
  private readonly sessionPools = new Set<string>();
  private readonly buffers = new ResponseBuffers();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private bound: number;

  constructor(
    private readonly settings: PostgresSettings,
    private readonly tags: Tags,
    private readonly context: DriverContext,
  ) {
    this.bound = initialConnections(settings);
    setInterval(
      () => this.closeIdle(({ usedAt }) => performance.now() - usedAt > IDLE_MS),
      IDLE_MS / 3,
    ).unref();
  }

  /** For a job, which is turned away without a login if its role is known to be full. */
  async take(project: Login, purpose: "job" | "driver" = "job"): Promise<Lease | Refused> {
    let patience: AbortSignal | undefined;
    for (;;) {
      this.idle = this.idle.filter(({ session }) => !session.broken);
      const index = this.idle.findLastIndex(({ session }) => isDeepStrictEqual(session.project, project));
      if (index >= 0) return this.idle.splice(index, 1)[0] as Lease;

      const roleIsFull = this.isRoleFull(project);
      const spare = this.idle.find(({ session }) => !roleIsFull || sameRole(session, project));
      if (roleIsFull && !spare && purpose === "job") return refused("project", ROLE_IS_FULL);
      if (this.members.size < this.bound && !(roleIsFull && spare)) return this.open(project);

      spare?.session.hangUp();
      patience ??= AbortSignal.timeout(WAIT_MS);
      await once(this.changes, "change", { signal: patience }).catch(() => undefined);
      if (patience.aborted) {
        return refused("engine", `All ${this.bound} connections to ${serverName(this.settings)} are in use.`);
      }
    }
  }

  /** Takes back a session that is outside any transaction and holds no state of a job. */
  give(lease: Lease, purpose: "job" | "driver" = "job"): void {
    const member = this.members.get(lease.session);
    if (!member || member.retired || this.members.size > this.bound) {
      lease.session.hangUp();
      return;
    }
    if (purpose === "job") member.usedAt = performance.now();
    this.idle.push(lease);
    this.changes.emit("change");
  }

  /** Lends a session for the driver's own queries, which may reject. */
  async borrow<Result>(project: Login, use: (lease: Lease) => Promise<Result>): Promise<Result | Refused> {
    const lease = await this.take(project, "driver");
    if (isRefused(lease)) return lease;
    try {
      return await use(lease);
    } catch (error) {
      return this.refusal(error as Error, project);
    } finally {
      this.give(lease, "driver");
    }
  }

  /** A project that is logged in, preferably one with an idle session. */
  anyProject(): Login | undefined {
    const [busy] = this.members.keys();
    return (this.idle.at(-1)?.session ?? busy)?.project;
  }

  /** The project of a busy session taken at random, if its role has a connection to spare. */
  busyProject(): Login | undefined {
    const idle = new Set(this.idle.map(({ session }) => session));
    const busy = [...this.members.keys()].filter((session) => !idle.has(session) && !session.broken);
    const project = busy[Math.floor(Math.random() * busy.length)]?.project;
    return project && !this.isRoleFull(project) ? project : undefined;
  }

  /** Sets the bound by the connections that are really to be had. */
  async measure(session: Session): Promise<void> {
    const { server, database, role } = await readCapacity(session, this.tags.ownPrefix);
    for (const [other, member] of this.members) if (sameRole(other, session.project)) member.roleLimit = role;
    // The limit of a project's own database is no bound on the others.
    const shared =
      (session.project.credentials.database || this.settings.database) === this.settings.database;
    const free = Math.min(server, (shared ? database : null) ?? Infinity);
    this.setBound(Math.min(free, this.settings.maxConnections ?? Math.ceil(free * SHARE_OF_FREE)));
  }

  logOut(projectName: string): void {
    for (const [session, member] of this.members) member.retired ||= session.project.name === projectName;
    this.closeIdle(({ retired }) => retired === true);
  }

  refusal(error: Error, project: Login): Refused {
    if (error instanceof StillRunning || error instanceof SharedBackend)
      return refused("project", error.message);
    return refusalOf(error, this.settings, project);
  }

  private async open(project: Login): Promise<Lease | Refused> {
    const session = new Session(this.settings, project, this.tags.idle(project), this.buffers);
    this.members.set(session, { usedAt: performance.now() });
    void session.closed.then(() => this.remove(session));
    try {
      await session.connect();
      await this.sweep(session);
      await this.measure(session);
      if (this.typeNames.size === 0) this.typeNames = await readTypeNames(session);
      if (this.externalFunctions.size === 0) this.externalFunctions = await readExternalFunctions(session);
      const lease = { session, facts: await readFacts(session) };
      if (lease.facts.isPooled) await this.checkPooler(lease);
      return lease;
    } catch (error) {
      session.destroy();
      this.remove(session);
      const refusal = this.refusal(error as Error, project);
      // They may be dead, or be what fills the server.
      if (refusal.scope === "engine") this.closeIdle(() => true);
      return refusal;
    }
  }

  /** Throws if the pooler gives a session's backend to another client, as it does between transactions in transaction mode. */
  private async checkPooler({ session, facts }: Lease): Promise<void> {
    const { project } = session;
    const key = JSON.stringify([project.credentials.username, project.credentials.database]);
    if (this.sessionPools.has(key)) return;
    const other = new Session(this.settings, project, this.tags.idle(project), this.buffers);
    // A session pool that has no second backend makes this client wait, or refuses it.
    const timer = setTimeout(() => other.destroy(), WAIT_MS);
    const otherFacts = await other
      .connect()
      .then(() => readFacts(other))
      .catch(() => undefined);
    clearTimeout(timer);
    other.hangUp();
    const backendIds = [otherFacts?.backendId, (await readFacts(session)).backendId];
    if (backendIds[0] === facts.backendId || backendIds[1] !== facts.backendId) throw new SharedBackend();
    this.sessionPools.add(key);
  }

  /** Ends what an earlier operator left running, before the project's first job. */
  private async sweep(session: Session): Promise<void> {
    const { project } = session;
    const key = `${project.uid} ${project.credentials.username}`;
    if (this.swept.has(key)) return;
    await terminate(session, { where: "application_name ~ $1", values: [this.tags.orphansOf(project)] });
    this.swept.add(key);
  }

  private isRoleFull(project: Login): boolean {
    const ofRole = [...this.members].filter(([session]) => sameRole(session, project) && !session.broken);
    return ofRole.some(([, { roleLimit }]) => ofRole.length >= (roleLimit ?? Infinity));
  }

  private setBound(connections: number): void {
    this.bound = Math.max(1, connections);
    this.context.onMaxConcurrency(jobsFor(this.bound));
    this.changes.emit("change");
  }

  private closeIdle(matches: (member: Member) => boolean): void {
    for (const { session } of this.idle) {
      const member = this.members.get(session);
      if (member && matches(member)) session.hangUp();
    }
  }

  private remove(session: Session): void {
    this.members.delete(session);
    this.idle = this.idle.filter((lease) => lease.session !== session);
    this.changes.emit("change");
  }
}

function sameRole(session: Session, project: Login): boolean {
  return session.project.credentials.username === project.credentials.username;
}
