import { isIPv4 } from "node:net";

/** Whether a token sent to `url` is encrypted or stays on this host. */
export function keepsSecrets({ protocol, hostname }: URL): boolean {
  const loopback = isIPv4(hostname)
    ? hostname.startsWith("127.")
    : hostname === "localhost" || hostname === "[::1]";
  return protocol === "https:" || loopback;
}
