import { isIP } from "node:net";
import { Command, InvalidArgumentError, Option } from "commander";
import type { OperatorOptions } from "../../operator.js";
import type { Listen } from "../../server/server.js";
import { parseCount } from "../flags.js";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error"];

export function operatorCommand(): Command {
  return new Command("operator")
    .description("Run the operator")
    .option("--kubeconfig <file>", "left out: $KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount")
    .option("--context <name>", "the kubeconfig's context")
    .requiredOption("--data-dir <dir>", "where DuckDB's databases, history and results are kept")
    .addOption(
      new Option(
        "--listen <host:port>",
        "for health, metrics, the API and the console; :8080 is every IPv4 and IPv6 address",
      )
        .argParser(parseListen)
        .default(parseListen("127.0.0.1:8080"), "127.0.0.1:8080"),
    )
    .option("--tls-cert-file <file>", "serve HTTPS with this certificate chain, read again when it changes")
    .option("--tls-key-file <file>", "that certificate's private key")
    .option(
      "--tls-ca-file <file>",
      "that certificate's CA, if the file exists, with which a standby verifies the leader",
    )
    .option(
      "--tls-self-signed <hosts>",
      "serve HTTPS for these comma-separated hosts, with a certificate that the operator issues and keeps in a Secret",
      parseHosts,
    )
    .option("--advertise-host <host>", "where a standby reaches this replica (default: the host of --listen)")
    .option("--leader-elect", "admit jobs only while holding the Lease named fairslot", false)
    .option(
      "--leader-elect-namespace <name>",
      "the namespace of the Lease and of that Secret (default: the context's or the pod's)",
    )
    .option("--shutdown-grace <seconds>", "how long running jobs may go on after SIGTERM", parseCount, 25)
    .option(
      "--default-ttl <seconds>",
      "how long a finished job with a generated name stays",
      parseCount,
      3600,
    )
    .option("--history-days <days>", "how long history keeps a job", parseCount, 180)
    .addOption(
      new Option("--log-level <level>", "the least that is logged").choices(LOG_LEVELS).default("info"),
    )
    .action(run);
}

async function run(options: OperatorOptions & { logLevel: string }): Promise<void> {
  const stopping = new AbortController();
  // A second signal ends the process at once, which is as safe as any crash.
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());
  // V8 would let garbage grow to several times the queue's size, in memory that the workers share.
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=25");
  const [{ pino }, { runOperator }] = await Promise.all([import("pino"), import("../../operator.js")]);
  const log = pino({
    level: options.logLevel,
    base: undefined,
    formatters: { level: (level) => ({ level }) },
  });
  try {
    await runOperator(options, log, stopping.signal);
  } catch (error) {
    log.fatal({ err: error }, "The operator cannot go on");
    process.exit(1);
  }
  // Jobs that were left for the next operator may still hold timers.
  process.exit(0);
}

function parseHosts(text: string): string[] {
  const hosts = text.split(",");
  const invalidHost = hosts.find((host) => !isIP(host) && !/^(\*\.)?[-a-z0-9]+(\.[-a-z0-9]+)*$/.test(host));
  if (invalidHost === undefined) return hosts;
  throw new InvalidArgumentError(`"${invalidHost}" is neither a lower-case DNS name nor an IP address.`);
}

function parseListen(text: string): Listen {
  const [, host, port] = /^\[?([^[\]]*?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (host === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError("Give a host and a port, such as 127.0.0.1:8080.");
  }
  return { host, port: Number(port) };
}
