import { FairQueue } from "./jobs/fair-queue.js";

/** Runs one task at a time: each project's in order, and the projects in turn. */
export class FairMutex {
  private readonly waiters = new FairQueue<{ project: string; wake: () => void }>();
  private isLocked = false;

  /** The task never starts before this call has returned. */
  async run<Result>(project: string, task: () => Promise<Result>): Promise<Result> {
    const turn = this.isLocked ? new Promise<void>((wake) => this.waiters.add({ project, wake })) : undefined;
    this.isLocked = true;
    await turn;
    try {
      return await task();
    } finally {
      const next = this.waiters.take();
      if (next) next.wake();
      else this.isLocked = false;
    }
  }
}
