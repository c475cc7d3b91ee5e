import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";

/** Where `npm run build` puts the bundle of operator/console. */
const FOLDER = new URL("../../console/", import.meta.url);

const FILES: Record<string, [name: string, type: string]> = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With these two, the browser lets no string become markup or code.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  // An upgrade must not leave a browser with an old script.
  "cache-control": "no-cache",
};

/** The console's page. It holds no data, so it needs no token. */
export function serveConsole(server: FastifyInstance): void {
  // Anyone may request these, so all replies share one buffer.
  const contents = new Map<string, Buffer>();
  for (const [path, [name, type]] of Object.entries(FILES)) {
    server.get(path, { config: { public: true } }, async (_request, reply) => {
      const content = contents.get(name) ?? contents.getOrInsert(name, await readFile(new URL(name, FOLDER)));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content);
    });
  }
}
