import { describe, expect, test } from "vitest";
import { rowsIn, streamPair, TARGETS } from "./fixture.ts";

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test("a truncated row that is kept does not stand in the way of its unique value", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE); INSERT INTO t VALUES (1, 7)",
    );
    const job = { cdc: { schemaChanges: "keep" } };
    await pair.catchUp(job);
    await pair.source.query("TRUNCATE t; INSERT INTO t VALUES (2, 7)");
    await pair.catchUp(job);
    expect(await rowsIn(pair.target, "t", "id")).toEqual([{ id: "1" }, { id: "2" }]);
  });

  test("rows that the target had before a start from now count as live, so a cascade marks them", async () => {
    const tables = (key) =>
      `CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE c (id INT PRIMARY KEY, p INT ${key}); INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (1, 1), (2, 2)`;
    const pair = await streamPair(openTarget, tables(", FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE"));
    await pair.target.query(tables(""));
    const job = { cdc: { start: "now", mode: "mark-deleted" } };
    await pair.catchUp(job);
    await pair.source.query("DELETE FROM p WHERE id = 1");
    await pair.catchUp(job);
    expect(await rowsIn(pair.target, "c WHERE _driftless_deleted", "id")).toEqual([{ id: "1" }]);
    expect(await rowsIn(pair.target, "c WHERE NOT _driftless_deleted", "id")).toEqual([{ id: "2" }]);
  });

  test("a key that changes only its letter case leaves one live row", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (k VARCHAR(5) PRIMARY KEY); INSERT INTO t VALUES ('a'), ('b')",
    );
    const job = { cdc: { mode: "mark-deleted" } };
    await pair.catchUp(job);
    await pair.source.query("UPDATE t SET k = UPPER(k); DELETE FROM t WHERE k = 'b'");
    await pair.catchUp(job);
    expect(await rowsIn(pair.target, "t WHERE NOT _driftless_deleted", "k")).toEqual([{ k: "A" }]);
  });
});
