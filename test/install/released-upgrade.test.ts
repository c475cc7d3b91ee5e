import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startControlPlane, type ControlPlane } from "../../dev/control-plane.js";
import { freePort, run } from "../../dev/process.js";
import { RELEASED_COMMIT } from "../../dev/released.js";
import { CHART, get, helm, manifest, NAMESPACE, release, untilJobsAreTaken } from "./helm.js";
import { startPod } from "./pod.js";

/** Starts a control plane, and extracts the released chart and kustomization into its directory. */
async function createFixture() {
  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  const archive = join(plane.folder, "released.tar");
  await run("git", ["archive", "--output", archive, RELEASED_COMMIT, "charts", "deploy"]);
  await run("tar", ["-xf", archive], { cwd: plane.folder });
  return { plane, releasedChart: join(plane.folder, CHART), releasedDeploy: join(plane.folder, "deploy") };
}

async function createJob(plane: ControlPlane) {
  await untilJobsAreTaken(plane);
  await plane.kubectl(["create", "-f-"], {
    input: manifest("QueryJob", { name: "queued" }, { query: "SELECT 42" }),
  });
}

async function getPersistentUids(plane: ControlPlane) {
  const { items } = await get(plane, "namespaces,crds,pvc,engines,queryjobs", "-A");
  return items.map(({ kind, metadata }) => [kind, metadata.name, metadata.uid, metadata.deletionTimestamp]);
}

async function getOperatorArgs(plane: ControlPlane) {
  return (await get(plane, "deployment/fairslot", "-n", NAMESPACE)).spec.template.spec.containers[0].args;
}

const SELF_SIGNED = expect.stringContaining("--tls-self-signed=");

test.each([
  ["no values", {}, [], [SELF_SIGNED, "--listen=:8080"]],
  ["--reuse-values", {}, ["--reuse-values"], [SELF_SIGNED, "--listen=0.0.0.0:8080"]],
  [
    "--reset-then-reuse-values",
    { logLevel: "warn" },
    ["--reset-then-reuse-values"],
    [SELF_SIGNED, "--listen=:8080", "--log-level=warn"],
  ],
  [
    "tls.secretName",
    { tls: { secretName: "api-tls" }, listen: { host: "::" } },
    ["--reuse-values"],
    ["--tls-cert-file=/tls/tls.crt", "--listen=[::]:8080"],
  ],
])(
  "helm upgrades the released chart with %s, and deletes no data",
  async (_name, values, flags, expectedArgs) => {
    const { plane, releasedChart } = await createFixture();
    await release(plane, "install", values, releasedChart);
    await createJob(plane);
    const uids = await getPersistentUids(plane);

    await helm(plane, ["upgrade", "fairslot", CHART, "-n", NAMESPACE, ...flags]);
    expect(await getOperatorArgs(plane)).toEqual(expect.arrayContaining(expectedArgs));
    expect(await getPersistentUids(plane)).toEqual(uids);

    await helm(plane, ["rollback", "fairslot", "-n", NAMESPACE]);
    expect(await getPersistentUids(plane)).toEqual(uids);
  },
);

test("after an upgrade, the operator runs a job that was queued under the released chart", async () => {
  const { plane, releasedChart } = await createFixture();
  await release(plane, "install", { listen: { host: "127.0.0.1", port: await freePort() } }, releasedChart);
  await createJob(plane);
  await helm(plane, ["upgrade", "fairslot", CHART, "-n", NAMESPACE, "--reuse-values"]);
  const pod = await startPod(plane);
  onTestFinished(() => pod.stop("SIGKILL"));
  await expect
    .poll(() => get(plane, "queryjob/queued"))
    .toMatchObject({ status: { preview: { rows: [["42"]] } } });
});

test("kubectl upgrades the released kustomization, and deletes no data", async () => {
  const { plane, releasedDeploy } = await createFixture();
  await plane.kubectl(["apply", "--server-side", "-k", releasedDeploy]);
  await plane.untilCrdsAreServed();
  await createJob(plane);
  const uids = await getPersistentUids(plane);

  for (const directory of ["deploy/persistent", "deploy"])
    await plane.kubectl(["apply", "--server-side", "-k", directory]);
  expect(await getOperatorArgs(plane)).toContainEqual(SELF_SIGNED);
  expect(await getPersistentUids(plane)).toEqual(uids);
});
