import { mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { describe, expect, test } from "vitest";
import { asking, DIRECTIONS, night, schemaChangesIn } from "./fixture.ts";

const SCHEMA =
  "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(2) NOT NULL, n DECIMAL(4,1)); INSERT INTO t VALUES (1, 'a', 1.5), (2, 'b', 2.5)";

describe.each(DIRECTIONS)("a schema that drifts, %s", (name, openSource, openTarget) => {
  const retype = (column, type) =>
    name.startsWith("MySQL") ? `MODIFY ${column} ${type}` : `ALTER ${column} TYPE ${type}`;

  test.each([{ write: "overwrite" }, { write: "upsert", incremental: { column: "id" } }])(
    "is followed where it adds and widens: %j",
    async (settings) => {
      const { source, copy, rows } = await night(openSource, openTarget, SCHEMA);
      await copy(settings);
      await source.query(
        `ALTER TABLE t ADD b INT NOT NULL DEFAULT 7, ${retype("n", "DECIMAL(8,3)")}; INSERT INTO t VALUES (3, 'c', 0.125, 8)`,
      );
      expect(schemaChangesIn(await copy(settings))).toEqual([expect.stringMatching(/^~ n .*\n\+ b int/)]);
      expect(await rows("SELECT * FROM t")).toEqual(["1|a|1.500|7", "2|b|2.500|7", "3|c|0.125|8"]);
      expect(schemaChangesIn(await copy(settings))).toEqual([]);
    },
  );

  test("stops where it drops a column, until that very difference is approved", async () => {
    const { source, run, copy, rows } = await night(openSource, openTarget, SCHEMA);
    const settings = { write: "overwrite" };
    await copy(settings);
    await source.query("ALTER TABLE t DROP a");
    const stopped = await run(settings);
    expect(stopped.error).toMatchObject({ code: "approval-needed", found: expect.stringContaining("- a ") });
    expect(schemaChangesIn(stopped)).toHaveLength(1);
    await source.query(`ALTER TABLE t ${retype("n", "VARCHAR(9)")}`);
    expect((await run(settings, asking({ action: "approve" }))).error.code).toBe("approval-needed");
    expect(await rows("SELECT * FROM t")).toEqual(["1|a|1.5", "2|b|2.5"]);
    await copy(settings, asking({ action: "approve" }));
    expect(await rows("SELECT * FROM t")).toEqual(["1|null|1.5", "2|null|2.5"]);
    await source.query("ALTER TABLE t ADD c INT");
    expect((await run({ ...settings, schemaChanges: "stop" })).error.code).toBe("approval-needed");
  });

  test.each([
    ["widened", retype("n", "DECIMAL(8,3)"), "UPDATE t SET n = 2.125 WHERE id = 2", ["1|a|1.500", "2|b|2.125"]],
    ["dropped", "DROP a", "SELECT 1", ["1|null|1.5", "2|null|2.5"]],
  ])("in the middle of a run (%s) is planned again, and nothing is rounded", async (_, alter, write, expected) => {
    const { source, moments, copy, rows } = await night(openSource, openTarget, SCHEMA);
    let chunks = 0;
    moments.beforeRead = async () => ++chunks === 2 && source.query(`ALTER TABLE t ${alter}; ${write}`);
    const result = await copy({ write: "overwrite", schemaChanges: "follow", speed: { chunkRows: 1, channels: 1 } });
    expect(schemaChangesIn(result)).not.toEqual([]);
    expect(await rows("SELECT * FROM t")).toEqual(expected);
  });
});

test("a column that moves keeps its values by name, and is refused by position", async () => {
  const { source, target, moments, run, copy, rows } = await night(
    mysqlDatabase,
    postgresDatabase,
    "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 10, 20), (2, 11, 21)",
  );
  await target.query("CREATE TABLE p (id INT, x INT, y INT)");
  const placed = {
    name: "placed",
    write: "overwrite",
    schemaChanges: "follow",
    tables: [{ from: "t", to: "p", match: "position" }],
  };
  await copy(placed);
  let chunks = 0;
  moments.beforeRead = async () => ++chunks === 2 && source.query("ALTER TABLE t MODIFY b INT AFTER id");
  const named = { write: "overwrite", speed: { chunkRows: 1, channels: 1 } };
  await copy(named);
  expect(await rows("SELECT id, a, b FROM t")).toEqual(["1|10|20", "2|11|21"]);
  expect(schemaChangesIn(await copy(named))).toEqual(["↕ b\n↕ a"]);
  expect((await run(placed)).error).toMatchObject({ code: "column-shifted", field: "tables[0].match" });
  expect(await rows("SELECT * FROM p")).toEqual(["1|10|20", "2|11|21"]);
});
