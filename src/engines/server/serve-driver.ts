import { serve } from "../../workers/serve.js";
import type { Ending, EngineLoad, Failed, MayWrite } from "../engine.js";
import type { Driver, DriverBegun, DriverContext, Login, Refused, ServerWork } from "./driver.js";

/** A `Driver` as its worker offers it. */
export interface DriverApi {
  /** The first call. Not `workerSettings`, because a CA bundle can outgrow a command line. */
  open(request: Omit<DriverContext, "onMaxConcurrency"> & { settings: unknown }): void;
  read(work: ServerWork, signal: AbortSignal): Promise<Ending | MayWrite | Refused>;
  begin(work: ServerWork): Promise<{ kind: "begun"; id: number; token: string } | Failed | Refused>;
  run(id: number, signal: AbortSignal): ReturnType<DriverBegun["run"]>;
  abandon(id: number): Promise<void>;
  outcome(request: { project: Login; token: string }): ReturnType<Driver["outcome"]>;
  stop(request: { project: Login; jobUid: string }): Promise<unknown>;
  probe(request: { project?: Login }): Promise<Refused | undefined>;
  load(nothing: undefined): Promise<EngineLoad | undefined> | undefined;
  logOut(projectName: string): void;
}

/** The whole of a server engine's worker. Its only event is a new `maxConcurrency`. */
export function serveDriver(create: (settings: never, context: DriverContext) => Driver): void {
  let driver: Driver;
  let lastId = 0;
  const waiting = new Map<number, DriverBegun>();

  function take(id: number): DriverBegun {
    const begun = waiting.get(id);
    if (!begun) throw new Error("Work that was begun can be run or abandoned only once.");
    waiting.delete(id);
    return begun;
  }

  const onMaxConcurrency = serve<DriverApi>({
    open({ settings, ...context }) {
      driver = create(settings as never, { ...context, onMaxConcurrency });
    },
    read: (work, signal) => driver.read(work, signal),
    async begin(work) {
      const begun = await driver.begin(work);
      if (begun.kind !== "begun") return begun;
      waiting.set(++lastId, begun);
      return { kind: "begun", id: lastId, token: begun.token };
    },
    run: (id, signal) => take(id).run(signal),
    abandon: (id) => take(id).abandon(),
    outcome: ({ project, token }) => driver.outcome(project, token),
    stop: ({ project, jobUid }) => driver.stop(project, jobUid),
    probe: ({ project }) => driver.probe(project),
    load: () => driver.load?.(),
    logOut: (projectName) => driver.logOut?.(projectName),
  });
}
