// The thread in which `ScriptParser` parses long scripts.
import { parentPort } from "node:worker_threads";
import { parseScript, type SqlText } from "./script.js";

parentPort?.on("message", (text: SqlText) => parentPort?.postMessage(parseScript(text)));
