// @peculiar/x509 needs this loaded first.
import "reflect-metadata";
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { HOUR_MS } from "../../../src/time.js";
import type { KeyPair } from "./key-pair.js";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const CA_NAME = "CN=fairslot CA";
/** Allows for a client whose clock is behind. */
const BACKDATE_MS = HOUR_MS;

export interface Validity {
  now: number;
  lifetimeMs: number;
}

/** With the `key` of an earlier CA certificate, clients that trust that one accept what this one signs. */
export async function issueCaCertificate(validity: Validity, key = generateKey()): Promise<KeyPair> {
  const extensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ];
  return signCertificate({ subject: CA_NAME, key, extensions }, key, validity);
}

export async function issueServingCertificate(
  ca: KeyPair,
  hosts: string[],
  validity: Validity,
): Promise<KeyPair> {
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension(
      hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
    ),
  ];
  return signCertificate({ subject: "CN=fairslot", key: generateKey(), extensions }, ca.key, validity);
}

async function signCertificate(
  { subject, key, extensions }: { subject: string; key: string; extensions: x509.Extension[] },
  caKey: string,
  { now, lifetimeMs }: Validity,
): Promise<KeyPair> {
  const publicKey = toPublicKey(createPublicKey(key));
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: CA_NAME,
    notBefore: new Date(now - BACKDATE_MS),
    notAfter: new Date(now + lifetimeMs),
    publicKey,
    signingKey: createPrivateKey(caKey).toCryptoKey(ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      // Python's default verification requires both identifiers.
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(toPublicKey(createPublicKey(caKey))),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key };
}

function toPublicKey(key: KeyObject): x509.PublicKey {
  return new x509.PublicKey(key.export({ type: "spki", format: "pem" }));
}

function generateKey(): string {
  return generateKeyPairSync("ec", ALGORITHM).privateKey.export({ type: "pkcs8", format: "pem" });
}
