import { startMysql, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { describe, expect, onTestFinished, test } from "vitest";
import { privateSource, refusal } from "./testing/flavor.ts";
import { Follower, openLog } from "./testing/follower.ts";
import { following, TABLE } from "./testing/reading.ts";

/** A database on the primary, and the same one on a replica that has caught up. */
async function replicated(primary, replica) {
  const db = await primary.open();
  const copy = await opened(replica.server().createDatabase(`${db.name}_own`));
  const { host, port, user, password } = primary.server();
  const login = { HOST: `'${host}'`, PORT: port, USER: `'${user}'`, PASSWORD: `'${password}'` };
  const options = Object.entries(login).map(
    ([key, value]) => `${primary.mariadb ? "MASTER" : "SOURCE"}_${key} = ${value}`,
  );
  await copy.query(
    primary.mariadb
      ? `CHANGE MASTER TO ${options}, MASTER_USE_GTID = slave_pos`
      : `CHANGE REPLICATION SOURCE TO ${options}, SOURCE_SSL = 1`,
  );
  await copy.query("START REPLICA");
  await db.query(TABLE);
  const hasRows = (count) =>
    waitFor(
      async () => (await copy.query(`SELECT id FROM ${db.name}.t`).catch(() => undefined))?.length === count,
      `the replica to have ${count} rows`,
    );
  await hasRows(0);
  return { db, copy: { ...copy, name: db.name }, hasRows };
}

describe.each(["mysql-8.4", "mariadb"])("%s with GTIDs", (flavor) => {
  const primary = privateSource({ flavor, gtids: true }, "--server-id=1");
  const replica = privateSource(
    { flavor, gtids: true },
    "--server-id=2",
    "--log-slave-updates",
    "--loose-gtid-domain-id=7",
  );

  test("follows a failover once the new server has caught up, and refuses to go back to one that lacks its writes", async () => {
    const { db, copy, hasRows } = await replicated(primary, replica);
    const follower = await Follower.start(await openLog(db), "t");
    const [onPrimary, onReplica] = [follower.log, await openLog(copy)];
    await db.query("INSERT INTO t VALUES (1, 'a')");
    await hasRows(1);
    await copy.query("STOP REPLICA; FLUSH BINARY LOGS");
    await db.query(
      "INSERT INTO t VALUES (2, 'b'); XA START 'x'; INSERT INTO t VALUES (3, 'c'); XA END 'x'; XA PREPARE 'x'",
    );
    expect(await follower.catchUp()).toEqual(["+t 1,a", "+t 2,b"]);

    follower.log = onReplica;
    await expect(follower.catchUp()).rejects.toMatchObject({ problem: { code: "source-changed", retryable: true } });
    await db.query("XA COMMIT 'x'");
    // In the replica's log, this one precedes some that were read.
    await copy.query(`INSERT INTO ${db.name}.t VALUES (4, 'd'); START REPLICA`);
    await hasRows(4);
    expect(await onReplica.check({ wholeImages: true })).toEqual([]);
    expect(await follower.catchUp()).toEqual(["+t 4,d", "+t 3,c"]);
    expect(follower.position).toEqual(await onReplica.locate("now"));

    follower.log = onPrimary;
    await expect(follower.catchUp()).rejects.toMatchObject({ problem: { code: "source-changed" } });
  });

  test.runIf(flavor !== "mariadb")("keeps the gaps of a GTID set, and its tags", async () => {
    const db = await primary.open();
    const follower = await following(db);
    const uuid = "11111111-2222-3333-4444-555555555555";
    const insert = (gtid, id) =>
      db.query(`SET gtid_next = '${uuid}:${gtid}'; INSERT INTO t VALUES (${id}, 'a'); SET gtid_next = AUTOMATIC`);
    await insert(1, 1);
    await insert(3, 3);
    await insert("tag:70000", 4);
    const { now } = await follower.log.lag(follower.position);
    expect(await follower.catchUp()).toEqual(["+t 1,a", "+t 3,a", "+t 4,a"]);
    const { batch } = follower.pieces.findLast(({ batches }) => batches?.length).batches[0];
    expect(now - batch.changes.times[batch.rows - 1]).toSatisfy((age) => age >= 0 && age < 60_000);
    const { gtids } = follower.position;
    expect(gtids).toContain(`${uuid}:1:3,${uuid}:tag:70000`);
    await insert(2, 2);
    await insert("tag:5", 5);
    follower.position = await follower.log.locate({ gtids: gtids.replace(`${uuid}:1:3`, `${uuid}:3`) });
    expect(follower.position.order).toBe("");
    expect(await follower.catchUp()).toEqual(["+t 1,a", "+t 2,a", "+t 5,a"]);
    expect(follower.position).toEqual(await follower.log.locate("now"));
  });
});

describe("without GTIDs", () => {
  const flavor = { flavor: "mysql-8.4", gtids: false };
  const primary = privateSource(flavor, "--server-id=1", "--log-replica-updates=OFF");
  const replica = privateSource(flavor, "--server-id=2");

  test("reads a replica from after its last DDL, and refuses another server's position", async () => {
    const { db, copy, hasRows } = await replicated(primary, replica);
    const follower = await Follower.start(await openLog(copy), "t");
    await db.query("INSERT INTO t VALUES (1, 'a')");
    await hasRows(1);
    expect(await follower.catchUp()).toEqual(["+t 1,a"]);
    await follower.log.awaitVisible(follower.position);
    follower.log = await openLog(db);
    await expect(follower.catchUp()).rejects.toMatchObject(refusal("source-changed"));
  });

  test("a server that does not log what it replicates fails the check once it is a replica", async () => {
    const db = await primary.open();
    const log = await openLog(db);
    expect(await log.check({ wholeImages: false })).toEqual([]);
    const { host, port } = replica.server();
    await db.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = '${host}', SOURCE_PORT = ${port}`);
    const finding = { status: "failed", problem: { found: "log_replica_updates=OFF" } };
    expect(await log.check({ wholeImages: false })).toMatchObject([finding]);
  });
});

test("a server without a binlog fails the check, and has no position", async () => {
  const server = await startMysql({ flavor: "mariadb", args: ["--binlog-format=ROW"] });
  onTestFinished(() => server.stop());
  const log = await openLog(await opened(server.createDatabase()));
  expect(await log.check({ wholeImages: true })).toMatchObject([
    { status: "failed", problem: { code: "log-disabled" } },
  ]);
  for (const start of ["now", "earliest"])
    await expect(log.locate(start)).rejects.toMatchObject(refusal("log-disabled"));
});
