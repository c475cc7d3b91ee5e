import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startControlPlane, type ControlPlane } from "../../dev/control-plane.js";
import { KubeClient } from "../../operator/kube/client.js";
import { CREATED_BY, KINDS } from "../../operator/resources/kinds.js";
import { get, manifest, NAMESPACE, OPERATOR, release } from "./helm.js";

let plane: ControlPlane;
let admin: KubeClient;
let mutates: boolean;

const ca = { namespace: "data", configMapName: "pg-ca" };
const bind = (role: string, user: string, namespace?: string) =>
  plane.kubectl([
    "create",
    namespace ? "rolebinding" : "clusterrolebinding",
    `test-${user}`,
    `--clusterrole=${role}`,
    `--user=${user}`,
    "-n",
    namespace ?? "default",
  ]);
const as = async (identity) => admin.withToken(await plane.tokenFor(identity));

beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: true });
  admin = await KubeClient.connect({ kubeconfig: plane.kubeconfig });
  for (const name of ["team-a", "team-b", "data"])
    await admin.create(KINDS.Namespace, { metadata: { name } });
  await release(plane, "install", {
    engines: {
      pg: { slots: 2, postgres: { host: "pg", database: "d", credentialsSecretName: "pg-login", ca } },
    },
    admission: { trustedCreators: ["backup"] },
  });
  mutates = (await plane.kubectl(["api-resources", "-o=name"])).includes("mutatingadmissionpolicies");
});
afterAll(async () => {
  await admin?.close();
  await plane?.stop();
});

/** All that the API server says a client may do in a namespace beyond what anyone may, as resource: verbs. */
async function rights(client: KubeClient, namespace: string, group?: string) {
  const review = await client.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", {
    body: { spec: { namespace } },
  });
  const verbsOf = {};
  for (const { apiGroups, resources, resourceNames = [""], verbs } of review.status.resourceRules) {
    if (group && !apiGroups.includes(group)) continue;
    // Anyone may read where the operator is.
    if (`${resources} ${resourceNames} ${verbs}` === "clusterrolebindings fairslot-operator get") continue;
    for (const resource of resources.filter(
      (name) => !name.startsWith("selfsubject") && name !== "clustertrustbundles",
    )) {
      for (const name of resourceNames)
        (verbsOf[name ? `${resource}:${name}` : resource] ??= []).push(...verbs);
    }
  }
  return Object.fromEntries(
    Object.entries(verbsOf).map(([key, verbs]) => [key, [...new Set(verbs)].sort().join(" ")]),
  );
}

const READ = "get list watch";
const WRITE = "create delete deletecollection get list patch update watch";
const SETTINGS = [
  "engines",
  "reservations",
  "assignments",
  "projectoptions",
  "organizationoptions",
  "quotapolicies",
];
const JOBS = ["queryjobs", "scheduledqueries"];
const all = (resources: string[], verbs: string) =>
  Object.fromEntries(resources.map((resource) => [resource, verbs]));

describe("each role gives what it should and nothing more", () => {
  const viewer = { ...all(SETTINGS, READ), jobrecords: "list", logins: "create" };
  const jobUser = { ...all(JOBS, WRITE), jobrecords: "list", logins: "create", projectoptions: READ };

  test.each([
    ["resource-viewer", viewer],
    ["resource-editor", { ...viewer, reservations: WRITE, assignments: WRITE }],
    ["admin", { ...all([...SETTINGS, ...JOBS, "projectdata"], WRITE), jobrecords: "list", logins: "create" }],
  ])("fairslot-%s", async (role, expected) => {
    await bind(`fairslot-${role}`, `a-${role}`);
    const client = await as({ user: `a-${role}` });
    await expect.poll(() => rights(client, "team-b")).toEqual(expected);
  });

  test("fairslot-job-user, in its own namespace only", async () => {
    await bind("fairslot-job-user", "analyst", "team-a");
    const client = await as({ user: "analyst" });
    await expect.poll(() => rights(client, "team-a")).toEqual(jobUser);
    expect(await rights(client, "team-b")).toEqual({});
  });

  test.each([
    ["view", all(SETTINGS, READ)],
    ["edit", { ...all(SETTINGS, READ), ...jobUser }],
    ["admin", { ...all(SETTINGS, READ), ...jobUser, projectoptions: WRITE }],
  ])("the built-in %s, even across the cluster", async (role, expected) => {
    await bind(role, `built-in-${role}`);
    const client = await as({ user: `built-in-${role}` });
    await expect.poll(() => rights(client, "team-a", "fairslot.dev")).toEqual(expected);
  });

  test("the operator's ServiceAccount", async () => {
    const everywhere = {
      ...all(SETTINGS, READ),
      ...all(
        [...SETTINGS, ...JOBS].map((resource) => `${resource}/status`),
        "patch update",
      ),
      ...all(["events", "tokenreviews", "subjectaccessreviews"], "create"),
      ...all(["namespaces", "secrets:fairslot-credentials", "secrets:pg-login"], "list watch"),
      queryjobs: "create delete get list patch watch",
      scheduledqueries: READ,
      logins: "create delete get list",
    };
    const client = await as(OPERATOR);
    expect(await rights(client, "team-a")).toEqual(everywhere);
    expect(await rights(client, "data")).toEqual({ ...everywhere, "configmaps:pg-ca": "list watch" });
    expect(await rights(client, NAMESPACE)).toEqual({
      ...everywhere,
      leases: "create",
      "leases:fairslot": "get update",
      "secrets:fairslot-serving-cert": "create get patch",
      "configmaps:fairslot-serving-ca": "create get patch",
      "services/proxy:https:fairslot:http": "create get",
    });
  });
});

