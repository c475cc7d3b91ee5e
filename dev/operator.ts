import { fileURLToPath } from "node:url";
import { freePort, type Process, startProcess, type StartOptions } from "./process.js";

/** The built program, as users get it. */
export const FAIRSLOT = fileURLToPath(new URL("../dist/operator/cli/main.js", import.meta.url));

export interface OperatorLaunch extends StartOptions {
  kubeconfig: string;
  dataDir: string;
  args?: string[];
  /** Left out: a free one. */
  port?: number;
  /** The path of another build's CLI. Default: this checkout's. */
  program?: string;
  /** A command that runs the operator, such as `nsenter` with its flags. */
  wrapper?: string[];
}

export interface OperatorProcess extends Process {
  url: string;
  /** What /readyz says: starting, standby, leading or stopping. Rejects while nothing listens. */
  phase(): Promise<string>;
  untilLeading(): Promise<void>;
}

export async function launchOperator(launch: OperatorLaunch): Promise<OperatorProcess> {
  const {
    kubeconfig,
    dataDir,
    args = [],
    port = await freePort(),
    program = FAIRSLOT,
    wrapper = [],
    ...options
  } = launch;
  const listen = `127.0.0.1:${port}`;
  const command = [
    program,
    "operator",
    "--kubeconfig",
    kubeconfig,
    "--data-dir",
    dataDir,
    "--listen",
    listen,
  ];
  const [executable = "", ...executableArgs] = [...wrapper, process.execPath, ...command, ...args];
  const operator = startProcess(executable, executableArgs, options);
  const url = `http://${listen}`;
  const phase = async (): Promise<string> => (await (await fetch(`${url}/readyz`)).text()).trim();
  const untilLeading = (): Promise<void> => operator.waitUntil(async () => (await phase()) === "leading");
  return { ...operator, url, phase, untilLeading };
}

/** Resolves once it admits jobs. */
export async function startOperator(launch: OperatorLaunch): Promise<OperatorProcess> {
  const operator = await launchOperator(launch);
  await operator.untilLeading();
  return operator;
}
