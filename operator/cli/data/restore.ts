import { createReadStream } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Restored } from "../../backup/adoptions.js";
import { readArchive, skipFile } from "../../backup/archive.js";
import { type Staged, stageRestore } from "../../backup/restore.js";
import type { Session } from "../connection/session.js";
import { note } from "../output/terminal.js";

const POLL_MS = 250;
/** The operator first lets its running jobs end. */
const PATIENCE_MS = 10 * 60_000;

export async function restoreThrough(session: Session, file: string, replace: boolean): Promise<void> {
  if (file === "-") throw new Error("Name a file. Only a restore with --data-dir reads the standard input.");
  const operator = await session.operator();
  const query = { replace };
  // A refusal half way through an upload would reach us as a broken connection, with no reason.
  await operator.json("/restore/check", { query });
  await readArchive(createReadStream(file), skipFile);
  const chunks: Buffer[] = [];
  const take = (chunk: Buffer): void => {
    chunks.push(chunk);
  };
  await operator.bytes("/restore", { query, upload: () => createReadStream(file) }, take);
  const staged = JSON.parse(Buffer.concat(chunks).toString()) as Staged;

  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline;) {
    await sleep(POLL_MS);
    // Nothing answers while the operator opens the data anew.
    const restored = await operator.json<Partial<Restored>>("/restore").catch(() => undefined);
    if (restored?.id !== staged.id) continue;
    note(`Restored the backup of ${staged.createdAt}.${keeping(staged)}`);
    return;
  }
  throw new Error("The operator has the backup, but has not started again on it. Look at its log.");
}

export async function restoreInto(dataDir: string, file: string, replace: boolean): Promise<void> {
  async function* bytes(): AsyncGenerator<Buffer> {
    yield* (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>;
  }
  const staged = await stageRestore(dataDir, bytes(), replace);
  note(
    `Unpacked the backup of ${staged.createdAt}. It takes effect when the operator next starts.${keeping(staged, dataDir)}`,
  );
}

function keeping({ keptIn }: Staged, dataDir = "DATA_DIR"): string {
  return keptIn ? ` The earlier data is kept in ${join(dataDir, keptIn)}.` : "";
}
