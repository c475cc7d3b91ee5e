import type { RecordedJobType } from "../history/record.js";
import { Refusal } from "../jobs/errors.js";
import type { ParameterType, WriteDisposition } from "../jobs/spec.js";
import type { Key } from "../scheduler/verdicts.js";
import type { Statement } from "../sql/statement.js";

export const FILE_FORMATS = ["CSV", "NEWLINE_DELIMITED_JSON", "PARQUET"] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

export const CREATE_DISPOSITIONS = ["CREATE_IF_NEEDED", "CREATE_NEVER"] as const;
export const DATE_ORDERS = ["DMY", "MDY"] as const;
export const COMPRESSIONS = ["NONE", "GZIP"] as const;
export const DECIMAL_MARKS = ["POINT", "COMMA"] as const;

/** The scheduler's key for jobs that need their project's keys to the storage. */
export const STORAGE: Key = { kind: "storage", id: "" };

export const MAX_SOURCE_FILES = 1000;
export const tooManyFiles = (): Refusal =>
  new Refusal(
    "invalid",
    `One job may load ${MAX_SOURCE_FILES} files, and these are more. Load them with several jobs.`,
  );

/** A bucket's name holds nothing that could make it a host, a port or an ARN. */
export const S3_URI = /^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/(.+)$/;
/** The id under which a file was uploaded, and its name for messages. */
export const UPLOAD_URI = /^upload:\/\/([-0-9a-f]{36})\/(.+)$/;

export interface Destination {
  destinationTable: string;
  /** Left out: CREATE_IF_NEEDED. */
  createDisposition?: (typeof CREATE_DISPOSITIONS)[number];
  writeDisposition?: WriteDisposition;
}

export interface LoadSpec extends Destination {
  sourceUris: string[];
  sourceFormat?: FileFormat;
  schema?: { name: string; type: ParameterType }[];
  fieldDelimiter?: string;
  /** Empty: no value is quoted. Default: a double quote. */
  quote?: string;
  skipLeadingRows?: number;
  encoding?: string;
  dateOrder?: (typeof DATE_ORDERS)[number];
  decimalMark?: (typeof DECIMAL_MARKS)[number];
  /** The first of the hundred years that a two-digit year stands for. */
  twoDigitYearStart?: number;
  escapeFormulas?: boolean;
}

export interface CopySpec extends Destination {
  sourceTable: string;
}

export interface ExtractSpec {
  sourceTable: string;
  /** Left out: the operator keeps the file for download. */
  destinationUri?: string;
  destinationFormat?: FileFormat;
  fieldDelimiter?: string;
  compression?: (typeof COMPRESSIONS)[number];
  printHeader?: boolean;
  escapeFormulas?: boolean;
}

/** A job has at most one of these, in place of a query. */
export interface PipelineSpec {
  load?: LoadSpec;
  copy?: CopySpec;
  extract?: ExtractSpec;
}

const EXTENSIONS: Partial<Record<string, FileFormat>> = {
  csv: "CSV",
  tsv: "CSV",
  txt: "CSV",
  json: "NEWLINE_DELIMITED_JSON",
  jsonl: "NEWLINE_DELIMITED_JSON",
  ndjson: "NEWLINE_DELIMITED_JSON",
  parquet: "PARQUET",
};

const GZIP_EXTENSION = /\.gz(?:ip)?$/i;

const getExtension = (fileName: string): string =>
  /\.(\w+)$/.exec(fileName.replace(GZIP_EXTENSION, ""))?.[1]?.toLowerCase() ?? "";

export function formatOf(fileName: string): FileFormat | undefined {
  return EXTENSIONS[getExtension(fileName)];
}

/** Whether the name says that a file has a compression or a format that we neither read nor write. */
export const isForeign = (fileName: string): boolean =>
  /^(?:zip|tar|tgz|bz2|xz|zst|xlsx?|ods|avro|orc)$/.test(getExtension(fileName));

/** Fills in the fields that `fileName` implies. Throws if the file could not be what its name says. */
export function resolveExtract(extract: ExtractSpec, fileName = extract.destinationUri ?? ""): ExtractSpec {
  if (fileName.endsWith("/")) throw new Refusal("invalid", `${fileName} is a folder. Add the file's name.`);
  const hasGzipName = GZIP_EXTENSION.test(fileName);
  const {
    destinationFormat = formatOf(fileName),
    compression = hasGzipName ? "GZIP" : undefined,
    fieldDelimiter = getExtension(fileName) === "tsv" ? "\t" : undefined,
  } = extract;
  if (isForeign(fileName) || (hasGzipName && (compression !== "GZIP" || destinationFormat === "PARQUET")))
    throw new Refusal(
      "invalid",
      `${fileName} cannot be written: an extract is CSV or JSON, plain or gzip, or Parquet. Name it .csv, .csv.gz, .jsonl, .jsonl.gz or .parquet.`,
    );
  return { ...extract, destinationFormat, compression, fieldDelimiter };
}

export function kindOf({ load, copy, extract }: PipelineSpec): RecordedJobType {
  if (load) return "LOAD";
  if (copy) return "COPY";
  return extract ? "EXTRACT" : "QUERY";
}

/** Undefined for a query, which takes the classifier. */
export function pipelineStatement(spec: PipelineSpec): Statement | undefined {
  const type = kindOf(spec);
  if (type === "QUERY") return undefined;
  const { load, copy, extract } = spec;
  const uris = load?.sourceUris ?? [extract?.destinationUri ?? ""];
  const storage = uris.some((uri) => S3_URI.test(uri));
  const source = (copy ?? extract)?.sourceTable;
  return {
    type,
    read: false,
    table: (load ?? copy)?.destinationTable,
    ...(source && { sources: [source] }),
    ...(storage && { storage }),
  };
}
