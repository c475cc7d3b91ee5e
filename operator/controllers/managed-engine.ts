import { isDeepStrictEqual } from "node:util";
import type { Credentials, Done, Work } from "../../src/engines/engine.js";
import { TrackedEngine } from "../../src/engines/tracked-engine.js";
import { messageOf } from "../../src/jobs/errors.js";
import type { PipelineContext } from "../../src/pipelines/context.js";
import { type Bounds, ConcurrencyTuner, type Observation } from "../../src/scheduler/concurrency-tuner.js";
import { fingerprintOf } from "../../src/sql/fingerprint.js";
import type { EngineState } from "../configuration/configuration.js";
import type { DataDirectory } from "../data-directory.js";
import type { Engine } from "../resources/types.js";
import type { ControllerContext } from "./context.js";
import { type EngineType, typeOf } from "./engine-types.js";
import { NamedObjects, type Naming } from "./named-objects.js";
import { projectStorage } from "./project-storage.js";

/** Keeps a driver open for one Engine name, with the Secrets and certificates that it needs. */
export class ManagedEngine implements EngineState {
  /** Undefined while the Engine does not exist. */
  resource: Engine | undefined;
  type: EngineType | undefined;
  driver: TrackedEngine | undefined;
  tuner = new ConcurrencyTuner({ start: 1, min: 1, max: 1 });
  private storageSecrets: NamedObjects | undefined;
  private driverSettings: object | undefined;
  private driverOwnsFiles = false;
  private awaitingIdle = false;
  private openFailure: string | undefined;
  private secrets: NamedObjects | undefined;
  private authority: NamedObjects | undefined;
  /** Drivers with outdated settings, on which jobs still run. */
  private readonly retiring = new Set<TrackedEngine>();

  constructor(
    private readonly name: string,
    private readonly context: ControllerContext & { data: DataDirectory },
    private readonly onChange: () => void,
  ) {}

  get slots(): number {
    return this.type?.slots ?? 1;
  }

  get concurrency(): number {
    return this.tuner.limit;
  }

  get concurrencyReason(): string {
    const { limit, settled, reason } = this.tuner;
    return limit === settled ? reason : `Trying ${limit} in place of ${settled}. ${reason}`;
  }

  get unavailable(): string | undefined {
    const problem = this.secrets?.problem ?? this.authorityProblem() ?? this.openFailure;
    if (problem !== undefined || this.driver) return problem ?? this.driver?.health.unavailable;
    return "it takes its new settings once its running jobs have ended";
  }

  /** Whether its driver goes on with settings that have since been changed. */
  get outdated(): boolean {
    return this.driver !== undefined && !isDeepStrictEqual(this.settings(), this.driverSettings);
  }

  /** Resolves once it is known whether the Secrets and certificates can be read. */
  get settled(): Promise<unknown> {
    return Promise.all([this.secrets?.settled, this.storageSecrets?.settled, this.authority?.settled]);
  }

  get unused(): boolean {
    return !this.resource && this.retiring.size === 0;
  }

  blocked(project: string): string | undefined {
    const { secrets } = this;
    if (secrets && !this.credentialsOf(project)) {
      const secret = `Secret "${secrets.naming.name}" in namespace "${project}"`;
      return secrets.valuesIn(project) ? `${secret} has no key username` : `${secret} does not exist`;
    }
    return this.driver?.health.unavailableTo.get(project);
  }

  storageBlocked(project: string): string | undefined {
    const storage = this.storageOf(project);
    return storage && "missing" in storage ? storage.missing : undefined;
  }

  storageOf(project: string): PipelineContext["storage"] {
    const { storage } = this.resource?.spec ?? {};
    return storage && this.storageSecrets && projectStorage(storage, this.storageSecrets, project);
  }

  credentialsOf(project: string): Credentials | undefined {
    // `echo name > file` and `--from-file` leave a line break that nobody means.
    const valueOf = (key: string): string | undefined =>
      this.secrets?.valuesIn(project)?.[key]?.replace(/\r?\n$/, "");
    const username = valueOf("username");
    return username ? { username, password: valueOf("password"), database: valueOf("database") } : undefined;
  }

  /** Rule D1. */
  observe(observation: Observation): void {
    const { limit, settled } = this.tuner;
    this.tuner.observe(observation);
    if (this.tuner.settled !== settled) {
      this.context.log.info({ engine: this.name, concurrency: this.tuner.settled }, this.tuner.reason);
    }
    if (this.tuner.limit !== limit || this.tuner.settled !== settled) this.onChange();
  }

