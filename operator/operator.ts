import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Logger } from "pino";
import { lockDataDirectory } from "./data-lock.js";
import { KubeClient } from "./kube/client.js";
import { acquireLease, type Leadership } from "./kube/leader-election.js";
import { Leader } from "./leader.js";
import { type Listen, type OperatorState, startServer } from "./server/server.js";
import type { KeyPairSource } from "./server/tls/key-pair.js";
import { createFileSource } from "./server/tls/key-pair-files.js";
import { ManagedCertificate, type ManagedCertificateOptions } from "./server/tls/managed-certificate.js";
import { Telemetry } from "./telemetry/telemetry.js";

const LEASE_NAME = "fairslot";

export interface OperatorOptions {
  kubeconfig?: string;
  context?: string;
  dataDir: string;
  listen: Listen;
  advertiseHost?: string;
  tlsCaFile?: string;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  tlsSelfSigned?: string[];
  leaderElect: boolean;
  leaderElectNamespace?: string;
  shutdownGrace: number;
  defaultTtl: number;
  historyDays: number;
}

const UNCONTESTED: Leadership = {
  held: () => true,
  lost: new Promise(() => undefined),
  release: () => Promise.resolve(),
};

/** Runs until `signal` is aborted. Rejects if the Lease is lost: the process should then end, and start afresh. */
export async function runOperator(options: OperatorOptions, log: Logger, signal: AbortSignal): Promise<void> {
  const client = await KubeClient.connect(options);
  const namespace = options.leaderElectNamespace ?? client.namespace;
  const tls = createKeyPairSource(options, { client, namespace, log, signal });
  const state: OperatorState = { phase: options.leaderElect ? "standby" : "starting" };
  const telemetry = await Telemetry.start({ client, log, leader: () => state.leader });
  const server = await startServer({ ...options, tls, log, client, state, telemetry });
  const identity = `${hostname()}-${randomUUID().slice(0, 8)}`;
  let leadership = UNCONTESTED;
  try {
    if (options.leaderElect) {
      const lease = { name: LEASE_NAME, namespace, identity, log, signal };
      leadership = await acquireLease(client, {
        ...lease,
        annotate: server.advertise,
        onHolder: server.follow,
      });
    }
    while (!signal.aborted)
      await lead(options, { client, log, signal, identity, leadership, state, telemetry });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await leadership.release();
    await Promise.all([server.close(), client.close(), telemetry.close()]);
  }
}

function createKeyPairSource(
  { tlsCertFile: certFile, tlsKeyFile: keyFile, tlsCaFile: caFile, tlsSelfSigned: hosts }: OperatorOptions,
  context: Omit<ManagedCertificateOptions, "hosts">,
): KeyPairSource | undefined {
  if (caFile && !certFile) throw new Error("--tls-ca-file requires --tls-cert-file.");
  if (certFile === undefined && keyFile === undefined)
    return hosts && new ManagedCertificate({ ...context, hosts });
  if (!certFile || !keyFile) throw new Error("Give both --tls-cert-file and --tls-key-file, or neither.");
  if (hosts) throw new Error("Give either --tls-cert-file or --tls-self-signed, not both.");
  return createFileSource({ certFile, keyFile, caFile }, context.log);
}

interface Term {
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
  identity: string;
  leadership: Leadership;
  state: OperatorState;
  telemetry: Telemetry;
}

/** Also returns when the data directory is to be opened anew, as after a restore. */
async function lead(
  options: OperatorOptions,
  { client, log, signal, identity, leadership, state, telemetry }: Term,
): Promise<void> {
  Object.assign(state, { phase: "starting", leader: undefined });
  const [lost, reopening] = [new AbortController(), new AbortController()];
  void leadership.lost.then(() => lost.abort(new Error("This operator has lost its Lease.")));
  const over = AbortSignal.any([signal, lost.signal, reopening.signal]);
  const ended = once(over, "abort");

  const path = resolve(options.dataDir);
  const lock = await lockDataDirectory(path, { log, signal: over });
  const leader = await Leader.open({
    client,
    log,
    identity,
    data: { path, lockFd: lock.fd },
    defaultTtlSeconds: options.defaultTtl,
    historyDays: options.historyDays,
    leading: () => leadership.held(),
    reopen: () => reopening.abort(),
  });
  telemetry.follow(leader);
  try {
    await Promise.race([leader.start(), ended]);
    if (!over.aborted) {
      Object.assign(state, { phase: "leading", leader });
      log.info({ identity }, "Admitting jobs");
    }
    await ended;
  } finally {
    state.phase = "stopping";
    log.info("Stopping");
    await leader.stop(leadership.held() ? options.shutdownGrace * 1000 : 0);
    lock.release();
  }
  lost.signal.throwIfAborted();
}
