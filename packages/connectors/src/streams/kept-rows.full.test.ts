import { describe, expect, test } from "vitest";
import { rowsIn, streamPair, TARGETS } from "./fixture.ts";

describe.each(TARGETS)("into %s", (_, openTarget) => {
  test("a truncated row that is kept does not stand in the way of its unique value", async () => {
    const pair = await streamPair(
      openTarget,
      "CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE); INSERT INTO t VALUES (1, 7)",
    );
    const job = { cdc: { schemaChanges: "keep" } };
    await pair.catchUp(job);
    await pair.source.query("TRUNCATE t; INSERT INTO t VALUES (2, 7)");
    await pair.catchUp(job);
    expect(await rowsIn(pair.target, "t", "id")).toEqual([{ id: "1" }, { id: "2" }]);
  });
});
