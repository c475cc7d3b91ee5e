import "./exact-text.js";
import { MIB } from "../../../memory.js";
import { serve, workerSettings } from "../../../workers/serve.js";
import type { Done, Ending, Failed, Input, MayWrite } from "../../engine.js";
import { getMaxResidentMb, type Limits } from "../limits.js";
import { isAtLimit, measureStorage } from "../storage.js";
import { Database } from "./database.js";
import { failureOf, isFatal } from "./errors.js";
import { withInput } from "./input.js";
import { forget, statesOf } from "./markers.js";
import { Meter } from "./meter.js";
import { read } from "./read.js";
import { type Broke, runJob } from "./run-job.js";
import type { Session, Task } from "./session.js";
import { write } from "./write.js";

export interface Markers {
  kind: "markers";
  epoch: string;
  /** Those of the token that was asked about. */
  states: string[];
}

interface Job extends Task {
  input?: Input;
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the handlers are the type
function createApi({ projectMemoryMb }: Limits) {
  let database: Database | undefined;
  const meter = new Meter(getMaxResidentMb(projectMemoryMb));

  function getDatabase(): Database {
    if (!database) throw new Error("The worker has no open database.");
    return database;
  }

  async function run<Answer extends Done | MayWrite>(
    job: Job,
    signal: AbortSignal,
    action: (session: Session) => Promise<Answer>,
  ): Promise<Answer | Ending | Broke> {
    const [ending, cpuMs] = await meter.measure(() => runJob(getDatabase(), job, signal, action));
    if (ending.kind === "done" && !job.spec.dryRun) ending.statistics.totalSlotMs = cpuMs;
    return ending;
  }

  return {
    async open({
      dir,
      threads,
      spillBytes,
    }: {
      dir: string;
      threads: number;
      spillBytes?: number;
    }): Promise<Failed | undefined> {
      try {
        database = await Database.open(dir, threads, projectMemoryMb, spillBytes);
        return undefined;
      } catch (error) {
        return failureOf(error);
      }
    },

    read: (job: Job, signal: AbortSignal) => run(job, signal, read),

    async write(job: Job & { token: string }, signal: AbortSignal) {
      const { input, token } = job;
      const database = getDatabase();
      const ending = await run(job, signal, async (session) => {
        await database.storage.admitWrite(session);
        return input
          ? withInput(session, { dir: database.dir, input }, () => write(session, token))
          : write(session, token);
      });
      // What the job dropped, or wrote before it was rolled back, goes back to the volume at a checkpoint.
      if (isAtLimit(measureStorage(database.dir, job.storageLimit))) await database.checkpoint();
      return ending;
    },

    async markers(token: string | null): Promise<Markers | Failed> {
      const database = getDatabase();
      try {
        await database.epoch();
        const states = token === null ? [] : await database.use((own) => statesOf(own, token));
        // Read last, so that it also vouches for the table in which the token was looked up.
        return { kind: "markers", epoch: await database.epoch(), states };
      } catch (error) {
        if (isFatal(error)) database.markBroken();
        return failureOf(error);
      }
    },

    /** Markers that cannot be removed now are swept when they are old. */
    forget: (tokens: string[]): Promise<void> =>
      getDatabase()
        .use((own) => forget(own, tokens))
        .catch(() => undefined),

    /** Returns whether the worker can take another database: the allocator may have kept this one's memory. */
    async close(): Promise<boolean> {
      await database?.close();
      database = undefined;
      return process.memoryUsage.rss() < getMaxResidentMb(0) * MIB;
    },
  };
}

export type DuckDbApi = ReturnType<typeof createApi>;
serve(createApi(workerSettings() as Limits));
