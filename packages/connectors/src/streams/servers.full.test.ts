import { postgresDatabase, startMysql, type TestSqlServer, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { copiedAgain, rowsIn, streamPair } from "./fixture.ts";
import { AWKWARD_SCHEMA, AWKWARD_TABLES, awkwardWriter } from "./workload.ts";

const TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0)";
const COPY_AGAIN = { requests: [{ id: 1, action: "copy" }] };

function serverFor(options) {
  const holder: { server?: TestSqlServer } = {};
  beforeAll(async () => {
    holder.server = await startMysql(options);
  }, 600_000);
  afterAll(() => holder.server?.stop());
  return () => holder.server.createDatabase();
}

describe.each(["mysql-8.0", "mysql-9", "mariadb"])("%s", (flavor) => {
  const open = serverFor({ flavor, args: flavor === "mariadb" ? ["--log-bin=binlog", "--binlog-format=ROW"] : [] });

  test.each([
    ["PostgreSQL", "FULL", postgresDatabase],
    ["itself", flavor === "mariadb" ? "FULL" : "MINIMAL", open],
  ])("streams into %s with %s images, for an account that can only read", async (into, image, openTarget) => {
    const pair = await streamPair(openTarget, `${AWKWARD_SCHEMA}; SET binlog_row_image = ${image}`, open);
    const user = `reader_${into}`;
    await pair.source.query(`CREATE USER ${user} IDENTIFIED BY 'p'; GRANT SELECT ON ${pair.source.name}.* TO ${user};
      GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${user}`);
    pair.source = {
      ...pair.source,
      url: Object.assign(new URL(pair.source.url), { username: user, password: "p" }).href,
    };
    const write = awkwardWriter(pair.source, 2);
    await write(250, true);
    let moments = 0;
    pair.moments.afterRead = async () => moments++ < 40 && write(10);
    await pair.catchUp({ speed: { chunkRows: 5, channels: 1 } });
    await write(200);
    await pair.source.query(
      "ALTER TABLE users ADD nick VARCHAR(5) NOT NULL DEFAULT 'x', MODIFY n BIGINT; UPDATE users SET n = n + 1",
    );
    expect(copiedAgain(await pair.catchUp())).toEqual([]);
    await pair.expectSame(...AWKWARD_TABLES);
  });

  test("a cascade reaches a table without a key once, whether or not the server logs it", async () => {
    const pair = await streamPair(
      postgresDatabase,
      `${TABLE}, (2, 0); CREATE TABLE c (t INT, FOREIGN KEY (t) REFERENCES t (id) ON UPDATE CASCADE ON DELETE CASCADE);
       INSERT INTO c VALUES (1), (1), (2)`,
      open,
    );
    await pair.catchUp();
    await pair.source.query("UPDATE t SET id = id + 1 ORDER BY id DESC; DELETE FROM t WHERE id = 3");
    expect(copiedAgain(await pair.catchUp())).toEqual([]);
    expect(await rowsIn(pair.target, "c")).toEqual([{ t: "2" }, { t: "2" }]);
  });
});

