import { expect, it } from "vitest";
import { differingSpan, valuePieces } from "./value-pieces.ts";

it.each([
  ["plain 文本 text", "plain 文本 text"],
  ["a\0b\r\n", "a[\\0]b[\\r][\\n]"],
  ["a\\0b", "a\\0b"],
  [" padded  twice  ", "[␣]padded  twice[␣][␣]"],
  ["  ", "[␣][␣]"],
  ["no\u00a0break\u200b\u202e", "no[U+00A0]break[U+200B][U+202E]"],
  ["👩\u200d🔬", "👩\u200d🔬"],
])("marks what cannot be seen in %j", (value, shown) => {
  expect(
    valuePieces(value)
      .map((piece) => (piece.escape ? `[${piece.text}]` : piece.text))
      .join(""),
  ).toBe(shown);
});

it.each([
  ["Ada", "ada", "A"],
  ["ada ", "ada", " "],
  ["ada", "ada ", ""],
  ["aa", "a", "a"],
  ["08:00:00.000001", "08:00:00.000002", "1"],
  ["a😀b", "a😁b", "😀"],
])("finds where %j differs from %j", (value, other, differing) => {
  expect(value.slice(...differingSpan(value, other))).toBe(differing);
});
