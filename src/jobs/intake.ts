import { setTimeout as sleep } from "node:timers/promises";
import { pipelineStatement } from "../pipelines/spec.js";
import { annotated } from "../quotas/statements.js";
import type { Classifier } from "../sql/statement.js";
import type { Directory } from "./directory.js";
import type { Job } from "./job.js";
import type { QuerySpec } from "./spec.js";
import type { SpecCache } from "./spec-cache.js";

/** A project has this many jobs with the classifier at most, so that its flood does not delay others. */
const BATCH_SIZE = 32;
const PROJECT_POLL_MS = 20;

/** Finds each new job's project, engine and kind of statement, and hands jobs on in the order they came. */
export class Intake {
  private readonly lines = new Map<string, Job[][]>();

  constructor(
    private readonly directory: Directory,
    private readonly classifier: Classifier,
    private readonly specs: SpecCache,
    private readonly hooks: { classified(job: Job, spec: QuerySpec): void; handOn(job: Job): void },
  ) {}

  add(job: Job): void {
    const line = this.lines.get(job.project);
    if (!line) return void this.work(job.project, [[job]]);
    const last = line.at(-1);
    if (last && last.length < BATCH_SIZE) last.push(job);
    else line.push([job]);
    if (line.length > 1) this.specs.shed(job);
  }

  private async work(project: string, line: Job[][]): Promise<void> {
    this.lines.set(project, line);
    for (let batch = line.shift(); batch; batch = line.shift()) {
      await Promise.all(batch.map((job) => this.prepare(job)));
      for (const job of batch) this.hooks.handOn(job);
    }
    this.lines.delete(project);
  }

  private async prepare(job: Job): Promise<void> {
    const { directory } = this;
    const live = (): boolean => !job.final && !job.detached;
    // Namespaces come by another watch, so a job can arrive before its own.
    while (live() && !(job.projectUid ||= directory.uidOf(job.project) ?? "")) await sleep(PROJECT_POLL_MS);
    if (job.statement || !live()) return;

    job.engine = job.namedEngine ?? directory.defaultEngineOf(job.project);
    const dialect = directory.dialectOf(job.engine);
    const spec = dialect && (await this.specs.get(job));
    if (spec) {
      const statement =
        pipelineStatement(spec) ?? (await this.classifier.classify(spec.query, dialect, job.project));
      job.statement = annotated(statement, spec, directory.remoteFunctionsOf(job.engine));
      this.hooks.classified(job, spec);
    } else if (dialect) job.detached = true;
  }
}
