import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRoot } from "./account.ts";
import { runCommand } from "./command.ts";
import { LOOPBACK } from "./network.ts";
import { cached } from "./programs/cache.ts";
import { type MysqlFlavor, mysqlProgram } from "./programs/catalog.ts";
import { locateProgram, type Program } from "./programs/locate.ts";
import { launchServer, type Server, type ServerOptions } from "./server.ts";
import type { TlsIdentity } from "./tls.ts";

export interface MysqlOptions extends ServerOptions {
  flavor?: MysqlFlavor;
  /** More options for mysqld. */
  args?: string[];
  tls?: TlsIdentity;
}

const USER = "root";
/** Options that are fixed when a data directory is made. */
const FIXED_AT_INITIALIZATION = /^--(lower.case.table.names|innodb.page.size)/;

export async function startMysqlServer(options: MysqlOptions): Promise<Server> {
  const { folder, password, tls, args = [] } = options;
  const program = await locateProgram(mysqlProgram(options.flavor), options.report);
  const data = join(folder, "data");
  const scratch = join(folder, "tmp");
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  if (!existsSync(data)) {
    const template = await emptyDataDirectory(program, options);
    await cp(template, `${data}.new`, { recursive: true });
    await rename(`${data}.new`, data);
  }
  const writePrivate = async (name: string, text: string): Promise<string> => {
    await writeFile(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const flags = [
    ...commonFlags(program, data, scratch),
    `--bind-address=${LOOPBACK}`,
    // Relative to the data directory: a socket's path may have only about 100 characters.
    "--socket=mysqld.sock",
    `--init-file=${await writePrivate("init.sql", administratorSql(password))}`,
    ...(isMariadb(program) ? [] : ["--mysqlx=OFF"]),
    ...(tls ? [`--ssl-cert=${await writePrivate("server.crt", tls.certificate)}`] : []),
    ...(tls ? [`--ssl-key=${await writePrivate("server.key", tls.key)}`] : []),
    ...args,
  ];
  const server = await launchServer(
    {
      label: "MySQL",
      program: program.path,
      args: (port) => [...flags, `--port=${port}`],
      cwd: folder,
      env: program.env,
      ready: /ready for connections/,
      stopSignal: "SIGTERM",
    },
    options,
  );
  const url = `mysql://${USER}:${encodeURIComponent(password)}@${server.host}:${server.port}/`;
  return { ...server, url, user: USER, binDir: program.binDir };
}

function isMariadb(program: Program): boolean {
  return program.version.includes("MariaDB");
}

/** A server that starts deletes every temporary table in its `tmpdir`, so no two may share one. */
function commonFlags(program: Program, data: string, scratch: string): string[] {
  const folders = [`--basedir=${program.prefix}`, `--datadir=${data}`, `--tmpdir=${scratch}`];
  return ["--no-defaults", ...folders, ...(isRoot() ? ["--user=root"] : [])];
}

/** Runs at each start, before the server takes a connection. */
function administratorSql(password: string): string {
  const literal = `'${password.replace(/['\\]/g, "\\$&")}'`;
  return `SET sql_log_bin = 0;
DROP USER IF EXISTS ${USER}@'127.0.0.1', ${USER}@'::1';
ALTER USER ${USER}@localhost IDENTIFIED BY ${literal};
`;
}

/** Initializing takes many seconds and copying a fraction of one, so it is done once for each program. */
function emptyDataDirectory(program: Program, { args = [], report }: MysqlOptions): Promise<string> {
  const fixed = args.filter((arg) => FIXED_AT_INITIALIZATION.test(arg));
  const variant = createHash("sha256").update([program.version, ...fixed].join("\n"));
  return cached(`mysql-data-${variant.digest("hex").slice(0, 12)}`, async (data) => {
    report?.("Preparing MySQL's data directory (first time only)");
    const scratch = await mkdtemp(join(tmpdir(), "driftless-init-"));
    const flags = [...commonFlags(program, data, scratch), ...fixed];
    if (isMariadb(program)) {
      const accounts = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"];
      const installer = join(program.binDir, "mariadb-install-db");
      await runCommand(installer, [...flags, ...accounts, "--innodb-log-file-size=16M"], { env: program.env });
    } else {
      const small = "--innodb-redo-log-capacity=8M";
      await runCommand(program.path, [...flags, "--initialize-insecure", small], { env: program.env });
    }
    await rm(scratch, { recursive: true });
    // It holds the server's UUID, which each copy must make anew.
    await rm(join(data, "auto.cnf"), { force: true });
  });
}
