import pg from "pg";
import type { Column, Done, EngineStatistics, Row, Work } from "../engine.js";
import { ResultSink } from "../result-sink.js";
import type { Receiver } from "./batch.js";

const BOOLEAN: number = pg.types.builtins.BOOL;
/** Rows reach the sink in lots, because it writes each lot to disk at once. */
const LOT_LENGTH = 256 * 1024;

/** For the rows of a statement that is not the job's last. */
export const DISCARD_ROWS: Receiver = { columns: () => undefined, row: () => undefined };

/** Gathers a job's rows and counts as they arrive. */
export class JobResult implements Receiver {
  readonly statistics: EngineStatistics = {};
  resultColumns: Column[] = [];
  private sink?: ResultSink;
  private booleans: number[] = [];
  private lot: Row[] = [];
  private lotLength = 0;

  constructor(
    private readonly work: Work,
    private readonly typeNames: Map<number, string>,
  ) {}

  columns(fields: pg.FieldDef[]): void {
    this.resultColumns = fields.map(({ name, dataTypeID }) => ({
      name,
      type: this.typeNames.get(dataTypeID) ?? "user-defined",
    }));
    this.booleans = fields.flatMap(({ dataTypeID }, index) => (dataTypeID === BOOLEAN ? [index] : []));
    this.sink = new ResultSink(this.resultColumns, this.work);
  }

  row(row: Row): void {
    if (this.sink?.needs === "count") {
      this.sink.count(1);
      return;
    }
    for (const index of this.booleans) row[index] &&= String(row[index] === "t");
    this.lot.push(row);
    this.lotLength += row.reduce((sum, value) => sum + (value?.length ?? 0) + 8, 8);
    if (this.lotLength >= LOT_LENGTH) this.flush();
  }

  /** Takes a command tag, such as `INSERT 0 2`. */
  completed(tag: string): void {
    if (!/^(INSERT|UPDATE|DELETE|MERGE|COPY) /.test(tag)) return;
    this.statistics.affectedRows = (this.statistics.affectedRows ?? 0) + rowCount(tag);
  }

  finish(): Done {
    this.flush();
    return this.sink?.finish(this.statistics) ?? { kind: "done", statistics: this.statistics };
  }

  discard(): void {
    this.sink?.discard();
  }

  private flush(): void {
    this.sink?.add(this.lot);
    this.lot = [];
    this.lotLength = 0;
  }
}

export function rowCount(tag: string): number {
  return Number(tag.slice(tag.lastIndexOf(" ") + 1));
}
