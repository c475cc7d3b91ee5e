import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { startControlPlane, type ControlPlane } from "../../dev/control-plane.js";
import { DEFINITIONS } from "../../operator/resources/crds.js";
import { get, NAMESPACE, render } from "./helm.js";

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

const documents = (text: string) => parseAllDocuments(text).map((document) => document.toJS());
const identities = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

const getPersistent = async () => [
  ...(await get(plane, "-k", "deploy/persistent")).items,
  await get(plane, "engine/default"),
];

test("kubectl apply -k installs all that the chart does, and a second time changes nothing", async () => {
  await plane.kubectl(["apply", "--server-side", "-k", "deploy/persistent"]);
  expect(await plane.kubectl(["apply", "--server-side", "-k", "deploy"])).toContain(
    "deployment.apps/fairslot",
  );
  await plane.untilCrdsAreServed();
  await plane.kubectl(["apply", "--server-side", "-f", "deploy/default-engine.yaml"]);

  const installed = [...(await get(plane, "-k", "deploy")).items, ...(await getPersistent())];
  const namespace = { kind: "Namespace", metadata: { name: NAMESPACE } };
  expect(identities(installed)).toEqual(identities([...(await render()), namespace]));
  expect(await plane.kubectl(["diff", "--server-side", "-k", "deploy"])).toBe("");
});

test("kubectl delete -k removes the operator, and keeps the namespace, the CRDs and the volume", async () => {
  const getStates = async () =>
    (await getPersistent()).map(({ kind, metadata }) => [kind, metadata.uid, metadata.deletionTimestamp]);
  const states = await getStates();
  expect(states.map(([kind]) => kind)).toEqual(
    expect.arrayContaining(["Namespace", "CustomResourceDefinition", "PersistentVolumeClaim"]),
  );
  await plane.kubectl(["delete", "-k", "deploy", "--wait=false"]);
  expect((await get(plane, "deployments", "-A")).items).toEqual([]);
  expect(await getStates()).toEqual(states);
});

test("the chart accepts the values of the Flux and Argo CD examples", async () => {
  const [, flux] = documents(await readFile("examples/gitops/flux/fairslot.yaml", "utf8"));
  const [argo] = documents(await readFile("examples/gitops/argocd/applications.yaml", "utf8"));
  expect(identities(await render(flux.spec.values))).toContain("Engine/default");
  expect(JSON.stringify(await render(argo.spec.source.helm.valuesObject))).not.toContain("helm.sh/hook");
});

test("the Argo CD patch adds a health check for every kind", async () => {
  await plane.kubectl(["create", "configmap", "argocd-cm"]);
  await plane.kubectl([
    "patch",
    "configmap/argocd-cm",
    "--type=merge",
    "--patch-file=examples/gitops/argocd/health.yaml",
  ]);
  const { data } = await get(plane, "configmap/argocd-cm");
  const keys = DEFINITIONS.filter(({ transient }) => !transient).map(
    ({ kind }) => `resource.customizations.health.fairslot.dev_${kind.kind}`,
  );
  expect(data).toEqual(Object.fromEntries(keys.map((key) => [key, expect.stringContaining("Degraded")])));
});
