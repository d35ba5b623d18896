import { postgresDatabase } from "@driftless/testkit";
import { describe, expect, test } from "vitest";
import { copiedAgain, streamPair, TARGETS } from "./fixture.ts";

const references = (column, parent) =>
  `FOREIGN KEY (${column}) REFERENCES ${parent} (id) ON DELETE CASCADE ON UPDATE CASCADE`;

test("a cascade reaches the children of a dirty row, and one that meets none costs no copy", async () => {
  const pair = await streamPair(
    postgresDatabase,
    `CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE m (id INT PRIMARY KEY, p INT, s TEXT, ${references("p", "p")});
     CREATE TABLE c (id INT PRIMARY KEY, m INT, ${references("m", "m")}); INSERT INTO p VALUES (1), (2), (3), (4);
     INSERT INTO m VALUES (1, 1, 'a\\0'), (2, 2, 'a'), (3, 3, 'a'); INSERT INTO c VALUES (1, 1), (2, 2), (3, 3)`,
  );
  const job = { dirty: { maxRows: 5 } };
  await pair.catchUp(job);
  await pair.source.query("UPDATE m SET s = 'a\\0' WHERE id = 2; DELETE FROM p WHERE id = 3");
  expect(copiedAgain(await pair.catchUp(job))).toEqual([]);
  for (const id of [2, 1]) {
    await pair.source.query(`DELETE FROM p WHERE id = ${id}`);
    await pair.catchUp(job);
    await pair.expectSame("p", "c");
  }
  expect(await pair.dirty.outstanding()).toEqual([]);
});

describe.each(TARGETS)("into %s", (engine, openTarget) => {
  test.each([
    ["utf8mb4_bin", ["ss ", "e  ", "k "], ["p", "c"]],
    ["utf8mb4_0900_ai_ci", ["ß", "É", "K"], ["p", "c"]],
    ["latin1_swedish_ci", ["SS ", "é", "K"], ["c"]],
  ])("a cascade under %s reaches keys that are spelt %j", async (collation, [copied, moved, streamed], tables) => {
    const text = `VARCHAR(5) COLLATE ${collation}`;
    const pair = await streamPair(
      openTarget,
      `CREATE TABLE p (id ${text} PRIMARY KEY); CREATE TABLE c (id INT PRIMARY KEY, p ${text}, ${references("p", "p")});
       INSERT INTO p VALUES ('ss'), ('e'), ('k'), ('z'); INSERT INTO c VALUES (1, '${copied}'), (2, 'ss'), (3, '${moved}'), (4, 'z')`,
    );
    const exact = "VARCHAR(5) COLLATE utf8mb4_0900_bin";
    if (engine === "MySQL")
      await pair.target.query(
        `CREATE TABLE p (id ${exact} PRIMARY KEY); CREATE TABLE c (id INT PRIMARY KEY, p ${exact})`,
      );
    await pair.catchUp({ tables });
    await pair.source.query(
      `DELETE FROM p WHERE id = 'ss'; INSERT INTO c VALUES (5, '${streamed}'); UPDATE p SET id = 'f' WHERE id = 'e'; DELETE FROM p WHERE id = 'k'`,
    );
    expect(copiedAgain(await pair.catchUp({ tables }))).toEqual([]);
    await pair.expectSame(...tables);
  });
});

test("another spelling is found although very many children were copied ahead of their parents", async () => {
  const pair = await streamPair(
    postgresDatabase,
    `CREATE TABLE p (id VARCHAR(9) PRIMARY KEY); CREATE TABLE c (p VARCHAR(9) PRIMARY KEY, ${references("p", "p")});
     INSERT INTO p VALUES ('a'), ('b'); INSERT INTO c VALUES ('A')`,
  );
  const writes = {
    p: `DELETE FROM p WHERE id = 'b'; SET cte_max_recursion_depth = 200000;
        INSERT INTO p WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) SELECT i FROM n;
        INSERT INTO c SELECT id FROM p WHERE id <> 'a'`,
    c: "DELETE FROM p WHERE id = 'a'",
  };
  pair.moments.afterRead = async (table) => {
    if (writes[table]) await pair.source.query(writes[table]);
    writes[table] = undefined;
  };
  expect(copiedAgain(await pair.catchUp({ speed: { chunkRows: 1_000_000 } }))).toContain("c");
  expect(await pair.target.query("SELECT count(*), max(p) FROM c")).toEqual([{ count: "100001", max: "99999" }]);
});
