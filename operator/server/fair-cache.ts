import { LRUCache } from "lru-cache";

export interface FairCacheOptions<Value> {
  maxBytes: number;
  ttlMs: number;
  /** Whether a read restarts `ttlMs`. */
  refreshOnRead?: boolean;
  getSize: (value: Value) => number;
  dispose?: (value: Value) => void;
}

/** A cache that, when full, evicts the least recently used entry of the owner who holds the most bytes. */
export class FairCache<Value extends object> {
  private readonly partitions = new Map<string, LRUCache<string, Value>>();

  constructor(private readonly options: FairCacheOptions<Value>) {}

  get(owner: string, key: string): Value | undefined {
    return this.partitions.get(owner)?.get(key);
  }

  set(owner: string, key: string, value: Value): void {
    this.partitions.getOrInsertComputed(owner, () => this.createPartition(owner)).set(key, value);
    for (;;) {
      let totalBytes = 0;
      let largest: LRUCache<string, Value> | undefined;
      for (const partition of this.partitions.values()) {
        totalBytes += partition.calculatedSize;
        if (partition.calculatedSize > (largest?.calculatedSize ?? 0)) largest = partition;
      }
      if (totalBytes <= this.options.maxBytes || !largest?.pop()) return;
    }
  }

  delete(owner: string, key: string): void {
    this.partitions.get(owner)?.delete(key);
  }

  private createPartition(owner: string): LRUCache<string, Value> {
    const { maxBytes, ttlMs, refreshOnRead, getSize, dispose } = this.options;
    const partition: LRUCache<string, Value> = new LRUCache<string, Value>({
      maxSize: maxBytes,
      sizeCalculation: getSize,
      ttl: ttlMs,
      ttlAutopurge: true,
      updateAgeOnGet: refreshOnRead,
      disposeAfter: (value) => {
        dispose?.(value);
        if (partition.size === 0) this.partitions.delete(owner);
      },
    });
    return partition;
  }
}
