import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { selfSign } from "../../dev/certificate.js";
import { startControlPlane } from "../../dev/control-plane.js";
import { freePort, run } from "../../dev/process.js";
import { KubeClient } from "../../operator/kube/client.js";
import { NAMESPACE, release, untilJobsAreTaken } from "../install/helm.js";
import { PEER_IP, startPod } from "../install/pod.js";

/** Endpoints may not be on loopback. Nothing dials this: the API server asks the tunnel for it by name. */
const POD_IP = "192.0.2.1";

/**
 * The chart, with its operator running and reachable through the API server's own service proxy. With no pod
 * network, the API server's traffic to the cluster goes to a tunnel, as with Konnectivity, which ends at the operator.
 */
export async function startInstalled() {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-cli-"));
  const port = await freePort();
  const overheard: string[] = [];
  const tunnel = createServer().on("connect", (_request, socket) => {
    const operator = connect({ port, host: "127.0.0.1", localAddress: PEER_IP });
    socket.on("data", (chunk) => overheard.push(chunk.toString())).on("error", () => operator.destroy());
    operator.on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(operator).pipe(socket);
  });
  const udsName = join(folder, "tunnel");
  await once(tunnel.listen(udsName), "listening");
  const egress = {
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [
      { name: "cluster", connection: { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } } },
    ],
  };
  await writeFile(join(folder, "egress.json"), JSON.stringify(egress));
  const authority = await selfSign(folder);
  const plane = await startControlPlane({
    apiServerArgs: [
      `--egress-selector-config-file=${join(folder, "egress.json")}`,
      `--client-ca-file=${authority.certFile}`,
    ],
  });
  const admin = await KubeClient.connect({ kubeconfig: plane.kubeconfig });
  await release(plane, "install", { listen: { host: "127.0.0.1", port }, createDefaultEngine: false });
  const pod = await startPod(plane);
  await publishPod(admin, port);
  await untilJobsAreTaken(plane);

  return {
    plane,
    admin,
    url: `http://127.0.0.1:${port}`,
    /** All that the API server has sent to the operator. */
    overheard: () => overheard.join(""),

    /** A kubeconfig with a client certificate and no token, as kind writes one. */
    async certificateFor(user: string, group: string) {
      const [cert, key, path] = ["crt", "key", "kubeconfig"].map((ending) =>
        join(folder, `${user}.${ending}`),
      );
      const request = `req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${user}/O=${group}`;
      const files = ["-CA", authority.certFile, "-CAkey", authority.keyFile, "-out", cert, "-keyout", key];
      await run("openssl", [...request.split(" "), ...files]);
      const kubeconfig = parse(await readFile(plane.kubeconfig, "utf8"));
      kubeconfig.users[0].user = { "client-certificate": cert, "client-key": key };
      await writeFile(path, JSON.stringify(kubeconfig));
      return path;
    },

    async stop() {
      await pod.stop("SIGKILL");
      await admin.close();
      await plane.stop();
      tunnel.close();
      await rm(folder, { recursive: true });
    },
  };
}

/** What a kubelet and the endpoint controllers would store. */
async function publishPod(admin: KubeClient, port: number) {
  const core = `/api/v1/namespaces/${NAMESPACE}`;
  const spec = { serviceAccountName: "fairslot", containers: [{ name: "operator", image: "fairslot" }] };
  const pod = await admin.request("POST", `${core}/pods`, {
    body: { metadata: { name: "fairslot-0" }, spec },
  });
  await admin.request("PUT", `${core}/pods/fairslot-0/status`, {
    body: { ...pod, status: { podIP: POD_IP, podIPs: [{ ip: POD_IP }] } },
  });
  const targetRef = { kind: "Pod", namespace: NAMESPACE, name: "fairslot-0" };
  const ports = [{ name: "http", port }];
  await admin.request("POST", `${core}/endpoints`, {
    body: { metadata: { name: "fairslot" }, subsets: [{ addresses: [{ ip: POD_IP, targetRef }], ports }] },
  });
  await admin.request("POST", `/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices`, {
    body: {
      metadata: { name: "fairslot", labels: { "kubernetes.io/service-name": "fairslot" } },
      addressType: "IPv4",
      endpoints: [{ addresses: [POD_IP], targetRef }],
      ports,
    },
  });
}
