import { replay } from "@driftless/engine";
import { jobRunner, MemoryComparisonStore, mysqlDatabase, postgresDatabase, waitFor } from "@driftless/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectors } from "../index.ts";
import { streamPair, TARGETS } from "../streams/fixture.ts";
import { AWKWARD_SCHEMA, AWKWARD_TABLES, awkwardWriter, seededRandom } from "../streams/workload.ts";
import { MEND_ALL, rowsFrom, told } from "./fixture.ts";

const jobs = jobRunner(connectors);
const CDC = { kind: "cdc", speed: { chunkRows: 50 } };

const BEATS = "CREATE TABLE beats (n INT PRIMARY KEY)";
const MOST_AHEAD = 20;
let beat = 0;

/** Until it is stopped, or the test ends. It stays ahead of the stream, but never so far that a slow machine would leave that behind for good. */
function keepWriting({ source, target }, write) {
  let writing = true;
  const done = (async () => {
    for (const first = beat; writing; ) {
      await write();
      await source.query(`INSERT INTO beats VALUES (${++beat})`);
      const due = `SELECT n FROM beats WHERE n = ${beat - MOST_AHEAD}`;
      if (beat - MOST_AHEAD > first) await waitFor(async () => (await target.query(due)).length > 0, "the stream");
    }
  })();
  const stop = () => {
    writing = false;
    return done;
  };
  onTestFinished(stop);
  return stop;
}

describe.each(TARGETS)("beside a stream into %s", (_, openTarget) => {
  const ORDERS = `CREATE TABLE orders (id INT PRIMARY KEY, n INT); INSERT INTO orders VALUES ${rowsFrom(200, (id) => `${id}, 0`)};
    CREATE TABLE items (id VARCHAR(9) PRIMARY KEY, order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
    INSERT INTO items SELECT CONCAT('i', id), id FROM orders; CREATE TABLE events (n INT); INSERT INTO events VALUES (-1), (-1)`;

  test("constant writes raise no alarm, and planted differences are found and mended", async () => {
    const pair = await streamPair(openTarget, `${ORDERS}; ${BEATS}`);
    const verify = (host) => jobs.verify(pair.source, pair.target, CDC, host);
    await pair.start().status(({ consistent }) => consistent);
    const random = seededRandom(5);
    let events = 0;
    const stop = keepWriting(pair, () => {
      const id = 1 + random(150);
      return pair.source.query(`BEGIN; UPDATE orders SET n = n + 1 WHERE id IN (${id}, 160); DELETE FROM orders WHERE id = ${1 + random(150)};
        INSERT IGNORE INTO orders VALUES (${id}, 0); INSERT IGNORE INTO items VALUES ('i${id}', ${id}); INSERT INTO events VALUES (${events++}); COMMIT`);
    });
    for (let round = 0; round < 3; round++) {
      const { tables, differences } = await verify();
      expect([...differences, ...tables.filter(({ verdict }) => verdict !== "match")]).toEqual([]);
    }
    await pair.target.query(
      `UPDATE orders SET n = 7 WHERE id = 190; DELETE FROM items WHERE id = 'i191'; INSERT INTO items VALUES ('planted', 192); INSERT INTO events VALUES (-1)`,
    );
    expect(told(await verify())).toEqual([
      "changed orders 190 n: 0 → 7",
      "extra events -1",
      "extra items planted",
      "missing items i191",
    ]);
    expect(await verify(MEND_ALL)).toMatchObject({ verdict: "match", repair: { updated: 1, inserted: 1, deleted: 2 } });
    await stop();
    await pair.untilSame("orders", "items", "events");
  });

  test("cascades, changing keys and hot values raise no alarm, and a repair does them no harm", async () => {
    const pair = await streamPair(openTarget, `${AWKWARD_SCHEMA}; ${BEATS}`);
    const write = awkwardWriter(pair.source, 11);
    await write(100, true);
    await pair.start().status(({ consistent }) => consistent);
    const stop = keepWriting(pair, () => write(3));
    for (const host of [{}, MEND_ALL, {}]) {
      const { differences, repair = {} } = await jobs.verify(pair.source, pair.target, CDC, host);
      expect(differences).toEqual([]);
      expect([repair.inserted, repair.updated, repair.deleted].filter(Boolean)).toEqual([]);
    }
    await stop();
    await pair.untilSame(...AWKWARD_TABLES);
    expect((await jobs.verify(pair.source, pair.target, CDC)).verdict).toBe("match");
  });

  test("a repair that races the stream for the same rows never leaves an older one, or a dirty row", async () => {
    const pair = await streamPair(
      openTarget,
      `CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES ${rowsFrom(400, (id) => `${id}, 0`)}; ${BEATS}`,
    );
    await pair.start().status(({ consistent }) => consistent);
    const random = seededRandom(3);
    for (let round = 0; round < 5; round++) {
      await pair.target.query("DELETE FROM t");
      const only = (await jobs.verify(pair.source, pair.target, CDC)).differences;
      const touched = new Set();
      const stop = keepWriting(pair, () => {
        const id = 1 + random(400);
        touched.add(id);
        return pair.source.query(
          random(8) ? `UPDATE t SET n = n + 1 WHERE id = ${id}` : `DELETE FROM t WHERE id = ${id}`,
        );
      });
      const { repair } = await jobs.verify(pair.source, pair.target, CDC, { repair: { deleteExtra: true, only } });
      await stop();
      expect(repair.inserted).toBeGreaterThanOrEqual(only.length - touched.size);
      await pair.untilSame("t");
    }
    expect(pair.dirty.rows).toEqual([]);
  });

  test("a job that has stopped still shows a planted difference, and its lag is never a match", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)",
    );
    await pair.catchUp();
    await pair.source.query("UPDATE t SET n = 1 WHERE id = 1");
    await pair.target.query("UPDATE t SET n = 7 WHERE id = 2");
    expect(told(await jobs.verify(pair.source, pair.target, CDC))).toEqual(["changed t 2 n: 0 → 7"]);
    const after = await jobs.verify(pair.source, pair.target, CDC, MEND_ALL);
    expect(after).toMatchObject({ verdict: "inconclusive", unverified: 1, coverage: 0.5, repair: { updated: 1 } });
    expect(after.tables[0].problems).toMatchObject([{ code: "rows-unsettled" }]);
  });

  test("rows that are marked as deleted are left out, and a repair marks and revives", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)",
    );
    const job = { ...CDC, cdc: { mode: "mark-deleted" } };
    await pair.catchUp(job);
    await pair.source.query("DELETE FROM t WHERE id <= 2");
    await pair.catchUp(job);
    await pair.target.query("UPDATE t SET _driftless_deleted = NOT _driftless_deleted WHERE id >= 2");
    expect(told(await jobs.verify(pair.source, pair.target, job))).toEqual(["extra t 2", "missing t 3"]);
    expect((await jobs.verify(pair.source, pair.target, job, MEND_ALL)).verdict).toBe("match");
    expect(await pair.target.query("SELECT id FROM t")).toHaveLength(3);
  });

  test("a dirty row is explained, and is replayed while the stream flows", async () => {
    const pair = await streamPair(openTarget, "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9))");
    await pair.target.query("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(3))");
    const job = { ...CDC, dirty: { maxRows: 9 } };
    const stream = pair.start(job);
    await stream.status(({ consistent }) => consistent);
    await pair.source.query(
      "INSERT INTO t VALUES (1, 'too long'), (2, 'too long'); UPDATE t SET a = 'new' WHERE id = 2",
    );
    await pair.source.query("INSERT INTO t VALUES (3, 'end')");
    await waitFor(async () => (await pair.target.query("SELECT * FROM t")).length === 2, "the rows");
    const comparisons = new MemoryComparisonStore(pair.dirty);
    expect(told(await jobs.verify(pair.source, pair.target, job, { comparisons }))).toEqual(["missing t 1 (dirty)"]);
    const [row] = pair.dirty.rows;
    const superseded = { ...row, key: { id: "2" }, values: [{ column: "id", value: "2" }, row.values[1]] };
    const replays = [row, superseded].map((it) => ({ row: it, edits: { a: "fix" } }));
    const results = await replay(jobs.resolve(pair.source, pair.target, job), replays, new AbortController().signal);
    expect(results.map(({ outcome }) => outcome)).toEqual(["written", "superseded"]);
    expect((await pair.target.query("SELECT a FROM t ORDER BY id")).map(({ a }) => a)).toEqual(["fix", "new", "end"]);
  });
});

