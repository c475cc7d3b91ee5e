import { isDeepStrictEqual } from "node:util";
import type { EngineContext, EngineHealth, Project } from "../engine.js";
import type { Refused } from "./driver.js";

type Probe = (project?: Project) => Promise<Refused | undefined>;

/** A refusal that is being probed. */
interface Trouble {
  /** Whose login to probe with. */
  project?: Project;
  delayMs: number;
  /** No probe comes before this time, by `performance.now()`. */
  notBefore: number;
  /** Absent while a probe is under way. */
  timer?: NodeJS.Timeout;
}

/** The key of the engine's own trouble, beside projects' names. */
const ENGINE = "";
const FIRST_DELAY_MS = 250;
/** Logins are tried less often: servers log each failure, and some lock the account. */
const MAX_DELAY_MS = { engine: 5000, project: 60_000 };
const HEARTBEAT_MS = 10_000;

/** Who cannot use a server now, and why. Each refusal is probed, with backoff, until it ends. */
export class ServerHealth implements EngineHealth {
  unavailable?: string;
  readonly unavailableTo = new Map<string, string>();
  private readonly troubles = new Map<string, Trouble>();
  /** A probe can pass where statements do not, so each new trouble starts slower, until a job gets through. */
  private readonly firstDelaysMs = new Map<string, number>();
  private heartbeat?: NodeJS.Timeout;
  private closed = false;

  constructor(
    public maxConcurrency: number,
    private readonly probe: Probe,
    private readonly context: EngineContext,
  ) {
    queueMicrotask(() => void this.beat());
  }

  /** False for a project that comes with other credentials than those that were refused. */
  blocks(project: Project): boolean {
    const trouble = this.troubles.get(project.name);
    if (trouble && !isDeepStrictEqual(trouble.project?.credentials, project.credentials)) {
      this.clear(project.name);
    }
    return this.troubles.has(ENGINE) || this.troubles.has(project.name);
  }

  report(refusal: Refused, project?: Project): void {
    if (this.closed) return;
    const key = keyOf(refusal, project);
    const notBefore = performance.now() + (refusal.retryAfterMs ?? 0);
    const known = this.troubles.get(key);
    if (known) known.notBefore = Math.max(known.notBefore, notBefore);
    else {
      const trouble = { project, notBefore, delayMs: this.firstDelaysMs.get(key) ?? FIRST_DELAY_MS };
      this.troubles.set(key, trouble);
      this.schedule(key, trouble);
      this.firstDelaysMs.set(key, trouble.delayMs);
    }
    this.say(key, refusal.message);
  }

  /** A job has ended, so whoever was short of a connection may have one now. */
  jobEnded(projectName: string): void {
    for (const key of [ENGINE, projectName]) {
      this.firstDelaysMs.delete(key);
      const trouble = this.troubles.get(key);
      if (trouble?.timer) void this.check(key, trouble);
    }
  }

  clear(key: string): void {
    clearTimeout(this.troubles.get(key)?.timer);
    if (this.troubles.delete(key)) this.say(key, undefined);
  }

  setMaxConcurrency(maxConcurrency: number): void {
    if (maxConcurrency === this.maxConcurrency) return;
    this.maxConcurrency = maxConcurrency;
    this.context.onHealthChange();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.heartbeat);
    for (const { timer } of this.troubles.values()) clearTimeout(timer);
    this.troubles.clear();
  }

  /** Keeps the status true while no job asks. */
  private async beat(): Promise<void> {
    const refusal = this.closed || this.troubles.has(ENGINE) ? undefined : await this.probe();
    if (refusal) this.report(refusal);
    if (!this.closed) this.heartbeat = setTimeout(() => void this.beat(), HEARTBEAT_MS).unref();
  }

  private schedule(key: string, trouble: Trouble): void {
    // Jitter, so that projects that were refused together do not come back together.
    const backoffMs = trouble.delayMs * (0.75 + Math.random() / 4);
    const delayMs = Math.max(backoffMs, Math.ceil(trouble.notBefore - performance.now()) + 1);
    trouble.timer = setTimeout(() => void this.check(key, trouble), delayMs).unref();
    trouble.delayMs = Math.min(trouble.delayMs * 2, MAX_DELAY_MS[key === ENGINE ? "engine" : "project"]);
  }

  private async check(key: string, trouble: Trouble): Promise<void> {
    clearTimeout(trouble.timer);
    trouble.timer = undefined;
    // One probe is enough for a server that is down, however many projects wait.
    if ((key !== ENGINE && this.troubles.has(ENGINE)) || performance.now() < trouble.notBefore) {
      this.schedule(key, trouble);
      return;
    }

    const refusal = await this.probe(trouble.project);
    if (this.troubles.get(key) !== trouble) return;
    if (refusal) this.report(refusal, trouble.project);
    if (refusal && keyOf(refusal, trouble.project) === key) this.schedule(key, trouble);
    else this.clear(key);
  }

  private say(key: string, message: string | undefined): void {
    if (message === (key === ENGINE ? this.unavailable : this.unavailableTo.get(key))) return;
    if (key === ENGINE) this.unavailable = message;
    else if (message === undefined) this.unavailableTo.delete(key);
    else this.unavailableTo.set(key, message);

    const about = key === ENGINE ? {} : { project: key };
    if (message === undefined) this.context.log.info(about, "The engine takes jobs again.");
    else this.context.log.warn(about, message);
    this.context.onHealthChange();
  }
}

function keyOf(refusal: Refused, project?: Project): string {
  return refusal.scope === "project" && project ? project.name : ENGINE;
}
