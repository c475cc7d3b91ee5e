interface ProjectQueue {
  runningCount: number;
  /** Each starts one queued call. */
  calls: Set<() => void>;
}

/** Shares the file workers between projects in round-robin order, however many calls each has queued. */
export class WorkerPermits {
  private runningCount = 0;
  /** The projects with a running or queued call, the next to be served first. */
  private readonly projects = new Map<string, ProjectQueue>();

  constructor(private readonly workerCount: number) {}

  /** Resolves with a permit to dispose of, or with undefined if `signal` aborts first. */
  acquirePermit(project: string, signal: AbortSignal): Promise<Disposable | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const queue = this.projects.getOrInsert(project, { runningCount: 0, calls: new Set() });
    return new Promise((resolve) => {
      const releasePermit = (): void => {
        this.runningCount--;
        queue.runningCount--;
        this.projects.delete(project);
        this.projects.set(project, queue);
        this.grantPermits();
      };
      const startCall = (): void => {
        signal.removeEventListener("abort", cancelCall);
        resolve({ [Symbol.dispose]: releasePermit });
      };
      const cancelCall = (): void => {
        queue.calls.delete(startCall);
        resolve(undefined);
        this.grantPermits();
      };
      signal.addEventListener("abort", cancelCall);
      queue.calls.add(startCall);
      this.grantPermits();
    });
  }

  private grantPermits(): void {
    for (const [project, queue] of this.projects)
      if (queue.runningCount + queue.calls.size === 0) this.projects.delete(project);
    while (this.runningCount < this.workerCount) {
      // No project gets more than half of the workers, unless there is only one.
      const [queue] = [...this.projects.values()]
        .filter(({ runningCount, calls }) => calls.size > 0 && runningCount < this.workerCount / 2)
        .sort((a, b) => a.runningCount - b.runningCount);
      const [startCall] = queue?.calls ?? [];
      if (!queue || !startCall) return;
      queue.calls.delete(startCall);
      queue.runningCount++;
      this.runningCount++;
      startCall();
    }
  }
}
