import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { selfSign } from "../../../dev/certificate.js";
import type { TrinoSettings } from "../../../src/engines/trino/settings.js";

export interface HttpProxy {
  settings: TrinoSettings;
  /** Answers in Trino's place, or lets the request pass, with any change to its headers. */
  rule?: (
    request: IncomingMessage,
    body: string,
  ) => [status: number, body: string, headers?: Record<string, string>] | undefined;
  /** Changes the body of Trino's answer. */
  rewrite?: (request: IncomingMessage, body: string) => string;
}

/** Ends TLS in front of a coordinator, until the test ends. */
export async function givenHttpProxy({ url, ca }: TrinoSettings): Promise<HttpProxy> {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-proxy-"));
  const { keyFile, pem } = await selfSign(folder);
  const key = await readFile(keyFile);
  await rm(folder, { recursive: true });

  const server = https.createServer({ key, cert: pem }, async (request, response) => {
    const body = await text(request).catch(() => "");
    const answer = proxy.rule?.(request, body);
    if (answer) return void response.writeHead(answer[0], answer[2]).end(answer[1]);
    const { method, headers, url: path } = request;
    const { rewrite } = proxy;
    if (rewrite) delete headers["accept-encoding"];
    (url.startsWith("https") ? https : http)
      .request(url, { method, headers, path, ca, agent: false }, async (upstream) => {
        if (rewrite) delete upstream.headers["content-length"];
        response.writeHead(upstream.statusCode, upstream.headers);
        if (rewrite) response.end(rewrite(request, await text(upstream)));
        else upstream.pipe(response);
      })
      .on("error", () => response.destroy())
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const proxy: HttpProxy = { settings: { url: `https://127.0.0.1:${port}`, ca: pem } };
  return proxy;
}
