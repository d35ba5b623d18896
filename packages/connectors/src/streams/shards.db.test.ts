import { describe, expect, test } from "vitest";
import { rowsIn, streamPair, TARGETS } from "./fixture.ts";

const shard = (name, rows) => `CREATE TABLE ${name} (id INT PRIMARY KEY, v INT); INSERT INTO ${name} VALUES ${rows};`;
const lines = async ({ target }, columns) =>
  (await rowsIn(target, "t", columns)).map((row) => Object.values(row).join(" "));

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test("shards merge into one table, and what empties one leaves the others", async () => {
    const pair = await streamPair(openTarget, shard("t_0", "(1, 1)") + shard("t_1", "(2, 2)") + shard("t_2", "(3, 3)"));
    const job = { tables: [{ from: "t_*", to: "t" }] };
    await pair.catchUp(job);
    await pair.source.query(`UPDATE t_0 SET v = 9; TRUNCATE t_1; DROP TABLE t_2; ${shard("t_3", "(4, 4)")}`);
    await pair.catchUp(job, { requests: [{ id: 1, action: "copy", table: "t_0" }] });
    const { name } = pair.source;
    expect(await lines(pair, "*")).toEqual([`1 9 ${name}.t_0`, `3 3 ${name}.t_2`, `4 4 ${name}.t_3`]);
  });

  test("a key that another shard holds is a dirty row, in the copy, the stream and a new copy", async () => {
    const pair = await streamPair(openTarget, shard("t_0", "(1, 0), (2, 0)") + shard("t_1", "(1, 1), (3, 1)"));
    const job = { tables: [{ from: "t_[0-1]", to: "t" }], dirty: { maxRows: 9 }, speed: { channels: 1 } };
    const expectDirty = async (...ids) => {
      expect(await lines(pair, "id, v")).toEqual(["1 0", "2 0", "3 1"]);
      expect(await pair.dirty.outstanding()).toEqual(ids.map((id) => ({ table: "t_1", key: { id } })));
    };
    await pair.catchUp(job);
    await expectDirty("1");
    await pair.source.query("DELETE FROM t_1 WHERE id = 1; INSERT INTO t_1 VALUES (2, 1)");
    await pair.catchUp(job);
    await expectDirty("2");
    await pair.catchUp(job, { requests: [{ id: 1, action: "copy", table: "t_1" }] });
    await expectDirty("2");
  });
});
