import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { machine, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { lock } from "proper-lockfile";
import { unpackDebian } from "./debian.js";
import { ENVTEST_INDEX, ENVTEST_VERSION, installEnvtest } from "./envtest.js";
import { run } from "./process.js";

/** Each file of dev/environments/, with the programs that it gives. */
const ENVIRONMENTS = {
  kubernetes: ["kube-apiserver", "kube-controller-manager", "kubectl", "etcd"],
  helm: ["helm"],
  postgresql: ["postgres", "initdb", "pg_ctl", "psql", "pgbench"],
  trino: ["trino-server", "java"],
  seaweedfs: ["weed"],
} as const;

export type Environment = keyof typeof ENVIRONMENTS;
export type Program = (typeof ENVIRONMENTS)[Environment][number];

type Variables = NodeJS.ProcessEnv;

/** The path of a program, which is installed on first use. */
export async function program(name: Program, env: Variables = process.env): Promise<string> {
  const home = (Object.keys(ENVIRONMENTS) as Environment[]).find((key) =>
    ENVIRONMENTS[key].some((candidate) => candidate === name),
  );
  const folders = await foldersOf(home as Environment, env);
  const path = lookUp(name, folders);
  if (path) return path;
  throw new Error(
    `${name} is needed, and is not in ${folders.join(delimiter)}. ` +
      "Put it there or, on Linux x64, put micromamba on the PATH and leave KUBEBUILDER_ASSETS unset.",
  );
}

/** From the PATH, else from Debian: conda-forge's Prometheus comes without promtool. */
export async function prometheusProgram(
  name: "prometheus" | "promtool",
  env: Variables = process.env,
): Promise<string> {
  const installed = lookUp(name, searchPath(env));
  if (installed) return installed;
  if (!lookUp("apt-get", searchPath(env))) throw new Error(`${name} is needed. Put it on the PATH.`);
  const prefix = await installOnce("debian-prometheus", env, (folder) =>
    unpackDebian(folder, ["prometheus", "promtool"]),
  );
  return join(prefix, "usr", "bin", name);
}

/** From the PATH, else from Debian with the libraries that it links: conda-forge has no PgBouncer. */
export async function pgBouncerProgram(
  env: Variables = process.env,
): Promise<{ path: string; env: Variables }> {
  const installed = lookUp("pgbouncer", searchPath(env));
  if (installed) return { path: installed, env };
  if (!lookUp("apt-get", searchPath(env))) throw new Error("pgbouncer is needed. Put it on the PATH.");
  // The libraries' packages have other names in later releases of Debian and Ubuntu.
  const packages = ["pgbouncer", "libc-ares2", "libcares2", "libevent-2.1-7", "libevent-2.1-7t64"];
  const prefix = await installOnce("debian-pgbouncer", env, (directory) => unpackDebian(directory, packages));
  const libraryPath = join(prefix, "usr", "lib", `${machine()}-linux-gnu`);
  return { path: join(prefix, "usr", "sbin", "pgbouncer"), env: { ...env, LD_LIBRARY_PATH: libraryPath } };
}

/** The prefix of a pinned conda-forge environment, which is installed on first use. */
export async function environment(name: Environment, env: Variables = process.env): Promise<string> {
  const micromamba = findMicromamba(env);
  if (!micromamba)
    throw new Error(`${name} comes from conda-forge, which takes Linux x64 and micromamba on the PATH.`);
  const file = fileURLToPath(new URL(`environments/${name}.yaml`, import.meta.url));
  const digest = createHash("sha256")
    .update(await readFile(file))
    .digest("hex");
  return installOnce(`${name}-${digest.slice(0, 8)}`, env, (prefix) =>
    run(micromamba, ["create", "--yes", "--quiet", "--prefix", prefix, "--file", file], { env }),
  );
}

async function foldersOf(name: Environment, env: Variables): Promise<string[]> {
  const controlPlane = name === "kubernetes";
  if (controlPlane && env.KUBEBUILDER_ASSETS) return [env.KUBEBUILDER_ASSETS];
  if (findMicromamba(env)) return [join(await environment(name, env), "bin")];
  if (!controlPlane) return searchPath(env);
  const prefix = await installOnce(`envtest-${ENVTEST_VERSION}`, env, (folder) =>
    installEnvtest(folder, env.FAIRSLOT_ENVTEST_INDEX ?? ENVTEST_INDEX),
  );
  return [join(prefix, "bin"), ...searchPath(env)];
}

function findMicromamba(env: Variables): string | undefined {
  const supported = process.platform === "linux" && process.arch === "x64";
  return supported ? lookUp("micromamba", searchPath(env)) : undefined;
}

export function onPath(name: string): string | undefined {
  return lookUp(name, searchPath(process.env));
}

export function searchPath(env: Variables): string[] {
  return env.PATH?.split(delimiter).filter(Boolean) ?? [];
}

export function lookUp(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Installs in place under a lock, because a conda environment cannot be moved once it is made. */
export async function installOnce(
  name: string,
  env: Variables,
  install: (prefix: string) => Promise<unknown>,
): Promise<string> {
  const prefix = join(await cacheFolder(env), name);
  const marker = join(prefix, ".installed");
  if (existsSync(marker)) return prefix;

  return underLock(name, env, async () => {
    if (existsSync(marker)) return prefix;
    process.stderr.write(`Installing ${prefix}\n`);
    await rm(prefix, { recursive: true, force: true });
    await install(prefix);
    await writeFile(marker, "");
    return prefix;
  });
}

/** Runs `work` while no other process does under that name. */
export async function underLock<Result>(
  name: string,
  env: Variables,
  work: () => Promise<Result>,
): Promise<Result> {
  const retries = { retries: 3600, factor: 1, minTimeout: 250 };
  const release = await lock(join(await cacheFolder(env), name), { realpath: false, stale: 60_000, retries });
  try {
    return await work();
  } finally {
    await release();
  }
}

/** Not under the home folder: PostgreSQL refuses to run as root, and no other user can read root's. */
async function cacheFolder(env: Variables): Promise<string> {
  const { uid } = userInfo();
  const folder = env.FAIRSLOT_CACHE ?? `/var/tmp/fairslot-programs-${uid}`;
  await mkdir(folder, { recursive: true, mode: 0o755 });
  if ((await stat(folder)).uid !== uid) {
    throw new Error(`${folder} belongs to another user. Set FAIRSLOT_CACHE to a folder of your own.`);
  }
  return folder;
}
