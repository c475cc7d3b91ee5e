/** The Date header has whole seconds, and a well-set local clock may differ from it by this much more. */
const TOLERANCE_MS = 1000;
/** A smaller correction would only make the times of consecutive jobs disagree with their order. */
const MIN_CORRECTION_MS = 100;

/**
 * The time of day by which Kubernetes stamps objects. It advances with the monotonic clock, and follows the
 * local wall clock only while the API server agrees with that, so a step of the local clock changes nothing.
 */
export class ClusterClock {
  /** Its time less `performance.now()`. */
  offsetMs = Math.round(Date.now() - performance.now());

  readonly now = (): number => Math.floor(performance.now() + this.offsetMs);

  /** Takes the Date header of the reply to a request that was sent at `sentAt`, by `performance.now()`. */
  observe(dateHeader: string | undefined, sentAt: number): void {
    const earliest = Date.parse(dateHeader ?? "");
    if (Number.isNaN(earliest)) return;
    const latest = earliest + 1000 + performance.now() - sentAt;
    const [local, own] = [Date.now(), this.now()];
    const isLocalRight = local >= earliest - TOLERANCE_MS && local <= latest + TOLERANCE_MS;
    const correction = (isLocalRight ? local : Math.min(Math.max(own, earliest), latest)) - own;
    if (Math.abs(correction) >= MIN_CORRECTION_MS) this.offsetMs += Math.round(correction);
  }
}

/** A process talks to one cluster. */
export const clusterClock = new ClusterClock();
