import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import type { Credentials } from "../src/engines/engine.js";
import type { PostgresSettings } from "../src/engines/postgres/settings.js";
import { freePort, startProcess } from "./process.js";
import { pgBouncerProgram } from "./programs.js";

export interface PgBouncer {
  /** For a PostgresEngine. */
  readonly settings: PostgresSettings;
  stop(): Promise<void>;
}

const NOBODY = 65534;
const HOST = "127.0.0.1";

/** Starts PgBouncer on loopback for one login. `config` holds lines of its [pgbouncer] section. */
export async function startPgBouncer(
  server: PostgresSettings,
  { username, password = "" }: Credentials,
  config: Record<string, string | number> = {},
): Promise<PgBouncer> {
  const directory = await mkdtemp(join(tmpdir(), "fairslot-pgbouncer-"));
  await chmod(directory, 0o755);
  const port = await freePort();
  const lines = Object.entries({
    listen_addr: HOST,
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "scram-sha-256",
    auth_file: "users",
    ...config,
  }).map(([name, value]) => `${name} = ${value}`);
  const sections = ["[databases]", `* = host=${server.host} port=${server.port}`, "[pgbouncer]", ...lines];
  await writeFile(join(directory, "users"), `"${username}" "${password}"\n`);
  await writeFile(join(directory, "pgbouncer.ini"), `${sections.join("\n")}\n`);

  const { path, env } = await pgBouncerProgram();
  // PgBouncer refuses to run as root.
  const owner = userInfo().uid === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const pooler = startProcess(path, ["pgbouncer.ini"], { ...owner, cwd: directory, env });
  await pooler.waitUntil(() => pooler.output().includes("process up"));
  return {
    settings: { host: HOST, port, database: server.database, sslMode: "disable" },
    async stop() {
      await pooler.stop("SIGKILL");
      await rm(directory, { recursive: true });
    },
  };
}
