import { describe, expect, test } from "vitest";
import { rowsIn, streamPair, TARGETS } from "./fixture.ts";

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test("a foreign key and a column that are added under a running job lose nothing, even as a key changes", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE p (id INT PRIMARY KEY, v INT); CREATE TABLE c (p INT); INSERT INTO p VALUES (1, 1), (2, 1); INSERT INTO c VALUES (1)",
    );
    await pair.start().status(({ consistent }) => consistent);
    const change = async (statements) => {
      await pair.source.query(statements);
      await expect
        .poll(() => rowsIn(pair.target, "p", "id, v"), { timeout: 20_000 })
        .toEqual(await rowsIn(pair.source, "p"));
    };
    await change("UPDATE p SET v = 2");
    await pair.target.query("ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE");
    await change("UPDATE p SET v = 3");
    await pair.expectSame("c");
    await pair.target.query("ALTER TABLE p ADD mine INT; UPDATE p SET mine = id");
    await change(
      "BEGIN; UPDATE p SET v = 4; UPDATE p SET id = 3 WHERE id = 2; UPDATE p SET id = 4 WHERE id = 3; INSERT INTO p VALUES (2, 0); COMMIT",
    );
    expect(await rowsIn(pair.target, "p", "id, mine")).toEqual([
      { id: "1", mine: "1" },
      { id: "2", mine: null },
      { id: "4", mine: "2" },
    ]);
  });
});
