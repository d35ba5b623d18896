import { startMysql, type TestSqlServer } from "@driftless/testkit";
import { beforeAll, describe, expect, test } from "vitest";
import { testDefinitions } from "./testing/definitions.ts";
import { Judge } from "./testing/judge.ts";
import { testStatements } from "./testing/statements.ts";

const MARIADB_SETTINGS = ["--log-bin", "--binlog-format=ROW", "--lower-case-table-names=1"];

describe.each(["mysql-8.0", "mysql-9", "mariadb"])("%s", (flavor) => {
  let server: TestSqlServer;
  beforeAll(async () => {
    server = await startMysql({ flavor, args: flavor === "mariadb" ? MARIADB_SETTINGS : [] });
    return () => server.stop();
  }, 600_000);

  testDefinitions(() => server.createDatabase());
  testStatements(flavor, () => server.createDatabase(), [5, 6, 7, 8]);

  test("a temporary table in a statement-format session is not taken for the table that it hides", async () => {
    const judge = await Judge.open(await server.createDatabase());
    await judge.given("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
    await judge.run("SET binlog_format = STATEMENT /*M!120000 , create_tmp_table_binlog_formats = STATEMENT */");
    expect(await judge.run("CREATE TEMPORARY TABLE t (z int)")).toEqual({});
    expect(await judge.run("ALTER TABLE t ADD y int")).toEqual({ t: "replaced" });
    expect(await judge.run("TRUNCATE t")).toEqual({ t: "replaced" });
    judge.close();
  });

  test.runIf(flavor === "mariadb")("with lower_case_table_names, names are as the server stores them", async () => {
    const judge = await Judge.open(await server.createDatabase());
    const home = judge.database.name.toUpperCase();
    expect(await judge.run(`CREATE TABLE ${home}.Orders (id int PRIMARY KEY, up int)`)).toEqual({ orders: "created" });
    const alter = "ALTER TABLE ORDERS ADD FOREIGN KEY (up) REFERENCES oRDERS (ID) ON DELETE CASCADE";
    expect(await judge.run(alter)).toEqual({ orders: "altered" });
    judge.close();
  });

  test.runIf(flavor === "mariadb")("a system-versioned table is refused", async () => {
    const judge = await Judge.open(await server.createDatabase());
    await judge.given("CREATE TABLE t (id int PRIMARY KEY)");
    const versioned = judge.run("ALTER TABLE t ADD SYSTEM VERSIONING");
    await expect(versioned).rejects.toMatchObject({ problem: { code: "table-versioned" } });
    judge.close();
  });
});
