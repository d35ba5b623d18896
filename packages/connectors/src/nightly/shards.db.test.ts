import { mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { describe, expect, test } from "vitest";
import { DIRECTIONS, night } from "./fixture.ts";

const shard = (name, rows) =>
  `CREATE TABLE ${name} (id INT PRIMARY KEY, v INT UNIQUE); INSERT INTO ${name} VALUES ${rows};`;
const SHARDS = shard("t_0", "(1, 10), (2, 20)") + shard("t_1", "(2, 21), (3, 10)") + shard("t_2", "(4, 40)");
const tables = (more = {}) => [{ from: "t_[0-1]", to: "t", ...more }];

describe.each(DIRECTIONS)("shards, %s", (_, openSource, openTarget) => {
  test.each(["append", "upsert", "overwrite"])("merge by %s, and a key that collides is a dirty row", async (write) => {
    const { copy, rows } = await night(openSource, openTarget, SHARDS);
    for (const _night of write === "append" ? [1] : [1, 2]) {
      const result = await copy({ write, tables: tables(), dirty: { maxRows: 1 }, speed: { channels: 1 } });
      expect(result.dirty).toMatchObject([{ table: "t_1", key: { id: "2" }, reason: "key-conflict" }]);
      expect(result.verification).toMatchObject({ verdict: "match", tables: [{ table: "t" }] });
      expect(await rows("SELECT id, v FROM t")).toEqual(["1|10", "2|20", "3|10"]);
    }
  });

  test("on several servers keep their names in a column, which can be part of the key", async () => {
    const { source, copy, run, rows } = await night(openSource, openTarget, SHARDS);
    const west = await opened(openSource());
    await west.query(shard("t_3", "(1, 99)"));
    const settings = {
      write: "upsert",
      incremental: { column: "id" },
      tables: tables({ from: "t_[2-3]", sourceColumn: "src", key: ["src", "id"] }),
    };
    expect((await run(settings)).error).toMatchObject({
      code: "table-missing",
      message: expect.stringContaining("number 3"),
    });
    expect((await run({ ...settings, tables: ["t_0"], shards: { again: source.url } })).error.code).toBe(
      "target-repeated",
    );
    const result = await copy({ ...settings, shards: { west: west.url } });
    expect(result.tables).toMatchObject([
      { table: "t_2", increment: { to: "4" } },
      { table: "west/t_3", increment: { to: "1" } },
    ]);
    expect(await rows("SELECT v, src FROM t")).toEqual([
      expect.stringMatching(/^40\|\w+\.t_2$/),
      expect.stringMatching(/^99\|west\/\w+\.t_3$/),
    ]);
  });

  test("whose columns differ are reported, and the widest type is created", async () => {
    const { source, target, jobs, copy, rows } = await night(
      openSource,
      openTarget,
      `${shard("t_0", "(1, 1)")} CREATE TABLE t_1 (v BIGINT, id INT PRIMARY KEY, extra INT); INSERT INTO t_1 VALUES (9000000000, 2, 0)`,
    );
    const found = async (settings) =>
      (await jobs.preflight(source, target, settings)).checks.filter(
        ({ problem }) => problem?.code === "shards-differ",
      );
    expect(await found({ tables: tables() })).toMatchObject([
      { status: "failed", problem: { found: expect.stringContaining("+ extra") } },
    ]);
    const listed = { tables: tables({ columns: ["id", "v"] }) };
    expect(await found(listed)).toMatchObject([{ status: "warning" }]);
    await copy(listed);
    expect(await rows("SELECT id, v FROM t")).toEqual(["1|1", "2|9000000000"]);
  });

  test("resume where they stopped", async () => {
    const { run, copy, rows } = await night(openSource, openTarget, SHARDS);
    const settings = { tables: tables({ from: "t_*" }), speed: { channels: 1 } };
    expect((await run(settings)).error.code).toBe("dirty-limit");
    expect(await copy({ ...settings, dirty: { maxRows: 1 } })).toMatchObject({
      resumed: true,
      verification: { verdict: "match" },
    });
    expect(await rows("SELECT id FROM t")).toEqual(["1", "2", "3", "4"]);
  });
});

test("a pattern reaches the other databases of a MySQL server, and only one that names them", async () => {
  const { source, copy, run, jobs, rows, targetTables } = await night(
    mysqlDatabase,
    postgresDatabase,
    shard("t_0", "(1, 1)"),
  );
  const other = `${source.name}_b`;
  await source.query(`CREATE DATABASE ${other}; ${shard(`${other}.t_0`, "(2, 2)")} ${shard(`${other}.u`, "(3, 3)")}`);
  const from = `${source.name}*.t_*`;
  await copy({ tables: [{ from, to: "t", sourceColumn: "src" }, "*"] });
  expect(await rows("SELECT id, src FROM t")).toEqual([`1|${source.name}.t_0`, `2|${other}.t_0`]);
  expect(await targetTables()).toEqual(["_driftless_chunks", "_driftless_runs", "t", "t_0"]);
  const intoItself = await jobs.run(source, source.url.replace(source.name, other), { tables: [{ from, to: "t_0" }] });
  expect(intoItself.error.code).toBe("same-table");
  expect((await run({ tables: ["*", { from: `${other}.u`, to: "t_0" }] })).error.code).toBe("target-repeated");
});
