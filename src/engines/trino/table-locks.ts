/** Serializes the jobs of one Engine that check a table and then write it, since Trino has no locks. */
export class TableLocks {
  /** By table: settles once its holder and all who wait for it have released it. */
  private readonly tails = new Map<string, Promise<unknown>>();

  /** Resolves once the lock is held or `signal` has fired. Either way the caller must call the function that it returns. */
  async acquire(table: string, signal: AbortSignal): Promise<() => void> {
    const previous = this.tails.get(table);
    const released = Promise.withResolvers<undefined>();
    const tail = Promise.all([previous, released.promise]).then(() => {
      if (this.tails.get(table) === tail) this.tails.delete(table);
    });
    this.tails.set(table, tail);
    if (previous && !signal.aborted)
      await Promise.race([previous, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    return () => released.resolve(undefined);
  }
}
