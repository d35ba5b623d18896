import type { LogPosition } from "@driftless/engine";
import { type MysqlFlavor, startMysql, type TestDatabase, type TestSqlServer, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { afterAll, beforeAll, onTestFinished } from "vitest";

export interface Flavor {
  flavor: MysqlFlavor;
  gtids: boolean;
}

/** A private server that lasts for the current suite. */
export interface Source extends Flavor {
  mariadb: boolean;
  server(): TestSqlServer;
  open(): Promise<TestDatabase>;
}

export function privateSource({ flavor, gtids }: Flavor, ...args: string[]): Source {
  const mariadb = flavor === "mariadb";
  const gtidArgs = gtids ? ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"] : [];
  const semiSync = "--plugin-load-add=semisync_source.so";
  const flavorArgs = mariadb ? ["--log-bin=binlog", "--binlog-format=ROW"] : [...gtidArgs, semiSync];
  let server: TestSqlServer;
  beforeAll(async () => {
    server = await startMysql({ flavor, args: [...flavorArgs, "--max-allowed-packet=128M", ...args] });
  }, 600_000);
  afterAll(() => server?.stop());
  return { flavor, gtids, mariadb, server: () => server, open: () => opened(server.createDatabase()) };
}

/** Lasts for the current test. */
export async function setGlobal({ query }: TestDatabase, name: string, value: string | number): Promise<void> {
  await query(`SET @old_${name} = @@global.${name}; SET GLOBAL ${name} = ${value}`);
  onTestFinished(async () => void (await query(`SET GLOBAL ${name} = @old_${name}`)));
}

export function placeOf({ label }: LogPosition): { file: string; position: number } {
  const [file = "", position] = label.split(":");
  return { file, position: Number(position) };
}

export function refusal(code: string, more: object = {}): object {
  return { problem: { code, retryable: false, ...more } };
}

/** Begins a new file and names it. MariaDB logs a checkpoint there a moment later, which would move the head under a test. */
export async function rotate({ query }: TestDatabase): Promise<string> {
  const newest = String((await query("FLUSH BINARY LOGS; SHOW BINARY LOGS")).at(-1)?.Log_name);
  await waitFor(async () => {
    const events = await query(`SHOW BINLOG EVENTS IN '${newest}'`);
    const checkpoint = events.findLast(({ Event_type }) => Event_type === "Binlog_checkpoint");
    return !checkpoint || checkpoint.Info === newest;
  }, "the new file's checkpoint");
  return newest;
}

/** Leaves only a new file. A server keeps an old one while a dump reads it. */
export async function purgeAll(db: TestDatabase): Promise<void> {
  const { query } = db;
  const newest = await rotate(db);
  const dumps = await query("SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'");
  // A dump whose client has gone may end by itself first.
  for (const { ID } of dumps) await query(`KILL ${ID}`).catch(() => {});
  await waitFor(
    async () => (await query(`PURGE BINARY LOGS TO '${newest}'; SHOW BINARY LOGS`)).length === 1,
    "the purge",
  );
}