describe("a job's creator", () => {
  let ada: KubeClient;
  const submit = (client: KubeClient, creator?: string) =>
    client.create(KINDS.QueryJob, {
      metadata: {
        generateName: "job-",
        namespace: "team-a",
        annotations: creator === undefined ? undefined : { [CREATED_BY]: creator },
      },
      spec: { query: "SELECT 1" },
    });
  const creatorOf = (job) => job.metadata.annotations?.[CREATED_BY];
  const setCreator = (client: KubeClient, job, creator: string | null) =>
    client.patch(KINDS.QueryJob, job.metadata, { metadata: { annotations: { [CREATED_BY]: creator } } });

  beforeAll(async () => {
    for (const user of ["ada", "backup"]) await bind("fairslot-job-user", user, "team-a");
    ada = await as({ user: "ada" });
    // The API server takes a moment to load a new policy.
    await vi.waitFor(async () => {
      expect(await submit(ada, "bob").catch(String)).toContain("must be your own");
      expect(creatorOf(await submit(ada))).toBe(mutates ? "ada" : undefined);
    }, 60_000);
  });

  test("may be the caller, and nobody else", async () => {
    expect(creatorOf(await submit(ada, "ada"))).toBe("ada");
    await expect(submit(ada, "bob")).rejects.toThrow('must be your own user name, "ada"');
    await expect(submit(ada, "")).rejects.toThrow("must be your own user name");
    await expect(submit(admin, "bob")).rejects.toThrow('must be your own user name, "admin"');
  });

  test("may be anyone when the operator or a trusted user says so", async () => {
    expect(creatorOf(await submit(await as(OPERATOR), "bob"))).toBe("bob");
    expect(creatorOf(await submit(await as({ user: "backup" }), "bob"))).toBe("bob");
  });

  test("never changes afterwards", async () => {
    const job = await submit(ada, "ada");
    await expect(setCreator(admin, job, "admin")).rejects.toThrow("cannot be added, changed or removed");
    await expect(setCreator(admin, await submit(ada), "admin")).rejects.toThrow(
      "cannot be added, changed or removed",
    );
    // A removal is refused or, where policies can mutate, undone.
    await setCreator(ada, job, null).catch((error) => expect(error.message).toContain("cannot be added"));
    const cancelled = await admin.patch(KINDS.QueryJob, job.metadata, { spec: { cancel: true } });
    expect(creatorOf(cancelled)).toBe("ada");
  });

  test("comes from a schedule, which cannot go on naming someone who did not write it", async () => {
    const schedule = (creator: string) =>
      ada.create(KINDS.ScheduledQuery, {
        metadata: { name: "nightly", namespace: "team-a", annotations: { [CREATED_BY]: creator } },
        spec: { schedule: "@daily", job: { query: "SELECT 1" } },
      });
    await expect(schedule("bob")).rejects.toThrow("must be your own user name");
    const { metadata } = await schedule("ada");
    const edit = (patch: object) =>
      admin.patch(KINDS.ScheduledQuery, metadata, patch).then(creatorOf, String);
    const rewrite = (query: string, creator?: string) =>
      edit({ metadata: { annotations: { [CREATED_BY]: creator } }, spec: { job: { query } } });

    expect(await edit({ metadata: { labels: { tier: "gold" } } })).toBe("ada");
    expect(await rewrite("SELECT 2")).toMatch(mutates ? /^admin$/ : /must be your own user name/);
    expect(await rewrite("SELECT 3", "bob")).toContain("must be your own user name");
    expect(await rewrite("SELECT 4", "admin")).toBe("admin");
  });

  test.each([
    ["client-side", []],
    ["server-side", ["--server-side"]],
  ])("is no drift when a plain manifest is applied %s, and again by someone else", async (name, flags) => {
    const input = manifest("QueryJob", { name, namespace: "team-a" }, { query: "SELECT 1" });
    await plane.kubectl(["apply", ...flags, "-f-"], {
      input,
      kubeconfig: await plane.kubeconfigFor({ user: "ada" }),
    });
    const first = await get(plane, "queryjob", name, "-n=team-a");
    await plane.kubectl(["apply", ...flags, "-f-"], { input });
    // Any first update stores the default status, which moves the resourceVersion.
    const metadata = { ...first.metadata, resourceVersion: expect.any(String) };
    expect(await get(plane, "queryjob", name, "-n=team-a")).toEqual({ ...first, metadata });
    expect(creatorOf(first)).toBe(mutates ? "ada" : undefined);
  });

  test("a manifest that spells out cancel: false never undoes a cancel, and applies where policies can mutate", async () => {
    const input = manifest(
      "QueryJob",
      { name: "spelt-out", namespace: "team-a" },
      { query: "SELECT 1", cancel: false },
    );
    await plane.kubectl(["apply", "-f-"], { input });
    await ada.patch(KINDS.QueryJob, { name: "spelt-out", namespace: "team-a" }, { spec: { cancel: true } });
    expect(await plane.kubectl(["apply", "-f-"], { input }).catch(String)).toMatch(
      mutates ? /^queryjob/ : /stays cancelled/,
    );
    expect((await get(plane, "queryjob/spelt-out", "-n=team-a")).spec.cancel).toBe(true);
  });
});
