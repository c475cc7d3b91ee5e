import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { Refusal } from "../../../../src/jobs/errors.js";
import { schemaOf } from "../columns.js";
import { NO_PARAMETERS, parameters, read } from "../fields.js";
import { type Call, datasetOf, PROJECT, refuseIf, type Routes } from "../route.js";
import { createRowsBody, PAGING } from "../rows.js";
import { isView } from "./dialects.js";
import type { TableReader } from "./reader.js";
import { insertAllBody, Streamer } from "./streamer.js";
import { Table } from "./table.js";
import type { Turns } from "./turns.js";

export const INSERT_ALL = "tabledataservice.insertall";

const TABLE = `${PROJECT}/datasets/:dataset/tables/:table`;
/** Above the quota's default, so that a policy has room to raise it. */
const MAX_INSERT_BYTES = 16 * 2 ** 20;

type TableCall = Call<"dataset" | "table">;

/** No view hides a field: a table has only its basic ones. */
export const tableParameters = parameters({
  view: z.enum(["TABLE_METADATA_VIEW_UNSPECIFIED", "BASIC", "STORAGE_STATS", "FULL"]).optional(),
});
const listParameters = parameters({ ...PAGING, selectedFields: z.string().optional() });

/** Whoever may run SQL in a project may do all of this anyway (rule S4). */
async function authorize(request: FastifyRequest): Promise<void> {
  const { project, dataset, table } = request.params as TableCall["params"];
  request.resource = `projects/${project}/datasets/${dataset}/tables/${table}`;
  await request.caller.require("create", "queryjobs", project);
}

/** These calls have no location, so a dataset may be `ENGINE:SCHEMA`. */
function tableOf({ leader, params: { project, dataset, table } }: TableCall): Table {
  const { engine, schema } = datasetOf(dataset);
  if (`${dataset}${table}`.includes("\0"))
    throw new Refusal("invalid", "A table's name cannot hold a NUL character.");
  return new Table(leader, { project, engine, schema, table });
}

export function tableRoutes(turns: Turns, reader: TableReader): Routes {
  const streamer = new Streamer(turns);

  async function get(call: TableCall): Promise<object> {
    read(tableParameters, call.query);
    const table = tableOf(call);
    const [columns, view] = await turns.take(
      table,
      async () => [await table.columns(), await isView(table)] as const,
    );
    const { project: projectId, dataset: datasetId, table: tableId } = call.params;
    return {
      kind: "bigquery#table",
      id: `${projectId}:${datasetId}.${tableId}`,
      tableReference: { projectId, datasetId, tableId },
      location: table.engine,
      type: view ? "VIEW" : "TABLE",
      schema: schemaOf(columns),
    };
  }

  async function list(call: TableCall, reply: FastifyReply): Promise<object> {
    const { selectedFields, ...paging } = read(listParameters, call.query);
    const page = await reader.readPage(
      reply,
      tableOf(call),
      paging,
      selectedFields ? selectedFields.split(",") : [],
    );
    return createRowsBody(reply, { kind: "bigquery#tableDataList", totalRows: String(page.totalRows) }, page);
  }

  async function insertAll(call: TableCall): Promise<object> {
    read(NO_PARAMETERS, call.query);
    const errors = await streamer.insert(
      call.leader,
      tableOf(call),
      read(insertAllBody, call.body),
      call.bodyBytes ?? 0,
    );
    return {
      kind: "bigquery#tableDataInsertAllResponse",
      insertErrors: errors.length > 0 ? errors : undefined,
    };
  }

  /** Refuses a body that is declared too large before it is read. */
  async function checkInsert(request: FastifyRequest): Promise<void> {
    await authorize(request);
    const { project } = request.params as TableCall["params"];
    const declaredBytes = Number(request.headers["content-length"] ?? 0);
    refuseIf(request.leader.quotas.check({ project }, { insertAllBytes: declaredBytes }));
  }

  return {
    "tableservice.get": ["GET", TABLE, get, { onRequest: authorize }],
    "tabledataservice.list": ["GET", `${TABLE}/data`, list, { onRequest: authorize }],
    [INSERT_ALL]: [
      "POST",
      `${TABLE}/insertAll`,
      insertAll,
      { onRequest: checkInsert, bodyLimit: MAX_INSERT_BYTES },
    ],
  };
}
