import { randomUUID } from "node:crypto";
import type { Ending, Failed, MayWrite, Outcome, Unavailable } from "../engine.js";
import {
  isRefused,
  markPossiblyCommitted,
  refused,
  type Driver,
  type DriverBegun,
  type DriverContext,
  type Login,
  type Refused,
  type ServerWork,
} from "../server/driver.js";
import { createJobScript } from "../server/job-script.js";
import { Tags } from "../server/tags.js";
import { parseToken } from "../server/token.js";
import { bodyOf, Coordinator } from "./coordinator.js";
import { Job, LAST } from "./job.js";
import { Leftovers } from "./leftovers.js";
import { parseScript } from "./script.js";
import { Session } from "./session.js";
import type { TrinoSettings } from "./settings.js";
import { dryRun, runScript } from "./steps.js";
import { TableLocks } from "./table-locks.js";
import { findTableNames } from "./table-references.js";
import { describeBackup, finalizeSwap, planSwap } from "./table-swap.js";
import { createToken, scriptWrites, type Token } from "./token.js";
import { stopTraced } from "./traces.js";
import { areEffectFree } from "./view-effects.js";

const MAX_UNSENT = 10_000;
/** Trino reports a query as cancelled even if its connector has just committed. */
const DOUBT =
  "Trino cannot say whether its writes took effect first: check its tables before you submit it anew.";

export class TrinoDriver implements Driver {
  private readonly coordinator: Coordinator;
  private readonly leftovers: Leftovers;
  private readonly tags: Tags;
  private readonly tableLocks = new TableLocks();
  private readonly swept = new Set<string>();
  /** Attempts of which nothing ran. Trino has no record of those, nor of ones that it has forgotten. */
  private readonly unsent = new Set<string>();

  constructor(
    private readonly settings: TrinoSettings,
    context: DriverContext,
  ) {
    this.coordinator = new Coordinator(settings);
    this.leftovers = new Leftovers(this.coordinator);
    this.tags = new Tags(context);
  }

  async read(work: ServerWork, signal: AbortSignal): Promise<Ending | MayWrite | Refused> {
    const script = createJobScript(work, parseScript(work.spec));
    if (script.kind === "failed") return script;
    // Any name may be a view over a table function. With a token that needs checking only after an interruption.
    const isEffectFree =
      script.statements.length === 1 &&
      !scriptWrites(script) &&
      findTableNames(script.result.text).length === 0;
    if (!isEffectFree && !work.spec.dryRun) return { kind: "mayWrite" };

    const refusal = await this.sweep(work.project);
    if (refusal) return refusal;
    const job = this.job(work, this.newTrace(work), signal);
    return job.perform(() => (work.spec.dryRun ? dryRun(job, script) : runScript(job, script)));
  }

  async begin(work: ServerWork): Promise<DriverBegun | Failed | Refused> {
    const script = createJobScript(work, parseScript(work.spec));
    if (script.kind === "failed") return script;
    const trace = this.newTrace(work);
    const token = createToken(trace, script, work);
    if (typeof token !== "string") return token;
    const writes = scriptWrites(script);
    const refusal = (writes ? await this.probe(work.project) : undefined) ?? (await this.sweep(work.project));
    if (refusal) return refusal;

    return {
      kind: "begun",
      token,
      run: async (signal) => {
        const job = this.job(work, trace, signal);
        const ending = await job.perform(() => runScript(job, script));
        if (!job.started) this.rememberUnsent(trace);
        return writes && job.started && !isRefused(ending) ? markPossiblyCommitted(ending, DOUBT) : ending;
      },
      abandon: () => {
        this.rememberUnsent(trace);
        return Promise.resolve();
      },
    };
  }

  /** A write that did not finish is unknown: what a failure leaves behind is up to its connector. */
  async outcome(project: Login, text: string): Promise<Outcome | Refused | Unavailable> {
    const token = parseToken(text) as Token | undefined;
    if (!token?.trace) return "unknown";
    if (this.unsent.has(token.trace)) return "rolledBack";
    const queries = await stopTraced(this.coordinator, project, (trace) => trace.startsWith(token.trace));
    if (isRefused(queries)) return queries;
    const isFinished = queries.some(
      ({ session, state }) => session.traceToken === token.trace + LAST && state === "FINISHED",
    );

    const recovery = { job: { name: "recovery", uid: "" }, project, spec: { query: "" }, slots: { job: 1 } };
    const job = this.job(recovery, `${token.trace}:recovery`, new AbortController().signal);
    const swap = token.swap && planSwap(token.swap.destination, token.trace);
    let outcome: Outcome = isFinished ? "committed" : "unknown";
    const ending = await job.perform(async () => {
      if (!token.writes && (await areEffectFree(job, token.tables ?? []))) outcome = "rolledBack";
      // A USE that fails has also ended the job before its swap.
      for (const text of token.swap?.setup ?? []) await job.tidy(text);
      if (swap && (await finalizeSwap(job, swap))) outcome = "committed";
    });
    if (isRefused(ending)) return ending;
    if (ending.kind === "lost") return { kind: "unavailable", cause: ending.message };
    if (ending.kind !== "failed" || !swap || isFinished) return outcome;
    const isFinal = ending.error.code < 500;
    return { kind: "unavailable", cause: `${ending.error.message}. ${describeBackup(swap)}`, isFinal };
  }

  stop(project: Login, jobUid: string): Promise<void> {
    return this.leftovers.add(project, `${this.tags.job(project, jobUid)}:`);
  }

  async probe(project?: Login): Promise<Refused | undefined> {
    const response = await this.coordinator.send(undefined, { url: "/v1/info" });
    const info = bodyOf(response) as { starting?: boolean } | undefined;
    // A rate limit shows that something answers, and says nothing of the projects' own requests.
    if (info?.starting === undefined && response.status !== 429) return this.coordinator.refusal(response);
    if (info?.starting) return refused("engine", `${this.coordinator.name} is starting.`);
    if (!project) return undefined;
    // A proxy may refuse statements alone. This one never runs, since its first page is not asked for.
    const { credentials } = project;
    const answer = await this.coordinator.send(credentials, {
      method: "POST",
      url: "/v1/statement",
      data: "SELECT 1",
    });
    return bodyOf(answer) ? undefined : this.coordinator.refusal(answer, credentials);
  }

  /** Ends what was left running: by this operator before each job, and by an earlier one before the first. */
  private async sweep(project: Login): Promise<Refused | undefined> {
    const refusal = await this.leftovers.stop(project);
    if (refusal) return refusal;
    const key = `${project.uid} ${project.credentials.username}`;
    if (this.swept.has(key)) return undefined;
    const orphans = new RegExp(this.tags.orphansOf(project));
    const stopped = await stopTraced(this.coordinator, project, (trace) => orphans.test(trace));
    if (isRefused(stopped)) return stopped;
    this.swept.add(key);
    return undefined;
  }

  private newTrace({ project, job }: ServerWork): string {
    return `${this.tags.job(project, job.uid)}:${randomUUID()}`;
  }

  private job(work: ServerWork, trace: string, signal: AbortSignal): Job {
    const session = new Session(this.settings, work);
    return new Job({
      coordinator: this.coordinator,
      leftovers: this.leftovers,
      tableLocks: this.tableLocks,
      session,
      work,
      trace,
      signal,
    });
  }

  private rememberUnsent(trace: string): void {
    const [oldest] = this.unsent.add(trace);
    if (this.unsent.size > MAX_UNSENT) this.unsent.delete(oldest ?? "");
  }
}
