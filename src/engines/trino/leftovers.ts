import { setTimeout as sleep } from "node:timers/promises";
import { isRefused, type Login, type Refused } from "../server/driver.js";
import type { Coordinator } from "./coordinator.js";
import { stopTraced } from "./traces.js";

const RETRY_MS = 1000;

/** Statements that no job follows any more, each kept until it is seen to have stopped. */
export class Leftovers {
  /** The beginnings of their traces, by the project's uid. */
  private readonly traces = new Map<string, string[]>();
  private readonly retrying = new Set<string>();

  constructor(private readonly coordinator: Coordinator) {}

  /** Resolves after the first try. */
  async add(project: Login, trace: string): Promise<void> {
    this.traces.set(project.uid, [...(this.traces.get(project.uid) ?? []), trace]);
    if (await this.stop(project)) void this.retry(project);
  }

  /** Undefined once the project has none. */
  async stop(project: Login): Promise<Refused | undefined> {
    const traces = this.traces.get(project.uid);
    if (!traces) return undefined;
    // Looked up afresh: once another call has seen them stop, a job's next attempt may match one.
    const matches = (other: string): boolean =>
      this.traces.get(project.uid)?.some((trace) => other.startsWith(trace)) ?? false;
    const stopped = await stopTraced(this.coordinator, project, matches);
    if (isRefused(stopped)) return stopped;
    // If the list has grown meanwhile, it takes another round.
    if (this.traces.get(project.uid) === traces) this.traces.delete(project.uid);
    return this.stop(project);
  }

  /** A refused login is left to the project's next job, which brings the current one. */
  private async retry(project: Login): Promise<void> {
    if (this.retrying.has(project.uid)) return;
    this.retrying.add(project.uid);
    let refusal: Refused | undefined;
    do {
      await sleep(Math.max(RETRY_MS, refusal?.retryAfterMs ?? 0));
      refusal = await this.stop(project);
    } while (refusal?.scope === "engine" || refusal?.retryAfterMs !== undefined);
    this.retrying.delete(project.uid);
  }
}
