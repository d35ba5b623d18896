import { opened } from "@driftless/testkit/acceptance";
import { describe, expect, test } from "vitest";
import { contentsSuite } from "./testing/contents.ts";
import { privateSource, setGlobal } from "./testing/flavor.ts";
import { openLog } from "./testing/follower.ts";
import { positionsSuite } from "./testing/positions.ts";
import { readingSuite } from "./testing/reading.ts";

describe.each([
  { flavor: "mysql-8.0", gtids: false },
  { flavor: "mysql-9", gtids: true },
  { flavor: "mariadb", gtids: true },
])("$flavor", (flavor) => {
  const source = privateSource(flavor, "--secure-file-priv=", "--binlog-ignore-db=hidden");
  const { open, mariadb } = source;

  describe("reading", () => readingSuite(open, { mixesEngines: mariadb || !flavor.gtids, mariadb }));
  describe("contents", () => contentsSuite(source));
  describe("positions", () => positionsSuite(source));

  describe("preflight", () => {
    const found = async (log, wholeImages = true) =>
      (await log.check({ wholeImages })).map(({ status, problem }) => `${status} ${problem.found}`);

    test("names each setting that stands in the way, with SQL that mends it", async () => {
      const db = await open();
      const log = await openLog(db);
      expect(await found(log)).toEqual([]);
      await setGlobal(db, "binlog_format", "MIXED");
      await setGlobal(db, "binlog_row_image", "MINIMAL");
      await setGlobal(db, "binlog_expire_logs_seconds", 3600);
      if (!mariadb) await setGlobal(db, "binlog_row_value_options", "PARTIAL_JSON");
      const [format, retention] = ["failed binlog_format=MIXED", "warning binlog_expire_logs_seconds=3600"];
      const image = "failed binlog_row_image=MINIMAL";
      const json = mariadb ? [] : ["failed binlog_row_value_options=PARTIAL_JSON"];
      expect(await found(log, false)).toEqual([format, ...(mariadb ? [image] : []), retention]);
      expect(await found(log)).toEqual([format, image, ...json, retention]);
      for (const { problem } of await log.check({ wholeImages: true })) await db.query(problem.sql);
      expect(await found(log)).toEqual([]);
    });

    test.each([
      ["SELECT", "REPLICATION SLAVE, REPLICATION CLIENT"],
      ["SELECT, REPLICATION CLIENT", "REPLICATION SLAVE"],
      ["SELECT, REPLICATION SLAVE", "REPLICATION CLIENT"],
    ])("an account with %s lacks %s", async (privileges, needed) => {
      const log = await openLog(await open(), { privileges });
      const sql = expect.stringContaining(`GRANT ${needed} ON *.* TO `);
      expect(await log.check({ wholeImages: true })).toMatchObject([{ check: "privileges", problem: { needed, sql } }]);
    });

    test("names a filter that hides the database", async () => {
      const log = await openLog(await opened(source.server().createDatabase("hidden")));
      expect(await found(log)).toEqual(["failed binlog-ignore-db=hidden"]);
    });
  });
});
