interface Account {
  bytes: number;
  /** In order of first use. */
  allocations: Set<Allocation>;
}

/** Bytes that one holder has taken from a `SharedBudget`. */
export interface Allocation {
  readonly bytes: number;
  /** Returns false, and takes nothing, if `bytes` more would exceed the owner's share. */
  tryGrow(bytes: number): boolean;
  /** Takes over the bytes of `other`, which has the same owner. */
  absorb(other: Allocation): void;
  release(): void;
  /** While set, the budget may release this allocation for a smaller owner, and then calls it. */
  onPreempt?: () => void;
}

/**
 * Divides `capacityBytes` among owners by a dynamic threshold: an owner may hold no more than remains free. One
 * owner alone gets half, and n busy owners get 1/(n + 1) each, so a newcomer always finds free bytes.
 */
export class SharedBudget {
  private readonly accounts = new Map<string, Account>();
  private usedBytes = 0;

  constructor(readonly capacityBytes: number) {}

  /** Returns an empty allocation. It can grow again after `release`. */
  createAllocation(owner: string): Allocation {
    const addBytes = (bytes: number): void => {
      const account = this.accounts.getOrInsertComputed(owner, () => ({ bytes: 0, allocations: new Set() }));
      account.allocations.add(allocation);
      account.bytes += bytes;
      allocation.bytes += bytes;
      this.usedBytes += bytes;
    };
    const allocation: Allocation & { bytes: number } = {
      bytes: 0,
      tryGrow: (bytes) => {
        if (bytes === 0) return true;
        if (!this.makeRoom(owner, bytes)) return false;
        addBytes(bytes);
        return true;
      },
      absorb: (other) => {
        addBytes(other.bytes);
        other.release();
      },
      release: () => {
        const account = this.accounts.get(owner);
        if (!account?.allocations.delete(allocation)) return;
        account.bytes -= allocation.bytes;
        this.usedBytes -= allocation.bytes;
        allocation.bytes = 0;
        if (account.allocations.size === 0) this.accounts.delete(owner);
      },
    };
    return allocation;
  }

  private makeRoom(owner: string, bytes: number): boolean {
    const ownerBytes = (this.accounts.get(owner)?.bytes ?? 0) + bytes;
    while (ownerBytes > this.capacityBytes - this.usedBytes - bytes) {
      const victim = this.findVictim(ownerBytes);
      if (!victim) return false;
      victim.release();
      victim.onPreempt?.();
    }
    return true;
  }

  /** Returns the oldest preemptible allocation of the largest owner that holds more than `thresholdBytes`. */
  private findVictim(thresholdBytes: number): Allocation | undefined {
    let victim: Allocation | undefined;
    let maxBytes = thresholdBytes;
    for (const { bytes, allocations } of this.accounts.values()) {
      const candidate =
        bytes > maxBytes ? allocations.values().find(({ onPreempt }) => onPreempt) : undefined;
      if (candidate) [victim, maxBytes] = [candidate, bytes];
    }
    return victim;
  }
}
