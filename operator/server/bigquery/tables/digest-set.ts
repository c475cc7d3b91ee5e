/** A digest is this many 32-bit words. With 96 bits, a collision among a few million is out of reach. */
export const DIGEST_WORDS = 3;
/** A slot takes 12 bytes, and at least three eighths of the slots are in use. */
export const MAX_BYTES_PER_DIGEST = 32;
const MAX_LOAD_FACTOR = 0.75;

/** The first word is never 0, which marks an empty slot. */
export type Digest = readonly [number, number, number];

/** A hash set with open addressing in one typed array: a quarter of the memory of a `Set` of strings. */
export class DigestSet {
  private slots = new Uint32Array(4 * DIGEST_WORDS);
  private size = 0;

  has(digest: Digest): boolean {
    return this.slots[this.findSlot(digest)] !== 0;
  }

  /** `digest` must not be in the set. */
  add(digest: Digest): void {
    if (++this.size * DIGEST_WORDS > this.slots.length * MAX_LOAD_FACTOR) this.doubleCapacity();
    this.slots.set(digest, this.findSlot(digest));
  }

  /** Returns the offset of `digest`, or of the empty slot where it belongs. */
  private findSlot([first, second, third]: Digest): number {
    const { slots } = this;
    let offset = (second % (slots.length / DIGEST_WORDS)) * DIGEST_WORDS;
    while (slots[offset] !== 0) {
      if (slots[offset] === first && slots[offset + 1] === second && slots[offset + 2] === third) break;
      offset = (offset + DIGEST_WORDS) % slots.length;
    }
    return offset;
  }

  private doubleCapacity(): void {
    const previous = this.slots;
    this.slots = new Uint32Array(2 * previous.length);
    for (let offset = 0; offset < previous.length; offset += DIGEST_WORDS) {
      const digest = [previous[offset], previous[offset + 1], previous[offset + 2]] as Digest;
      if (digest[0] !== 0) this.slots.set(digest, this.findSlot(digest));
    }
  }
}
