import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join } from "node:path";
import { pino } from "pino";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { selfSign } from "../../dev/certificate.js";
import { startControlPlane, type ControlPlane } from "../../dev/control-plane.js";
import { freePort, run, type Process } from "../../dev/process.js";
import { KubeClient } from "../../operator/kube/client.js";
import { CREATED_BY, KINDS } from "../../operator/resources/kinds.js";
import { LEADER_CERTIFICATE, LEADER_URL } from "../../operator/server/forwarder.js";
import { ManagedCertificate } from "../../operator/server/tls/managed-certificate.js";
import { DAY_MS } from "../../src/time.js";
import { get, NAMESPACE, OPERATOR, release, render, untilJobsAreTaken } from "./helm.js";
import { PEER_IP, startPod } from "./pod.js";

const POD_IPS = ["127.0.0.1", "127.0.0.2"];
const SERVICE_NAME = `fairslot.${NAMESPACE}.svc`;

let plane: ControlPlane;
let admin: KubeClient;
let values;
let pods: Process[] = [];
let ca: string;
let boundToken: string;

const startPods = async () => void (pods = await Promise.all(POD_IPS.map((ip) => startPod(plane, ip))));
const stopPods = () => Promise.all(pods.map((pod) => pod.stop()));
const createToken = async (account: string, ...flags: string[]) =>
  (await plane.kubectl(["create", "token", account, ...flags])).trim();

