import { describe, expect, onTestFinished, test } from "vitest";
import { startFaultProxy } from "../../dev/fault-proxy.js";
import { KINDS } from "../../operator/resources/kinds.js";
import { clientsOf } from "../api/clients.js";
import { fairslotWith } from "../cli/fairslot.js";
import { useCluster } from "../support/cluster.js";
import { useEngines } from "../support/engines.js";

const cluster = useCluster();
const engines = useEngines(cluster);

const rowsOf = async (s) => (await s.run("a-rows", "SELECT x FROM t ORDER BY x")).preview.rows.flat();

const createCli = () =>
  fairslotWith({ KUBECONFIG: cluster.plane.kubeconfig, FAIRSLOT_SERVER: cluster.operator.url });
const callApi = (s, path, body?) =>
  clientsOf(cluster, { token: cluster.plane.token, projectId: s.id("a"), location: s.engine }).call(
    path,
    body,
  );

/** Runs the jobs until the operator tries to store that they have ended, and kills it there. */
async function killBeforeDone(s, jobs, whileDown?, beforeKill?) {
  const proxy = await startFaultProxy(cluster.plane);
  onTestFinished(() => proxy.stop());
  await cluster.operator.stop();
  await cluster.startOperator({ kubeconfig: proxy.kubeconfig });
  for (const [name, query] of Object.entries(jobs)) {
    let held = false;
    const hold = async () => {
      if ((await s.status(name)).state !== "RUNNING") return;
      held = true;
      await new Promise(() => undefined);
    };
    proxy.inject({ hold }, { match: new RegExp(`${name}/status`), times: Infinity });
    await s.submit(name, { query });
    await expect.poll(() => held).toBe(true);
  }
  await beforeKill?.();
  await cluster.restartOperator("SIGKILL", whileDown);
}

describe.each(engines)("after kill -9, on $name", ({ given, sleep }) => {
  test("a write that committed is reported as done, even if cancelled since, and one that failed is run again", async () => {
    const s = await given();
    const jobs = {
      "a-committed": "INSERT INTO t VALUES (1)",
      "a-cancelled": "INSERT INTO t VALUES (2)",
      "a-failed": "INSERT INTO t VALUES (3); SELECT * FROM missing",
    };
    await killBeforeDone(s, jobs, () =>
      cluster.client.patch(KINDS.QueryJob, s.ref("a-cancelled"), { spec: { cancel: true } }),
    );
    const recovered = { execution: { attempt: 1 }, conditions: [{ type: "Complete", reason: "Recovered" }] };
    expect(await s.done("a-committed")).toMatchObject(recovered);
    expect(await s.done("a-cancelled")).toMatchObject(recovered);
    expect((await s.done("a-failed")).errorResult.reason).toBe("notFound");
    expect(await rowsOf(s)).toEqual(["1", "2"]);
  });

  test("rows that were lost after the commit are an error that says so", async () => {
    const s = await given();
    await killBeforeDone(s, { "a-returning": "INSERT INTO t VALUES (1) RETURNING x" });
    expect((await s.done("a-returning")).errorResult).toBeUndefined();
    const message = /any change that it made is committed, but its result was lost/;
    expect((await callApi(s, "queries/a-returning")).message).toMatch(message);
    expect(await createCli().fails("results", "a-returning", "-n", s.id("a"))).toMatch(message);
    await cluster.client.delete(KINDS.QueryJob, s.ref("a-returning"));
    expect(await createCli().fails("results", "a-returning", "-n", s.id("a"))).toMatch(message);
    expect(await rowsOf(s)).toEqual(["1"]);
  });

  test("jobs that were deleted meanwhile are in history and the audit log, and keep their ids", async () => {
    const s = await given();
    const insert = "INSERT INTO t VALUES (1)";
    await killBeforeDone(
      s,
      { "a-committed": insert },
      async () => {
        for (const name of ["a-committed", "a-running"])
          await cluster.client.delete(KINDS.QueryJob, s.ref(name));
      },
      async () => {
        await s.submit("a-running", { query: `INSERT INTO t SELECT 2 ${sleep(600_000)}` });
        await s.until("a-running", { state: "RUNNING" });
      },
    );
    for (const jobId of ["a-committed", "a-running"]) {
      const job = {
        jobReference: { jobId },
        configuration: { query: { query: insert, useLegacySql: false } },
      };
      expect((await callApi(s, "jobs", job)).code).toBe(409);
      await expect
        .poll(cluster.operator.output)
        .toMatch(new RegExp(`jobcompleted.*${s.id("a")}/jobs/${jobId}`));
    }
    const sql = `SELECT job_id, state, error_result.reason FROM \`region-${s.engine}\`.INFORMATION_SCHEMA.JOBS
      WHERE statement_type = 'INSERT' ORDER BY job_id`;
    expect(await createCli().json("query", sql, "-n", s.id("a"))).toEqual([
      { job_id: "a-committed", state: "DONE", reason: null },
      { job_id: "a-running", state: "DONE", reason: "stopped" },
    ]);
    expect(await rowsOf(s)).toEqual(["1"]);
  });

  test("a job that a restore of etcd sets back to PENDING gets its status again, and does not run", async () => {
    const s = await given();
    const { endTime, engine, placeInLine } = await s.run("a-insert", "INSERT INTO t VALUES (1)");
    await cluster.restartOperator("SIGTERM", async () => {
      const { metadata } = await cluster.client.get(KINDS.QueryJob, s.ref("a-insert"));
      await cluster.client.replaceStatus(KINDS.QueryJob, metadata, metadata, {
        state: "PENDING",
        observedGeneration: 1,
        engine,
        placeInLine,
      });
    });
    expect(await s.done("a-insert")).toMatchObject({ endTime, conditions: [{ reason: "Restored" }] });
    expect(await rowsOf(s)).toEqual(["1"]);
  });

  test("work that did not commit runs five times at most, and a script's own transactions never", async () => {
    const s = await given();
    const forever = `SELECT 1 ${sleep(600_000)}`;
    await s.submit("a-write", { query: `INSERT INTO t VALUES (1); ${forever}` });
    await s.submit("a-read", { query: forever });
    await s.submit("a-script", { query: `BEGIN; INSERT INTO t VALUES (2); COMMIT; ${forever}` });
    let polls = 0;
    await expect
      .poll(async () => (await s.run(`a-poll${++polls}`, "SELECT x FROM t")).preview.rows)
      .toEqual([["2"]]);

    for (const attempt of [1, 2, 3, 4, 5]) {
      for (const job of ["a-write", "a-read"])
        await s.until(job, { state: "RUNNING", execution: { attempt } });
      await cluster.restartOperator("SIGKILL");
    }
    for (const job of ["a-write", "a-read"])
      expect((await s.done(job)).errorResult.reason).toBe("backendError");
    expect(await s.done("a-script")).toMatchObject({
      errorResult: { reason: "outcomeUnknown" },
      execution: { attempt: 1 },
    });
    expect(await rowsOf(s)).toEqual(["2"]);
  });
});