  update(resource: Engine | undefined): void {
    const slots = this.type?.slots;
    this.resource = resource;
    this.type = resource && typeOf(resource, this.context.data);
    if (this.slots !== slots) this.tuner = new ConcurrencyTuner({ start: this.slots, ...this.bounds() });
    const { secretName, ca } = this.type ?? {};
    this.secrets = this.watch(
      this.secrets,
      secretName === undefined ? undefined : { kind: "Secret", name: secretName },
    );
    const storageSecret = resource?.spec.storage?.credentialsSecretName;
    this.storageSecrets = this.watch(
      this.storageSecrets,
      storageSecret === undefined ? undefined : { kind: "Secret", name: storageSecret },
    );
    const kind = ca?.secretName ? "Secret" : "ConfigMap";
    const name = ca?.secretName ?? ca?.configMapName ?? "";
    this.authority = this.watch(this.authority, ca && { kind, name, namespace: ca.namespace });
    this.reopen();
  }

  async close(): Promise<void> {
    this.update(undefined);
    await Promise.all(Array.from(this.retiring, (driver) => driver.close()));
  }

  private watch(current: NamedObjects | undefined, naming: Naming | undefined): NamedObjects | undefined {
    if (isDeepStrictEqual(current?.naming, naming)) return current;
    current?.stop();
    const changed = (namespace?: string): void => {
      if (namespace && !naming?.namespace) this.driver?.inner.credentialsChanged?.(namespace);
      this.reopen();
    };
    return naming && new NamedObjects(this.context, naming, changed);
  }

  private certificates(): string | undefined {
    const ca = this.type?.ca;
    return ca && this.authority?.valuesIn(ca.namespace)?.[ca.key];
  }

  private authorityProblem(): string | undefined {
    const { authority, type } = this;
    if (!authority || !type?.ca || this.certificates()) return undefined;
    const { kind, name } = authority.naming;
    const lack = authority.valuesIn(type.ca.namespace) ? `has no key ${type.ca.key}` : "does not exist";
    return authority.problem ?? `its CA, ${kind} "${name}" in namespace "${type.ca.namespace}", ${lack}`;
  }

  private settings(): object | undefined {
    return this.type && !this.authorityProblem()
      ? { ...this.type.settings, ca: this.certificates() }
      : undefined;
  }

  /** Replaces the driver if its settings have changed. Jobs that run on the old one finish there. */
  private reopen(): void {
    const { type, driver } = this;
    if (driver && this.outdated) {
      // The new driver could not open the files until the longest job had ended, and every project would wait.
      if (type?.ownsFiles && this.driverOwnsFiles && driver.busy) this.reopenWhenIdle(driver);
      else this.retire(driver);
    }
    const settings = this.settings();
    if (type && settings && !this.driver && !(type.ownsFiles && this.retiring.size > 0)) {
      [this.driverSettings, this.driverOwnsFiles] = [settings, type.ownsFiles];
      this.open(type, this.certificates());
    }
    this.changed();
  }

  private reopenWhenIdle(driver: TrackedEngine): void {
    if (this.awaitingIdle) return;
    this.awaitingIdle = true;
    void driver.untilIdle().then(() => {
      this.awaitingIdle = false;
      this.reopen();
    });
  }

  private changed(): void {
    this.tuner.setBounds(this.bounds());
    this.onChange();
  }

  private bounds(): Bounds {
    const { min = 1, max = Infinity } = this.resource?.spec.concurrency ?? {};
    return { min, max: Math.min(max, this.driver?.health.maxConcurrency ?? Infinity) };
  }

  private finished({ spec }: Work, { statistics }: Done, runMs: number): void {
    if (this.tuner.pinned || spec.dryRun) return;
    const { totalSlotMs: cpuMs, spilledBytes } = statistics;
    const fingerprint = fingerprintOf(spec.query);
    this.tuner.finished({ now: performance.now(), runMs, fingerprint, cpuMs, spilledBytes });
  }

  private open(type: EngineType, ca: string | undefined): void {
    const log = this.context.log.child({ engine: this.name });
    try {
      const context = {
        name: this.name,
        log,
        onHealthChange: () => this.changed(),
        getConcurrency: () => this.concurrency,
      };
      this.driver = new TrackedEngine(type.open(context, ca), (...run) => this.finished(...run));
      this.openFailure = undefined;
    } catch (error) {
      log.error({ err: error }, "Cannot open the engine");
      this.openFailure = messageOf(error);
    }
  }

  private retire(driver: TrackedEngine): void {
    this.driver = undefined;
    this.retiring.add(driver);
    void driver.retire().then(() => {
      this.retiring.delete(driver);
      this.reopen();
    });
  }
}
