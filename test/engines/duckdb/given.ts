import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { DuckDbEngine } from "#dist/src/engines/duckdb/engine.js";
import { driver } from "../driver.js";

export const newProject = (name = "team-a") => ({ name, uid: randomUUID() });
export const newFolder = () => mkdtempSync(join(tmpdir(), "fairslot-duckdb-"));

export function startEngine({
  dataDir = newFolder(),
  project = newProject(),
  getConcurrency = undefined,
  ...settings
} = {}) {
  const context = {
    name: "default",
    log: pino({ level: "silent" }),
    onHealthChange: () => undefined,
    getConcurrency,
  };
  const engine = new DuckDbEngine({ dataDir, slots: 2, memoryLimitMb: 4096, ...settings }, context);
  async function remove() {
    await engine.close();
    rmSync(dataDir, { recursive: true, force: true });
  }
  return { engine, project, dataDir, remove, sql: driver(engine, project) };
}

/** An engine for one test. */
export function givenEngine(settings = {}) {
  const given = startEngine(settings);
  onTestFinished(given.remove);
  return given;
}
