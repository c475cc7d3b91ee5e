import type { Row } from "../../../src/engines/engine.js";
import { describeLostRows, LOST_IN_INTERRUPTION } from "../../../src/history/results/lost-rows.js";
import { messageOf } from "../../../src/jobs/errors.js";
import { hasLostRows } from "../../controllers/job-status.js";
import type { QueryJob } from "../../resources/types.js";
import type { ResultHead } from "../../server/fairslot/protocol.js";
import type { CallOptions } from "../connection/operator-client.js";
import type { Session } from "../connection/session.js";
import type { RowFormat } from "../flags.js";
import { rowWriter, type RowWriter } from "../output/rows.js";
import { note, write } from "../output/terminal.js";
import { jobPath } from "./job-name.js";

/** Prints every row of a job that is DONE, or fails. The operator is asked only for what the preview lacks. */
export async function printResult(session: Session, job: QueryJob, format: RowFormat): Promise<void> {
  const { metadata, spec, status } = job;
  const { errorResult, preview, statistics = {} } = status;
  if (errorResult)
    throw new Error(`Job ${metadata.name} failed (${errorResult.reason}): ${errorResult.message}`);
  if (hasLostRows(job)) throw new Error(describeLostRows(metadata.name, LOST_IN_INTERRUPTION));
  // A load, copy or extract counts the rows that it moved, and has no result. Only history knows a restored job's.
  if (preview ? preview.truncated : spec.query && (statistics.totalRows ?? status.origin)) {
    await printStream(session, `${jobPath(metadata)}/result`, { query: { uid: metadata.uid } }, format).catch(
      (cause: unknown) => {
        const retry = `fairslot results ${metadata.namespace}:${metadata.name}`;
        throw new Error(
          `${messageOf(cause)}\nThe job itself succeeded. To ask for its rows again: ${retry}`,
          { cause },
        );
      },
    );
  } else {
    const writer = rowWriter(format, preview?.columns ?? []);
    await write((await writer.rows(preview?.rows ?? [])) + (await writer.end()));
  }

  const { affectedRows, totalBytesProcessed: bytes } = statistics;
  if (spec.dryRun)
    note(
      `No fault was found, and the query was not run.${bytes === undefined ? "" : ` It would process ${bytes} bytes.`}`,
    );
  else if (affectedRows !== undefined)
    note(`${affectedRows} ${affectedRows === 1 ? "row" : "rows"} affected.`);
  else if (!preview?.columns.length) note(`${metadata.name}: ${status.conditions?.[0]?.message ?? "Done."}`);
}

/** Prints the rows that the operator sends, and fails unless they are as many as it announced. */
export async function printStream(
  session: Session,
  path: string,
  options: CallOptions,
  format: RowFormat,
): Promise<void> {
  let result: { totalRows: number; writer: RowWriter } | undefined;
  let received = 0;
  let written = Promise.resolve();
  const take = (lines: unknown[]): Promise<void> => {
    if (!result) {
      const { columns, totalRows } = lines.shift() as ResultHead;
      result = { totalRows, writer: rowWriter(format, columns) };
    }
    const { writer } = result;
    received += lines.length;
    return (written = written.then(async () => write(await writer.rows(lines as Row[]))));
  };

  const operator = await session.operator();
  const failure = await operator.lines(path, options, take).then(
    () => undefined,
    (error: unknown) => error as Error,
  );
  await written;
  if (!result) throw failure ?? new Error("The operator sent no result.");
  if (failure || received !== result.totalRows) {
    const why = failure?.message ?? "the connection ended";
    throw new Error(
      `The output is incomplete, with at most ${received} of ${result.totalRows} rows: ${why}`,
      { cause: failure },
    );
  }
  await write(await result.writer.end());
}
