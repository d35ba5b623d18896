import { jobRunner, startMysql, startPostgres, type TestSqlServer, waitFor } from "@driftless/testkit";
import { acceptanceSuite, items, opened, sqlStore } from "@driftless/testkit/acceptance";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connectors } from "../index.ts";

describe.each(["mysql-8.0", "mysql-9", "mariadb"])("%s into itself", (flavor) => {
  let server: TestSqlServer;
  beforeAll(async () => {
    server = await startMysql({ flavor });
  }, 600_000);
  afterAll(() => server?.stop());
  const open = async () => sqlStore(await server.createDatabase());
  acceptanceSuite(connectors, open, open);
});

test.each([
  ["MySQL", startMysql],
  ["PostgreSQL", startPostgres],
])("a run outlasts a restart of %s, which is both its source and its target", async (_, start) => {
  const server = await start({ durable: true });
  onTestFinished(() => server.stop());
  const source = sqlStore(await opened(server.createDatabase()));
  const target = sqlStore(await opened(server.createDatabase()));
  await source.create("t", items(1, 2000));
  await target.create("t", [], { keyless: true });
  const job = jobRunner(connectors).start(source, target, { speed: { chunkRows: 50, rowsPerSecond: 300 } });
  await waitFor(async () => (await target.items("t")).length > 0, "a chunk to commit");
  await server.restart();
  expect(await job.ended).toMatchObject({ state: "succeeded", verification: { verdict: "match" } });
  expect(job.events).toContainEqual({ event: "phase", phase: "retrying" });
  expect(await target.items("t")).toEqual(items(1, 2000));
});
