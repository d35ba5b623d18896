import { postgresDatabase } from "@driftless/testkit";
import { test } from "vitest";
import { streamPair } from "./fixture.ts";

test("a generated column follows the foreign key that a cascade changes", async () => {
  const pair = await streamPair(
    postgresDatabase,
    `CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1);
     CREATE TABLE c (id INT PRIMARY KEY, p INT, orphan INT AS (p IS NULL), FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL);
     INSERT INTO c (id, p) VALUES (1, 1)`,
  );
  await pair.catchUp();
  await pair.source.query("DELETE FROM p");
  await pair.catchUp();
  await pair.expectSame("c");
});
