import type { ThroughputSample } from "@driftless/spec";

export type Rate = "rowsPerSecond" | "bytesPerSecond";

export interface Point {
  at: number;
  /** Null breaks the line. */
  value: number | null;
}

const SHORTEST_GAP_MS = 10_000;
const MOST_TICKS = 8;

/** A line drawn across a pause or a lost worker would show rows moving when nothing was measured. */
export function pointsOf(samples: ThroughputSample[], rate: Rate): Point[] {
  const points = samples.map((sample) => ({ at: Date.parse(sample.at), value: sample[rate] }));
  const steps = points.map(({ at }, index) => at - (points[index - 1]?.at ?? at));
  // The server thins a long run's samples, so a gap is judged by their usual spacing.
  const usual = steps.toSorted((one, other) => one - other)[Math.floor((steps.length - 1) / 2)] ?? 0;
  const gap = Math.max(usual * 5, SHORTEST_GAP_MS);
  return points.flatMap((point, index) =>
    (steps[index] ?? 0) > gap ? [{ at: point.at - 1, value: null }, point] : [point],
  );
}

/** Evenly spaced whole seconds, so that no two ticks read the same. */
export function ticksOf(points: Point[]): number[] {
  const first = Math.ceil((points[0]?.at ?? 0) / 1000);
  const span = Math.max((points.at(-1)?.at ?? 0) / 1000 - first, 0);
  const step = Math.floor(span / MOST_TICKS) + 1;
  return Array.from({ length: Math.floor(span / step) + 1 }, (_, index) => (first + index * step) * 1000);
}
