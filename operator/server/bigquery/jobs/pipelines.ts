import { z } from "zod";
import { Refusal } from "../../../../src/jobs/errors.js";
import { WRITE_DISPOSITIONS } from "../../../../src/jobs/spec.js";
import {
  COMPRESSIONS,
  CREATE_DISPOSITIONS,
  FILE_FORMATS,
  type PipelineSpec,
} from "../../../../src/pipelines/spec.js";
import { count, flag, only, read } from "../fields.js";
import { parameterType, type Place, tableNameOf, tableReference } from "./request.js";

const uri = z.string().startsWith("s3://", "is supported only as s3://BUCKET/KEY, in the Engine's storage");
const format = z.enum(FILE_FORMATS, `is supported only as ${FILE_FORMATS.join(", ")}`).optional();
const fieldDelimiter = z
  .string()
  .transform((text) => (text === "\\t" ? "\t" : text))
  .optional();
const one = <Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).length(1, "is supported only with one item").optional();

const destination = {
  destinationTable: tableReference,
  createDisposition: z.enum(CREATE_DISPOSITIONS).optional(),
  writeDisposition: z.enum(WRITE_DISPOSITIONS).optional(),
};

const load = z.strictObject({
  ...destination,
  sourceUris: z.array(uri),
  sourceFormat: format,
  schema: z
    .strictObject({
      fields: z.array(z.strictObject({ name: z.string(), type: parameterType, mode: only("NULLABLE") })),
    })
    .optional(),
  fieldDelimiter,
  quote: z.string().optional(),
  skipLeadingRows: count.optional(),
  encoding: z.string().optional(),
  // These two only permit what is always done.
  autodetect: flag.optional(),
  allowQuotedNewlines: flag.optional(),
});

const copy = z.strictObject({
  ...destination,
  sourceTable: tableReference.optional(),
  sourceTables: one(tableReference),
  operationType: only("COPY"),
});

const extract = z.strictObject({
  sourceTable: tableReference,
  destinationUri: uri.optional(),
  destinationUris: one(uri),
  destinationFormat: format,
  fieldDelimiter,
  printHeader: flag.optional(),
  compression: z.enum(COMPRESSIONS, `is supported only as ${COMPRESSIONS.join(", ")}`).optional(),
});

const body = z.object({
  configuration: z.object({
    query: z.unknown().optional(),
    load: load.optional(),
    copy: copy.optional(),
    extract: extract.optional(),
  }),
});

function either<Value>(field: string, single: Value | undefined, list: Value[] = []): Value {
  const [value, other] = single === undefined ? list : [single, ...list];
  if (value === undefined || other !== undefined)
    throw new Refusal("invalid", `Set one of ${field} and ${field}s.`);
  return value;
}

export function pipelineSpecOf(place: Place, configuration: object): PipelineSpec {
  const { query, load, copy, extract } = read(body, { configuration }).configuration;
  if ([query, load, copy, extract].filter(Boolean).length !== 1)
    throw new Refusal("invalid", "configuration needs exactly one of query, load, copy and extract.");
  const nameOf = (table: z.output<typeof tableReference>): string => tableNameOf(place, table);
  return {
    load: load && {
      sourceUris: load.sourceUris,
      destinationTable: nameOf(load.destinationTable),
      createDisposition: load.createDisposition,
      writeDisposition: load.writeDisposition,
      sourceFormat: load.sourceFormat,
      schema: load.schema?.fields.map(({ name, type }) => ({ name, type })),
      fieldDelimiter: load.fieldDelimiter,
      quote: load.quote,
      skipLeadingRows: load.skipLeadingRows,
      encoding: load.encoding,
    },
    copy: copy && {
      sourceTable: nameOf(either("sourceTable", copy.sourceTable, copy.sourceTables)),
      destinationTable: nameOf(copy.destinationTable),
      createDisposition: copy.createDisposition,
      writeDisposition: copy.writeDisposition,
    },
    extract: extract && {
      sourceTable: nameOf(extract.sourceTable),
      destinationUri: either("destinationUri", extract.destinationUri, extract.destinationUris),
      destinationFormat: extract.destinationFormat,
      fieldDelimiter: extract.fieldDelimiter,
      compression: extract.compression,
      printHeader: extract.printHeader,
    },
  };
}
