import type { OpenContext } from "@driftless/engine";
import type { TestDatabase } from "@driftless/testkit";

export function contextOf(
  { name, server }: TestDatabase,
  login: { user: string; password: string } = server,
): OpenContext {
  const { user, password } = login;
  const options = { host: server.host, port: String(server.port), user, password, database: name, tls: "disable" };
  return { options, side: "source", signal: new AbortController().signal };
}
