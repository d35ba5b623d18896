import { expect, test } from "vitest";
import { consistencyOf, purgeLooms } from "./consistency.ts";

const WELL = { consistent: true, tablesOutOfStep: 0, rowsDirty: 0, lagSeconds: 0.2, purgeInSeconds: 600 };

test.each([
  [{}, "consistent"],
  [{ rowsDirty: 1 }, "exceptions"],
  [{ tablesOutOfStep: 1 }, "exceptions"],
  [{ lagSeconds: 600 }, "behind"],
  [{ lagSeconds: null }, "unknown"],
  [{ consistent: null }, "unknown"],
  [{ consistent: false }, "notYet"],
])("a stream that is well but for %o is %s", (change, expected) => {
  expect(consistencyOf({ ...WELL, ...change })).toBe(expected);
});

test("a near purge is a danger only to a stream that is not keeping up", () => {
  expect([0.2, 600, null].map((lagSeconds) => purgeLooms({ ...WELL, lagSeconds }))).toEqual([false, true, true]);
});
