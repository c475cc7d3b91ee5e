import { setTimeout as sleep } from "node:timers/promises";
import { isLost, WorkerProcess, type WorkerLost } from "../../workers/worker-process.js";
import type {
  Begun,
  Ending,
  Engine,
  EngineContext,
  EngineLoad,
  Failed,
  MayWrite,
  Outcome,
  Project,
  Unavailable,
  Work,
} from "../engine.js";
import { isRefused, refused, type Login, type Refused } from "./driver.js";
import { ServerHealth } from "./health.js";
import type { DriverApi } from "./serve-driver.js";
import { operatorId } from "./tags.js";

export interface ServerOptions {
  /** A module that calls `serveDriver`. */
  module: URL;
  execArgv?: string[];
  settings: { ca?: string };
  /** Until the driver knows better. */
  maxConcurrency: number;
}

type Worker = WorkerProcess<DriverApi>;

const UNAVAILABLE: Unavailable = { kind: "unavailable" };
const CLOSE_TIMEOUT_MS = 5000;
const ENDS_A_JOB = new Set(["done", "failed", "stopped"]);

/** An engine that is a server somewhere else. Its driver runs in one worker (rule S5). */
export class ServerEngine implements Engine {
  readonly health: ServerHealth;
  private current?: Worker;
  private state: "open" | "closing" | "closed" = "open";
  private readonly running = new Set<Promise<unknown>>();

  constructor(
    private readonly options: ServerOptions,
    private readonly context: EngineContext,
  ) {
    this.health = new ServerHealth(options.maxConcurrency, (project) => this.probe(project), context);
  }

  async read(work: Work, signal: AbortSignal): Promise<Ending | Unavailable | MayWrite> {
    const project = this.admit(work.project);
    if (!project) return UNAVAILABLE;
    const worker = this.worker();
    const call = worker.call("read", { ...work, project }, signal);
    const ending = await this.follow(call, worker, { project, jobUid: work.job.uid });
    return isRefused(ending) ? this.refuse(ending, project) : ending;
  }

  async begin(work: Work): Promise<Begun | Failed | Unavailable> {
    const project = this.admit(work.project);
    if (!project) return UNAVAILABLE;
    const worker = this.worker();
    const begun = await worker.call("begin", { ...work, project });
    if (isRefused(begun) || isLost(begun)) return this.refuse(begun, project);
    if (begun.kind === "failed") return begun;
    const job = { project, jobUid: work.job.uid };
    return {
      kind: "begun",
      token: begun.token,
      run: async (signal) => {
        const ending = await this.follow(worker.call("run", begun.id, signal), worker, job);
        return isRefused(ending) ? this.refuse(ending, project) : ending;
      },
      abandon: () => worker.call("abandon", begun.id).then(() => undefined),
    };
  }

  async outcome(asker: Project, token: string): Promise<Outcome | Unavailable> {
    const project = this.admit(asker);
    if (!project) return UNAVAILABLE;
    const outcome = await this.worker().call("outcome", { project, token });
    return isRefused(outcome) || isLost(outcome) ? this.refuse(outcome, project) : outcome;
  }

  async load(): Promise<EngineLoad | undefined> {
    if (this.running.size === 0 || this.health.unavailable) return undefined;
    const load = await this.current?.call("load", undefined);
    return isLost(load) ? undefined : load;
  }

  credentialsChanged(projectName: string): void {
    void this.current?.call("logOut", projectName);
    this.health.clear(projectName);
  }

  /** Jobs that still run are lost, and a second worker stops their statements. */
  async close(): Promise<void> {
    if (this.state === "open") this.state = "closing";
    this.health.close();
    await this.current?.stop();
    await Promise.race([Promise.all(this.running), sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
    this.state = "closed";
    await this.current?.stop();
  }

  /** The project's login, unless health says that it must wait. */
  private admit(project: Project): Login | undefined {
    if (this.state !== "open" || this.health.blocks(project)) return undefined;
    const refusal = checkCredentials(project);
    if (refusal) this.health.report(refusal, project);
    return refusal ? undefined : (project as Login);
  }

  private refuse(cause: Refused | WorkerLost, project: Login): Unavailable {
    this.health.report(asRefusal(cause), project);
    return UNAVAILABLE;
  }

  private async probe(project?: Project): Promise<Refused | undefined> {
    const refusal = checkCa(this.options.settings.ca) ?? (project && checkCredentials(project));
    const answer = refusal ?? (await this.worker().call("probe", { project: project as Login | undefined }));
    return answer && asRefusal(answer);
  }

  /** A statement outlives its worker, so it is stopped before its place is given up. */
  private follow<Result extends { kind: string }>(
    call: Promise<Result>,
    worker: Worker,
    job: { project: Login; jobUid: string },
  ): Promise<Result> {
    const ending = call.then(async (result) => {
      if (isLost(result) && !worker.alive && this.state !== "closed") await this.worker().call("stop", job);
      if (ENDS_A_JOB.has(result.kind)) this.health.jobEnded(job.project.name);
      this.running.delete(ending);
      return result;
    });
    this.running.add(ending);
    return ending;
  }

  private worker(): Worker {
    if (this.current?.alive) return this.current;
    const { module, execArgv, settings } = this.options;
    this.current = new WorkerProcess<DriverApi>({
      module,
      execArgv,
      log: this.context.log,
      onEvent: (maxConcurrency) => this.health.setMaxConcurrency(maxConcurrency as number),
    });
    void this.current.call("open", { settings, engineName: this.context.name, operatorId: operatorId() });
    return this.current;
  }
}

function asRefusal(cause: Refused | WorkerLost): Refused {
  return isLost(cause) ? refused("engine", cause.message) : cause;
}

/** Node skips what is not PEM without a word, and then blames the server's certificate. */
function checkCa(ca: string | undefined): Refused | undefined {
  if (ca === undefined || /-----BEGIN [A-Z\d ]*CERTIFICATE-----/.test(ca)) return undefined;
  return refused(
    "engine",
    "The Engine's CA must be PEM. Convert a DER file with `openssl x509 -inform der`.",
  );
}

/** Drivers fill an empty name from their environment, and a control character would end its field. */
function checkCredentials({ credentials }: Project): Refused | undefined {
  if (!credentials?.username) return refused("project", "The project's Secret needs the key username.");
  const key = (["username", "database"] as const).find((name) => /\p{Cc}/u.test(credentials[name] ?? ""));
  return (
    key &&
    refused("project", `The key ${key} of the project's Secret holds a line break or a control character.`)
  );
}
