import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "./process.js";
import { installOnce } from "./programs.js";

/** The commit of version 0.1.0, whose stored data every later version must open. */
export const RELEASED_COMMIT = "d57ec07";

const REPOSITORY = fileURLToPath(new URL("..", import.meta.url));

/** Returns the directory of the released commit, built with its own locked dependencies on first use. */
export function buildReleasedVersion(): Promise<string> {
  return installOnce(`fairslot-${RELEASED_COMMIT}`, process.env, async (directory) => {
    await mkdir(directory);
    const archive = join(directory, "source.tar");
    await run("git", ["archive", "--output", archive, RELEASED_COMMIT], { cwd: REPOSITORY });
    await run("tar", ["-xf", archive], { cwd: directory });
    await run("npm", ["ci", "--include=dev"], { cwd: directory });
  });
}
