import type { Work } from "../engine.js";
import type { ScriptStatement } from "../server/script.js";
import type { Step } from "./batch.js";

type Settings = Record<string, string>;

/** Set by statements after login and after each reset, because a pooler may drop the `options` of a login. */
const SESSION_SETTINGS: Settings = {
  client_encoding: "UTF8",
  DateStyle: "ISO",
  TimeZone: "UTC",
  bytea_output: "hex",
  extra_float_digits: "1",
  // The scanner reads strings this way.
  standard_conforming_strings: "on",
  // Without these a statement runs on after its client, or its client's machine, is gone.
  client_connection_check_interval: "250",
  tcp_keepalives_idle: "10",
  tcp_keepalives_interval: "5",
  tcp_keepalives_count: "4",
};

/** The most that the settings for parallel workers accept. */
const MAX_PARALLEL_WORKERS = 1024;

export function configureSession(idleTag: string): Step {
  return applySettings({ ...SESSION_SETTINGS, application_name: idleTag });
}

/** Names the job, and gives it its share (rule D4): the backend is one slot, and each parallel worker another. */
export function configureJob(work: Work, tag: string): Step {
  return applySettings(getJobSettings(work, tag));
}

/** Whether the statement can return a setting to the server's default, which is not the job's. */
export function resetsSettings({ words }: ScriptStatement): boolean {
  const [verb] = words;
  return (
    verb === "reset" || verb === "discard" || (verb === "set" && /^(default|local)$/.test(words.at(-1) ?? ""))
  );
}

/** Sets again each of the job's settings that the script has reset. */
export function restoreSettings(work: Work, tag: string): Step {
  return {
    text: `SELECT pg_catalog.set_config(name, value, false)
      FROM pg_catalog.json_each_text($1) JOIN pg_catalog.pg_settings ON name = key WHERE source <> 'session'`,
    values: [JSON.stringify({ ...SESSION_SETTINGS, ...getJobSettings(work, tag) })],
  };
}

function getJobSettings({ slots }: Work, tag: string): Settings {
  const workerCount = String(Math.min(slots.job - 1, MAX_PARALLEL_WORKERS));
  return {
    application_name: tag,
    max_parallel_workers_per_gather: workerCount,
    max_parallel_maintenance_workers: workerCount,
  };
}

function applySettings(settings: Settings): Step {
  const calls = Object.keys(settings).map(
    (name, index) => `pg_catalog.set_config('${name}', $${index + 1}, false)`,
  );
  return { text: `SELECT ${calls.join()}`, values: Object.values(settings) };
}
