import { postgresDatabase, startMysql, startPostgres, waitFor } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { expect, onTestFinished, test } from "vitest";
import { night } from "./fixture.ts";

const SCHEMA = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)";

async function own(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

const heldBack = (job) => waitFor(() => job.events.findLast(({ slowedBy }) => slowedBy), "the run to hold back");

test.each([
  ["MySQL", startMysql, "DO GET_LOCK('l', 600)", "DO RELEASE_ALL_LOCKS()"],
  ["PostgreSQL", startPostgres, "BEGIN; LOCK pg_shdescription", "COMMIT"],
])("a run waits while %s is busy, and says why", async (_, start, hold, release) => {
  const server = await own(start());
  const { source, target, jobs, copy } = await night(() => server.createDatabase(), postgresDatabase, SCHEMA);
  const settings = { write: "upsert", speed: { maxRunningThreads: 1 } };
  expect((await copy(settings)).events.filter(({ slowedBy }) => slowedBy)).toEqual([]);
  const others = [];
  for (let count = 0; count < 3; count++) others.push(await opened(server.createDatabase()));
  await others[0].query(hold);
  const waiting = others.slice(1).map((other) => other.query(`${hold}; ${release}`));
  const job = jobs.start(source, target, settings);
  expect(await heldBack(job)).toMatchObject({
    rowsRead: 0,
    slowedBy: { en: expect.stringContaining("2 running threads") },
  });
  await others[0].query(release);
  await Promise.all(waiting);
  expect(await job.ended).toMatchObject({ state: "succeeded", rowsWritten: 2 });
});

test("a run waits while the replica that it reads is late, and its statements bear the job's name", async () => {
  const [primary, replica] = await Promise.all([own(startMysql()), own(startMysql({ args: ["--server-id=2"] }))]);
  const upstream = await opened(primary.createDatabase("shop"));
  const { source, target, jobs } = await night(() => replica.createDatabase("shop"), postgresDatabase, SCHEMA);
  const settings = { name: "夜间 * job", speed: { maxReplicaLag: "1s" } };
  expect((await jobs.preflight(source, target, settings)).checks).toContainEqual(
    expect.objectContaining({ id: "load", status: "warning" }),
  );
  const [{ File, Position }] = await upstream.query("SHOW BINARY LOG STATUS");
  await source.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = '${primary.host}', SOURCE_PORT = ${primary.port}, SOURCE_USER = '${primary.user}',
      SOURCE_PASSWORD = '${primary.password}', SOURCE_LOG_FILE = '${File}', SOURCE_LOG_POS = ${Position}, GET_SOURCE_PUBLIC_KEY = 1, SOURCE_DELAY = 3600;
    START REPLICA; SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON`);
  await upstream.query("CREATE TABLE later (id INT)");
  await waitFor(
    async () => Number((await source.query("SHOW REPLICA STATUS"))[0].Seconds_Behind_Source) > 1,
    "the replica to be late",
  );
  const job = jobs.start(source, target, { ...settings, tables: ["t"] });
  expect((await heldBack(job)).slowedBy.en).toMatch(/replication is \d+ s late/);
  await source.query(
    "STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0; START REPLICA SQL_THREAD",
  );
  expect((await job.ended).state).toBe("succeeded");
  const reads = await source.query(
    "SELECT CONVERT(argument USING utf8mb4) AS text FROM mysql.general_log WHERE argument LIKE '%FROM `t`%' AND thread_id <> CONNECTION_ID()",
  );
  expect(new Set(reads.map(({ text }) => text.split("SELECT")[0].replace(/EXPLAIN.*/, "")))).toEqual(
    new Set(["/* driftless: 夜间 * job */ "]),
  );
});
