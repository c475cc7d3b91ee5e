import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KINDS } from "../../operator/resources/kinds.js";
import { useCluster } from "../support/cluster.js";
import { givenProject } from "./clients.js";
import { installDriver } from "./google-clients/drivers.js";

const cluster = useCluster({ args: ["--tls-self-signed=127.0.0.1"] });
/** The first run downloads the client, and compiles Go's. */
const INSTALL_TIMEOUT_MS = 900_000;

const numbers = Array.from({ length: 2500 }, (_, index) => index);

/** Runs a driver over TLS, checks what every client must report, and returns the report and the ids left in its table. */
async function runDriver(language) {
  const runProgram = await installDriver(language);
  const { rows, projectId, user } = await givenProject(cluster);
  await rows("CREATE TABLE acct (id INT)");
  const caFile = join(cluster.plane.folder, "ca.crt");
  const { data } = await cluster.client.get(KINDS.ConfigMap, { name: "fairslot-serving-ca" });
  await writeFile(caFile, data["ca.crt"]);
  const endpoint = cluster.operator.url.replace("http", "https");
  const report = await runProgram({ ENDPOINT: endpoint, PROJECT: projectId, TOKEN: user.token }, caFile);
  expect(report).toMatchObject({
    answer: 42,
    cancelReason: "stopped",
    queryAffectedRows: 2,
    jobAffectedRows: 1,
    returnedIds: [4],
    deleteTableReason: "notImplemented",
  });
  expect(report.jobPages[0]).toHaveLength(1000);
  for (const pages of [report.jobPages, report.queryPages]) {
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flat()).toEqual(numbers);
  }
  return { report, projectId, ids: (await rows("SELECT id FROM acct ORDER BY id")).map(({ id }) => id) };
}

test(
  "Python's client queries, pages, cancels and writes once, and its DB-API deletes one row",
  { timeout: INSTALL_TIMEOUT_MS },
  async () => {
    const { report, projectId, ids } = await runDriver("python");
    expect(report).toMatchObject({
      dbapiRowCount: 1,
      destinationRowCount: 2500,
      typedParameters: [{ k: { a: [1] } }, null, "DATE"],
      projects: [projectId],
    });
    expect(ids).toEqual([1, 3, 4]);
  },
);

test("Go's client queries, pages, cancels and writes once", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  expect((await runDriver("go")).ids).toEqual([1, 2, 3, 4]);
});

test("Java's client queries, pages, cancels and writes once", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const { report, ids } = await runDriver("java");
  expect(report.tableType).toBe("TABLE");
  expect(ids).toEqual([1, 2, 3, 4]);
});
