import { join } from "node:path";
import { Agent, fetch } from "undici";
import type { ControlPlane } from "../../dev/control-plane.js";
import { FAIRSLOT } from "../../dev/operator.js";
import { startProcess } from "../../dev/process.js";
import { get, NAMESPACE } from "./helm.js";

/** A source address that the operator does not count as loopback, so it stands for another host. */
export const PEER_IP = "127.0.0.6";

/** Does a kubelet's part: runs the installed Deployment's container with nothing but what its spec gives it. */
export async function startPod(plane: ControlPlane, podIp = "127.0.0.1") {
  const { spec } = (await get(plane, "deployment/fairslot", "-n", NAMESPACE)).spec.template;
  const [{ args, env, ports, resources, readinessProbe, livenessProbe }] = spec.containers;
  const fields = {
    "metadata.namespace": NAMESPACE,
    "status.podIP": podIp,
    "limits.cpu": resources.limits.cpu,
  };
  const variables = Object.fromEntries(
    env.map(({ name, value, valueFrom }) => [
      name,
      value ?? fields[valueFrom.fieldRef?.fieldPath ?? valueFrom.resourceFieldRef.resource],
    ]),
  );
  const expanded = args.map((arg: string) =>
    arg
      .replace(/\$\((\w+)\)/g, (_, name) => variables[name])
      // With no network namespace of its own, the pod's addresses are this one.
      .replace("--listen=:", `--listen=${podIp}:`)
      .replace("=/data", `=${join(plane.folder, "data")}`),
  );
  const KUBECONFIG = await plane.kubeconfigFor({
    serviceAccount: spec.serviceAccountName,
    namespace: NAMESPACE,
  });

  const pod = startProcess(process.execPath, [FAIRSLOT, ...expanded], {
    cwd: plane.folder,
    env: { ...variables, KUBECONFIG },
  });
  // A kubelet does not verify the certificate.
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false }, pipelining: 0 });
  for (const { httpGet } of [livenessProbe, readinessProbe]) {
    const { containerPort } = ports.find(({ name }) => name === httpGet.port);
    const url = `${httpGet.scheme.toLowerCase()}://${podIp}:${containerPort}${httpGet.path}`;
    await pod.waitUntil(async () => (await fetch(url, { dispatcher })).ok);
  }
  return pod;
}
