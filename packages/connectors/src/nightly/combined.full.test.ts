import { mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { describe, expect, test } from "vitest";
import { asking, DIRECTIONS, night } from "./fixture.ts";

const IDS = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b')";
const BY_ID = { incremental: { column: "id" }, speed: { chunkRows: 1, channels: 1 } };

const warningsIn = ({ events }) => events.flatMap(({ level, message }) => (level === "warn" ? message : [])).join("\n");

describe.each(DIRECTIONS)("an incremental append, %s", (_, openSource, openTarget) => {
  /** Row 3 is in the target, beyond the position, and row 4 is not. */
  async function halfway() {
    const pair = await night(openSource, openTarget, IDS);
    await pair.target.query("CREATE TABLE t (id INT, v VARCHAR(1))");
    await pair.copy(BY_ID);
    await pair.source.query("INSERT INTO t VALUES (3, 'c'), (4, 'long')");
    expect((await pair.run(BY_ID)).error.code).toBe("dirty-limit");
    await pair.source.query("UPDATE t SET v = 'd' WHERE id = 4; INSERT INTO t VALUES (5, 'e')");
    return pair;
  }

  test("that failed halfway is finished by a restart too, which doubles nothing", async () => {
    const { copy, rows } = await halfway();
    await copy(BY_ID, { restart: true });
    expect(await rows("SELECT id FROM t")).toEqual([..."12345"]);
  });

  test("that failed halfway goes on after a column is added, but not under another filter", async () => {
    const { source, run, copy, rows } = await halfway();
    expect((await run({ ...BY_ID, tables: [{ from: "t", where: "id > 0" }] })).error.code).toBe("resume-unsafe");
    await source.query("ALTER TABLE t ADD n INT DEFAULT 7");
    await copy(BY_ID, { runId: "next" });
    expect(await rows("SELECT id, n FROM t")).toEqual(["1|null", "2|null", "3|null", "4|7", "5|7"]);
  });

  test("writes rows that hold NULL once, also where no row has a value yet", async () => {
    const schema = "CREATE TABLE t (id INT, n INT); INSERT INTO t VALUES (1, NULL)";
    const { source, copy, rows } = await night(openSource, openTarget, schema);
    const settings = { incremental: { column: "n" } };
    await copy(settings);
    await source.query("INSERT INTO t VALUES (2, 1)");
    await copy(settings);
    await copy(settings);
    expect(await rows("SELECT id FROM t")).toEqual(["1", "2"]);
  });

  test("into a table that its SQL empties is not copied again when a later statement fails", async () => {
    const { source, target, run, copy, rows } = await night(openSource, openTarget, IDS);
    await target.query("CREATE TABLE final (id INT)");
    const after = ["INSERT INTO final SELECT id FROM t", "DELETE FROM t", "DELETE FROM missing"];
    const settings = { ...BY_ID, sql: { after } };
    expect((await run(settings)).error.field).toBe("sql.after[2]");
    await target.query("CREATE TABLE missing (id INT)");
    await source.query("INSERT INTO t VALUES (3, 'c')");
    await copy(settings);
    await copy(settings);
    expect(await rows("SELECT id FROM final")).toEqual([..."123"]);
  });
});

test("a reset after some of the job's SQL has run brings its rows to that SQL", async () => {
  const { target, run, copy, rows } = await night(mysqlDatabase, postgresDatabase, IDS);
  await target.query("CREATE TABLE final (id INT)");
  const after = ["INSERT INTO final SELECT id FROM t", "DELETE FROM t"];
  await run({ ...BY_ID, sql: { after: [...after, "DELETE FROM missing"] } });
  await target.query("DELETE FROM final");
  await copy({ ...BY_ID, sql: { after } }, asking({ action: "reset" }));
  expect(await rows("SELECT id FROM final")).toEqual([..."12"]);
});

test("an upsert starts over under another query, which may pass older rows", async () => {
  const { copy, rows } = await night(postgresDatabase, postgresDatabase, IDS);
  const by = (query) => ({ ...BY_ID, write: "upsert", tables: [{ from: "t", query, key: ["id"] }] });
  await copy(by("SELECT * FROM t WHERE v = 'b'"));
  await copy(by("SELECT * FROM t"));
  expect(await rows("SELECT id FROM t")).toEqual([..."12"]);
});

test("an append warns of a source that is behind its position, and does not start over unasked", async () => {
  const { source, run, copy } = await night(mysqlDatabase, mysqlDatabase, "CREATE TABLE t (id INT, n INT)");
  await source.query("INSERT INTO t VALUES (5, 5)");
  await copy(BY_ID);
  expect(warningsIn(await copy(BY_ID))).not.toMatch(/position/);
  await source.query("DELETE FROM t; INSERT INTO t VALUES (1, 1)");
  expect(warningsIn(await copy(BY_ID))).toMatch(/is 1, below the position 5/);
  const other = { incremental: { column: "n" } };
  expect((await run(other)).error).toMatchObject({ code: "position-invalid", field: "incremental.column" });
  expect(warningsIn(await copy(other, asking({ action: "reset" })))).toMatch(/has rows, and the job has no position/);
});

test("a position is forgotten when its column changes its unit, and is never endless", async () => {
  const schema = "CREATE TABLE t (id INT PRIMARY KEY, c NUMERIC); INSERT INTO t VALUES (1, 1600000000), (2, 'NaN')";
  const { source, run, copy, rows } = await night(postgresDatabase, postgresDatabase, schema);
  const settings = { write: "upsert", incremental: { column: "c" }, tables: [{ from: "t", columns: ["id"] }] };
  expect((await run(settings)).error).toMatchObject({ code: "position-invalid", field: "incremental.column" });
  await source.query("DELETE FROM t WHERE id = 2");
  await copy(settings);
  await source.query("ALTER TABLE t ALTER c TYPE timestamptz USING to_timestamp(c); INSERT INTO t VALUES (3, now())");
  await copy(settings);
  expect(await rows("SELECT id FROM t")).toEqual(["1", "3"]);
});
