import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { identityOf } from "../../operator/actions/identity.js";
import { loginProof } from "../../operator/cli/connection/proofs.js";
import { keepsSecrets } from "../../operator/server/tls/secure-url.js";
import { KubeClient } from "../../operator/kube/client.js";
import { CREATED_BY, KINDS, SUBMITTED_VIA } from "../../operator/resources/kinds.js";
import { many, pool, Scenario } from "../support/scenario.js";
import { fairslotWith } from "./fairslot.js";
import { startInstalled } from "./installed.js";

let installed: Awaited<ReturnType<typeof startInstalled>>;
let ann: string;
let viewer: string;

const MANY_ROWS = "SELECT range AS n FROM range(50000)";
const challenge = () => fetch(`${installed.url}/fairslot/v1/challenge`, { method: "POST" });

/** Ann has a certificate, and through its group is a job user in project a alone. */
async function given(setting = {}) {
  const s = new Scenario(installed.admin);
  await s.set(setting);
  const a = await s.project("a");
  await installed.plane.kubectl([
    "create",
    "rolebinding",
    "analysts",
    "-n",
    a,
    "--clusterrole=fairslot-job-user",
    "--group=analysts",
  ]);
  return {
    s,
    a,
    asAnn: fairslotWith({ KUBECONFIG: ann }, ["-n", a]),
    asViewer: fairslotWith({ KUBECONFIG: viewer }),
  };
}

beforeAll(async () => {
  installed = await startInstalled();
  ann = await installed.certificateFor("ann", "analysts");
  viewer = await installed.plane.kubeconfigFor({ user: "vera" });
  await installed.plane.kubectl([
    "create",
    "clusterrolebinding",
    "vera",
    "--clusterrole=fairslot-resource-viewer",
    "--user=vera",
  ]);
  await vi.waitUntil(async () => (await challenge()).ok, { timeout: 60_000, interval: 200 });
});
afterAll(() => installed?.stop());

test("a job user with only a client certificate gets every row", async () => {
  const { s, a, asAnn } = await given();
  const csv = await asAnn.ok("query", "--engine", s.engine, "-o", "csv", MANY_ROWS);
  expect(csv).toBe(["n", ...Array(50000).keys(), ""].join("\n"));

  const [{ metadata }] = await installed.admin.list(KINDS.QueryJob, { namespace: a });
  expect(metadata).toMatchObject({
    labels: { [SUBMITTED_VIA]: "cli" },
    annotations: { [CREATED_BY]: "ann" },
  });
  const own = "SELECT user_email, job_id FROM INFORMATION_SCHEMA.JOBS_BY_USER";
  expect(await asAnn.json("query", own)).toEqual([{ user_email: "ann", job_id: metadata.name }]);
  expect(await asAnn.json("ls", "--server", installed.url)).toMatchObject([{ name: metadata.name }]);
  expect(await installed.admin.list(KINDS.Login, { namespace: a })).toEqual([]);
});

