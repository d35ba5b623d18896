import mysql from "mysql2/promise";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { startMysql, startPostgres } from "./index.ts";

test.each([
  ["mysql-8.0", /^8\.0\./],
  ["mysql-8.4", /^8\.4\./],
  ["mysql-9", /^9\./],
  ["mariadb", /MariaDB/],
] as const)("%s starts with TLS and a password, and keeps its data over a restart", async (flavor, version) => {
  const server = await startMysql({ flavor, tls: true });
  onTestFinished(() => server.stop());
  const database = await server.createDatabase("odd `name` 库");
  await database.query("CREATE TABLE t AS SELECT VERSION() AS version");
  await server.restart();
  expect((await database.query("SELECT version FROM t"))[0]?.version).toMatch(version);

  const { port, user, password, caPem } = server;
  await expect(mysql.createConnection({ host: server.host, port, user })).rejects.toThrow(/Access denied/);
  const ssl = { ca: caPem, verifyIdentity: true };
  await (await mysql.createConnection({ host: "localhost", port, user, password, ssl })).end();
});

test("PostgreSQL starts with TLS and a password, and keeps its data over a restart", async () => {
  const server = await startPostgres({ tls: true });
  onTestFinished(() => server.stop());
  const database = await server.createDatabase('odd "name" 库');
  await database.query("CREATE TABLE t AS SELECT 1 AS one");
  await server.restart();
  expect(await database.query("SELECT one FROM t")).toEqual([{ one: "1" }]);

  const login = { host: "localhost", port: server.port, user: server.user, ssl: { ca: server.caPem } };
  await expect(new pg.Client({ ...login, password: "wrong" }).connect()).rejects.toThrow(/authentication failed/);
  const client = new pg.Client({ ...login, password: server.password });
  await client.connect();
  await client.end();
});
