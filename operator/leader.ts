import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { History } from "../src/history/history.js";
import { ResultStore } from "../src/history/results/result-store.js";
import { StreamingTimeline } from "../src/history/streaming-timeline.js";
import type { Job, Progress } from "../src/jobs/job.js";
import { RECOVERED } from "../src/jobs/wording.js";
import { FileStore } from "../src/pipelines/file-store.js";
import { FileWorkers } from "../src/pipelines/file-workers.js";
import { JobQuotas } from "../src/quotas/job-quotas.js";
import { Quotas } from "../src/quotas/quotas.js";
import { SqlClassifier } from "../src/sql/classifier.js";
import { Adoptions } from "./backup/adoptions.js";
import { ExpectedJobs } from "./backup/expected-jobs.js";
import { finishRestore } from "./backup/restore.js";
import { ReturningJobs } from "./backup/returning-jobs.js";
import { maintainBallast, updateBallast } from "./ballast.js";
import { Cluster } from "./controllers/cluster.js";
import type { ControllerContext } from "./controllers/context.js";
import { ClusterDirectory } from "./controllers/directory.js";
import { shareDuckDbMemory } from "./controllers/duckdb-memory.js";
import { FinishedJobs } from "./controllers/finished-jobs.js";
import { tidyJobFiles } from "./controllers/job-files.js";
import { JobJournal } from "./controllers/job-journal.js";
import { QueryJobs } from "./controllers/query-jobs.js";
import { startScheduledQueries } from "./controllers/scheduled-queries.js";
import { reportStatuses } from "./controllers/statuses.js";
import { tuneConcurrency } from "./controllers/tuning.js";
import { type DataDirectory, LAYOUT } from "./data-directory.js";
import type { KubeClient } from "./kube/client.js";
import { clusterClock } from "./kube/cluster-clock.js";

/** How long interrupted jobs get to stop, and their statuses to be stored and seen. */
const WIND_UP_MS = 5_000;

export interface LeaderOptions {
  client: KubeClient;
  log: Logger;
  /** Unique to this process. */
  identity: string;
  data: DataDirectory;
  defaultTtlSeconds: number;
  historyDays: number;
  leading: () => boolean;
  /** Has this leader stopped and a new one opened, in the same process. */
  reopen: () => void;
}

/** All that only the leading operator runs. It is built from the API server each time, never kept. */
export class Leader {
  readonly context: ControllerContext;
  readonly cluster: Cluster;
  readonly directory: ClusterDirectory;
  readonly classifier: SqlClassifier;
  readonly finished: FinishedJobs;
  readonly quotas: Quotas;
  readonly files: FileStore;
  readonly jobs: QueryJobs;
  readonly returning: ReturningJobs;
  readonly adoptions: Adoptions;
  readonly streaming: StreamingTimeline;
  private readonly journal: JobJournal;
  private readonly stopping = new AbortController();

  private constructor(
    readonly options: LeaderOptions,
    readonly history: History,
    readonly results: ResultStore,
    { streaming, adoptions, expected }: Pick<Leader, "streaming" | "adoptions"> & { expected: ExpectedJobs },
  ) {
    const { client, log, identity: operator, data, defaultTtlSeconds, leading } = options;
    const context = (this.context = { client, log, signal: this.stopping.signal });
    this.streaming = streaming;
    this.adoptions = adoptions;
    const cluster = (this.cluster = new Cluster(context, (namespace) => adoptions.welcome(namespace)));
    const returning = (this.returning = new ReturningJobs(context, { cluster, history, expected }));
    this.quotas = new Quotas({
      limitsOf: (project) => this.directory.configuration().quotas.limitsOf(project),
      createdAt(project) {
        const namespace = cluster.namespaces.get(project);
        // One that has adopted an earlier namespace's data goes on with its use.
        return namespace && adoptions.dataUidOf(namespace) === namespace.uid
          ? namespace.createdAt
          : undefined;
      },
      path: join(data.path, LAYOUT.quotas, "use.ndjson"),
      now: clusterClock.now,
      log,
    });
    this.files = new FileStore(join(data.path, LAYOUT.files), this.quotas);
    const pipelines = { files: this.files, workers: new FileWorkers(log), quotas: this.quotas };
    const directory = (this.directory = new ClusterDirectory(
      { ...context, data },
      cluster,
      results,
      pipelines,
    ));
    const classifier = (this.classifier = new SqlClassifier(log));
    const journal = (this.journal = new JobJournal(join(data.path, LAYOUT.journal), log));
    const finished = (this.finished = new FinishedJobs(context, {
      cluster,
      history,
      journal,
      defaultTtlSeconds,
    }));
    const quotas = new JobQuotas(this.quotas);
    this.jobs = new QueryJobs(context, {
      operator,
      directory,
      classifier,
      quotas,
      leading,
      cluster,
      finished,
      journal,
      returning,
    });
    shareDuckDbMemory(directory);
    directory.on("changed", () => this.jobs.dispatcher.wake());
    this.jobs.dispatcher.on("ended", (job, final) => this.keepResult(job, final));
  }

  static async open(options: LeaderOptions): Promise<Leader> {
    const { log, data, historyDays: retentionDays } = options;
    await updateBallast(data.path, log);
    await finishRestore(data.path, log);
    const adoptions = await Adoptions.read(data.path, log);
    const expected = await ExpectedJobs.read(data.path, adoptions.restored?.at, log);
    const [history, results, streaming] = await Promise.all([
      History.open(join(data.path, LAYOUT.history), { log, retentionDays, lockFd: data.lockFd }),
      ResultStore.open(join(data.path, LAYOUT.results), { log, now: clusterClock.now }),
      StreamingTimeline.open(join(data.path, LAYOUT.streaming), { log, retentionDays }),
    ]);
    return new Leader(options, history, results, { streaming, adoptions, expected });
  }

  /** Resolves once the queues are rebuilt. */
  async start(): Promise<void> {
    void maintainBallast(this.options.data.path, this.context.log, this.context.signal);
    await this.directory.ready();
    reportStatuses(this.context, this.directory, this.jobs.dispatcher);
    tuneConcurrency(this.context, this.directory, this.jobs.dispatcher);
    await this.jobs.start();
    tidyJobFiles(this.context, this.files, this.jobs);
    void startScheduledQueries({ ...this.context, held: this.options.leading, now: clusterClock.now });
  }

  /** Lets running jobs finish for `graceMs`. The next operator recovers those that do not. */
  async stop(graceMs: number): Promise<void> {
    const { dispatcher } = this.jobs;
    const drained = dispatcher.drain();
    await within(graceMs, drained);
    dispatcher.interrupt();
    if (this.options.leading())
      await within(
        WIND_UP_MS,
        drained.then(() => this.jobs.caughtUp()),
      );
    this.stopping.abort();
    this.quotas.save();
    this.journal.close();
    this.results.close();
    await Promise.all([
      this.directory.close(),
      this.classifier.close(),
      this.history.close(),
      this.streaming.save(),
      this.adoptions.close(),
    ]);
  }

  private keepResult(
    { project: name, projectUid, uid, execution }: Job,
    { result, note, error }: Progress,
  ): void {
    const project = { name, uid: projectUid };
    if (result) void this.results.keep(project, uid, result);
    else if (note?.reason === RECOVERED || (execution && (error || execution.attempt > 1)))
      void this.results.discard(project, uid);
  }
}

function within(ms: number, work: Promise<void>): Promise<void> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}
