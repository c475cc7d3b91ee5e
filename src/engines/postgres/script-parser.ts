import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { FairMutex } from "../../fair-mutex.js";
import { messageOf } from "../../jobs/errors.js";
import { type Failed, failed, type Work } from "../engine.js";
import { parseScript, type ParsedScript, type SqlText } from "./script.js";

/** The densest SQL of this length takes about 20 ms to parse, and that of a whole job about a second. */
const MAX_INLINE_LENGTH = 4096;
/** WebAssembly's heap never shrinks, so an idle thread is ended to release it. */
const THREAD_IDLE_MS = 10_000;

/** Parses short scripts at once, and long ones in a thread that serves projects in turn, so that none blocks the driver. */
export class ScriptParser {
  private readonly mutex = new FairMutex();
  private thread?: Worker;
  private idleTimer?: NodeJS.Timeout;

  async parse({ project, spec: { query, parameters } }: Work): Promise<ParsedScript | Failed> {
    if (query.length <= MAX_INLINE_LENGTH) return parseScript({ query, parameters });
    return this.mutex.run(project.uid, () => this.parseInThread({ query, parameters }));
  }

  private async parseInThread(text: SqlText): Promise<ParsedScript | Failed> {
    clearTimeout(this.idleTimer);
    this.thread ??= new Worker(new URL("./parser-thread.js", import.meta.url), { execArgv: [] });
    this.thread.postMessage(text);
    try {
      const [script] = (await once(this.thread, "message")) as [ParsedScript | Failed];
      return script;
    } catch (error) {
      this.stopThread();
      return failed("resourcesExceeded", `The query could not be parsed: ${messageOf(error)}`);
    } finally {
      this.idleTimer = setTimeout(() => this.stopThread(), THREAD_IDLE_MS).unref();
    }
  }

  private stopThread(): void {
    void this.thread?.terminate();
    this.thread = undefined;
  }
}
