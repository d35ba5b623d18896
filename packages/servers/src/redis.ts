import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LOOPBACK } from "./network.ts";
import { redisProgram } from "./programs/catalog.ts";
import { locateProgram } from "./programs/locate.ts";
import { launchServer, type Server, type ServerOptions } from "./server.ts";

export interface RedisOptions extends ServerOptions {
  settings?: Record<string, string>;
}

/** It keeps nothing on disk: all that Driftless puts in Redis is rebuilt from PostgreSQL. */
export async function startRedisServer(options: RedisOptions): Promise<Server> {
  const { folder, password } = options;
  const program = await locateProgram(redisProgram, options.report);
  const settings = { bind: LOOPBACK, requirepass: password, save: "", "maxmemory-policy": "noeviction" };
  const lines = Object.entries({ ...settings, ...options.settings }).map(
    ([name, value]) => `${name} ${JSON.stringify(value)}\n`,
  );
  // In a file, because anyone on the machine can read a command line.
  const configFile = join(folder, "redis.conf");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(configFile, lines.join(""), { mode: 0o600 });
  const server = await launchServer(
    {
      label: "Redis",
      program: program.path,
      args: (port) => [configFile, "--port", String(port)],
      cwd: folder,
      env: program.env,
      ready: /Ready to accept connections/,
      stopSignal: "SIGTERM",
    },
    options,
  );
  const url = `redis://:${encodeURIComponent(password)}@${server.host}:${server.port}`;
  return { ...server, url, user: "default", binDir: program.binDir };
}
