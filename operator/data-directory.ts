import { join } from "node:path";

export interface DataDirectory {
  path: string;
  /** Workers that open the data inherit it, and with it the lock. */
  lockFd: number;
}

/** What the leader keeps in it. A backup has the same names. */
export const LAYOUT = {
  engines: "engines",
  history: "history",
  results: "results",
  quotas: "quotas",
  streaming: "streaming.jsonl",
  /** No backup holds these two. */
  ballast: "ballast",
  journal: "journal.ndjson",
  /** Of load and extract jobs. No backup holds them. */
  files: "files",
} as const;

export function engineDirectory(dataDir: string, engine: string): string {
  return join(dataDir, LAYOUT.engines, engine);
}
