import fc from "fast-check";
import { expect, test } from "vitest";
import { matchPattern } from "./table-pattern.ts";

test("a pattern matches as the lazy regular expression does", () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(text("ab*"), text("ab*"), text("ab"), (head, tail, name) => {
      const pattern = `${head}*${tail}`;
      const expected = new RegExp(`^${pattern.replaceAll("*", "(.*?)")}$`).exec(name)?.slice(1);
      expect(matchPattern(pattern, name)).toEqual(expected);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ["t_[0-15]", "t_15", ["15"]],
  ["t_[0-15]", "t_16", undefined],
  ["t_[0-15]", "t_07", undefined],
  ["t_[00-15]", "t_07", ["07"]],
  ["t_[00-15]", "t_7", undefined],
  ["*_[0-9]", "order_items_3", ["order_items", "3"]],
])("%s against %s gives %j", (pattern, name, expected) => {
  expect(matchPattern(pattern, name)).toEqual(expected);
});
