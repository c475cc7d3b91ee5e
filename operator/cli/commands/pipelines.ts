import { Command, InvalidArgumentError, Option } from "commander";
import {
  COMPRESSIONS,
  DATE_ORDERS,
  DECIMAL_MARKS,
  type ExtractSpec,
  FILE_FORMATS,
  type LoadSpec,
} from "../../../src/pipelines/spec.js";
import {
  collect,
  connected,
  type ConnectionFlags,
  type LocationFlags,
  parseCount,
  parseTimeSpan,
  withConnectionFlags,
  withEngineFlags,
} from "../flags.js";

export interface JobFlags extends ConnectionFlags, LocationFlags {
  batch?: boolean;
  dryRun?: boolean;
  timeout?: number;
  jobId?: string;
  label?: string[];
  async?: boolean;
}

export interface DestinationFlags extends JobFlags {
  replace?: boolean;
  appendTable?: boolean;
  ifEmpty?: boolean;
  /** False under --no-create. */
  create: boolean;
}

export type LoadFlags = DestinationFlags &
  Omit<LoadSpec, "sourceUris" | "destinationTable" | "schema"> & { schema?: string };
export type ExtractFlags = JobFlags & Omit<ExtractSpec, "sourceTable" | "destinationUri">;

/** In any letter case. */
function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((text) => {
    const chosen = text.toUpperCase().replace(/^(NDJSON|JSONL?)$/, "NEWLINE_DELIMITED_JSON");
    if (!choices.includes(chosen))
      throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
    return chosen;
  });
}

const delimiter = (): Option =>
  new Option("-F, --field-delimiter <character>", "CSV: what separates fields; tab for a tab").argParser(
    (text) => (["tab", "\\t"].includes(text) ? "\t" : text),
  );

function withJobFlags(command: Command): Command {
  command
    .option("--batch", "run at batch priority")
    .option("--dry-run", "check it, and write nothing")
    .option("--timeout <time>", "stop the job once it has run for this long", parseTimeSpan)
    .option("--job-id <name>", "the job's name; one that is taken is refused")
    .option("--label <key=value>", "a label for the job (repeatable)", collect)
    .option("--async", "print the job's name, and do not wait");
  return withConnectionFlags(withEngineFlags(command, "the Engine (default: the project's)"));
}

const withDestinationFlags = (command: Command): Command =>
  withJobFlags(
    command
      .option("--replace", "replace the table's rows and columns")
      .option("--no-create", "fail if the table does not exist"),
  );

export function loadCommand(): Command {
  const command = new Command("load")
    .summary("Load files into a table")
    .description(
      "Load CSV, JSON or Parquet files, plain or gzip, into a table, all or nothing. Rows are added to those that it has.",
    )
    .argument("<table>")
    .argument("<file...>", "a path, or s3://BUCKET/KEY with at most one *")
    .addOption(new Option("--if-empty", "fail if the table has rows").conflicts("replace"))
    .addOption(choice("--source-format <format>", "left out: by the extension", FILE_FORMATS))
    .option("--schema <name:type,...>", "the columns of a new table")
    .addOption(delimiter())
    .option("--quote <character>", `CSV: what encloses a value; '' for nothing (default: ")`)
    .option(
      "--skip-leading-rows <lines>",
      "CSV: the lines before the first row; the last is the header",
      parseCount,
    )
    .option("--encoding <name>", "CSV, JSON: windows-1252, say (default: by the BOM, else utf-8)")
    .addOption(choice("--date-order <order>", "how to read 01/02/2027", DATE_ORDERS))
    .addOption(choice("--decimal-mark <mark>", "how to read 1,234 and 1.234", DECIMAL_MARKS))
    .option("--two-digit-year-start <year>", "1950 reads 50 as 1950, and 49 as 2049", parseCount)
    .option("--no-escape-formulas", "CSV: keep the ' that an extract puts before a formula")
    .addOption(new Option("--autodetect").hideHelp());
  return withDestinationFlags(command).action(async (table: string, files: string[], flags: LoadFlags) => {
    const { load } = await import("../pipelines/load.js");
    await connected(flags, (session) => load(session, table, files, flags));
  });
}

export function cpCommand(): Command {
  const command = new Command("cp")
    .description("Copy a table to one that is new or empty")
    .argument("<source>")
    .argument("<destination>")
    .addOption(new Option("-a, --append-table", "add to the destination's rows").conflicts("replace"));
  return withDestinationFlags(command).action(
    async (source: string, table: string, flags: DestinationFlags) => {
      const { copy } = await import("../pipelines/job.js");
      await connected(flags, (session) => copy(session, source, table, flags));
    },
  );
}

export function extractCommand(): Command {
  const command = new Command("extract")
    .description("Write a table to a CSV, JSON or Parquet file, all or nothing")
    .argument("<table>")
    .argument("<file>", "a path, or s3://BUCKET/KEY")
    .addOption(choice("--destination-format <format>", "left out: by the extension", FILE_FORMATS))
    .addOption(delimiter())
    .addOption(choice("--compression <type>", "left out: GZIP for a name that ends in .gz", COMPRESSIONS))
    .option("--no-print-header", "CSV: leave out the columns' names")
    .option("--no-escape-formulas", "CSV: put no ' before a text that a spreadsheet would run");
  return withJobFlags(command).action(async (table: string, file: string, flags: ExtractFlags) => {
    const { extract } = await import("../pipelines/extract.js");
    await connected(flags, (session) => extract(session, table, file, flags));
  });
}
