import { setTimeout as sleep } from "node:timers/promises";
import { JSONParser } from "@streamparser/json";
import { isRefused, refused, type Login, type Refused } from "../server/driver.js";
import type { Coordinator } from "./coordinator.js";

/** A query as the coordinator lists it. Its trace token is the tag of the job that sent it. */
export interface Listed {
  queryId: string;
  state: string;
  session: { user: string; traceToken?: string };
}

const FINAL_STATES = new Set(["FINISHED", "FAILED"]);
const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 2000;
const STOP_TIMEOUT_MS = 15_000;

/** The list holds every user's recent queries with their text, and can be of any size, so it is filtered as it arrives. */
async function listQueries(
  coordinator: Coordinator,
  { credentials }: Login,
  matches: (trace: string) => boolean,
): Promise<Listed[] | Refused> {
  const own = new Map<string, Listed>();
  let parser: JSONParser | undefined;
  const response = await coordinator.send(credentials, {
    url: "/v1/query",
    createConsumer() {
      parser = new JSONParser({ paths: ["$.*"], keepStack: false, stringBufferSize: 65_536 });
      parser.onValue = ({ value }) => {
        const { queryId, state, session } = value as unknown as Listed;
        // Anyone can send any trace token, so the user counts too.
        if (session.user === credentials.username && matches(session.traceToken ?? ""))
          own.set(queryId, { queryId, state, session });
      };
      return parser.write.bind(parser);
    },
  });
  return response.status === 200 && parser?.isEnded
    ? [...own.values()]
    : coordinator.refusal(response, credentials);
}

/** Cancels the project's queries whose trace matches, and gives them all once each has ended. */
export async function stopTraced(
  coordinator: Coordinator,
  project: Login,
  matches: (trace: string) => boolean,
): Promise<Listed[] | Refused> {
  const { credentials } = project;
  let deadline = Infinity;
  for (let delayMs = FIRST_POLL_MS; ; delayMs = Math.min(2 * delayMs, MAX_POLL_MS)) {
    const own = await listQueries(coordinator, project, matches);
    if (isRefused(own)) return own;
    const running = own.filter(({ state }) => !FINAL_STATES.has(state));
    if (running.length === 0) return own;
    if (performance.now() > deadline)
      return refused("project", "An earlier statement of the project has not yet stopped in Trino.");
    deadline = Math.min(deadline, performance.now() + STOP_TIMEOUT_MS);
    await Promise.all(
      running.map(({ queryId }) =>
        coordinator.send(credentials, { method: "DELETE", url: `/v1/query/${queryId}` }),
      ),
    );
    await sleep(delayMs);
  }
}
