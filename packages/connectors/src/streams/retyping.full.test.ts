import { postgresDatabase } from "@driftless/testkit";
import { describe, expect, test } from "vitest";
import { rowsIn, streamPair, TARGETS } from "./fixture.ts";

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test.each(["history", "mark-deleted"])(
    "in mode %s a column holds the values of each type that it has had",
    async (mode) => {
      const pair = await streamPair(
        openTarget,
        "CREATE TABLE t (id INT PRIMARY KEY, v INT, n INT); INSERT INTO t VALUES (1, 123456, 123456)",
      );
      const job = { cdc: { mode } };
      await pair.catchUp(job);
      await pair.source.query(
        "DELETE FROM t; ALTER TABLE t MODIFY v VARCHAR(3), MODIFY n DECIMAL(2,1); INSERT INTO t VALUES (2, 'abc', 1.5)",
      );
      await pair.catchUp(job);
      await pair.source.query("DELETE FROM t; ALTER TABLE t MODIFY v DATE; INSERT INTO t VALUES (3, '2020-01-02', 2)");
      await pair.catchUp(job);
      expect(await rowsIn(pair.target, "t WHERE id > 0", "DISTINCT id, v, n")).toEqual([
        { id: "1", v: "123456", n: "123456.0" },
        { id: "2", v: "abc", n: "1.5" },
        { id: "3", v: "2020-01-02", n: "2.0" },
      ]);
    },
  );

  test("an index that we made gives way to a longer type", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), j VARCHAR(9), KEY ks (s), KEY kj (j)); INSERT INTO t VALUES (1, '1', '1')",
    );
    await pair.catchUp();
    const long = `TO_BASE64(CONCAT(${Array(4).fill("RANDOM_BYTES(1024)")}))`;
    await pair.source.query(
      `DROP INDEX ks ON t; ALTER TABLE t MODIFY s TEXT; UPDATE t SET s = ${long}; ALTER TABLE t DROP INDEX kj, MODIFY j JSON`,
    );
    await pair.catchUp();
    await pair.expectSame("t");
  });
});

test("columns that differ only in letter case stop a new copy by name", async () => {
  const pair = await streamPair(postgresDatabase, "CREATE TABLE t (id INT PRIMARY KEY)");
  await pair.catchUp();
  await pair.target.query('ALTER TABLE t ADD "aB" INT, ADD "Ab" INT');
  await pair.source.query("ALTER TABLE t ADD ab INT");
  expect((await pair.run()).error).toMatchObject({ code: "column-repeated" });
});
