import { waitFor } from "@driftless/testkit";
import { describe, expect, test } from "vitest";
import { asking, DIRECTIONS, night } from "./fixture.ts";

const SCHEMA = `CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9)); INSERT INTO t VALUES ${Array.from({ length: 10 }, (_, id) => `(${id}, 'a')`)}`;
const OVERWRITE = { write: "overwrite" };
const TIDY = ["_driftless_chunks", "_driftless_runs", "t"];

describe.each(DIRECTIONS)("%s", (_, openSource, openTarget) => {
  test("an overwrite that would lose too many rows waits for approval of that loss alone", async () => {
    const { source, run, copy, rows, targetTables } = await night(openSource, openTarget, SCHEMA);
    await copy(OVERWRITE);
    await source.query("DELETE FROM t WHERE id >= 4");
    expect((await run(OVERWRITE)).error).toMatchObject({
      code: "approval-needed",
      field: "maxShrink",
      found: "t: 10 → 4",
    });
    expect(await targetTables()).toEqual(TIDY);
    await source.query("DELETE FROM t");
    expect((await run({ ...OVERWRITE, maxShrink: 0.99 }, asking({ action: "approve" }))).error.found).toBe("t: 10 → 0");
    expect(await rows("SELECT id FROM t")).toHaveLength(10);
    await copy(OVERWRITE, asking({ action: "approve" }));
    expect(await rows("SELECT id FROM t")).toEqual([]);
  });

  test("an overwrite that fails or is cancelled leaves the old rows and no stage", async () => {
    const { source, target, jobs, run, rows, targetTables } = await night(openSource, openTarget, SCHEMA);
    await target.query("CREATE TABLE t (id INT, s VARCHAR(1)); INSERT INTO t VALUES (99, 'z')");
    await source.query("UPDATE t SET s = 'long' WHERE id = 9");
    expect((await run(OVERWRITE)).error.code).toBe("dirty-limit");
    expect(await targetTables()).toEqual(TIDY);
    const job = jobs.start(source, target, { ...OVERWRITE, speed: { chunkRows: 1, rowsPerSecond: 5 } });
    await waitFor(() => job.events.some(({ tables }) => tables?.[0].chunksDone > 0), "a chunk to commit");
    job.cancel();
    expect((await job.ended).state).toBe("cancelled");
    expect(await targetTables()).toEqual(TIDY);
    expect([await rows("SELECT * FROM t"), await rows("SELECT * FROM _driftless_chunks")]).toEqual([["99|z"], []]);
  });

  test("a trial shows the rows and the would-be dirty rows, and keeps nothing", async () => {
    const { source, target, jobs, rows, targetTables } = await night(openSource, openTarget, SCHEMA);
    const tables = [{ from: "t", columns: ["id", { from: "s", to: "r", type: "varchar(1)" }, { value: 1, to: "c" }] }];
    await source.query("UPDATE t SET s = 'long' WHERE id = 9");
    const fresh = await jobs.trial(source, target, { tables, write: "upsert", speed: { rowsPerSecond: 2 } });
    expect(fresh).toMatchObject({
      ok: true,
      rowsRead: 10,
      rowsDirty: 1,
      estimate: { rows: 10, rowsDirty: 1, seconds: 5 },
    });
    expect(fresh.tables[0].dirty).toMatchObject([{ key: { id: "9" }, reason: "too-long" }]);
    expect(fresh.tables[0].sample[0]).toEqual([
      { column: "id", value: "0" },
      { column: "r", value: "a" },
      { column: "c", value: "1" },
    ]);
    expect(await targetTables()).toEqual([]);

    await target.query(
      "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), mine INT NOT NULL DEFAULT 1); INSERT INTO t VALUES (0, 'old', 1)",
    );
    const dirtyUnder = async (write) =>
      (await jobs.trial(source, target, { write })).tables[0].dirty.map(({ reason }) => reason);
    expect([await dirtyUnder("append"), await dirtyUnder("upsert"), await dirtyUnder("overwrite")]).toEqual([
      ["key-conflict"],
      [],
      [],
    ]);
    expect([await targetTables(), await rows("SELECT * FROM t")]).toEqual([["t"], ["0|old|1"]]);
  });
});
