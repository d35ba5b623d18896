import { postgresDatabase } from "@driftless/testkit";
import { expect, test } from "vitest";
import { rowsIn, streamPair } from "./fixture.ts";

const table = (name) => `CREATE TABLE ${name} (id INT PRIMARY KEY, v INT); INSERT INTO ${name} VALUES (1, 1), (2, 2);`;
const ROWS = [
  { id: "1", v: "1" },
  { id: "2", v: "2" },
];
const REWRITE = "ALTER TABLE t MODIFY v TINYINT;";
const KEEP = { cdc: { schemaChanges: "keep" } };
const COPY_AGAIN = { requests: [{ id: 1, action: "copy" }] };

async function after(statements, job = {}, schema = table("t")) {
  const pair = await streamPair(postgresDatabase, schema);
  await pair.catchUp(job);
  await pair.source.query(statements);
  return pair;
}

test("a table that is dropped while it waits for a copy has its rows set aside", async () => {
  const pair = await after(`${REWRITE} DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY)`);
  const [aside] = /_driftless_dropped_\w+/.exec(JSON.stringify((await pair.catchUp()).events));
  expect(await rowsIn(pair.target, aside)).toEqual(ROWS);
  await pair.expectSame("t");
});

test.each([
  `${REWRITE} TRUNCATE t`,
  "ALTER TABLE t DROP v, ADD v INT",
  "ALTER TABLE t PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (2), PARTITION q VALUES LESS THAN (9)); ALTER TABLE t DROP PARTITION p",
])("keep loses nothing to %s, until a copy is asked for", async (statements) => {
  const pair = await after(statements, KEEP);
  expect((await pair.run(KEEP)).error).toMatchObject({ code: "copy-would-drop" });
  expect(await rowsIn(pair.target, "t")).toEqual(ROWS);
  await pair.catchUp(KEEP, COPY_AGAIN);
  await pair.expectSame("t");
});

test("keep copies again where nothing is lost, but not past a TRUNCATE during the copy", async () => {
  const pair = await after(`${REWRITE} CREATE INDEX k ON t (v); ALTER TABLE t MODIFY v INT`, KEEP);
  await pair.catchUp(KEEP);
  await pair.source.query(REWRITE);
  pair.moments.afterRead = () => pair.source.query("TRUNCATE t");
  expect((await pair.run(KEEP)).error).toMatchObject({ code: "copy-would-drop" });
  expect(await rowsIn(pair.target, "t")).toEqual(ROWS);
});

test("an approval lets no later statement through", async () => {
  const job = { cdc: { schemaChanges: "approve" } };
  const statements = ["ALTER TABLE t MODIFY v TINYINT", "ALTER TABLE t DROP v", "TRUNCATE t"];
  const pair = await after(statements.join(";"), job);
  const requests = [];
  for (const found of statements) {
    expect((await pair.run(job, { requests })).error).toMatchObject({ code: "approval-needed", found });
    expect(await rowsIn(pair.target, "t")).toEqual(ROWS);
    requests.push({ id: requests.length + 1, action: "approve" });
  }
  await pair.catchUp(job, { requests });
  await pair.expectSame("t");
});

test("kept rows without a key are not copied over, until the job captures deletes", async () => {
  const job = { cdc: { operations: ["insert"] } };
  const pair = await after(
    `DELETE FROM t; DELETE FROM u; ${REWRITE}`,
    job,
    table("t").replace("PRIMARY KEY", "") + table("u"),
  );
  expect((await pair.run(job)).error).toMatchObject({ code: "copy-would-drop", field: "cdc.operations" });
  expect(await rowsIn(pair.target, "t")).toEqual(ROWS);
  await pair.catchUp();
  await pair.expectSame("t", "u");
});

test("an unusable new table does not hold up those that are being copied again", async () => {
  const pair = await after(`${REWRITE} CREATE TABLE bad (xmin INT); UPDATE t SET v = 9`);
  expect((await pair.run()).error?.message).toMatch(/xmin/);
  await pair.expectSame("t");
});

test("holdAll shows no half of the transaction that makes a table stale", async () => {
  const job = { cdc: { holdAll: true } };
  const transfer = "BEGIN; UPDATE a SET v = v - 1; UPDATE t SET v = v + 1; COMMIT";
  const pair = await after(
    `SET sql_log_bin = 0; ALTER TABLE t ADD z INT; SET sql_log_bin = 1; ${transfer}`,
    job,
    table("a") + table("t"),
  );
  const seen = [];
  pair.moments.afterRead = async () => seen.push(await rowsIn(pair.target, "a"));
  await pair.catchUp(job);
  expect(seen).toEqual([ROWS]);
  await pair.expectSame("a", "t");
});
