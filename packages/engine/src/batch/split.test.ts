import { expect, test } from "vitest";
import { adaptChunkRows } from "./split.ts";

test.each([
  ["stays at the job's limit while chunks are small and quick", 100_000, 100_000, 100, 1, 100_000],
  ["shrinks to 64 MB where rows are wide", 100_000, 1024, 1024 * 1024, 1, 64],
  ["shrinks to ten seconds where they are slow", 100_000, 100_000, 100, 50, 20_000],
  ["grows again by steps", 1000, 1000, 100, 0.1, 4000],
  ["is kept after an empty chunk", 500, 0, 0, 30, 500],
])("the size of a chunk %s", (_, current, rows, rowBytes, seconds, expected) => {
  expect(adaptChunkRows({}, current, { read: [String(rows)], bytes: rows * rowBytes }, seconds)).toBe(expected);
});
