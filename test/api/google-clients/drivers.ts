import { hash } from "node:crypto";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../../dev/process.js";
import { installOnce, onPath } from "../../../dev/programs.js";

function requireProgram(name: string): string {
  const path = onPath(name);
  if (!path) throw new Error(`The tests of Google's clients need ${name} on the PATH.`);
  return path;
}

/** For each language: the files that determine its installation, how to install it in `cwd`, the variables that
 * make it trust a CA, and its command. */
const DRIVERS = {
  python: {
    inputs: ["requirements.txt"],
    async install(cwd) {
      await run(requireProgram("python3"), ["-m", "venv", "venv"], { cwd });
      await run(join(cwd, "venv/bin/pip"), ["install", "--requirement=requirements.txt"], { cwd });
    },
    trustCa: (caFile) => ({ REQUESTS_CA_BUNDLE: caFile }),
    getCommand: (prefix, source) => [join(prefix, "venv/bin/python"), join(source, "client.py")],
  },
  go: {
    inputs: ["go.mod", "main.go"],
    install: (cwd) => run(requireProgram("go"), ["build", "-mod=mod", "-o=client"], { cwd }),
    trustCa: (caFile) => ({ SSL_CERT_FILE: caFile }),
    getCommand: (prefix) => [join(prefix, "client")],
  },
  java: {
    inputs: ["pom.xml"],
    install: (cwd) => run(requireProgram("mvn"), ["--batch-mode", "dependency:copy-dependencies"], { cwd }),
    async trustCa(caFile) {
      const [store, password] = [`${caFile}.p12`, "changeit"];
      await run(requireProgram("keytool"), [
        "-importcert",
        "-noprompt",
        "-file",
        caFile,
        "-keystore",
        store,
        "-storepass",
        password,
      ]);
      return {
        JDK_JAVA_OPTIONS: `-Djavax.net.ssl.trustStore=${store} -Djavax.net.ssl.trustStorePassword=${password}`,
      };
    },
    getCommand: (prefix, source) => [
      requireProgram("java"),
      "-XX:TieredStopAtLevel=1",
      `--class-path=${join(prefix, "target/dependency/*")}`,
      join(source, "Client.java"),
    ],
  },
};

/** Installs Google's client for `language` in the programs cache. Returns a function that runs its driver. */
export async function installDriver(language: keyof typeof DRIVERS) {
  const { inputs, install, trustCa, getCommand } = DRIVERS[language];
  const source = join(import.meta.dirname, language);
  const contents = await Promise.all(inputs.map((name) => readFile(join(source, name))));
  const digest = hash("sha256", Buffer.concat(contents)).slice(0, 8);
  const prefix = await installOnce(`bigquery-${language}-${digest}`, process.env, async (directory) => {
    await cp(source, directory, { recursive: true });
    await install(directory);
  });
  const [command, ...args] = getCommand(prefix, source);
  // With explicit credentials, NO_GCE_CHECK and no other variables, a client connects only to ENDPOINT.
  return async (variables: Record<"ENDPOINT" | "PROJECT" | "TOKEN", string>, caFile: string) => {
    const env = { ...variables, ...(await trustCa(caFile)), NO_GCE_CHECK: "True", PATH: process.env.PATH };
    return JSON.parse(await run(command, args, { env }));
  };
}
