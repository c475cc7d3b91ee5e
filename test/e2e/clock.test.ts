import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clientsOf } from "../api/clients.js";
import { useCluster } from "../support/cluster.js";
import { pool } from "../support/scenario.js";

const HOUR_MS = 3_600_000;
const cluster = useCluster();
const getStepFile = () => join(cluster.plane.folder, "clock-step");
const stepClock = (stepMs: number) => writeFileSync(getStepFile(), String(stepMs));

async function restartWithClockStep(stepMs: number) {
  await cluster.operator.stop("SIGKILL");
  stepClock(stepMs);
  const NODE_OPTIONS = `--import=${new URL("stepped-clock.js", import.meta.url)}`;
  await cluster.startOperator({ env: { NODE_OPTIONS, CLOCK_STEP_FILE: getStepFile() } });
}

test("a step forward times out no job and deletes none early, also across a restart", async () => {
  await restartWithClockStep(0);
  const s = await cluster.given(pool(1));
  await s.run("a-kept", { query: "SELECT 1", ttlSecondsAfterFinished: 3600 });
  await s.submit("a-running");
  await s.submit("a-queued", { query: "SELECT 1" });
  await s.waiting("a-queued", "TargetJobConcurrency");
  stepClock(7 * HOUR_MS);
  await s.run("c-wakes-the-scheduler", { query: "SELECT 1", ttlSecondsAfterFinished: 3600 });
  await restartWithClockStep(7 * HOUR_MS);
  await s.run("c-wakes-it-again", "SELECT 1");
  await s.cancel("a-running");
  const { errorResult, statistics } = await s.done("a-queued");
  expect(errorResult).toBeUndefined();
  expect(statistics.queueMs).toBeLessThan(HOUR_MS);
  expect((await s.status("a-kept")).state).toBe("DONE");
});

test("a rate limit refills after a step back", async () => {
  await restartWithClockStep(0);
  const s = await cluster.given();
  const projectId = await s.project("a");
  const { call } = clientsOf(cluster, { token: cluster.plane.token, projectId, location: s.engine });
  const replaceTable = async () =>
    (await call("queries", { location: s.engine, query: "CREATE OR REPLACE TABLE t (n INT)" })).code;
  await expect.poll(replaceTable).toBe(403);
  stepClock(-HOUR_MS);
  await expect.poll(replaceTable, { interval: 250 }).toBe(200);
});
