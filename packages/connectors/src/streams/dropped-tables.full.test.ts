import { postgresDatabase } from "@driftless/testkit";
import { expect, test } from "vitest";
import { rowsIn, streamPair } from "./fixture.ts";

const table = (name, id) => `CREATE TABLE ${name} (id INT PRIMARY KEY); INSERT INTO ${name} VALUES (${id});`;

test.each([
  ["a restore", `DROP TABLE a, b; ${table("a", 2)} ${table("b", 2)}`],
  ["a rename and its undoing", "DROP TABLE a; RENAME TABLE b TO x; UPDATE x SET id = 2; RENAME TABLE x TO b"],
])("a table comes back after %s, although no table was in step to see it", async (_, statements) => {
  const pair = await streamPair(postgresDatabase, table("a", 1) + table("b", 1));
  await pair.catchUp();
  await pair.source.query(statements);
  await pair.catchUp();
  await pair.expectSame("b");
});

test("a table that is dropped and made again during its copy comes back", async () => {
  const pair = await streamPair(postgresDatabase, table("a", 1) + table("b", 1));
  await pair.catchUp();
  pair.moments.afterRead = async () => {
    pair.moments.afterRead = undefined;
    await pair.source.query(`DROP TABLE b; ${table("b", 2)} UPDATE a SET id = 2`);
    await pair.untilSame("a");
  };
  await pair.catchUp({}, { requests: [{ id: 1, action: "copy", table: "b" }] });
  await pair.expectSame("b");
});

test("a child that is dropped together with its parent has its rows set aside too", async () => {
  const child = "CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);";
  const pair = await streamPair(postgresDatabase, `${table("p", 1)} ${child} INSERT INTO c VALUES (1)`);
  await pair.catchUp();
  await pair.source.query(`DROP TABLE p, c; ${table("p", 2)} ${child}`);
  const asides = JSON.stringify((await pair.catchUp()).events).match(/_driftless_dropped_\w+/g);
  const kept = [];
  for (const aside of new Set(asides)) kept.push(...(await rowsIn(pair.target, aside)));
  expect(kept).toEqual([{ id: "1" }, { p: "1" }]);
  await pair.expectSame("p", "c");
});