test("a stream verifies itself after its copy, and then on its interval", async () => {
  const pair = await streamPair(
    postgresDatabase,
    "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)",
  );
  const verdicts = ({ events }) =>
    events.flatMap((event) => (event.event === "compared" && event.done ? event.verdict : []));
  expect((await pair.catchUp({ verify: "rows" })).comparison).toMatchObject({ verdict: "match", rowsCompared: 1 });
  const stream = pair.start({ cdc: { verifyEvery: "1s" } });
  await waitFor(() => verdicts(stream).includes("match"), "a match");
  await pair.target.query("UPDATE t SET n = 7");
  await waitFor(() => verdicts(stream).includes("mismatch"), "a mismatch");
  await pair.source.query("UPDATE t SET n = 1");
  await pair.untilSame("t");
});

test("what a stream does not capture is explained, and a table that it has suspended is not judged", async () => {
  const pair = await streamPair(
    mysqlDatabase,
    "CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO t VALUES (1)",
  );
  const job = { ...CDC, cdc: { operations: ["insert", "update"] } };
  await pair.catchUp(job);
  await pair.source.query("DELETE FROM t");
  await pair.run(job, { requests: [{ id: Date.now(), action: "suspend", table: "u" }] });
  const found = await jobs.verify(pair.source, pair.target, job);
  expect(told(found)).toEqual(["extra t 1 (not-captured)"]);
  expect(found.tables).toMatchObject([
    { verdict: "match" },
    { verdict: "inconclusive", problems: [{ code: "table-out-of-step" }] },
  ]);
});

test("a table or a column that the stream has yet to add is lag, and one that the target has lost is a mismatch", async () => {
  const pair = await streamPair(postgresDatabase, "CREATE TABLE t (id INT PRIMARY KEY)");
  const verdicts = async () => (await jobs.verify(pair.source, pair.target, CDC)).tables.map(({ verdict }) => verdict);
  await pair.catchUp();
  await pair.source.query("ALTER TABLE t ADD n INT; CREATE TABLE u (id INT PRIMARY KEY)");
  expect(await verdicts()).toEqual(["inconclusive", "inconclusive"]);
  pair.start();
  await expect.poll(verdicts, { timeout: 60_000 }).toEqual(["match", "match"]);
  await pair.target.query("DROP TABLE u");
  await expect.poll(verdicts, { timeout: 60_000 }).toEqual(["match", "mismatch"]);
});

test("rows without a key that a cascade has set to NULL since the checkpoint are no difference", async () => {
  const pair = await streamPair(
    postgresDatabase,
    `CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL);
     INSERT INTO p VALUES (1); INSERT INTO c VALUES (1)`,
  );
  await pair.catchUp();
  await pair.source.query("DELETE FROM p");
  expect(await jobs.verify(pair.source, pair.target, CDC)).toMatchObject({ verdict: "inconclusive", differences: [] });
});
