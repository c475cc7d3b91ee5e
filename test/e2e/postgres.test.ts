import { expect, test } from "vitest";
import { KINDS } from "../../operator/resources/kinds.js";
import { clientsOf } from "../api/clients.js";
import { usePostgres } from "../engines/postgres/support.js";
import { putSecret } from "../engines/server/support.js";
import { useCluster } from "../support/cluster.js";
import { many } from "../support/scenario.js";

const postgres = usePostgres();
const cluster = useCluster();

async function given(engine = {}) {
  const scenario = await cluster.given({ engine: null });
  const namespace = await scenario.project("a");
  const { ca: pem, ...settings } = postgres.server.settings;
  await scenario.setEngine({ postgres: { ...settings, ca: { namespace, configMapName: "ca" } }, ...engine });
  const { credentials } = await postgres.project();
  return {
    scenario,
    namespace,
    credentials,
    putCa: () =>
      cluster.client.apply(KINDS.ConfigMap, { metadata: { name: "ca", namespace }, data: { "ca.crt": pem } }),
    putSecret: (values = credentials) => putSecret(cluster.client, namespace, values),
    waitsFor: (job: string, words: string) =>
      scenario.until(job, { state: "PENDING", conditions: [{ message: expect.stringContaining(words) }] }),
  };
}

const WHO = { query: "SELECT current_user" };

test("Q15: a job waits for the CA and for its Secret, and then runs with the Secret's role", async () => {
  const { scenario, credentials, putCa, putSecret, waitsFor } = await given();
  await scenario.submit("a-1", WHO);
  await waitsFor("a-1", 'ConfigMap "ca"');
  await putCa();
  await scenario.submit("a-2", WHO);
  await waitsFor("a-2", 'Secret "fairslot-credentials"');
  await putSecret();
  for (const job of ["a-1", "a-2"])
    expect((await scenario.done(job)).preview.rows).toEqual([[credentials.username]]);
});

test("a refused login waits for a rotated Secret, and no password is shown", async () => {
  const { scenario, credentials, putCa, putSecret, waitsFor } = await given();
  await putCa();
  await putSecret({ ...credentials, password: "not-the-password" });
  await scenario.submit("a-1", WHO);
  const waiting = await waitsFor("a-1", "refused the login");
  await putSecret();
  expect((await scenario.done("a-1")).preview.rows).toEqual([[credentials.username]]);
  for (const password of ["not-the-password", credentials.password]) {
    expect(JSON.stringify(waiting) + cluster.operator.output()).not.toContain(password);
  }
});

test("Q15: while the server is down the Engine says so, and a write waits and then runs once", async () => {
  const { scenario, putCa, putSecret, waitsFor } = await given();
  await Promise.all([putCa(), putSecret()]);
  await scenario.run("a-1", "CREATE TABLE t (n int)");
  await postgres.server.restart(async () => {
    await scenario.submit("a-2", { query: "INSERT INTO t VALUES (1)" });
    await waitsFor("a-2", "cannot be reached");
    await expect
      .poll(async () => (await scenario.statusOf("Engine", "engine")).conditions)
      .toContainEqual(expect.objectContaining({ type: "Ready", status: "False", reason: "Unavailable" }));
  });
  expect((await scenario.done("a-2")).statistics.affectedRows).toBe(1);
  expect((await scenario.run("a-3", "SELECT count(*) FROM t")).preview.rows).toEqual([["1"]]);
});

test("D1: jobs that only wait get more places, and the status and the log say why", async () => {
  const { scenario, putCa, putSecret } = await given({ slots: 2, concurrency: { max: 4 } });
  await Promise.all([putCa(), putSecret()]);
  await scenario.submit(many("a", 5), { query: "SELECT pg_sleep(600)" });
  await expect.poll(postgres.sleeping, { interval: 250 }).toBe(4);
  const reason = "Raised from 2 to 4: the running jobs leave the engine's CPUs idle.";
  await expect
    .poll(() => scenario.statusOf("Engine", "engine"))
    .toMatchObject({ concurrency: 4, concurrencyReason: reason });
  expect(cluster.operator.output()).toContain(reason);
});

test("a script's own settings change no typed value that Google's client reads", async () => {
  const { scenario, namespace: projectId, putCa, putSecret } = await given();
  await Promise.all([putCa(), putSecret()]);
  await scenario.apply("ProjectOptions", "options", { defaultEngine: scenario.engine }, "a");
  await scenario.run("a-1", "SELECT 1");
  const { bigquery } = clientsOf(cluster, {
    token: cluster.plane.token,
    projectId,
    location: scenario.engine,
  });
  const [rows] = await bigquery.query(`SET DateStyle = 'SQL, DMY'; SET TIME ZONE 'Asia/Kolkata';
    SET bytea_output = escape; SET extra_float_digits = 0; SET client_encoding = 'LATIN1';
    SELECT DATE '2027-02-01' AS d, TIMESTAMPTZ '2027-02-01 00:00Z' AS t, 'a'::bytea AS b, 0.1::float8 + 0.2 AS f, 'é' AS s`);
  expect(rows).toMatchObject([
    {
      d: { value: "2027-02-01" },
      t: { value: "2027-02-01T00:00:00.000Z" },
      b: Buffer.from("a"),
      f: 0.1 + 0.2,
      s: "é",
    },
  ]);
});