describe("a server of the test's own", () => {
  const open = serverFor({ args: ["--plugin-load-add=semisync_source.so"] });

  test("a commit that is logged and not yet visible when the job starts still arrives", async () => {
    const pair = await streamPair(postgresDatabase, TABLE, open);
    const admin = await opened(open());
    await admin.query("SET GLOBAL rpl_semi_sync_source_timeout = 600000, GLOBAL rpl_semi_sync_source_enabled = ON");
    const release = () => admin.query("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    onTestFinished(async () => void (await release()));
    const waiting = pair.source.query("UPDATE t SET v = 99");
    await waitFor(
      async () => JSON.stringify(await admin.query("SHOW PROCESSLIST")).includes("semi-sync"),
      "the commit to wait",
    );
    await pair.catchUp();
    await release();
    await waiting;
    expect(await rowsIn(pair.target, "t")).toEqual([{ id: "1", v: "99" }]);
  });

  test("an XA branch arrives when it commits, even if it was prepared before the job began", async () => {
    const pair = await streamPair(postgresDatabase, TABLE, open);
    const prepare = (name, id) =>
      `XA START '${name}'; INSERT INTO t VALUES (${id}, 0); XA END '${name}'; XA PREPARE '${name}';`;
    await pair.source.query(prepare("early", 2));
    await pair.catchUp();
    await pair.source.query(`XA COMMIT 'early'; ${prepare("no", 3)} XA ROLLBACK 'no'; ${prepare("late", 4)}`);
    await pair.catchUp();
    expect(await rowsIn(pair.target, "t", "id")).toEqual([{ id: "1" }, { id: "2" }]);
    await pair.source.query("XA COMMIT 'late'");
    await pair.catchUp();
    await pair.expectSame("t");
  });

  test("a statement that hides its rows stops the job before it, until the tables are copied again", async () => {
    const pair = await streamPair(postgresDatabase, TABLE, open);
    await pair.catchUp();
    await pair.source.query(
      "UPDATE t SET v = 1; SET binlog_format = STATEMENT; UPDATE t SET v = 2; SET binlog_format = ROW; INSERT INTO t VALUES (2, 2)",
    );
    expect((await pair.run()).error).toMatchObject({ code: "log-unreadable" });
    expect(await rowsIn(pair.target, "t")).toEqual([{ id: "1", v: "1" }]);
    await pair.catchUp({}, COPY_AGAIN);
    await pair.expectSame("t");
  });

  test.each([
    ["view", (t) => `CREATE VIEW w AS SELECT * FROM ${t}`],
    [
      "trigger",
      (t) =>
        `CREATE TABLE w (v INT); INSERT INTO w VALUES (1); CREATE TRIGGER g AFTER UPDATE ON w FOR EACH ROW UPDATE ${t} SET v = 9`,
    ],
  ])("so does one that reaches a table through another database's %s", async (_, definition) => {
    const pair = await streamPair(postgresDatabase, TABLE, open);
    const elsewhere = await opened(open());
    await elsewhere.query(definition(`${pair.source.name}.t`));
    await pair.catchUp();
    await elsewhere.query("SET binlog_format = STATEMENT; UPDATE w SET v = 9");
    expect((await pair.run()).error).toMatchObject({ code: "log-unreadable" });
  });

  test("a purge of what an idle job has passed does no harm, and one of what it needs stops it", async () => {
    const pair = await streamPair(postgresDatabase, `${TABLE}; CREATE TABLE busy (id INT)`, open);
    const job = { tables: ["t"] };
    const purge = () =>
      waitFor(async () => {
        const [{ File }] = await pair.source.query("SHOW BINARY LOG STATUS");
        return (await pair.source.query(`PURGE BINARY LOGS TO '${File}'; SHOW BINARY LOGS`)).length === 1;
      }, "older logs to go");
    await pair.catchUp(job);
    await pair.source.query("INSERT INTO busy VALUES (1); FLUSH BINARY LOGS; INSERT INTO busy VALUES (2)");
    await pair.catchUp(job);
    await purge();
    await pair.catchUp(job);
    await pair.source.query("UPDATE t SET v = 1; FLUSH BINARY LOGS");
    await purge();
    expect((await pair.run(job)).error).toMatchObject({ code: "log-purged" });
    await pair.catchUp(job, COPY_AGAIN);
    await pair.expectSame("t");
  });

  test("two jobs with default settings read one server at once", async () => {
    const first = await streamPair(postgresDatabase, TABLE, open);
    const second = Object.assign(await streamPair(postgresDatabase, "SELECT 1", open), { source: first.source });
    const jobs = [first.start(), second.start()];
    await Promise.all(jobs.map((job) => job.status(({ consistent }) => consistent)));
    await first.source.query("INSERT INTO t VALUES (2, 2)");
    for (const pair of [first, second]) await pair.untilSame("t");
    for (const job of jobs) expect(JSON.stringify((await job.stop()).events)).not.toContain("Trying again");
  });

  test("an exchanged partition has both tables copied again", async () => {
    const pair = await streamPair(
      postgresDatabase,
      `${TABLE}; CREATE TABLE parts (id INT PRIMARY KEY, v INT) PARTITION BY HASH (id); INSERT INTO parts VALUES (2, 2)`,
      open,
    );
    await pair.catchUp();
    await pair.source.query("ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE t");
    expect(copiedAgain(await pair.catchUp())).toEqual(["parts", "t"]);
    await pair.expectSame("parts", "t");
  });

  test("another database of the same server stops it, until the tables are copied again", async () => {
    const pair = await streamPair(postgresDatabase, TABLE, open);
    await pair.catchUp();
    pair.source = await opened(open());
    await pair.source.query(`${TABLE}; UPDATE t SET id = 2`);
    expect((await pair.run()).error).toMatchObject({ code: "source-changed" });
    await pair.catchUp({}, COPY_AGAIN);
    await pair.expectSame("t");
  });

  test("another server under the same job stops it", async () => {
    const pair = await streamPair(postgresDatabase, TABLE);
    await pair.catchUp();
    const other = await opened((await opened(open())).server.createDatabase(pair.source.name));
    await other.query(TABLE);
    pair.source = other;
    expect((await pair.run()).error).toMatchObject({ code: "source-changed" });
  });
});

test("with GTIDs a job moves to a replica, reads from it, and follows its promotion", async () => {
  const start = async (id) => {
    const server = await startMysql({ args: ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", `--server-id=${id}`] });
    onTestFinished(() => server.stop());
    return server;
  };
  const [primary, replica] = await Promise.all([start(1), start(2)]);
  const pair = await streamPair(postgresDatabase, "SELECT 1", () => primary.createDatabase("shop"));
  const [old, promoted] = [pair.source, await opened(replica.createDatabase("shop"))];
  const [{ executed }] = await old.query("SELECT @@gtid_executed AS executed");
  await promoted.query(`RESET BINARY LOGS AND GTIDS; SET GLOBAL gtid_purged = '${executed}';
    CHANGE REPLICATION SOURCE TO SOURCE_HOST = '${primary.host}', SOURCE_PORT = ${primary.port}, SOURCE_USER = '${primary.user}',
      SOURCE_PASSWORD = '${primary.password}', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA`);
  // Without a key, a transaction that was applied twice would show.
  await old.query("CREATE TABLE t (v INT); INSERT INTO t VALUES (1)");
  await pair.catchUp();
  await old.query("INSERT INTO t VALUES (2)");
  await pair.catchUp();
  await old.query("INSERT INTO t VALUES (3)");
  await waitFor(async () => (await rowsIn(promoted, "t").catch(() => [])).length === 3, "the replica to catch up");
  pair.source = promoted;
  const job = pair.start();
  await old.query("INSERT INTO t VALUES (4)");
  await waitFor(async () => (await rowsIn(pair.target, "t")).length === 4, "a change through the replica");
  await promoted.query("STOP REPLICA; INSERT INTO t VALUES (5)");
  await pair.untilSame("t");
  const { events } = await job.stop();
  expect(events).toContainEqual(expect.objectContaining({ kind: "failover" }));
  expect(copiedAgain({ events })).toEqual([]);
});
