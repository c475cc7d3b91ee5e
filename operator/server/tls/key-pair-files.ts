import { createPrivateKey, X509Certificate } from "node:crypto";
import { unwatchFile, watchFile } from "node:fs";
import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import type { Logger } from "pino";
import { messageOf } from "../../../src/jobs/errors.js";
import type { KeyPair, KeyPairSource } from "./key-pair.js";

const POLL_MS = 1000;

export interface TlsFiles {
  certFile: string;
  keyFile: string;
  /** May be missing, because `ca.crt` is optional in a kubernetes.io/tls Secret. */
  caFile?: string;
}

export function createFileSource(files: TlsFiles, log: Logger): KeyPairSource {
  return { load: () => readKeyPair(files), watch: (onChange) => watchKeyPair(files, log, onChange) };
}

async function readKeyPair({ certFile, keyFile, caFile }: TlsFiles): Promise<KeyPair> {
  try {
    const [cert, key] = await Promise.all([readFile(certFile, "utf8"), readFile(keyFile, "utf8")]);
    createSecureContext({ cert, key });
    // Empty files pass that check.
    const match = new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
    if (!match) throw new Error("the key is not the certificate's");
    return { cert, key, ca: caFile && (await readOptionalFile(caFile)) };
  } catch (cause) {
    throw new Error(`Cannot serve TLS with ${certFile} and ${keyFile}: ${messageOf(cause)}`, { cause });
  }
}

async function readOptionalFile(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** Gives each new pair that is sound, until the function returned is called. */
function watchKeyPair(files: TlsFiles, log: Logger, use: (pair: KeyPair) => void): () => void {
  let reloading = Promise.resolve();
  const reload = (): void => {
    reloading = reloading
      .then(async () => {
        use(await readKeyPair(files));
        log.info("Loaded a new TLS certificate");
      })
      .catch((error: unknown) => log.warn(`${messageOf(error)}. The last good pair stays in use.`));
  };
  // Polled, because the kubelet renews a Secret's files by swapping a link above them.
  const paths = [files.certFile, files.keyFile, files.caFile].filter((path) => path !== undefined);
  for (const path of paths) watchFile(path, { interval: POLL_MS, persistent: false }, reload);
  return () => {
    for (const path of paths) unwatchFile(path, reload);
  };
}
