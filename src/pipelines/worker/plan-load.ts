import type { Input } from "../../engines/engine.js";
import { Refusal } from "../../jobs/errors.js";
import { type FileFormat, formatOf, isForeign, MAX_SOURCE_FILES, tooManyFiles } from "../spec.js";
import { columnsOf, findSilentFaults, questionsOn } from "./columns.js";
import { csvSource, IRREGULAR } from "./csv-source.js";
import { guarded } from "./guess.js";
import { Inference, Untidy } from "./infer.js";
import { INTAKES, type LoadedColumn } from "./intakes.js";
import { jsonSource } from "./json-source.js";
import { faultsBehind, refuseMisfits } from "./misfits.js";
import { Sandbox, type SandboxSettings } from "./sandbox.js";
import { parquetSource } from "./parquet-source.js";
import { checkWidth, type Source, type SourceFile } from "./source.js";
import { type Placement, type Target, targetsOf } from "./targets.js";
import { decompressFile, transcodeFile } from "./unpack.js";

const SOURCES = { CSV: csvSource, NEWLINE_DELIMITED_JSON: jsonSource, PARQUET: parquetSource };

export interface LoadRequest extends SandboxSettings, Placement {
  files: SourceFile[];
  maxUnsplittableBytes: number;
  /** From this decompressed size the plan may go by the first rows. Undefined: it must read them all. */
  guessFromBytes?: number;
}

export interface LoadPlan {
  /** In the engine's dialect. With `input`, it gives the rows for the destination. */
  query: string;
  input?: Input;
  /** The size of a CSV file with quoted newlines, if it is over the limit. */
  unsplittableBytes: number;
  /** It goes by the first rows, and the query fails if a later one is unlike them. */
  unproven?: boolean;
  /** There is no row, and nothing else, to say what types the columns have. */
  untyped?: boolean;
}

interface Planning {
  sandbox: Sandbox;
  request: LoadRequest;
  targets: (Target | undefined)[];
}

export async function planLoad(request: LoadRequest): Promise<LoadPlan> {
  const { planning, source } = await openFiles(request);
  const totalBytes = planning.request.files.reduce((sum, { bytes }) => sum + bytes, 0);
  const mayGuess = totalBytes >= (request.guessFromBytes ?? Infinity);
  const guessed = source.part && mayGuess ? await planByGuess(planning, source) : undefined;
  return guessed ?? planBySurvey(planning, source);
}

/** Refuses the files, with the place of the value that the engine objected to, if that can be found. */
export async function explainLoad(
  request: LoadRequest & { objection: string },
): Promise<{ kind: "unexplained" }> {
  const { objection } = request;
  const opened = await openFiles(request);
  const { source, columns } = await survey(opened.planning, opened.source);
  // Columns of two types may hold the same text.
  const isNamed = ({ type }: LoadedColumn): number =>
    Number(objection.toLowerCase().includes(type.toLowerCase().split(/\W/)[0] ?? ""));
  const suspects = columns
    .toSorted((a, b) => isNamed(b) - isNamed(a))
    .flatMap(({ origin, ...column }) =>
      origin
        ? { ...origin, text: `CAST(${column.sql} AS VARCHAR)`, faults: faultsBehind(objection, column) }
        : [],
    );
  await refuseMisfits(opened.planning.sandbox, source, suspects);
  return { kind: "unexplained" };
}

async function openFiles(request: LoadRequest): Promise<{ planning: Planning; source: Source }> {
  const { load, table } = request;
  const sandbox = await Sandbox.open(request);
  checkRequest(request);
  const format = load.sourceFormat ?? commonFormat(request.files);
  const files: SourceFile[] = [];
  for (const packed of request.files) {
    const plain = await decompressFile(sandbox.folder, packed);
    if (plain.bytes === 0) throw new Refusal("invalid", `${plain.name} is empty.`);
    files.push(format === "PARQUET" ? plain : await transcodeFile(sandbox.folder, plain, load.encoding));
  }
  for (const { file, name } of files) sandbox.names.set(file, name).set(`${file}.tidy`, name);
  const known = (load.schema ?? table)?.map(({ name }) => name);
  const source = await SOURCES[format](sandbox, files, load, known);
  checkWidth(source.columns.length);
  const targets = targetsOf(
    source.columns.map(({ name }) => name),
    request,
  );
  return { planning: { sandbox, request: { ...request, files }, targets }, source };
}

