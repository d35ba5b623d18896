import { jobRunner, mysqlDatabase, postgresDatabase } from "@driftless/testkit";
import { opened } from "@driftless/testkit/acceptance";
import { describe, expect, test } from "vitest";
import { connectors } from "../index.ts";

const jobs = jobRunner(connectors);

/** The child's name sorts first, so only the foreign key can put the parent before it. */
const SCHEMA = `
  CREATE TABLE users (id int PRIMARY KEY, email varchar(20) NOT NULL, UNIQUE (email));
  CREATE TABLE orders (id int PRIMARY KEY, user_id int, FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
  CREATE VIEW buyers AS SELECT email FROM users u JOIN orders o ON o.user_id = u.id;`;

describe.each([
  ["MySQL", mysqlDatabase, "START TRANSACTION WITH CONSISTENT SNAPSHOT"],
  ["PostgreSQL", postgresDatabase, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"],
])("a %s target with constraints and views", (_, database, openSnapshot) => {
  async function shops(targetRows = "") {
    const [source, target] = [await opened(mysqlDatabase()), await opened(database())];
    await source.query(
      `${SCHEMA} INSERT INTO users VALUES (1, 'a'), (2, 'b'); INSERT INTO orders VALUES (1, 2), (2, 1)`,
    );
    await target.query(SCHEMA + targetRows);
    const buyers = async () => (await target.query("SELECT email FROM buyers ORDER BY 1")).map(({ email }) => email);
    return { source, target, buyers };
  }
  const OLD_ROWS = "INSERT INTO users VALUES (9, 'old'); INSERT INTO orders VALUES (9, 9)";

  test.each(["append", "upsert"])("gets parents before children in an %s", async (write) => {
    const { source, target, buyers } = await shops();
    await jobs.copy(source, target, { write, speed: { chunkRows: 1 } });
    expect(await buyers()).toEqual(["a", "b"]);
  });

  test("keeps them through an overwrite, and a reader's older snapshot keeps the old rows", async () => {
    const { source, target, buyers } = await shops(OLD_ROWS);
    await target.query(openSnapshot);
    await jobs.copy(source, target, { write: "overwrite" });
    expect(await buyers()).toEqual(["old"]);
    await target.query("COMMIT");
    expect(await buyers()).toEqual(["a", "b"]);
    await expect(target.query("INSERT INTO orders VALUES (3, 9)")).rejects.toThrow(/foreign key/);
    await expect(target.query("INSERT INTO users VALUES (3, 'a')")).rejects.toThrow(/duplicate/i);
  });

  test("refuses to overwrite a parent alone, which would delete its children", async () => {
    const { source, target, buyers } = await shops(OLD_ROWS);
    const run = await jobs.run(source, target, { write: "overwrite", tables: ["users"] });
    expect(run.error).toMatchObject({ code: "target-referenced" });
    expect(await buyers()).toEqual(["old"]);
  });

  test("never lets an upsert overwrite another row that holds a unique value", async () => {
    const { source, target } = await shops("INSERT INTO users VALUES (9, 'a')");
    const run = await jobs.copy(source, target, { write: "upsert", dirty: { maxRows: 2 } });
    expect(run.dirty).toMatchObject([
      { table: "users", key: { id: "1" }, reason: "key-conflict" },
      { table: "orders", key: { id: "2" }, reason: "constraint" },
    ]);
    expect(await target.query("SELECT * FROM users ORDER BY id")).toEqual([
      { id: "2", email: "b" },
      { id: "9", email: "a" },
    ]);
  });
});

test.each(["append", "upsert", "overwrite"])(
  "an %s of a PostgreSQL table leaves those that inherit from it alone",
  async (write) => {
    const [source, target] = [await opened(postgresDatabase()), await opened(postgresDatabase())];
    const family = "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent);";
    await source.query(`${family} INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)`);
    await target.query(`${family} INSERT INTO parent VALUES (9); INSERT INTO child VALUES (1)`);
    await jobs.copy(source, target, { write, tables: ["parent"] });
    expect(await target.query("SELECT id FROM child")).toEqual([{ id: "1" }]);

    await target.query("DELETE FROM parent");
    await jobs.copy(source, target, { write: write === "upsert" ? "append" : write });
    expect(await target.query("SELECT id FROM parent ORDER BY id")).toEqual([{ id: "1" }, { id: "2" }]);
  },
);

describe("a PostgreSQL key that ignores case", () => {
  const TYPES = `CREATE EXTENSION citext;
    CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);`;
  async function tables(from, to, rows) {
    const [source, target] = [await opened(postgresDatabase()), await opened(postgresDatabase())];
    await source.query(`${TYPES} CREATE TABLE t (k ${from} PRIMARY KEY, v text); INSERT INTO t VALUES ${rows}`);
    await target.query(
      `${TYPES} CREATE TABLE t (k ${to} PRIMARY KEY, v text); INSERT INTO t VALUES ('a', 'old'), ('z', 'old')`,
    );
    return {
      source,
      target,
      held: async () => (await target.query("SELECT k::text || v AS it FROM t ORDER BY k")).map(({ it }) => it),
    };
  }

  test.each(["citext", "text COLLATE any_case"])("merges no two rows in an upsert into %s", async (type) => {
    const { source, target, held } = await tables("text", type, "('a', '1'), ('A', '2')");
    const run = await jobs.copy(source, target, { write: "upsert", dirty: { maxRows: 1 } });
    expect(run.dirty).toMatchObject([{ key: { k: "A" }, reason: "key-conflict", zh: expect.any(String) }]);
    expect(await held()).toEqual(["a1", "zold"]);
  });

  test("takes the source's spelling where both sides ignore case", async () => {
    const { source, target, held } = await tables("citext", "citext", "('A', '1')");
    await jobs.copy(source, target, { write: "upsert" });
    expect(await held()).toEqual(["A1", "zold"]);
  });
});