/** Calls a pod as a client in another pod does: by the Service's name, trusting only the published CA. */
async function call(
  path: string,
  {
    ip = POD_IPS[0],
    scheme = "https",
    token = boundToken,
    body = undefined,
    localAddress = PEER_IP,
    trusted = ca,
  } = {},
) {
  const reply = await fetch(`${scheme}://${ip}:${values.listen.port}${path}`, {
    dispatcher: new Agent({
      localAddress,
      connect: { ca: trusted, servername: SERVICE_NAME },
      pipelining: 0,
    }),
    method: body ? "POST" : "GET",
    headers: { ...(token && { authorization: `Bearer ${token}` }), "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  return { status: reply.status, text: await reply.text() };
}
const runQuery = (query: string, options = {}, project = "default") =>
  call(`/bigquery/v2/projects/${project}/queries`, { body: { query, timeoutMs: 60_000 }, ...options });
const replyWith = (status: number, text: string) => ({ status, text: expect.stringContaining(text) });
const ANSWER = replyWith(200, '{"v":"42"}');

beforeAll(async () => {
  plane = await startControlPlane();
  admin = await KubeClient.connect({ kubeconfig: plane.kubeconfig });
  values = { listen: { port: await freePort() }, replicas: 2, persistence: { accessMode: "ReadWriteMany" } };
  await release(plane, "install", values);
  await startPods();
  await untilJobsAreTaken(plane);
  await plane.kubectl(["create", "serviceaccount", "reports"]);
  await plane.kubectl([
    "create",
    "rolebinding",
    "reports",
    "--clusterrole=fairslot-job-user",
    "--serviceaccount=default:reports",
  ]);
  boundToken = await createToken("reports", "--audience=fairslot");
  const client = admin.withToken(await createToken("reports"));
  ca = (await client.get(KINDS.ConfigMap, { name: "fairslot-serving-ca", namespace: NAMESPACE })).data[
    "ca.crt"
  ];
});
beforeEach(({ onTestFailed }) =>
  onTestFailed(() => pods.forEach((pod) => console.error(pod.output().slice(-3000)))),
);
afterAll(async () => {
  await Promise.all(pods.map((pod) => pod.stop("SIGKILL")));
  await admin?.close();
  await plane?.stop();
});

test("with no TLS values, two replicas that start together both serve under the published CA", async () => {
  for (const ip of POD_IPS) await expect.poll(() => runQuery("SELECT 42", { ip })).toEqual(ANSWER);
  expect(pods.flatMap((pod) => pod.output().match(/Issued a TLS certificate/g) ?? [])).toHaveLength(1);

  const { data } = await get(plane, "secret/fairslot-serving-cert", "-n", NAMESPACE);
  const caFile = join(plane.folder, "published-ca.crt");
  await writeFile(caFile, ca);
  const verify = [
    "verify",
    "-x509_strict",
    "-purpose",
    "sslserver",
    "-verify_hostname",
    "localhost",
    "-CAfile",
    caFile,
  ];
  expect(await run("openssl", verify, { input: atob(data["tls.crt"]) })).toContain("OK");
});

test("plain HTTP is refused with the upgrade step by leader and standby, except from loopback", async () => {
  for (const ip of POD_IPS) {
    const plaintext = { ip, scheme: "http" };
    expect(await runQuery("SELECT 42", plaintext)).toEqual(replyWith(403, "Use https://"));
    for (const path of ["/", "/metrics"])
      expect(await call(path, { ...plaintext, token: "" })).toEqual(replyWith(403, "tlsRequired"));
    expect(await call("/healthz", plaintext)).toEqual(replyWith(200, "ok"));
    expect(await runQuery("SELECT 42", { ...plaintext, localAddress: "127.0.0.1" })).toEqual(ANSWER);
  }
});

test("a token bound to the audience fairslot has its owner's rights here, and none in Kubernetes", async () => {
  await expect(
    admin.withToken(boundToken).list(KINDS.QueryJob, { namespace: "default" }),
  ).rejects.toMatchObject({ status: 401 });
  expect(await runQuery("SELECT 42", { token: await createToken("reports", "--audience=other") })).toEqual(
    replyWith(401, "authError"),
  );

  const body = { query: "SELECT sleep_ms(600000)" };
  const { name } = JSON.parse((await call("/fairslot/v1/projects/default/queries", { body })).text);
  expect(await call(`/bigquery/v2/projects/default/jobs/${name}/cancel`, { body: {} })).toMatchObject({
    status: 200,
  });
  expect(await get(plane, `queryjob/${name}`)).toMatchObject({
    metadata: { annotations: { [CREATED_BY]: "system:serviceaccount:default:reports" } },
    spec: { cancel: true },
  });

  const denied = replyWith(403, "Access Denied");
  expect(await runQuery("SELECT 42", {}, "kube-public")).toEqual(denied);
  expect(await call("/fairslot/v1/projects/kube-public/queries", { body })).toEqual(denied);
  expect(await call("/fairslot/v1/projects/kube-public/jobs/j/cancel", { body: {} })).toEqual(denied);
  expect(await call("/fairslot/v1/capacity")).toEqual(denied);
  expect(await runQuery("CREATE RESERVATION `region-default.mine`")).toMatchObject({ status: 403 });

  await plane.kubectl([
    "create",
    "clusterrolebinding",
    "reports",
    "--clusterrole=fairslot-resource-editor",
    "--serviceaccount=default:reports",
  ]);
  await expect.poll(() => call("/fairslot/v1/capacity")).toMatchObject({ status: 200 });
  expect(await runQuery("CREATE RESERVATION `region-default.mine`")).toEqual(
    replyWith(403, "bound to the audience"),
  );
});

test("/metrics takes a token that may get it, such as the ServiceMonitor's, except from loopback", async () => {
  const objects = await render({ serviceMonitor: { enabled: true } });
  const items = objects.filter(({ metadata }) => /^fairslot-metrics(-token)?$/.test(metadata.name));
  await plane.kubectl(["apply", "-f-"], { input: JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
  const [{ scheme, path, authorization, tlsConfig }] = objects.find(({ kind }) => kind === "ServiceMonitor")
    .spec.endpoints;
  const { metadata } = await get(plane, `secret/${authorization.credentials.name}`, "-n", NAMESPACE);
  const token = await createToken(
    metadata.annotations["kubernetes.io/service-account.name"],
    "-n",
    NAMESPACE,
  );
  const { name, key } = tlsConfig.ca.configMap;
  const trusted = (await get(plane, `configmap/${name}`, "-n", NAMESPACE)).data[key];
  expect(tlsConfig.serverName).toBe(SERVICE_NAME);

  const metrics = replyWith(200, "fairslot_leader");
  for (const ip of POD_IPS) {
    await expect.poll(() => call(path, { ip, scheme, token, trusted })).toEqual(metrics);
    expect(await call(path, { ip, token: "" })).toMatchObject({ status: 401 });
    expect(await call(path, { ip })).toEqual(replyWith(403, "fairslot-metrics-reader"));
    expect(await call(path, { ip, token: "", localAddress: "127.0.0.1" })).toEqual(metrics);
  }
});

test("the operator may create no other Secret, and clients may not read its key", async () => {
  const operator = admin.withToken(await plane.tokenFor(OPERATOR));
  const other = { metadata: { name: "other", namespace: NAMESPACE } };
  for (const verb of ["create", "apply"])
    await expect(operator[verb](KINDS.Secret, other)).rejects.toMatchObject({ status: 403 });
  const client = admin.withToken(await createToken("reports"));
  await expect(
    client.get(KINDS.Secret, { name: "fairslot-serving-cert", namespace: NAMESPACE }),
  ).rejects.toMatchObject({ status: 403 });
});

test("an upgrade and a restart keep the CA, and add a new host", async () => {
  await release(plane, "upgrade", { ...values, tls: { extraHosts: ["sql.example.com"] } });
  await stopPods();
  await startPods();
  await expect.poll(() => runQuery("SELECT 42")).toEqual(ANSWER);
  const { data } = await get(plane, "secret/fairslot-serving-cert", "-n", NAMESPACE);
  expect(atob(data["ca.crt"])).toBe(ca);
  expect(new X509Certificate(atob(data["tls.crt"])).checkHost("sql.example.com")).toBe("sql.example.com");
});

test("deleting the Secret gives every running replica one new CA", async () => {
  await plane.kubectl(["delete", "secret/fairslot-serving-cert", "-n", NAMESPACE]);
  const getPublishedCa = async () =>
    (await get(plane, "configmap/fairslot-serving-ca", "-n", NAMESPACE)).data["ca.crt"];
  await expect.poll(getPublishedCa, { interval: 500 }).not.toBe(ca);
  const trusted = await getPublishedCa();
  for (const ip of POD_IPS)
    await expect.poll(() => runQuery("SELECT 42", { ip, trusted }), { interval: 250 }).toEqual(ANSWER);
});

test("a standby sends no token to a server that the Lease names, unless the CA signed its certificate", async () => {
  await stopPods();
  const { certFile, keyFile, pem } = await selfSign(plane.folder);
  let requestCount = 0;
  const impostor = createServer(
    { cert: await readFile(certFile), key: await readFile(keyFile) },
    (_request, response) => response.end(String(++requestCount)),
  );
  await once(impostor.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => impostor.close().closeAllConnections());
  const annotations = {
    [LEADER_URL]: `https://127.0.0.1:${impostor.address().port}`,
    [LEADER_CERTIFICATE]: pem,
  };
  await admin.patch(
    KINDS.Lease,
    { name: "fairslot", namespace: NAMESPACE },
    { metadata: { annotations }, spec: { holderIdentity: "impostor", leaseDurationSeconds: 600 } },
  );
  pods = [await startPod(plane)];
  await expect.poll(pods[0].output).toContain("Another operator leads");
  expect(await runQuery("SELECT 42", { scheme: "http", localAddress: "127.0.0.1" })).toMatchObject({
    status: 503,
  });
  expect(requestCount).toBe(0);
});

test("certificates are renewed before they expire, once for all replicas, under the CA key that clients trust", async () => {
  const start = Date.now();
  async function loadOnDay(day: number) {
    const options = {
      client: admin,
      namespace: "default",
      hosts: ["localhost", "::1"],
      log: pino({ enabled: false }),
      signal: new AbortController().signal,
      now: () => start + day * DAY_MS,
    };
    const pairs = await Promise.all([1, 2, 3].map(() => new ManagedCertificate(options).load()));
    expect(new Set(pairs.map(({ cert }) => cert)).size).toBe(1);
    const published = (await get(plane, "configmap/fairslot-serving-ca")).data["ca.crt"];
    const [serving, authority] = [pairs[0].cert, published].map((pem) => new X509Certificate(pem));
    for (const { validToDate } of [serving, authority])
      expect(validToDate.getTime()).toBeGreaterThan(start + (day + 29) * DAY_MS);
    return { serving, authority };
  }
  const first = await loadOnDay(0);
  expect((await loadOnDay(59)).serving.serialNumber).toBe(first.serving.serialNumber);
  expect((await loadOnDay(61)).authority.serialNumber).toBe(first.authority.serialNumber);
  const { serving } = await loadOnDay(3640);
  expect([serving.checkIssued(first.authority), serving.verify(first.authority.publicKey)]).toEqual([
    true,
    true,
  ]);
});
