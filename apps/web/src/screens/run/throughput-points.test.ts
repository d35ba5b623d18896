import { expect, it } from "vitest";
import { type Point, pointsOf, ticksOf } from "./throughput-points.ts";

function sampledAt(...seconds: number[]): Point[] {
  const samples = seconds.map((at) => ({ at: new Date(at * 1000).toISOString(), rowsPerSecond: 7, bytesPerSecond: 9 }));
  return pointsOf(samples, "rowsPerSecond");
}

it("breaks the line where nothing was measured", () => {
  expect(sampledAt(0, 1, 2, 600, 601).map(({ value }) => value)).toEqual([7, 7, 7, null, 7, 7]);
});

it("keeps the line of a long run whole", () => {
  expect(sampledAt(0, 60, 120, 190).map(({ value }) => value)).toEqual([7, 7, 7, 7]);
});

it("puts a few ticks on distinct seconds", () => {
  expect(ticksOf(sampledAt(0.5, 1.1, 1.9, 2.2))).toEqual([1000, 2000]);
  expect(ticksOf(sampledAt(0, 86_400))).toHaveLength(8);
});
