import type { QueryResult } from "trino-client";
import type { Credentials } from "../engine.js";
import { bodyOf, type Coordinator, type Response } from "./coordinator.js";
import { BRIEF_RETRY, PERSISTENT_RETRY } from "./retry.js";

export type Page = QueryResult & { updateType?: string; updateCount?: number };

export interface Query {
  credentials: Credentials;
  text: string;
  headers: Record<string, string>;
  signal?: AbortSignal;
  /** Whether an earlier statement of the job has run, so that the job can no longer wait in its queue. */
  isContinuation: boolean;
  onPage(page: Page, response: Response): void;
}

export type QueryEnd =
  /** Trino's last word: the page has an error, or the statement has taken effect. */
  | { kind: "ended"; page: Page }
  /** Nothing has run, or will. There is no response if the signal came first. */
  | { kind: "unsent"; response?: Response }
  /** It was cancelled too late to fail, and its rows may be incomplete. */
  | { kind: "dropped"; response?: undefined }
  /** It may still be running. */
  | { kind: "cut"; response: Response };

/** Sends one statement and follows it to its end, also after a cancel: only that tells whether it came in time. */
export async function runQuery(coordinator: Coordinator, query: Query): Promise<QueryEnd> {
  const { credentials, signal } = query;
  const post = { method: "POST", url: "/v1/statement", headers: query.headers, data: query.text } as const;
  const postPolicy = query.isContinuation ? PERSISTENT_RETRY : BRIEF_RETRY;
  let response = await coordinator.send(credentials, post, { ...postPolicy, signal });
  let page = bodyOf(response) as Page | undefined;
  // Trino runs nothing until its first page is asked for.
  if (signal?.aborted) return { kind: "unsent" };
  if (!page?.id) return { kind: "unsent", response };

  const { id } = page;
  const fallback = { used: false };
  const remove = (url: string): Promise<Response> => coordinator.send(credentials, { method: "DELETE", url });
  const cancel = (): void =>
    void remove(`/v1/query/${id}`).then(async ({ status }) => {
      if ((status >= 200 && status < 300) || !page?.nextUri) return;
      // This takes no login and no right to kill. It comes second because it also drops unread rows.
      fallback.used = true;
      await remove(page.nextUri);
    });
  signal?.addEventListener("abort", cancel);
  try {
    while (page?.nextUri) {
      response = await coordinator.send(credentials, { url: page.nextUri }, { ...PERSISTENT_RETRY, signal });
      page = bodyOf(response) as Page | undefined;
      if (page?.id) query.onPage(page, response);
      // A cancel is lost on a query that Trino has not yet registered.
      if (signal?.aborted && page?.nextUri) cancel();
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
  if (!page?.id) return { kind: "cut", response };
  return fallback.used && !page.error && !page.updateType ? { kind: "dropped" } : { kind: "ended", page };
}
