import { type DuckDBPreparedStatement, ResultReturnType, StatementType } from "@duckdb/node-api";
import { Refusal } from "../../../jobs/errors.js";
import type { Done } from "../../engine.js";
import { strayRollback } from "../../server/script.js";
import { destinationOf, intoDestinationSql } from "./destination.js";
import { isConflict, textOf } from "./errors.js";
import { markSql } from "./markers.js";
import { controlsTransactions, splitScript } from "./script.js";
import type { Session } from "./session.js";

/** It gives no rows, so it needs neither a prepared statement nor a stream, which cost as much again. */
const PLAIN_DML = /^\s*(insert|update|delete)\s(?!.*\breturning\b)/is;

/** The job lost a race for a row or a table, and has been rolled back whole. */
export class Conflict extends Error {}

export async function write(session: Session, token: string): Promise<Done> {
  const { connection, task } = session;
  const { query, parameters = [] } = task.spec;
  const { count } = await connection.extractStatements(query);
  const destination = destinationOf(task.spec, count);
  const plain = !destination && count === 1 && parameters.length === 0 && PLAIN_DML.test(query);
  if (!plain && !destination && (await controlsTransactions(connection, query)))
    return writeUnmanaged(session, token);
  try {
    await connection.run(`BEGIN; ${markSql(token, "committed")}`);
    session.checkStopped();
    const affectedRows = plain
      ? (await connection.run(query)).rowsChanged
      : await runScript(session, destination ? await intoDestinationSql(session, destination) : query);
    const done = finish(session, affectedRows);
    await connection.run("COMMIT");
    return done;
  } catch (error) {
    throw isConflict(error) ? new Conflict(textOf(error)) : error;
  }
}

/** The first marker is committed ahead of the script, so that no part of it is ever repeated. */
async function writeUnmanaged(session: Session, token: string): Promise<Done> {
  const { connection } = session;
  const stray = strayRollback(await splitScript(connection, session.task.spec.query));
  if (stray) throw new Refusal(stray.error.reason, stray.error.message);
  await connection.run(markSql(token, "started"));
  session.commitsInParts = true;
  const done = finish(session, await runScript(session, session.task.spec.query));
  await connection.run("BEGIN").catch(() => {
    throw new Refusal(
      "invalidQuery",
      "The script left a transaction open, which was rolled back. End it with COMMIT.",
    );
  });
  // The script has taken effect, whether or not this can be recorded.
  await connection.run(`${markSql(token, "committed")}; COMMIT`).catch(() => undefined);
  return done;
}

function finish(session: Session, affectedRows: number | undefined): Done {
  session.checkStopped();
  session.seal();
  const statistics = affectedRows === undefined ? {} : { affectedRows };
  return session.sink?.finish(statistics) ?? { kind: "done", statistics };
}

/** Leaves the last result in the session's sink, and gives the number of rows changed in all. */
async function runScript(session: Session, sql: string): Promise<number | undefined> {
  const { connection } = session;
  const script = await connection.extractStatements(sql);
  let affectedRows: number | undefined;
  for (let index = 0; index < script.count; index++) {
    try {
      const statement = await session.prepare(
        script.count > 1 ? script.prepare(index) : connection.prepare(sql),
      );
      const changed = await runStatement(session, statement);
      if (changed !== undefined) affectedRows = (affectedRows ?? 0) + changed;
    } catch (error) {
      if (script.count > 1) (error as Error).message += `\n(in statement ${index + 1} of ${script.count})`;
      throw error;
    }
  }
  return affectedRows;
}

export const DML = new Set([
  StatementType.INSERT,
  StatementType.UPDATE,
  StatementType.DELETE,
  StatementType.MERGE_INTO,
]);

async function runStatement(
  session: Session,
  statement: DuckDBPreparedStatement,
): Promise<number | undefined> {
  const isDml = DML.has(statement.statementType);
  const changed = await session.execute(statement, async (result) => {
    let count: number | undefined;
    if (result.returnType === ResultReturnType.QUERY_RESULT) {
      await session.collect(result, (_, rowCount) => ((count = (count ?? 0) + rowCount), true));
      return isDml ? (count ?? 0) : undefined;
    }
    await session.eachChunk(result, (chunk) => {
      if (result.columnName(0) === "Count") count = Number(chunk.getColumnVector(0).getItem(0));
    });
    return count;
  });
  statement.destroySync();
  return changed;
}
