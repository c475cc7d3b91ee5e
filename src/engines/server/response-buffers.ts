import type { Readable } from "node:stream";
import { MAX_RESPONSE_BYTES } from "./driver.js";

/** A stream that holds less than this is never paused. */
const SMALL_BYTES = 2 ** 20;

/**
 * Bounds the memory of the large rows and pages that one project is receiving. Once they pass
 * `MAX_RESPONSE_BYTES` together, only the largest is read on, so one of them can always finish.
 */
export class ResponseBuffers {
  private readonly sizesByProject = new Map<string, Map<Readable, number>>();

  /** Records how much of an incomplete row or page `stream` has delivered: 0 once it is complete or abandoned. */
  setSize(project: string, stream: Readable, byteCount: number): void {
    if (byteCount < SMALL_BYTES && !this.sizesByProject.get(project)?.has(stream)) return;
    const sizes = this.sizesByProject.getOrInsertComputed(project, () => new Map());
    if (byteCount >= SMALL_BYTES) sizes.set(stream, byteCount);
    else {
      sizes.delete(stream);
      stream.resume();
    }
    if (sizes.size === 0) this.sizesByProject.delete(project);

    const isFull = sizes.values().reduce((sum, size) => sum + size, 0) > MAX_RESPONSE_BYTES;
    const maxSize = Math.max(...sizes.values());
    for (const [other, size] of sizes) {
      if (isFull && size < maxSize) other.pause();
      else other.resume();
    }
  }
}