test("a job user sees no other project's name or SQL, and a viewer sees all but results", async () => {
  const { s, a, asAnn, asViewer } = await given(pool(1));
  const b = await s.project("b");
  await s.run("b-rows", "SELECT 'private' AS word");
  await s.submit(many("b", 12));
  await s.running("b-1");
  await s.submit("a-1");
  await s.waiting("a-1", "TargetJobConcurrency");

  const everyJob = "SELECT * FROM INFORMATION_SCHEMA.JOBS_BY_ORGANIZATION";
  const [why, top, ...others] = await Promise.all([
    asAnn.ok("why", "a-1"),
    asAnn.ok("top"),
    asAnn.ok("why", "a-1", "-o=json"),
    asAnn.ok("top", "-o=json"),
    asAnn.ok("ls", "-A", "-o=json"),
    asAnn.ok("query", everyJob),
  ]);
  for (const output of [why, top, ...others]) {
    expect(output).toContain(output === why ? "a-1" : a);
    expect(output).not.toMatch(new RegExp(`${b}|private`));
  }
  expect(why).toContain("13 were from another project");
  expect(top).toMatch(/\(other projects\) +1 +11/);
  const refused = [
    ["why", `${b}:b-1`],
    ["show", `${b}:b-1`],
    ["query", `SELECT * FROM \`${b}\`.INFORMATION_SCHEMA.JOBS`],
    ["simulate", "--without=reservation/x"],
  ];
  for (const stderr of await Promise.all(refused.map((args) => asAnn.fails(...args))))
    expect(stderr).toContain("Access Denied");

  expect(await asViewer.ok("why", `${a}:a-1`)).toContain(`13 were from project "${b}"`);
  const shown = await asViewer.json("show", `${b}:b-rows`);
  expect(shown.spec.query).toContain("private");
  expect(shown.status.preview).toBeUndefined();

  const token = parse(await readFile(viewer, "utf8")).users[0].user.token;
  const asked = (path: string) =>
    fetch(`${installed.url}/fairslot/v1${path}`, { headers: { authorization: `Bearer ${token}` } });
  expect((await asked(`/projects/${b}/jobs/b-rows/result`)).status).toBe(403);
  expect(await (await asked(`/projects/${b}/jobs/b-rows`)).json()).not.toHaveProperty("preview");
  const now = Date.now();
  const series = await (
    await asked(`/series?engine=${s.engine}&from=${now - 1000}&to=${now}&stepMs=1000`)
  ).json();
  expect(series).toMatchObject({ running: [1], pending: [12] });
  expect(installed.overheard().length).toBeGreaterThan(0);
  for (const text of [token, "Fairslot-Login", "/fairslot/v1"])
    expect(installed.overheard()).not.toContain(text);
});

test("the service proxy gives an account with no role only health, the console's files and a challenge", async () => {
  const { s, a } = await given();
  await s.run("a-job", "SELECT 'private'");
  const kubeconfig = await installed.plane.kubeconfigFor({ user: "stranger" });
  const stranger = await KubeClient.connect({ kubeconfig });
  onTestFinished(() => stranger.close());
  const proxy = "/api/v1/namespaces/fairslot-system/services/https:fairslot:http/proxy";
  const send = (method, path) =>
    stranger.request(method, proxy + path, {
      accept: "text/plain",
      body: method === "POST" ? {} : undefined,
    });

  for (const path of ["/healthz", "/readyz", "/", "/main.js"])
    expect(await send("GET", path)).not.toContain(a);
  expect(Object.keys(JSON.parse(await send("POST", "/fairslot/v1/challenge")))).toEqual(["challenge"]);
  const ownPaths = [
    "session",
    "pools",
    "jobs",
    "capacity",
    "recording",
    "backup",
    "data",
    `projects/${a}/jobs/a-job/result`,
  ];
  for (const path of [
    "/metrics",
    "/bigquery/v2/projects",
    "/v1/projects/p/locations/l/reservations",
    ...ownPaths.map((path) => `/fairslot/v1/${path}`),
  ])
    await expect(send("GET", path), path).rejects.toMatchObject({ status: 401 });
  for (const path of ["/fairslot/v1/restore", `/bigquery/v2/projects/${a}/queries`])
    await expect(send("POST", path), path).rejects.toMatchObject({ status: 401 });
  expect(await fairslotWith({ KUBECONFIG: kubeconfig }, ["-n", a]).fails("top")).toContain("Cannot log in");
});

test("a file larger than the API server's own limit on bodies is loaded, and extracted again", async () => {
  const { s, asAnn } = await given();
  const [input, output] = ["in.csv", "out.csv"].map((name) => join(installed.plane.folder, name));
  const csv = ["n", ...Array(1_000_000).keys(), ""].join("\n");
  await writeFile(input, csv);
  await asAnn.ok("load", "--engine", s.engine, "numbers", input);
  await asAnn.ok("extract", "--engine", s.engine, "numbers", output);
  expect((await readFile(output, "utf8")) === csv).toBe(true);
});

