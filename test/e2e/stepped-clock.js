// Loaded into the operator: its Date.now is off by the milliseconds in a file.
import { readFileSync } from "node:fs";
import { env } from "node:process";

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(env.CLOCK_STEP_FILE, "utf8"));
