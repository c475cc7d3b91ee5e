import { setTimeout as sleep } from "node:timers/promises";
import type { Work } from "../engine.js";
import type { Worker } from "./workers.js";

/** A job's statement, while it is in a worker. */
export interface Run {
  job: string;
  worker: Worker;
  startedAt: number;
  /** Its worker died, and it was the cause. */
  guilty?: boolean;
}

interface Suspect {
  losses: number;
  /** How long it had run when it was last lost, and in which worker. */
  ageMs: number;
  lostIn: Worker;
  expiresAt: number;
}

const LOSSES_BEFORE_TRIAL = 2;
const MAX_TRIAL_MS = 60_000;
const SUSPICION_MS = 15 * 60_000;

/**
 * Finds the job that kills its project's worker. Jobs that are lost together twice start one at a time, and the
 * next death is the latest one's.
 */
export class Suspects {
  private readonly runs = new Set<Run>();
  private readonly jobs = new Map<string, Suspect>();
  /** By project uid. */
  private readonly lastTrials = new Map<string, Promise<unknown>>();

  /** Runs `action` at once, or in its turn if the job is on trial. */
  async inTurn<Result>(
    { job, project }: Work,
    signal: AbortSignal,
    action: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.isOnTrial(job.uid)) return action();
    const earlier = this.lastTrials.get(project.uid) ?? Promise.resolve();
    const over = new AbortController();
    const trial = earlier.then(async () => {
      await this.trialTime(job.uid, over.signal);
      if (this.lastTrials.get(project.uid) === trial) this.lastTrials.delete(project.uid);
    });
    this.lastTrials.set(project.uid, trial);
    await Promise.race([
      earlier,
      sleep(SUSPICION_MS, undefined, { signal, ref: false }).catch(() => undefined),
    ]);
    try {
      return await action();
    } finally {
      over.abort();
    }
  }

  started(run: Run): void {
    this.runs.add(run);
  }

  ended(run: Run): void {
    this.runs.delete(run);
    if (run.worker.alive || run.guilty) this.jobs.delete(run.job);
  }

  workerDied(worker: Worker): void {
    const now = performance.now();
    this.expire(now);
    const lost = [...this.runs].filter((run) => run.worker === worker);
    // SIGKILL may have come from outside. Any other end is the doing of a job.
    const alone = lost.length === 1 && worker.signal !== "SIGKILL" ? lost[0] : undefined;
    const culprit =
      lost.find(({ guilty }) => guilty) ?? alone ?? lost.findLast(({ job }) => this.isOnTrial(job));
    if (culprit) return this.convict(culprit);
    for (const { job, startedAt } of lost) {
      const losses = (this.jobs.get(job)?.losses ?? 0) + 1;
      this.jobs.set(job, { losses, ageMs: now - startedAt, lostIn: worker, expiresAt: now + SUSPICION_MS });
    }
  }

  private convict(culprit: Run): void {
    culprit.guilty = true;
    const scene = this.jobs.get(culprit.job)?.lostIn;
    for (const [job, { lostIn }] of this.jobs) if (lostIn === scene) this.jobs.delete(job);
  }

  private isOnTrial(job: string): boolean {
    return (this.jobs.get(job)?.losses ?? 0) >= LOSSES_BEFORE_TRIAL;
  }

  /** The next may start once this one has ended, or has well outlived the age at which it was lost. */
  private async trialTime(job: string, over: AbortSignal): Promise<void> {
    const suspect = this.jobs.get(job);
    if (!suspect) return;
    const trialMs = Math.min(2 * suspect.ageMs + 2000, MAX_TRIAL_MS);
    await sleep(trialMs, undefined, { signal: over, ref: false }).catch(() => undefined);
  }

  private expire(now: number): void {
    for (const [job, { expiresAt }] of this.jobs) if (expiresAt < now) this.jobs.delete(job);
  }
}
