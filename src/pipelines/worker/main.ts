import { type Failed, failed, type Lost } from "../../engines/engine.js";
import { messageOf, Refusal } from "../../jobs/errors.js";
import { withinMemory } from "../../workers/memory-limit.js";
import { serve, workerSettings } from "../../workers/serve.js";
import { limitDisk } from "./disk-limit.js";

const { maxResidentBytes } = workerSettings() as { maxResidentBytes: number };

export interface OutOfMemory {
  kind: "outOfMemory";
}

type Handler<Request, Answer> = (request: Request, signal: AbortSignal) => Promise<Answer>;

/** A worker serves one call, so it loads only that call's libraries. */
function lazily<Request, Answer>(
  load: () => Promise<Handler<Request, Answer>>,
): Handler<Request, Answer | Failed | Lost | OutOfMemory> {
  return async (request, signal) => {
    try {
      const handler = await load();
      return await withinMemory(maxResidentBytes, handler(request, signal));
    } catch (error) {
      if (error instanceof Refusal) return { kind: "failed", error: error.error };
      const message = messageOf(error);
      const full = /max_temp_directory_size|No space left|ENOSPC/.test(message);
      if (!full && message.startsWith("Out of Memory")) return { kind: "outOfMemory" };
      // What is not the file's fault, such as a broken connection, may go better another time.
      return full ? failed("resourcesExceeded", message) : { kind: "lost", message };
    }
  };
}

const api = {
  planLoad: lazily(async () => limitDisk((await import("./plan-load.js")).planLoad)),
  explainLoad: lazily(async () => limitDisk((await import("./plan-load.js")).explainLoad)),
  writeExtract: lazily(async () => limitDisk((await import("./write-extract.js")).writeExtract)),
  fetch: lazily(async () => (await import("./storage.js")).fetchObjects),
  put: lazily(async () => (await import("./storage.js")).putObject),
  head: lazily(async () => (await import("./storage.js")).headObject),
};

export type FileApi = typeof api;
serve(api);
