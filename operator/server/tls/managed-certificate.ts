import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { Logger } from "pino";
import { messageOf } from "../../../src/jobs/errors.js";
import { DAY_MS } from "../../../src/time.js";
import type { KubeClient } from "../../kube/client.js";
import { clusterClock } from "../../kube/cluster-clock.js";
import { logLevel, pause, retrying } from "../../kube/retry.js";
import { type Kind, KINDS, type KubeObject } from "../../resources/kinds.js";
import type { KeyPair, KeyPairSource } from "./key-pair.js";

const SECRET_NAME = "fairslot-serving-cert";
const CA_CONFIG_MAP_NAME = "fairslot-serving-ca";
const CA_LIFETIME_MS = 3650 * DAY_MS;
const SERVING_LIFETIME_MS = 90 * DAY_MS;
const SYNC_INTERVAL_MS = 10_000;

export interface ManagedCertificateOptions {
  client: KubeClient;
  namespace: string;
  /** The DNS names and IP addresses that the certificate must cover. */
  hosts: string[];
  log: Logger;
  /** Ends the retries of `load`. */
  signal: AbortSignal;
  now?: () => number;
}

type DataObject = KubeObject & { data?: Record<string, string | undefined> };

/**
 * Keeps a CA and a serving certificate in a Secret, and the CA's certificate in a ConfigMap for clients. No
 * manifest holds either object, so no render or sync replaces them. Every replica runs this: each write is
 * conditional on the resourceVersion that it read, so all of them end with the same pair.
 */
export class ManagedCertificate implements KeyPairSource {
  private servedCert: string | undefined;

  constructor(private readonly options: ManagedCertificateOptions) {}

  async load(): Promise<KeyPair> {
    const { signal, log } = this.options;
    const pair = await retrying(() => this.sync(), {
      signal,
      log,
      when: ({ transient, status }) => transient || status === 409,
    });
    this.servedCert = pair.cert;
    return pair;
  }

  watch(onChange: (pair: KeyPair) => void): () => void {
    const stopped = new AbortController();
    void this.syncPeriodically(onChange, stopped.signal);
    return () => stopped.abort();
  }

  private async syncPeriodically(onChange: (pair: KeyPair) => void, signal: AbortSignal): Promise<void> {
    const { log } = this.options;
    for (let failureCount = 0; ;) {
      await pause(SYNC_INTERVAL_MS, signal);
      if (signal.aborted) return;
      try {
        const pair = await this.sync();
        if (pair.cert !== this.servedCert) onChange(pair);
        this.servedCert = pair.cert;
        failureCount = 0;
      } catch (error) {
        log[logLevel(++failureCount)](`Cannot check the Secret ${SECRET_NAME}: ${messageOf(error)}`);
      }
    }
  }

  private async sync(): Promise<KeyPair> {
    const { hosts, log, now: getTime = clusterClock.now } = this.options;
    const secret = await this.getOrCreate(KINDS.Secret, SECRET_NAME);
    const now = getTime();
    let [ca, serving] = [readPair(secret, "ca"), readPair(secret, "tls")];
    if (
      !ca ||
      !serving ||
      needsRenewal(ca, now) ||
      needsRenewal(serving, now) ||
      !canServe(serving, ca, hosts)
    ) {
      // Loaded only when needed, which is a few times a year.
      const { issueCaCertificate, issueServingCertificate } = await import("./issuer.js");
      if (!ca || needsRenewal(ca, now))
        ca = await issueCaCertificate({ now, lifetimeMs: CA_LIFETIME_MS }, ca?.key);
      const allHosts = [...new Set(hosts)];
      serving = await issueServingCertificate(ca, allHosts, { now, lifetimeMs: SERVING_LIFETIME_MS });
      const stringData = {
        "ca.crt": ca.cert,
        "ca.key": ca.key,
        "tls.crt": serving.cert,
        "tls.key": serving.key,
      };
      await this.update(KINDS.Secret, secret, { stringData });
      log.info({ hosts: allHosts }, "Issued a TLS certificate");
    }
    const configMap = await this.getOrCreate(KINDS.ConfigMap, CA_CONFIG_MAP_NAME);
    if (configMap.data?.["ca.crt"] !== ca.cert)
      await this.update(KINDS.ConfigMap, configMap, { data: { "ca.crt": ca.cert } });
    return { ...serving, ca: ca.cert, hasDedicatedCa: true };
  }

  /** RBAC can restrict a create to one name only if it is an apply. This one holds no data, so it overwrites none. */
  private async getOrCreate(kind: Kind, name: string): Promise<DataObject> {
    const { client, namespace } = this.options;
    const metadata = { name, namespace, labels: { "app.kubernetes.io/name": "fairslot" } };
    return (await client.get<DataObject>(kind, metadata)) ?? client.apply<DataObject>(kind, { metadata });
  }

  /** Fails with 409 if another replica has written the object since it was read. */
  private async update(kind: Kind, { metadata }: DataObject, fields: object): Promise<void> {
    await this.options.client.patch(kind, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion },
      ...fields,
    });
  }
}

/** Returns undefined if `prefix`.crt or `prefix`.key is missing or malformed, or if they do not match. */
function readPair({ data }: DataObject, prefix: string): KeyPair | undefined {
  const decode = (name: string): string => Buffer.from(data?.[name] ?? "", "base64").toString();
  const pair = { cert: decode(`${prefix}.crt`), key: decode(`${prefix}.key`) };
  try {
    return new X509Certificate(pair.cert).checkPrivateKey(createPrivateKey(pair.key)) ? pair : undefined;
  } catch {
    return undefined;
  }
}

/** True in the last third of the certificate's validity, and before its start. */
function needsRenewal({ cert }: KeyPair, now: number): boolean {
  const { validFromDate, validToDate } = new X509Certificate(cert);
  const [start, end] = [validFromDate.getTime(), validToDate.getTime()];
  return now < start || now > end - (end - start) / 3;
}

function canServe(serving: KeyPair, ca: KeyPair, hosts: string[]): boolean {
  const certificate = new X509Certificate(serving.cert);
  const names = certificate.subjectAltName?.split(", ") ?? [];
  const coversHost = (host: string): boolean =>
    isIP(host) ? certificate.checkIP(host) !== undefined : names.includes(`DNS:${host}`);
  return certificate.verify(new X509Certificate(ca.cert).publicKey) && hosts.every(coversHost);
}
