import { stat } from "node:fs/promises";
import { join } from "node:path";
import { waitFor } from "@driftless/testkit";
import { expect, onTestFinished, test } from "vitest";
import { MysqlSession } from "../../session.ts";
import { placeOf, purgeAll, refusal, rotate, type Source, setGlobal } from "./flavor.ts";
import { Follower, openLog } from "./follower.ts";
import { following, TABLE } from "./reading.ts";

const COPY_AGAIN = { hint: expect.stringMatching(/copy the tables again/i) };

/** Where reads begin and end. It needs a server that nothing else uses. */
export function positionsSuite(source: Source): void {
  const { open, mariadb, gtids } = source;

  async function connect(database: string): Promise<MysqlSession> {
    const { host, port, user, password } = source.server();
    const options = { host, port: String(port), user, password, database };
    const session = await MysqlSession.open({ options, side: "source", signal: new AbortController().signal });
    onTestFinished(() => session.close());
    return session;
  }

  test("follows rotations up to the head of an idle server, so that a purge leaves it nothing to miss", async () => {
    const db = await open();
    const follower = await following(db, `${TABLE}; CREATE TABLE busy (id INT)`);
    const { log, position: start } = follower;
    for (const id of [1, 2]) {
      await db.query(`INSERT INTO busy VALUES (${id})`);
      await rotate(db);
    }
    await setGlobal(db, "binlog_expire_logs_seconds", 5000);
    const behind = await log.lag(start);
    expect(behind.purgeInSeconds).toBeGreaterThan(4900);
    expect(behind.purgeInSeconds).toBeLessThan(5000);
    expect(behind.bytes).toBeGreaterThan(500);
    await purgeAll(db);
    expect(await log.lag(start)).toMatchObject({ bytes: null, purgeInSeconds: 0 });
    await expect(follower.catchUp()).rejects.toMatchObject(refusal("log-purged", COPY_AGAIN));

    follower.position = await log.locate("now");
    await db.query("INSERT INTO busy VALUES (3)");
    await rotate(db);
    await follower.catchUp();
    await db.query("INSERT INTO busy VALUES (4)");
    const head = await log.head();
    expect(await follower.catchUp(head)).toEqual([]);
    expect(follower.position.order).toBe(head.order);
    await rotate(db);
    await follower.catchUp();
    await log.awaitVisible(follower.position);
    await db.query(`PURGE BINARY LOGS TO '${placeOf(follower.position).file}'; INSERT INTO t VALUES (1, 'a')`);
    expect(await follower.catchUp()).toEqual(["+t 1,a"]);
    await db.query("SET GLOBAL binlog_expire_logs_seconds = 0");
    expect(await log.lag(follower.position)).toMatchObject({ purgeInSeconds: Number.POSITIVE_INFINITY });
  });

  test("goes on from a purged file only where GTIDs show that it held nothing unread", async () => {
    const db = await open();
    const follower = await following(db);
    await purgeAll(db);
    await db.query("INSERT INTO t VALUES (1, 'a')");
    if (gtids) expect(await follower.catchUp()).toEqual(["+t 1,a"]);
    else await expect(follower.catchUp()).rejects.toMatchObject(refusal("log-purged"));
  });

  test("starts at the earliest log, a place, a time or a GTID set, and refuses one that cannot be", async () => {
    const db = await open();
    const follower = await following(db);
    const { log, position: purged } = follower;
    await db.query("INSERT INTO t VALUES (0, 'gone')");
    await purgeAll(db);
    await db.query("INSERT INTO t VALUES (1, 'a')");
    await rotate(db);
    await db.query("INSERT INTO t VALUES (2, 'b')");
    const middle = await log.locate("now");
    // MariaDB logs whole seconds.
    const time = (Math.floor((await log.lag(middle)).now / 1000) + 1) * 1000;
    await waitFor(async () => (await log.lag(middle)).now > time, "the next second");
    await db.query("INSERT INTO t VALUES (3, 'c')");
    const from = async (start: Parameters<typeof log.locate>[0]): Promise<string[]> => {
      follower.position = await log.locate(start);
      return follower.catchUp();
    };
    expect(await from("earliest")).toEqual(["+t 1,a", "+t 2,b", "+t 3,c"]);
    const end = follower.position;
    expect(end).toEqual(await log.locate("now"));
    expect(await log.locate(placeOf(middle))).toEqual(middle);
    expect(await from({ ...placeOf(middle), position: 4 })).toEqual(["+t 2,b", "+t 3,c"]);
    expect(await from({ timestamp: new Date(time).toISOString() })).toEqual(["+t 3,c"]);
    if (gtids) expect(await from({ gtids: middle.gtids as string })).toEqual(["+t 3,c"]);
    expect(follower.position).toEqual(end);

    const { file, position } = placeOf(middle);
    const [, inside] = await db.query(`SHOW BINLOG EVENTS IN '${file}' FROM ${position}`);
    const foreign = mariadb ? "9-9-9" : "11111111-1111-1111-1111-111111111111:9";
    for (const [start, code] of [
      [{ file, position: Number(inside?.Pos) }, "start-invalid"],
      [{ file, position: position + 1 }, "start-invalid"],
      [{ file, position: 1e9 }, "start-invalid"],
      [{ file: "other.000001", position }, "start-invalid"],
      [placeOf(purged), "log-purged"],
      [{ timestamp: "2001-01-01T00:00:00Z" }, "log-purged"],
      [{ timestamp: "2101-01-01T00:00:00Z" }, "start-invalid"],
      [{ gtids: "nonsense" }, "start-invalid"],
      [{ gtids: foreign }, "start-invalid"],
      [{ gtids: purged.gtids ?? foreign }, gtids ? "log-purged" : "start-invalid"],
    ] as const) {
      await expect(log.locate(start), JSON.stringify(start)).rejects.toMatchObject(refusal(code));
    }
  });

  test("starts before the commits that are logged and not visible, and after the DDL that precedes them", async () => {
    const db = await open();
    const log = await openLog(db);
    await db.query(`${TABLE}; INSERT INTO t VALUES (1, 'a'); CREATE TABLE last (id INT)`);
    const semiSync = `rpl_semi_sync_${mariadb ? "master" : "source"}`;
    if (mariadb) await setGlobal(db, `${semiSync}_wait_point`, "AFTER_SYNC");
    await setGlobal(db, `${semiSync}_timeout`, 600_000);
    await setGlobal(db, `${semiSync}_enabled`, 1);
    const stuck: Promise<unknown>[] = [];
    const [{ folder } = {}] = await db.query("SELECT @@datadir AS folder");
    const file = join(String(folder), placeOf(await log.locate("now")).file);
    const commit = async (sql: string): Promise<void> => {
      const { size } = await stat(file);
      stuck.push((await connect(db.name)).query(sql));
      await waitFor(async () => (await stat(file)).size > size, "the commit to be logged");
    };
    await commit("INSERT INTO t VALUES (99, 'z')");
    // Behind a second stuck commit, MariaDB tells neither its head nor its files, so no read can begin.
    const afterFirst = await log.head();
    const commitSecond = (): Promise<void> => commit("UPDATE t SET v = 'b' WHERE id = 1");
    if (!mariadb) await commitSecond();
    const follower = await Follower.start(log, "t");
    const start = follower.position;
    await log.awaitVisible(follower.position);
    expect(await db.query("SELECT * FROM t")).toEqual([{ id: "1", v: "a" }]);
    expect(await follower.catchUp(afterFirst)).toEqual(["+t 99,z"]);
    if (mariadb) await commitSecond();
    expect((await log.locate("snapshot")).label).toBe(start.label);

    let visible = false;
    const waiting = log.awaitVisible(follower.position).then(() => {
      visible = true;
    });
    // That takes longer than a wait which does not wait.
    await log.locate("now");
    expect(visible).toBe(false);
    await db.query(`SET GLOBAL ${semiSync}_enabled = 0`);
    await waiting;
    expect(await db.query("SELECT v FROM t WHERE id = 99")).toEqual([{ v: "z" }]);
    await Promise.all(stuck);
    expect(await follower.catchUp()).toEqual(["<t 1,a", ">t 1,b"]);
  });

  test("under concurrent commits, each row is visible at the start or follows it in the log", async () => {
    const db = await open();
    const follower = await following(db, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)");
    // Keeps each commit between its logging and its visibility for longer.
    await setGlobal(db, "sync_binlog", 1);
    if (!mariadb) await setGlobal(db, "binlog_group_commit_sync_delay", 5000);
    let writing = true;
    const writers = Array.from({ length: 6 }, async () => {
      const session = await connect(db.name);
      while (writing) await session.query("INSERT INTO t VALUES ()");
    });
    const starts = [];
    for (let round = 0; round < 5; round++) {
      starts.push({ position: await follower.log.locate("snapshot"), seen: await db.query("SELECT id FROM t") });
    }
    writing = false;
    await Promise.all(writers);
    const all = await db.query("SELECT id FROM t");
    const end = await follower.log.locate("now");
    for (const { position, seen } of starts) {
      follower.position = position;
      const known = new Set([...seen.map(({ id }) => `+t ${id}`), ...(await follower.catchUp())]);
      expect(known.size).toBe(all.length);
      expect(follower.position.gtids).toBe(end.gtids);
    }
  });

  test("finds an XA branch in an earlier file, and loses every table if that file is gone", async () => {
    const db = await open();
    const log = await openLog(db);
    await db.query(TABLE);
    const prepare = async (id: number): Promise<MysqlSession> => {
      const session = await connect(db.name);
      for (const sql of [
        `XA START '${id}'`,
        `INSERT INTO t VALUES (${id}, 'a')`,
        `XA END '${id}'`,
        `XA PREPARE '${id}'`,
      ])
        await session.query(sql);
      return session;
    };
    const gone = await prepare(1);
    await rotate(db);
    await purgeAll(db);
    const kept = await prepare(2);
    await rotate(db);
    await rotate(db);
    const follower = await Follower.start(log, "t");
    await kept.query("XA COMMIT '2'");
    expect(await follower.catchUp()).toEqual(["+t 2,a"]);
    await gone.query("XA COMMIT '1'");
    expect(await follower.catchUp()).toEqual(["lost t"]);
  });

  test("notices a reset of the logs, although the same file has grown past the position again", async () => {
    const db = await open();
    const reset = mariadb || source.flavor === "mysql-8.0" ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS";
    await db.query(TABLE);
    await purgeAll(db);
    await db.query(reset);
    const follower = await following(db, "INSERT INTO t VALUES (1, 'a')");
    const second = Math.floor(Date.now() / 1000);
    await waitFor(() => Date.now() > (second + 1) * 1000, "the next second");
    await purgeAll(db);
    await db.query(reset);
    await expect(follower.catchUp()).rejects.toMatchObject(refusal("source-changed", COPY_AGAIN));
    await db.query("INSERT INTO t VALUES (2, 'b'); INSERT INTO t VALUES (3, 'c')");
    await expect(follower.catchUp()).rejects.toMatchObject(refusal("source-changed", COPY_AGAIN));
  });
}
