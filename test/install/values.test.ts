import { expect, test } from "vitest";
import { render } from "./helm.js";

const find = (objects, kind: string) => objects.filter((object) => object.kind === kind);
const names = (objects, kind: string) => find(objects, kind).map(({ metadata }) => metadata.name);
const on = { enabled: true };

// prettier-ignore
test.each([
  ["two replicas on one node's volume", { replicas: 2 }, "Set replicas to 1, or persistence.accessMode to ReadWriteMany"],
  ["a budget over one replica", { podDisruptionBudget: on }, "blocks every node drain"],
  ["more memory than the pod has", { engines: { a: { duckdb: { memoryLimitMb: 1024 } }, b: { duckdb: { memoryLimitMb: 2048 } } } }, "add up to 3072, which leaves nothing of the pod's 3Gi"],
  ["two engines that are each sized to the pod", { engines: { a: { duckdb: {} }, b: { duckdb: {} } } }, "With several, set it on each"],
  ["a misspelt value", { replica: 2 }, "'replica' not allowed"],
  ["a misspelt field of a resource", { reservations: { prod: { slots: 2 } } }, "'slots' not allowed"],
  ["a negative number in a resource", { reservations: { prod: { slotCapacity: -1 } } }, "/reservations/prod/slotCapacity"],
  ["a name that Kubernetes would refuse", { reservations: { my_res: { slotCapacity: 1 } } }, 'Reservation "my_res" is not a valid name'],
  ["hosts for a certificate that the operator does not issue", { tls: { secretName: "own", extraHosts: ["a.example"] } }, "tls.extraHosts applies only"],
  ["an authority with no name", { rbac: { caSources: [{ namespace: "data" }] } }, "needs a secretName or a configMapName"],
])("%s is refused with the reason", async (_, values, words) => {
  await expect(render(values)).rejects.toThrow(words);
});

test("the default Engine is left out when the values give their own, or say so", async () => {
  expect(names(await render(), "Engine")).toEqual(["default"]);
  expect(names(await render({ engines: { own: { duckdb: { memoryLimitMb: 1024 } } } }), "Engine")).toEqual([
    "own",
  ]);
  expect(names(await render({ createDefaultEngine: false }), "Engine")).toEqual([]);
});

test("an empty list grants nothing, where Kubernetes would read it as everything", async () => {
  const objects = await render({ rbac: { secretNames: [] }, networkPolicy: on });
  const rules = find(objects, "ClusterRole").flatMap((role) => role.rules);
  expect(rules.filter(({ resources }) => resources?.includes("secrets"))).toEqual([]);
  expect(find(objects, "NetworkPolicy")[0].spec).toEqual({
    podSelector: expect.anything(),
    policyTypes: ["Ingress"],
  });
});

test("the monitor selects the Service, and the rules and the dashboard arrive whole", async () => {
  const labels = { release: "prometheus" };
  const objects = await render({ serviceMonitor: { ...on, labels }, prometheusRule: on, dashboard: on });
  const [monitor] = find(objects, "ServiceMonitor");
  const [service] = find(objects, "Service");
  expect(monitor.metadata.labels).toMatchObject(labels);
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(service.spec.ports[0].name).toBe(monitor.spec.endpoints[0].port);
  expect(JSON.stringify(find(objects, "PrometheusRule")[0].spec.groups)).toContain("{{ $labels.engine }}");
  expect(JSON.parse(find(objects, "ConfigMap")[0].data["fairslot.json"]).panels[0].title).toBe(
    "Waiting jobs",
  );
});

test("with a TLS Secret the operator gets its files, and every probe and scrape uses HTTPS", async () => {
  const objects = await render({ tls: { secretName: "api-tls" }, serviceMonitor: on });
  const { containers, volumes } = find(objects, "Deployment")[0].spec.template.spec;
  const { args, volumeMounts, startupProbe, livenessProbe, readinessProbe } = containers[0];
  const { name } = volumes.find(({ secret }) => secret?.secretName === "api-tls");
  const { mountPath } = volumeMounts.find((mount) => mount.name === name);
  expect(args).toContain(`--tls-cert-file=${mountPath}/tls.crt`);
  expect(args).toContain(`--tls-key-file=${mountPath}/tls.key`);
  expect(args).toContain(`--tls-ca-file=${mountPath}/ca.crt`);
  for (const probe of [startupProbe, livenessProbe, readinessProbe])
    expect(probe.httpGet.scheme).toBe("HTTPS");
  expect(find(objects, "ServiceMonitor")[0].spec.endpoints[0].scheme).toBe("https");
});

test("by default the operator listens on both IP families, and no manifest holds a key", async () => {
  const objects = await render();
  expect(find(objects, "Deployment")[0].spec.template.spec.containers[0].args).toContain("--listen=:8080");
  expect(find(objects, "Secret")).toEqual([]);
  expect(await render()).toEqual(objects);
});

test("the network policy lets a standby reach the leader", async () => {
  const networkPolicy = { ...on, egress: [{ ports: [{ port: 443 }] }] };
  const objects = await render({ replicas: 2, persistence: { accessMode: "ReadWriteMany" }, networkPolicy });
  const { podSelector, ingress, egress } = find(objects, "NetworkPolicy")[0].spec;
  expect(ingress[0].from).toEqual([{ podSelector }]);
  expect(egress[1].to).toEqual([{ podSelector }]);
});
