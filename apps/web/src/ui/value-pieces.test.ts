import { expect, it } from "vitest";
import { valuePieces } from "./value-pieces.ts";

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
