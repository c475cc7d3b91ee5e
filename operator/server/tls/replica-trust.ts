import { X509Certificate } from "node:crypto";
import type { KeyPair } from "./key-pair.js";

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * Returns whether the first certificate of `chain` identifies a replica of the operator that serves `keyPair`: it is
 * the same certificate, or has the same issuer and names. Replicas load a renewed certificate at different times.
 */
export function isReplicaCertificate(chain: string, keyPair: KeyPair): boolean {
  const candidate = parseCertificate(chain);
  const [own, ...intermediates] = parseCertificates(keyPair.cert);
  if (!candidate || !own) return false;
  if (candidate.fingerprint256 === own.fingerprint256) return true;
  // A shared CA also signs the certificates of other workloads, for other names.
  const hasSameNames = own.subjectAltName !== undefined && candidate.subjectAltName === own.subjectAltName;
  if (!hasSameNames && !keyPair.hasDedicatedCa) return false;
  return [...intermediates, ...parseCertificates(keyPair.ca ?? "")].some(
    ({ publicKey }) => own.verify(publicKey) && candidate.verify(publicKey),
  );
}

/** Parses the first certificate of `pem`, as the forwarder does to pin it. Returns undefined if it is malformed. */
function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

function parseCertificates(pem: string): X509Certificate[] {
  return (pem.match(PEM_CERTIFICATE) ?? []).flatMap((block) => parseCertificate(block) ?? []);
}
