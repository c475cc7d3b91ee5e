import { LRUCache } from "lru-cache";
import { MIB } from "../memory.js";
import { DAY_MS } from "../time.js";
import type { JobRecord } from "./record.js";

/** This much of every job's SQL is always kept, and is not counted. */
const KEPT_QUERY_LENGTH = 4096;
const KEPT_LABEL_BYTES = 4096;
const LABELS_OMITTED = "fairslot.dev/labels-omitted";
const MIN_BUDGET_BYTES = 16 * MIB;
const MAX_PROJECTS = 100_000;

/** A project's bytes a day, as a part of the volume's available room. SQL stays for months, and a preview for a day. */
const BUDGET_SHARES = { query: 1 / 30, preview: 1 / 8 };

type Part = keyof typeof BUDGET_SHARES;

/** Bounds what each project adds to history, which no tenant can delete. Every job still gets its record. */
export class RecordBudget {
  /** By project uid, for a day from the project's first record. */
  private readonly usedBytes = new LRUCache<string, Record<Part, number>>({ max: MAX_PROJECTS, ttl: DAY_MS });

  constructor(private readonly getAvailableBytes: () => number) {}

  /** Returns the record without the parts for which its project has no budget left. */
  fitRecord(record: JobRecord): JobRecord {
    const { projectUid, query, labels, preview } = record;
    const excessLength = query.length - KEPT_QUERY_LENGTH;
    let fitted = record;
    if (excessLength > 0 && !this.charge(projectUid, "query", excessLength)) {
      const note = `-- History omits ${excessLength} more characters: the project exceeded its daily share of the data volume.`;
      fitted = { ...fitted, query: `${query.slice(0, KEPT_QUERY_LENGTH)}\n${note}` };
    }
    const labelBytes = JSON.stringify(labels).length;
    if (labelBytes > KEPT_LABEL_BYTES && !this.charge(projectUid, "query", labelBytes))
      fitted = { ...fitted, labels: { [LABELS_OMITTED]: String(Object.keys(labels).length) } };
    if (preview && !this.charge(projectUid, "preview", JSON.stringify(preview).length))
      fitted = { ...fitted, preview: undefined };
    return fitted;
  }

  private charge(projectUid: string, part: Part, bytes: number): boolean {
    let used = this.usedBytes.get(projectUid);
    if (!used) this.usedBytes.set(projectUid, (used = { query: 0, preview: 0 }));
    const total = used[part] + bytes;
    if (total > MIN_BUDGET_BYTES && total > this.getAvailableBytes() * BUDGET_SHARES[part]) return false;
    used[part] = total;
    return true;
  }
}
