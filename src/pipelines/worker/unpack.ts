import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { messageOf, Refusal } from "../../jobs/errors.js";
import type { SourceFile } from "./source.js";

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);

export interface TextFile {
  name: string;
  path: string;
}

const readPrefix = (path: string): Promise<Buffer> => buffer(createReadStream(path, { end: 2 }));

/** Returns `source`, or a decompressed copy if its content is gzip, whatever its name. */
export async function decompressFile(directory: string, source: SourceFile): Promise<SourceFile> {
  const path = join(directory, source.file);
  if (!GZIP_MAGIC.equals(await readPrefix(path))) return source;
  const file = `${source.file}.plain`;
  const gunzip = createGunzip({ chunkSize: 2 ** 18 });
  try {
    await pipeline(createReadStream(path), gunzip, createWriteStream(join(directory, file)));
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
    throw new Refusal("invalid", `${source.name} is a truncated or corrupt gzip file: ${messageOf(error)}.`);
  }
  return { ...source, file, bytes: (await stat(join(directory, file))).size };
}

/** Returns `source`, or a copy in UTF-8 if its BOM, or else `defaultEncoding`, names another encoding. */
export async function transcodeFile(
  directory: string,
  source: SourceFile,
  defaultEncoding?: string,
): Promise<SourceFile> {
  const path = join(directory, source.file);
  const { encoding } = new TextDecoder(getBOMEncoding(await readPrefix(path)) ?? defaultEncoding);
  if (encoding === "utf-8") return source;
  const file = `${source.file}.utf8`;
  await pipeline(readText({ name: source.name, path }, encoding), createWriteStream(join(directory, file)));
  return { ...source, file };
}

export const createEncodingError = (name: string, line: number, encoding = "utf-8"): Refusal =>
  new Refusal(
    "invalid",
    `${name}, line ${line}: it is not ${encoding} text. Save the file as UTF-8, or set encoding (windows-1252 or utf-16, say).`,
  );

/** Yields a file's text in chunks. Throws with the line of the first bytes that are invalid in `encoding`. */
export async function* readText({ name, path }: TextFile, encoding = "utf-8"): AsyncGenerator<string> {
  try {
    yield* decodeFile(path, new TextDecoder(encoding, { fatal: true }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    let line = 1;
    for await (const text of decodeFile(path, new TextDecoder(encoding))) {
      const [valid = "", rest] = text.split("\uFFFD", 2);
      line += valid.split("\n").length - 1;
      if (rest !== undefined) break;
    }
    throw createEncodingError(name, line, encoding);
  }
}

async function* decodeFile(path: string, decoder: InstanceType<typeof TextDecoder>): AsyncGenerator<string> {
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>)
    yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
