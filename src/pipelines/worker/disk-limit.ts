import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const CHECK_INTERVAL_MS = 50;

export interface OutOfDisk {
  kind: "outOfDisk";
}

export interface DiskLimit {
  folder: string;
  /** By how much `folder` may grow. */
  maxWrittenBytes: number;
}

/**
 * Bounds all that `handler` writes, whether by Node or by DuckDB: decompressed and converted copies, spill and
 * output. Past the limit it responds without waiting for `handler`, which ends when the operator kills the worker.
 */
export function limitDisk<Request extends { folder: string }, Response>(
  handler: (request: Request) => Promise<Response>,
): (request: Request & DiskLimit) => Promise<Response | OutOfDisk> {
  return async (request) => {
    const maxBytes = getDirectoryBytes(request.folder) + request.maxWrittenBytes;
    const isExceeded = (): boolean => getDirectoryBytes(request.folder) > maxBytes;
    const exceeded = Promise.withResolvers<undefined>();
    const timer = setInterval(() => isExceeded() && exceeded.resolve(undefined), CHECK_INTERVAL_MS);
    const response = await Promise.race([handler(request), exceeded.promise]).finally(() =>
      clearInterval(timer),
    );
    return response === undefined || isExceeded() ? { kind: "outOfDisk" } : response;
  };
}

function getDirectoryBytes(directory: string): number {
  return readdirSync(directory, { recursive: true, encoding: "utf8" })
    .map((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0)
    .reduce((sum, size) => sum + size, 0);
}
