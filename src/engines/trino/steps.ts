import { transactionLeftOpen } from "../server/driver.js";
import type { JobScript } from "../server/job-script.js";
import { isExplainable } from "../server/script.js";
import { writeDestination } from "./destination.js";
import { estimate } from "./estimate.js";
import { Halt, type Job } from "./job.js";
import { onlyReads, withoutRows } from "./statements.js";

/** These change nothing but the job's own session, so a dry run carries them out. */
const SESSION_ONLY = /^(use|(re)?set session|set (time zone|path|role))\b/;

export async function runScript(job: Job, { statements, result, destination }: JobScript): Promise<void> {
  const { session } = job.context;
  for (const statement of statements) {
    const [verb] = statement.words;
    const staysOpen = verb === "start" || (session.inTransaction && verb !== "commit");
    const isLast = statement === statements.at(-1) && !staysOpen;
    if (statement === result && destination) {
      const { updateCount } = await writeDestination(job, { ...statement, isLast }, destination);
      job.statistics.affectedRows = updateCount;
    } else {
      await job.send({ ...statement, isLast, isResult: statement === result });
    }
  }
  if (session.inTransaction) throw new Halt(transactionLeftOpen());
}

/** Checks statements up to the first that cannot be explained, since later ones may rest on it. */
export async function dryRun(job: Job, { statements, result }: JobScript): Promise<void> {
  let checking = true;
  let bytes: number | undefined = 0;
  for (const statement of statements) {
    if (SESSION_ONLY.test(statement.words.slice(0, 3).join(" "))) {
      if (checking) await job.send(statement);
      else await job.tidy(statement.text);
      continue;
    }
    if (checking) await job.send({ ...statement, explain: "TYPE VALIDATE" });
    checking &&= isExplainable(statement);
    const more = await estimate(job, statement);
    bytes = bytes === undefined || more === undefined ? undefined : bytes + more;
  }
  if (checking && onlyReads(result)) await job.send({ ...withoutRows(result), isResult: true });
  job.estimate = bytes;
}