test("DDL runs with the caller's own rights", async () => {
  const { s, asAnn } = await given();
  expect(await asAnn.fails("query", `CREATE RESERVATION \`region-${s.engine}.mine\``)).toMatch(
    /User "ann" cannot create/,
  );
});

describe("a login", () => {
  async function loggedIn() {
    const { a } = await given({ engine: null });
    const client = await KubeClient.connect({ kubeconfig: ann });
    onTestFinished(() => client.close());
    const named = challenge().then(async (reply) => (await reply.json()).challenge);
    return { a, client, sign: await loginProof({ client, project: a }, named) };
  }
  const statusOf = async (path: string, headers: object, body?: object) => {
    const post = body && { method: "POST", body: JSON.stringify(body) };
    return (
      await fetch(installed.url + path, {
        headers: { ...headers, ...(body && { "content-type": "application/json" }) },
        ...post,
      })
    ).status;
  };

  test("is good for each signed request once, and for no other", async () => {
    const { a, sign } = await loggedIn();
    const path = `/fairslot/v1/jobs?project=${a}`;
    const headers = await sign({ method: "GET", path });
    expect(await statusOf(`${path}&limit=1`, headers)).toBe(401);
    expect(await statusOf(path, headers)).toBe(200);
    expect(await statusOf(path, headers)).toBe(401);
    expect(await statusOf(`${path}&limit=1`, await sign({ method: "GET", path }))).toBe(401);

    const views = `/fairslot/v1/projects/${a}/views`;
    const body = { query: "SELECT 1 FROM INFORMATION_SCHEMA.JOBS" };
    expect(
      await statusOf(views, await sign({ method: "POST", path: views, body }), { query: `${body.query} ` }),
    ).toBe(401);
    expect(await statusOf(views, await sign({ method: "POST", path: views, body }), body)).toBe(200);
    const bigQuery = `/bigquery/v2/projects/${a}/jobs`;
    expect(await statusOf(bigQuery, await sign({ method: "GET", path: bigQuery }))).toBe(401);
  });

  test("must describe its creator, under a name that the operator gave", async () => {
    const { a, client } = await loggedIn();
    const own = await identityOf(client);
    for (const change of [
      { username: "vera" },
      { groups: [...own.groups, "admins"] },
      { uid: "1" },
      { extra: undefined },
    ]) {
      const login = { metadata: { namespace: a, name: "other" }, spec: { ...own, ...change, publicKey: "" } };
      await expect(client.create(KINDS.Login, login)).rejects.toThrow("must describe its creator");
    }
    const sign = await loginProof(
      { client, project: a },
      Promise.resolve(`99999999999-00-${"0".repeat(32)}`),
    );
    expect(
      await statusOf("/fairslot/v1/jobs", await sign({ method: "GET", path: "/fairslot/v1/jobs" })),
    ).toBe(401);
  });

  test("is refused while the admission policy is missing", async () => {
    const { asAnn } = await given({ engine: null });
    const binding = await installed.plane.kubectl([
      "get",
      "validatingadmissionpolicybinding/fairslot-login",
      "-o=json",
    ]);
    await installed.plane.kubectl(["delete", "-f-"], { input: binding });
    await expect.poll(async () => (await challenge()).status).toBe(403);
    expect(await asAnn.fails("ls")).toContain("fairslot-login is not in force");
    await installed.plane.kubectl(["create", "-f-"], { input: binding });
    await expect.poll(async () => (await challenge()).status).toBe(200);
  });
});

test.each([
  ["https://fairslot.example", true],
  ["http://127.0.0.1:8080", true],
  ["http://localhost:8080", true],
  ["http://[::1]:8080", true],
  ["http://fairslot.example", false],
  ["http://127.0.0.1.example", false],
  ["http://localhost@fairslot.example", false],
  ["http://10.0.0.1", false],
])("a token may go to %s: %s", (url, expected) => {
  expect(keepsSecrets(new URL(url))).toBe(expected);
});
