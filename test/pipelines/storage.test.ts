import { execFile } from "node:child_process";
import { hash, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmod, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { pino } from "pino";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { FileWorkers } from "#dist/src/pipelines/file-workers.js";
import { type ObjectStorage, startStorage } from "../../dev/storage.js";

const IMAGE_UID = 65532;
/** Over the size of one part. */
const MULTIPART_BYTES = 9 * 2 ** 20;

let server: ObjectStorage;
beforeAll(async () => {
  server = await startStorage(["ours"]);
});
afterAll(() => server?.stop());
afterEach(() => vi.unstubAllEnvs());

async function createFixture(content: string | Buffer = "x\n1\n") {
  const directory = await mkdtemp(join(tmpdir(), "fairslot-storage-test-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const path = join(directory, "input");
  await writeFile(path, content);
  const storage = { endpoint: server.endpoint, region: "us-east-1", credentials: server.keys.ours };
  const uri = `s3://ours/${randomUUID()}`;
  const requests = {
    put: { storage, uri, path, jobUid: "job" },
    head: { storage, uri },
    fetch: { storage, uris: [uri], folder: directory, maxBytes: 1e9 },
  };
  const workers = new FileWorkers(pino({ level: "silent" }));
  const callWorker = (method) =>
    workers
      .call("a", method, () => requests[method], new AbortController().signal)
      .catch((halt) => halt.ending);
  return { directory, storage, requests, callWorker };
}

type Fault = [status: number, code: string, message: string];

/** A forward proxy that reaches only the test's storage, and responds with `getFault`'s error where there is one. */
async function startProxy(getFault: (incoming: IncomingMessage) => Fault | undefined = () => undefined) {
  const received: IncomingMessage[] = [];
  const proxy = createServer((incoming, response) => {
    received.push(incoming);
    const [status, code, message] = getFault(incoming) ?? [];
    if (status) {
      const body = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
      incoming.resume().on("end", () => response.writeHead(status).end(body));
      return;
    }
    const { method, headers, url } = incoming;
    const path = url.slice(server.endpoint.length);
    incoming.pipe(
      request(server.endpoint, { method, headers, path }, (upstream) =>
        upstream.pipe(response.writeHead(upstream.statusCode, upstream.headers)),
      ),
    );
  });
  proxy.on("connect", (incoming, socket) => {
    received.push(incoming);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  for (const name of ["http_proxy", "https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"])
    vi.stubEnv(name, `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  return received;
}

test("file workers run under a uid with no passwd entry and no HOME", async () => {
  const { directory, requests } = await createFixture();
  await chmod(directory, 0o777);
  const files = [{ name: "t.csv", file: "object-0", bytes: 4 }];
  const planLoad = { folder: directory, files, load: {}, dialect: "postgres", threads: 1, buffersMb: 128 };
  const script = `
    import assert from "node:assert";
    import { homedir } from "node:os";
    import { FileWorkers } from "#dist/src/pipelines/file-workers.js";
    assert.throws(homedir);
    const workers = new FileWorkers(console);
    for (const [method, request] of Object.entries(JSON.parse(process.argv[1])))
      await workers.call("a", method, () => request, new AbortController().signal);`;
  const node = [
    process.execPath,
    "--input-type=module",
    "-e",
    script,
    JSON.stringify({ ...requests, planLoad }),
  ];
  // Unlike setuid, a user namespace needs no root, and keeps the right to read the checkout.
  await promisify(execFile)("unshare", ["--user", `--map-user=${IMAGE_UID}`, ...node], {
    env: { PATH: process.env.PATH },
  });
  expect(await readFile(join(directory, "rows.csv"), "utf8")).toMatch(/^"?1"?\n$/);
});

test.each([
  ["one request", 100, 1],
  ["several parts", MULTIPART_BYTES, 2],
])(
  "an upload in %s goes through the proxy, with the checksum that Object Lock requires",
  async (_, size, putCount) => {
    const content = randomBytes(size);
    const { callWorker, directory } = await createFixture(content);
    const received = await startProxy(({ method, headers }) =>
      method === "PUT" && !headers["content-md5"]
        ? [400, "InvalidRequest", "Content-MD5 is required"]
        : undefined,
    );
    expect(await callWorker("put")).toEqual({});
    expect(received.filter(({ method }) => method === "PUT")).toHaveLength(putCount);
    await callWorker("fetch");
    expect(received.at(-1).method).toBe("GET");
    expect(hash("sha1", await readFile(join(directory, "object-0")))).toBe(hash("sha1", content));
  },
);

test("an https endpoint is reached through a tunnel, and NO_PROXY exempts a host", async () => {
  const { callWorker, storage } = await createFixture();
  const received = await startProxy();
  storage.endpoint = server.endpoint.replace("http:", "https:");
  expect(await callWorker("head")).toMatchObject({ kind: "lost", message: expect.stringContaining("403") });
  expect(received.splice(0)[0]).toMatchObject({ method: "CONNECT", url: new URL(server.endpoint).host });

  storage.endpoint = server.endpoint;
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect(await callWorker("put")).toEqual({});
  expect(received).toEqual([]);
});

const REQUEST_TIMEOUT: Fault = [400, "RequestTimeout", "Your socket connection timed out."];

test.each<Fault>([[429, "TooManyRequests", "Reduce your request rate."], REQUEST_TIMEOUT])(
  "%i %s on the last retry ends the attempt and not the job, with the server's message",
  async (...fault) => {
    const { callWorker } = await createFixture();
    // The SDK's backoff after a timeout is short, and after a 429 it is seconds.
    const received = await startProxy(() => (received.length < 7 ? REQUEST_TIMEOUT : fault));
    expect(await callWorker("put")).toEqual({ kind: "lost", message: expect.stringContaining(fault[2]) });
    expect(received).toHaveLength(7);
  },
);

test("a final error has the server's message", async () => {
  const { callWorker } = await createFixture();
  await startProxy(() => [400, "InvalidRequest", "The bucket requires encryption."]);
  expect((await callWorker("put")).error).toMatchObject({
    reason: "invalid",
    message: expect.stringContaining("400 (InvalidRequest: The bucket requires encryption.)"),
  });
});
