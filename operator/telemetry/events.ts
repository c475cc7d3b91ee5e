import type { Logger } from "pino";
import { messageOf } from "../../src/jobs/errors.js";
import type { KubeClient } from "../kube/client.js";
import { clusterClock } from "../kube/cluster-clock.js";
import { API_VERSION, KINDS, type ObjectMeta } from "../resources/kinds.js";

interface Rate {
  burst: number;
  everyMs: number;
}

/** Events take the same writes that jobs need. */
const OVERALL: Rate = { burst: 25, everyMs: 1000 };
/** For one reason in one namespace, so that a flood of one kind hides no other. */
const FOR_EACH: Rate = { burst: 5, everyMs: 60_000 };
const MAX_MESSAGE_LENGTH = 1024;

export interface Warning {
  kind: "QueryJob" | "Engine";
  about: Pick<ObjectMeta, "name" | "namespace" | "uid">;
  reason: string;
  message: string;
}

export interface EventsOptions {
  client: Pick<KubeClient, "create">;
  log: Logger;
  onDropped: () => void;
  /** A monotonic clock, for the rates. */
  now?: () => number;
}

/** Writes Kubernetes Events about what goes wrong. One that is over the rate, or fails, is dropped. */
export class Events {
  /** When each allowance will be whole again. */
  private readonly wholeAt = new Map<string, number>();
  private overallWholeAt = 0;

  constructor(private readonly options: EventsOptions) {}

  warn({ kind, about: { name, namespace, uid }, reason, message }: Warning): void {
    const { client, log, onDropped, now = () => performance.now() } = this.options;
    if (!this.allow(`${namespace ?? `${kind}/${name}`} ${reason}`, now())) return onDropped();
    const time = new Date(clusterClock.now()).toISOString();
    client
      .create(KINDS.Event, {
        // Kubernetes keeps the Events of a cluster-scoped object in `default`.
        metadata: { generateName: `${kind.toLowerCase()}-`, namespace: namespace ?? "default" },
        involvedObject: { apiVersion: API_VERSION, kind, name, namespace, uid },
        type: "Warning",
        reason,
        message: message.slice(0, MAX_MESSAGE_LENGTH),
        source: { component: "fairslot" },
        reportingComponent: "fairslot",
        firstTimestamp: time,
        lastTimestamp: time,
        count: 1,
      })
      .catch((error: unknown) => log.debug({ reason }, `Cannot write an Event: ${messageOf(error)}`));
  }

  private allow(key: string, now: number): boolean {
    const own = spend(FOR_EACH, this.wholeAt.get(key) ?? 0, now);
    const overall = spend(OVERALL, this.overallWholeAt, now);
    if (own === undefined || overall === undefined) return false;
    this.overallWholeAt = overall;
    for (const [other, at] of this.wholeAt) if (at <= now) this.wholeAt.delete(other);
    this.wholeAt.set(key, own);
    return true;
  }
}

/** When the allowance is whole again after one more is taken. Undefined: none is left. */
function spend({ burst, everyMs }: Rate, wholeAt: number, now: number): number | undefined {
  const next = Math.max(wholeAt, now) + everyMs;
  return next - now <= burst * everyMs ? next : undefined;
}
