import type { EngineContext } from "../engine.js";
import { ServerEngine } from "../server/server-engine.js";
import { initialConnections, jobsFor, type PostgresSettings } from "./settings.js";

export class PostgresEngine extends ServerEngine {
  constructor(settings: PostgresSettings, context: EngineContext) {
    const module = new URL("./worker.js", import.meta.url);
    // Optimizing the parser's WebAssembly would cost more memory than it saves time.
    const execArgv = ["--no-wasm-dynamic-tiering", "--no-wasm-tier-up"];
    super({ module, execArgv, settings, maxConcurrency: jobsFor(initialConnections(settings)) }, context);
  }
}
