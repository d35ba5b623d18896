import { expect, test } from "vitest";
import type { Pair } from "./pair.ts";
import { items } from "./store.ts";

const AWKWARD_NAMES = [null, "", " ", "NULL", "\\N", "tab\there", "two\nlines\r\n", "\\.", "'\"`\\", "订单 🚀", "?$1"];
const SMALL_CHUNKS = { speed: { chunkRows: 7 } };

export function copyingTests({ jobs, open }: Pair): void {
  test("a missing table is created and filled, over many chunks, and the totals match", async () => {
    const { source, target } = await open();
    const rows = [...AWKWARD_NAMES.map((name, id) => ({ id: id - 20, name, amount: "-0.01" })), ...items(1, 89)];
    await source.create("t", rows);
    const run = await jobs.copy(source, target, SMALL_CHUNKS);
    expect(await target.items("t")).toEqual(rows);
    expect(run).toMatchObject({ rowsRead: 100, rowsWritten: 100, rowsDirty: 0, verification: { verdict: "match" } });
    expect(run.tables).toMatchObject([{ table: "t", state: "done", chunksDone: 15 }]);
    expect(run.events.at(-1)).toMatchObject({ event: "finished", state: "succeeded" });
  });

  test("an empty table is created, and a table without a key keeps its repeated rows", async () => {
    const { source, target } = await open();
    const repeated = [...items(1, 1), ...items(1, 20)];
    await source.create("nothing", []);
    await source.create("repeats", repeated, { keyless: true });
    await jobs.copy(source, target, SMALL_CHUNKS);
    expect(await target.items("nothing")).toEqual([]);
    expect(await target.items("repeats")).toEqual(repeated);
  });

  test("preflight describes the copy and writes nothing", async () => {
    const { source, target } = await open();
    await source.create("t", items(1, 5));
    const report = await jobs.preflight(source, target);
    expect(report).toMatchObject({ ok: true, tables: [{ from: "t", to: "t", creates: true }] });
    expect(report.tables[0]?.sample).toHaveLength(3);
    await expect(target.items("t")).rejects.toThrow();
  });

  test("append keeps the rows that were there, and a repeated key is a dirty row", async () => {
    const { source, target } = await open();
    await source.create("t", items(9, 30));
    await target.create("t", items(1, 10, "old"));
    const run = await jobs.copy(source, target, { ...SMALL_CHUNKS, dirty: { maxRows: 2 } });
    expect(await target.items("t")).toEqual([...items(1, 10, "old"), ...items(11, 30)]);
    expect(run.dirty).toMatchObject(["9", "10"].map((id) => ({ key: { id }, column: "id", reason: "key-conflict" })));
    expect(run.verification?.tables[0]?.measures[0]).toEqual({
      column: null,
      source: "22",
      dirty: "2",
      alreadyThere: "10",
      target: "30",
    });
  });

  test("upsert replaces rows by key, keeps the others, and can be repeated", async () => {
    const { source, target } = await open();
    await source.create("t", items(6, 30));
    const old = items(1, 10, "old").map((item) => ({ ...item, amount: "7.77" }));
    await target.create("t", old);
    for (const _ of ["first", "second"]) {
      const run = await jobs.copy(source, target, { ...SMALL_CHUNKS, write: "upsert" });
      expect(run).toMatchObject({ rowsWritten: 25, verification: { verdict: "match" } });
      expect(await target.items("t")).toEqual([...old.slice(0, 5), ...items(6, 30)]);
    }
  });

  test("overwrite shows a reader the old rows or the new, and never a part", async () => {
    const { source, target } = await open();
    await source.create("t", items(1, 200));
    await target.create("t", items(500, 509, "old"));
    const job = jobs.start(source, target, { write: "overwrite", speed: { chunkRows: 20, rowsPerSecond: 1000 } });
    const sizes = new Set([(await target.items("t")).length]);
    while (job.events.at(-1)?.event !== "finished") sizes.add((await target.items("t")).length);
    expect(await job.ended).toMatchObject({ state: "succeeded" });
    expect(await target.items("t")).toEqual(items(1, 200));
    expect([...sizes.add(200)]).toEqual([10, 200]);
  });

  test("an overwrite that fails leaves the old rows", async () => {
    const { source, target } = await open();
    await source.create("t", [...items(1, 30), { id: 31, name: null, amount: "1.00" }]);
    await target.create("t", items(1, 3, "old"), { nameLength: 20 });
    const run = await jobs.run(source, target, { ...SMALL_CHUNKS, write: "overwrite" });
    expect(run).toMatchObject({ state: "failed", error: { code: "dirty-limit" } });
    expect(await target.items("t")).toEqual(items(1, 3, "old"));
  });

  test("rows that do not fit are kept with their key, column, reason and values, and the rest arrive", async () => {
    const { source, target } = await open();
    const unfit = [
      { id: 21, name: "far too long a name", amount: "1.50" },
      { id: 22, name: null, amount: "2.50" },
    ];
    await source.create("t", [...items(1, 20), ...unfit]);
    await target.create("t", [], { nameLength: 8 });
    const run = await jobs.copy(source, target, { dirty: { maxRows: 2 } });
    expect(await target.items("t")).toEqual(items(1, 20));
    expect(run).toMatchObject({ rowsRead: 22, rowsWritten: 20, rowsDirty: 2, verification: { verdict: "match" } });
    expect(run.dirty).toMatchObject([
      { table: "t", key: { id: "21" }, column: "name", reason: "too-long" },
      { table: "t", key: { id: "22" }, column: "name", reason: "null-not-allowed" },
    ]);
    expect(run.dirty[0]?.values.map(({ value }) => value)).toEqual(["21", "far too long a name", "1.50"]);
  });

  test("names with quotes, spaces and Chinese characters work, in every write mode", async () => {
    const { source, target } = await open();
    const [from, to] = [`订单 "a" \`b\` 'c'`, `副本 'x' \\ "y"; --`];
    await source.create(from, items(1, 10));
    for (const write of ["append", "upsert", "overwrite"] as const) {
      await jobs.copy(source, target, { ...SMALL_CHUNKS, name: `每晚 "it's"`, tables: [{ from, to }], write });
      expect(await target.items(to)).toEqual(items(1, 10));
    }
  });

  test.each(["source", "target"] as const)("a wrong password for the %s is named, and not repeated", async (side) => {
    const ends = await open();
    await ends.source.create("t", items(1, 1));
    const wrong = { ...ends, [side]: Object.assign(new URL(ends[side].url), { password: "not-this-one" }).href };
    const run = await jobs.run(wrong.source, wrong.target);
    expect(run.error).toMatchObject({ code: "login-refused", side, field: side, retryable: false });
    expect(JSON.stringify(run)).not.toContain("not-this-one");
  });
}
