/** Returns the message for rows that cannot be read. A caller that took it for a failure would run a write twice. */
export function describeLostRows(jobName: string, cause: string): string {
  return (
    `Job ${jobName} succeeded, and any change that it made is committed, but its result ${cause}. ` +
    "Run it again only if it changes nothing."
  );
}

export const LOST_IN_INTERRUPTION = "was lost in an interruption just after the commit";
