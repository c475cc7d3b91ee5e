import type { Begun, Ending, EngineLoad, Failed, MayWrite, Outcome } from "../engine.js";
import {
  isRefused,
  type Driver,
  type DriverContext,
  type Login,
  type Refused,
  type ServerWork,
} from "../server/driver.js";
import { createJobScript, type JobScript } from "../server/job-script.js";
import { Tags } from "../server/tags.js";
import { parseToken } from "../server/token.js";
import { terminate } from "./backends.js";
import { JobSession } from "./job-session.js";
import { knock } from "./knock.js";
import { readLoad } from "./load.js";
import { askOutcome, type Token } from "./outcome.js";
import { Pool } from "./pool.js";
import { dryRun, read } from "./read.js";
import type { References } from "./references.js";
import { ScriptParser } from "./script-parser.js";
import type { PostgresSettings } from "./settings.js";
import { begin } from "./write.js";

export class PostgresDriver implements Driver {
  private readonly tags: Tags;
  private readonly pool: Pool;
  private readonly parser = new ScriptParser();

  constructor(
    private readonly settings: PostgresSettings,
    context: DriverContext,
  ) {
    this.tags = new Tags(context);
    this.pool = new Pool(settings, this.tags, context);
  }

  async read(work: ServerWork, signal: AbortSignal): Promise<Ending | MayWrite | Refused> {
    const script = await this.parseJob(work);
    if (script.kind === "failed") return script;
    const references = script.destination ? undefined : script.references;
    if (!references && !work.spec.dryRun) return { kind: "mayWrite" };

    const job = await this.take(work);
    if (isRefused(job)) return job;
    return job.watch(signal, () =>
      references && !work.spec.dryRun ? read(job, script.result, references) : dryRun(job, script),
    );
  }

  async begin(work: ServerWork): Promise<Begun | Failed | Refused> {
    const script = await this.parseJob(work);
    if (script.kind === "failed") return script;
    const job = await this.take(work);
    return isRefused(job) ? job : begin(job, script);
  }

  async outcome(project: Login, text: string): Promise<Outcome | Refused> {
    const token = parseToken(text) as Token | undefined;
    if (!token?.backendId) return "unknown";
    return this.pool.borrow(project, (lease) => askOutcome(lease, token, this.pool.externalFunctions));
  }

  stop(project: Login, jobUid: string): Promise<unknown> {
    const backends = { where: "application_name = $1::name", values: [this.tags.job(project, jobUid)] };
    return this.pool.borrow(project, ({ session }) => terminate(session, backends));
  }

  async probe(project?: Login): Promise<Refused | undefined> {
    const login = project ?? this.pool.anyProject();
    if (!login) return knock(this.settings);
    const answer = await this.pool.borrow(login, ({ session }) => this.pool.measure(session));
    if (!answer) return undefined;
    // One project's trouble says nothing of the server.
    return project || answer.scope === "engine" ? answer : undefined;
  }

  async load(): Promise<EngineLoad | undefined> {
    const project = this.pool.busyProject();
    if (!project) return undefined;
    const load = await this.pool.borrow(project, ({ session }) => readLoad(session, this.tags.ownPrefix));
    return isRefused(load) ? undefined : load;
  }

  logOut(projectName: string): void {
    this.pool.logOut(projectName);
  }

  private async parseJob(work: ServerWork): Promise<(JobScript & { references?: References }) | Failed> {
    const parsed = await this.parser.parse(work);
    if (parsed.kind === "failed") return parsed;
    const script = createJobScript(work, parsed.statements);
    return script.kind === "failed" ? script : { ...script, references: parsed.references };
  }

  private async take(work: ServerWork): Promise<JobSession | Refused> {
    const lease = await this.pool.take(work.project);
    if (isRefused(lease)) return lease;
    return new JobSession(this.pool, lease, work, this.tags.job(work.project, work.job.uid));
  }
}
