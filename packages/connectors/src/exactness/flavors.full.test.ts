import { mysqlDatabase, postgresDatabase, startMysql, type TestDatabase, type TestSqlServer } from "@driftless/testkit";
import { beforeAll, describe, expect, test } from "vitest";
import { NOT_CONVERTIBLE } from "./cases.ts";
import { MYSQL_INTO_MYSQL } from "./conversions.ts";
import { moveToNewYork } from "./daylight-saving.ts";
import { expectCopy, jobs, WAYS } from "./judge.ts";
import { expectEachRowOnce, fillKeys, MYSQL_KEYS, ONLY_MARIADB_KEYS, ONLY_MYSQL_KEYS } from "./keys.ts";
import { MYSQL_VALUES, ONLY_MARIADB_VALUES, ONLY_MYSQL_9_VALUES, ONLY_MYSQL_VALUES } from "./mysql-values.ts";
import { POSTGRES_TYPES, POSTGRES_VALUES } from "./postgres-values.ts";
import { createTable, expectedFindings, fill, findings, prepared } from "./tables.ts";

const REPEATED_HOUR = /2025-11-02 0[56]:30/;

describe.each([
  ["mysql-8.0", ONLY_MYSQL_VALUES, ONLY_MYSQL_KEYS],
  ["mysql-9", [...ONLY_MYSQL_VALUES, ...ONLY_MYSQL_9_VALUES], ONLY_MYSQL_KEYS],
  ["mariadb", ONLY_MARIADB_VALUES, ONLY_MARIADB_KEYS],
])("%s, in a zone with daylight saving", (flavor, ownValues, ownKeys) => {
  const mariadb = flavor === "mariadb";
  const cases = [...MYSQL_VALUES, ...ownValues];
  let server: TestSqlServer;
  let source: TestDatabase;
  const open = () => prepared(server.createDatabase());

  beforeAll(async () => {
    server = await startMysql({ flavor });
    await moveToNewYork(server);
    source = await open();
    await fill(source, cases);
    return () => server.stop();
  }, 600_000);

  test.each(WAYS)("gives every type exact to itself, MySQL 8.4 and PostgreSQL: $name", async (way) => {
    const unlessRepeated = (all) =>
      Object.fromEntries(
        Object.entries(all).map(([name, it]) => [
          name,
          way.from === "v" && REPEATED_HOUR.test(name) ? NOT_CONVERTIBLE : it,
        ]),
      );
    const expected = unlessRepeated(await findings(source, cases));
    await expectCopy(source, await open(), cases, way, { expected });
    await expectCopy(source, await prepared(mysqlDatabase()), cases, way, { expected });
    await expectCopy(source, await prepared(postgresDatabase()), cases, way, {
      expected: unlessRepeated(expectedFindings(cases)),
    });
  });

  test("takes every type of MySQL 8.4 exact", async () => {
    // MariaDB stores no negative zero.
    const given = [...MYSQL_VALUES, ...ONLY_MYSQL_VALUES.filter(([type]) => !mariadb || type !== "double")];
    const from = await prepared(mysqlDatabase());
    await fill(from, given);
    const expected = await findings(from, given);
    for (const way of WAYS) await expectCopy(from, await open(), given, way, { expected });
  });

  test("takes PostgreSQL's types exact", async () => {
    // MariaDB keeps JSON as text, with none of the limits that the jsonb case meets, and has no negative zero.
    const given = POSTGRES_VALUES.filter(([type]) => !mariadb || type !== "jsonb").map((it) =>
      it.filter((value) => !mariadb || value !== "'-0'"),
    );
    const from = await prepared(postgresDatabase());
    await from.query(POSTGRES_TYPES);
    await fill(from, given);
    await expectCopy(from, await open(), given, WAYS[1]);
  });

  test("gets the exact value or a dirty row in a column of another type", async () => {
    const [from, target] = [await prepared(mysqlDatabase()), await open()];
    const given = MYSQL_INTO_MYSQL.filter(([, type]) => !mariadb || type !== "json");
    await fill(from, given);
    await createTable(
      target,
      given.map(([, type]) => type),
    );
    await expectCopy(from, target, given, { from: "t", writes: ["append", "upsert", "overwrite"] });
  });

  test("puts each row in one chunk under any key, and an upsert finds the row again", async () => {
    const keys = [...MYSQL_KEYS, ...ownKeys];
    const [from, target] = [await open(), await open()];
    await fillKeys(from, keys);
    await expectEachRowOnce(from, target, keys);
    await expectEachRowOnce(from, target, keys, { where: "n >= 0", write: "upsert", chunkRows: 2 });
  });

  test.runIf(mariadb)("keeps rows apart that a unique LOB tells apart only at its end", async () => {
    const from = await open();
    await from.query(`CREATE TABLE t (id int PRIMARY KEY, s text, UNIQUE (s));
      INSERT INTO t VALUES (1, CONCAT(REPEAT('a', 4000), 1)), (2, CONCAT(REPEAT('a', 4000), 2))`);
    for (const target of [await open(), await mysqlDatabase()]) {
      await jobs.copy(from, target);
      expect(await target.query("SELECT RIGHT(s, 1) AS s FROM t ORDER BY id")).toEqual([{ s: "1" }, { s: "2" }]);
    }
  });
});
