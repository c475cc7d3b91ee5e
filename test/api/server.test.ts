import { copyFile, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { selfSign } from "../../dev/certificate.js";
import { startControlPlane } from "../../dev/control-plane.js";
import { launchOperator } from "../../dev/operator.js";
import { issueCaCertificate, issueServingCertificate } from "../../operator/server/tls/issuer.js";
import { isReplicaCertificate } from "../../operator/server/tls/replica-trust.js";
import { DAY_MS } from "../../src/time.js";
import { manifest } from "../install/helm.js";
import { PEER_IP } from "../install/pod.js";

const VALIDITY = { now: Date.now(), lifetimeMs: DAY_MS };

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.installCrds();
});
afterAll(() => plane?.stop());

const newCertificate = async () => selfSign(await mkdtemp(join(plane.folder, "tls-")));

async function replica(dataDir: string, ...args: string[]) {
  const operator = await launchOperator({ kubeconfig: plane.kubeconfig, dataDir, args });
  onTestFinished(() => operator.stop("SIGKILL"));
  return operator;
}

/** Returns the files of a new serving certificate for `hosts` that `ca` signs. */
async function issueCertificate(ca, hosts = ["127.0.0.1"]) {
  const directory = await mkdtemp(join(plane.folder, "tls-"));
  const [certFile, keyFile, caFile] = ["tls.crt", "tls.key", "ca.crt"].map((name) => join(directory, name));
  const { cert, key } = await issueServingCertificate(ca, hosts, VALIDITY);
  await Promise.all([writeFile(certFile, cert), writeFile(keyFile, key), writeFile(caFile, ca.cert)]);
  return { certFile, keyFile, caFile, pem: ca.cert };
}

/** A replica that serves `files`, and a way to call it that trusts only the certificate given. */
async function startTlsReplica(dataDir: string, files, ...args: string[]) {
  const tls = [`--tls-cert-file=${files.certFile}`, `--tls-key-file=${files.keyFile}`];
  const operator = await replica(dataDir, ...tls, ...args);
  async function call(path: string, { ca = files.pem, token = plane.token, ...init } = {}) {
    const dispatcher = new Agent({ connect: { ca }, pipelining: 0 });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const reply = await fetch(operator.url.replace("http", "https") + path, { dispatcher, headers, ...init });
    return { status: reply.status, text: (await reply.text()).trim() };
  }
  const phase = async (options?) => (await call("/readyz", options)).text;
  return { ...operator, files, call, phase };
}

test("a renewed certificate is served without a restart, and a broken one changes nothing", async () => {
  const operator = await startTlsReplica(join(plane.folder, "renewal"), await newCertificate());
  await expect.poll(() => operator.phase()).toBe("leading");

  await writeFile(operator.files.keyFile, "");
  await expect.poll(operator.output).toContain("The last good pair stays in use");
  expect(await operator.phase()).toBe("leading");

  const renewed = await newCertificate();
  await copyFile(renewed.certFile, operator.files.certFile);
  await copyFile(renewed.keyFile, operator.files.keyFile);
  await expect.poll(() => operator.phase({ ca: renewed.pem })).toBe("leading");
});

test("without TLS, a token is accepted only from loopback", async () => {
  const operator = await replica(join(plane.folder, "plaintext"));
  await operator.untilLeading();
  const getStatus = async (localAddress: string) => {
    const options = {
      dispatcher: new Agent({ localAddress, pipelining: 0 }),
      headers: { authorization: `Bearer ${plane.token}` },
    };
    return (await fetch(`${operator.url}/bigquery/v2/projects`, options)).status;
  };
  expect([await getStatus("127.0.0.1"), await getStatus(PEER_IP)]).toEqual([200, 403]);
});

test("a certificate without its key stops the operator, which never falls back to plain HTTP", async () => {
  const { certFile } = await newCertificate();
  const operator = await replica(join(plane.folder, "keyless"), `--tls-cert-file=${certFile}`);
  await operator.exited;
  expect(operator.output()).toContain("Give both --tls-cert-file and --tls-key-file");
});