/** Undefined if the first rows do not settle it, or prove wrong. What is amiss is for the survey to say. */
async function planByGuess(planning: Planning, source: Source): Promise<LoadPlan | undefined> {
  const { sandbox, request, targets } = planning;
  const questions = questionsOn(source, targets);
  try {
    const guesses = await new Inference(sandbox, source, request.load).guess(questions);
    if (!guesses) return undefined;
    // DuckDB runs the query itself. For any other engine the intake turns every row into text here.
    const inEngine = request.dialect === "duckdb";
    const { from, answers } = guarded(source, guesses, request.dialect);
    const columns = columnsOf(source, { placement: request, targets, questions, answers });
    const plan = await planOf(planning, { ...source, from }, columns);
    return { ...plan, unproven: inEngine };
  } catch (error) {
    if (error instanceof Refusal || error instanceof Untidy) return undefined;
    throw error;
  }
}

async function planBySurvey(planning: Planning, original: Source): Promise<LoadPlan> {
  const { sandbox, targets } = planning;
  const { source, columns } = await survey(planning, original);
  const inferred = source.columns.some(({ type }, at) => !type && targets[at] && !targets[at].type);
  const untyped = inferred && (await sandbox.rows(`SELECT 1 FROM ${source.from} LIMIT 1`)).length === 0;
  return { ...(await planOf(planning, source, columns)), untyped };
}

/** Reads every row. The source that it gives is tidied, if the rows called for that. */
async function survey(
  planning: Planning,
  source: Source,
): Promise<{ source: Source; columns: LoadedColumn[] }> {
  const { sandbox, request, targets } = planning;
  const questions = questionsOn(source, targets);
  try {
    const answers = await new Inference(sandbox, source, request.load).answer(questions);
    const columns = columnsOf(source, { placement: request, targets, questions, answers });
    await refuseMisfits(
      sandbox,
      source,
      columns.flatMap((column) => findSilentFaults(column, request.dialect)),
    );
    return { source, columns };
  } catch (error) {
    const isIrregular = error instanceof Refusal && IRREGULAR.test(error.message);
    if (!source.tidied || !(isIrregular || error instanceof Untidy)) throw error;
    return survey(planning, await source.tidied());
  }
}

async function planOf(
  { sandbox, request }: Planning,
  source: Source,
  columns: LoadedColumn[],
): Promise<LoadPlan> {
  const unsplittableBytes = await unsplittable(sandbox, source, request);
  return { ...(await INTAKES[request.dialect](sandbox, source, columns)), unsplittableBytes };
}

function checkRequest({ files, load: { encoding } }: LoadRequest): void {
  if (files.length > MAX_SOURCE_FILES) throw tooManyFiles();
  const packed = files.find(({ name }) => isForeign(name));
  if (packed)
    throw new Refusal(
      "invalid",
      `${packed.name} cannot be loaded: a file must be CSV, JSON or Parquet, plain or gzip.`,
    );
  try {
    new TextDecoder(encoding);
  } catch {
    throw new Refusal("invalid", `There is no encoding "${encoding ?? ""}". Try windows-1252 or utf-16.`);
  }
}

/** As in BigQuery, a file is CSV unless something says otherwise. */
function commonFormat(files: SourceFile[]): FileFormat {
  const [format = "CSV", other] = new Set(files.map(({ name }) => formatOf(name) ?? "CSV"));
  if (other)
    throw new Refusal(
      "invalid",
      `The files are ${format} and ${other}, by their names. Load one format with each job.`,
    );
  return format;
}

async function unsplittable(
  sandbox: Sandbox,
  source: Source,
  { files, maxUnsplittableBytes }: LoadRequest,
): Promise<number> {
  for (const [index, { bytes }] of files.entries()) {
    const part = bytes > maxUnsplittableBytes ? source.part?.(index) : undefined;
    if (!part) continue;
    const broken = part.columns.map(({ sql }) => `contains(${sql}, chr(10))`).join(" OR ");
    if ((await sandbox.rows(`SELECT 1 FROM ${part.from} WHERE ${broken} LIMIT 1`)).length > 0) return bytes;
  }
  return 0;
}
