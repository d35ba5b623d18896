import { mysqlDatabase, startMysql } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { describe, expect, onTestFinished, test } from "vitest";
import { copiedAgain, rowsIn, streamPair, TARGETS } from "./fixture.ts";

const shard = (name, rows) => `CREATE TABLE ${name} (id INT PRIMARY KEY, v INT); INSERT INTO ${name} VALUES ${rows};`;
const TWO = shard("t_0", "(1, 10)") + shard("t_1", "(2, 20)");
const MERGED = { tables: [{ from: "t_*", to: "t" }] };
const lines = async ({ target }, columns, table = "t") =>
  (await rowsIn(target, table, columns)).map((row) => Object.values(row).map(String).join(" ")).sort();

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test("a key that includes the source keeps equal keys apart", async () => {
    const pair = await streamPair(openTarget, shard("t_0", "(1, 10), (2, 10)") + shard("t_1", "(1, 20), (2, 20)"));
    const job = { tables: [{ from: "t_*", to: "t", sourceColumn: "src", key: ["src", "id"] }] };
    await pair.catchUp(job);
    await pair.source.query("UPDATE t_0 SET v = 11; DELETE FROM t_1 WHERE id = 1; ALTER TABLE t_1 MODIFY v TINYINT");
    await pair.catchUp(job);
    expect(await lines(pair, "RIGHT(src, 3), id, v")).toEqual(["t_0 1 11", "t_0 2 11", "t_1 2 20"]);
  });

  test("shards that are altered one at a time end up right", async () => {
    const pair = await streamPair(openTarget, TWO);
    await pair.catchUp(MERGED);
    const after = async (statements, columns) => {
      await pair.source.query(statements);
      await pair.catchUp(MERGED);
      return lines(pair, columns);
    };
    const grow = (name) => `ALTER TABLE ${name} ADD n INT NOT NULL DEFAULT 7, MODIFY v BIGINT;`;
    expect(await after(`${grow("t_0")} UPDATE t_0 SET v = 1e10; UPDATE t_1 SET v = 21`, "id, v, n")).toEqual([
      "1 10000000000 7",
      "2 21 null",
    ]);
    expect(await after(`${grow("t_1")} ALTER TABLE t_0 RENAME COLUMN v TO w`, "id, v, w, n")).toEqual([
      "1 null 10000000000 7",
      "2 21 null 7",
    ]);
    expect(await after("ALTER TABLE t_1 RENAME COLUMN v TO w; ALTER TABLE t_0 DROP n", "id, v, w, n")).toEqual([
      "1 null 10000000000 null",
      "2 null 21 7",
    ]);
    const retype = "ALTER TABLE t_0 MODIFY w VARCHAR(30); UPDATE t_0 SET w = 'abc'; UPDATE t_1 SET w = 22";
    expect(await after(retype, "id, w")).toEqual(["1 abc", "2 22"]);
  });

  test("databases merge, and a new one joins", async () => {
    const pair = await streamPair(openTarget, "SELECT 1");
    const [a, b, c] = ["a", "b", "c"].map((it) => `${pair.source.name}_${it}`);
    onTestFinished(
      async () => void (await pair.source.query([a, b, c].map((it) => `DROP DATABASE IF EXISTS ${it};`).join(""))),
    );
    const database = (name, rows) => `CREATE DATABASE ${name}; ${shard(`${name}.t`, rows)}`;
    await pair.source.query(database(a, "(1, 1)") + database(b, "(2, 2)"));
    const job = { tables: [{ from: `${pair.source.name}_*.t`, to: "t" }] };
    await pair.catchUp(job);
    await pair.source.query(`UPDATE ${a}.t SET v = 9; DROP DATABASE ${b}; ${database(c, "(3, 3)")}`);
    expect(copiedAgain(await pair.catchUp(job))).toEqual([]);
    expect(await lines(pair, "*")).toEqual([`1 9 ${a}.t`, `2 2 ${b}.t`, `3 3 ${c}.t`]);
  });

  test("marks of deleted rows stay within their shard", async () => {
    const pair = await streamPair(openTarget, `${TWO} ${shard("t_2", "(3, 30), (4, 40)")}`);
    const job = { ...MERGED, cdc: { mode: "mark-deleted" }, dirty: { maxRows: 1 } };
    await pair.catchUp(job);
    await pair.source.query(
      "TRUNCATE t_0; DELETE FROM t_2 WHERE id = 3; INSERT INTO t_2 VALUES (2, 0); DELETE FROM t_2 WHERE id = 2",
    );
    await pair.catchUp(job);
    await pair.catchUp(job, { requests: [{ id: 1, action: "copy", table: "t_2" }] });
    expect(await lines(pair, "id, v", "t WHERE _driftless_deleted")).toEqual(["1 10", "3 30"]);
    expect(await lines(pair, "id, v", "t WHERE NOT _driftless_deleted")).toEqual(["2 20", "4 40"]);
  });

  test("a history's rows and markers name their shard", async () => {
    const pair = await streamPair(openTarget, TWO);
    const job = { ...MERGED, cdc: { mode: "history" } };
    await pair.catchUp(job);
    await pair.source.query("INSERT INTO t_0 VALUES (2, 0); TRUNCATE t_1");
    await pair.catchUp(job);
    expect(await lines(pair, "RIGHT(_driftless_source, 3), _driftless_operation, id")).toEqual([
      ...["t_0 consistent null", "t_0 insert 2", "t_0 snapshot 1"],
      ...["t_1 consistent null", "t_1 snapshot 2", "t_1 truncate null"],
    ]);
  });

  test("a running stream goes on as another server's alters the table, and its index, under it", async () => {
    const table = (row) => `CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), KEY k (s)); INSERT INTO t VALUES ${row}`;
    const pair = await streamPair(openTarget, table("(1, 'a')"));
    const west = await opened(mysqlDatabase());
    await west.query(table("(2, 'b')"));
    await pair.catchUp({ tables: [{ from: "t", sourceColumn: "_driftless_source" }] });
    await pair.start({ shards: { west: west.url } }).status(({ consistent }) => consistent);
    const until = (...rows) => expect.poll(() => lines(pair, "id, LENGTH(s)"), { timeout: 10_000 }).toEqual(rows);
    const long = `HEX(CONCAT(${Array(4).fill("RANDOM_BYTES(1000)")}))`;
    const grow = `ALTER TABLE t DROP INDEX k, MODIFY s TEXT; UPDATE t SET s = ${long}`;
    await pair.source.query("UPDATE t SET s = 'aa'");
    await west.query(grow);
    await until("1 2", "2 8000");
    await pair.source.query(grow);
    await until("1 8000", "2 8000");
  });

  test("a job covers all its servers: rows, status, dirty rows, requests and failure", async () => {
    const pair = await streamPair(openTarget, shard("t", "(1, 1)"));
    const west = await opened(mysqlDatabase());
    await west.query(shard("t", "(2, 2)"));
    const job = { shards: { west: west.url }, dirty: { maxRows: 5 } };
    await pair.catchUp(job);
    await west.query("INSERT INTO t VALUES (1, 2), (3, 2); ALTER TABLE t ADD n INT DEFAULT 4");
    await pair.source.query("UPDATE t SET v = 5; ALTER TABLE t ADD n INT DEFAULT 3");
    const { events, resumed } = await pair.catchUp(job);
    expect(resumed).toBe(true);
    expect(await lines(pair, "*")).toEqual([
      `1 5 ${pair.source.name}.t 3`,
      `2 2 west/${west.name}.t 4`,
      `3 2 west/${west.name}.t 4`,
    ]);
    expect(events.findLast(({ event }) => event === "status")).toMatchObject({
      consistent: true,
      tables: [
        { table: "t", rowsDirty: 0 },
        { table: "west/t", rowsDirty: 1 },
      ],
    });
    const run = await pair.catchUp(job, { requests: [{ id: 1, action: "copy", table: "west/t" }] });
    expect(copiedAgain(run)).toEqual(["west/t"]);
    expect(await pair.dirty.outstanding()).toEqual([{ table: "west/t", key: { id: "1" } }]);

    await pair.source.query("INSERT INTO t (id) VALUES (2), (3)");
    expect(await pair.start({ ...job, dirty: { maxRows: 1 } }).ended).toMatchObject({
      state: "failed",
      error: { code: "dirty-limit" },
    });
  });
});

test("a MySQL and a MariaDB merge, and one flows on while the other restarts", async () => {
  const server = await startMysql({ flavor: "mariadb", args: ["--log-bin=binlog", "--binlog-format=ROW"] });
  onTestFinished(() => server.stop());
  const pair = await streamPair(TARGETS[0][1], shard("t", "(1, 1)"));
  const west = await server.createDatabase();
  await west.query(shard("t", "(2, 2)"));
  const stream = pair.start({ shards: { west: west.url } });
  const until = (...rows) => expect.poll(() => lines(pair, "id, v"), { timeout: 30_000 }).toEqual(rows);
  await stream.status(({ consistent }) => consistent);
  await west.query("UPDATE t SET v = 3");
  await west.close();
  await Promise.all([server.restart(), pair.source.query("UPDATE t SET v = 4")]);
  await until("1 4", "2 3");
  const again = await opened(server.createDatabase());
  await again.query(`INSERT INTO ${west.name}.t VALUES (5, 5)`);
  await until("1 4", "2 3", "5 5");
});