test("a standby passes calls to the leader over TLS, and answers them itself once it leads", async () => {
  const dataDir = join(plane.folder, "shared");
  const leader = await startTlsReplica(dataDir, await newCertificate(), "--leader-elect");
  await expect.poll(() => leader.phase()).toBe("leading");
  const standby = await startTlsReplica(
    dataDir,
    leader.files,
    "--leader-elect",
    `--tls-ca-file=${join(dataDir, "missing.crt")}`,
  );
  await expect.poll(() => standby.phase()).toBe("standby");

  await plane.kubectl(["apply", "-f", "-"], {
    input: manifest("Engine", { name: "default" }, { duckdb: {} }),
  });
  const query = { method: "POST", body: JSON.stringify({ query: "SELECT 42", timeoutMs: 60_000 }) };
  const ask = (options = {}) =>
    standby.call("/bigquery/v2/projects/default/queries", { ...query, ...options });
  const answer = { status: 200, text: expect.stringContaining('{"v":"42"}') };
  await expect.poll(() => ask()).toEqual(answer);
  expect(await ask({ token: "wrong" })).toMatchObject({ status: 401 });
  await expect.poll(leader.output).toContain('"forwardedFor":"127.0.0.1"');

  await leader.stop("SIGTERM");
  await expect.poll(() => standby.phase()).toBe("leading");
  expect(await ask()).toEqual(answer);
});

test("a standby answers 503, and keeps running, when it cannot pass a body on to a leader that died", async () => {
  const args = ["--leader-elect", "--leader-elect-namespace=kube-public"];
  const dataDir = join(plane.folder, "orphaned");
  const leader = await startTlsReplica(dataDir, await newCertificate(), ...args);
  await expect.poll(() => leader.phase()).toBe("leading");
  const standby = await startTlsReplica(dataDir, leader.files, ...args);
  await expect
    .poll(() => standby.call("/fairslot/v1/challenge", { method: "POST", body: "{}" }))
    .toMatchObject({ status: 403 });

  await leader.stop("SIGKILL");
  const request = { method: "POST", body: JSON.stringify({ query: "SELECT 42" }) };
  expect(await standby.call("/bigquery/v2/projects/default/queries", request)).toMatchObject({ status: 503 });
  await expect.poll(standby.output).toContain('"methodName":"jobservice.query"');
  expect(await standby.call("/healthz")).toMatchObject({ status: 200 });
});

test("with a user's certificate, a standby forwards across a renewal, and not to a holder with another issuer", async () => {
  const args = ["--leader-elect", "--leader-elect-namespace=kube-node-lease"];
  const dataDir = join(plane.folder, "own-certificate");
  const ca = await issueCaCertificate(VALIDITY);
  const leader = await startTlsReplica(dataDir, await issueCertificate(ca), ...args);
  await expect.poll(() => leader.phase()).toBe("leading");
  const startStandby = async (issuer) => {
    const files = await issueCertificate(issuer);
    return startTlsReplica(dataDir, files, `--tls-ca-file=${files.caFile}`, ...args);
  };

  const unrelatedStandby = await startStandby(await issueCaCertificate(VALIDITY));
  await expect
    .poll(() => unrelatedStandby.call("/bigquery/v2/projects"))
    .toEqual({ status: 503, text: expect.stringContaining("same issuer and names") });
  expect(leader.output()).not.toContain("forwardedFor");

  const renewedStandby = await startStandby(ca);
  await expect.poll(() => renewedStandby.call("/bigquery/v2/projects")).toMatchObject({ status: 200 });
});

test("a shared CA's certificate identifies a replica only if it has the same names", async () => {
  const [ca, otherCa] = [await issueCaCertificate(VALIDITY), await issueCaCertificate(VALIDITY)];
  const issueChain = async (issuer, host: string) =>
    (await issueServingCertificate(issuer, [host], VALIDITY)).cert + issuer.cert;
  const own = await issueServingCertificate(ca, ["fairslot"], VALIDITY);
  const chains = [
    own.cert,
    await issueChain(ca, "fairslot"),
    await issueChain(ca, "other"),
    await issueChain(otherCa, "fairslot"),
    "malformed",
  ];
  const getResults = (fields: object) =>
    chains.map((chain) => isReplicaCertificate(chain, { ...own, ...fields }));
  expect(getResults({})).toEqual([true, false, false, false, false]);
  expect(getResults({ cert: own.cert + ca.cert })).toEqual([true, true, false, false, false]);
  expect(getResults({ ca: otherCa.cert + ca.cert })).toEqual([true, true, false, false, false]);
  expect(getResults({ ca: ca.cert, hasDedicatedCa: true })).toEqual([true, true, true, false, false]);
});

test("/metrics requires a token from loopback if a reverse proxy forwarded the request", async () => {
  const operator = await replica(join(plane.folder, "proxied"));
  await operator.untilLeading();
  const getStatus = async (headers = {}) => (await fetch(`${operator.url}/metrics`, { headers })).status;
  const proxied = { "x-forwarded-for": PEER_IP };
  expect(await getStatus()).toBe(200);
  expect(await getStatus(proxied)).toBe(401);
  expect(await getStatus({ ...proxied, authorization: `Bearer ${plane.token}` })).toBe(200);
});
