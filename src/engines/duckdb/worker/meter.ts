import { MIB } from "../../../memory.js";
import { OUT_OF_MEMORY } from "../../../workers/memory-limit.js";

const CHECK_EVERY_MS = 25;

/** Watches the worker's memory and CPU while jobs run. */
export class Meter {
  private running = 0;
  private started = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly maxResidentMb: number) {}

  /** CPU time is the process's, so it is given only for a job that ran alone. */
  async measure<Answer>(job: () => Promise<Answer>): Promise<[answer: Answer, cpuMs?: number]> {
    const before = this.running++ === 0 ? process.cpuUsage() : undefined;
    const number = ++this.started;
    if (before) this.timer = setInterval(() => this.checkMemory(), CHECK_EVERY_MS);
    const answer = await job();
    if (--this.running === 0) clearInterval(this.timer);
    if (!before || this.started !== number) return [answer];
    const { user, system } = process.cpuUsage(before);
    return [answer, Math.round((user + system) / 1000)];
  }

  /** Ends this worker before the kernel ends the whole container. */
  private checkMemory(): void {
    if (process.memoryUsage.rss() > this.maxResidentMb * MIB) process.kill(process.pid, OUT_OF_MEMORY);
  }
}
