import type { RunBrief } from "@driftless/spec";

/** Totals are estimates, so only work that is done shows as whole. Null where there is no estimate. */
export function fractionDone(done: boolean, rowsHandled: number, rowsEstimated: number | null): number | null {
  if (done) return 1;
  return rowsEstimated ? Math.min(rowsHandled / rowsEstimated, 0.99) : null;
}

export function runFraction({ state, phase, rowsWritten, rowsDirty, rowsEstimated }: RunBrief): number | null {
  const copied = state === "succeeded" || phase === "verifying" || phase === "publishing";
  return fractionDone(copied, rowsWritten + rowsDirty, rowsEstimated);
}

export function runSeconds({ startedAt, finishedAt }: RunBrief, now: Date): number | null {
  if (!startedAt) return null;
  return Math.max((finishedAt ? Date.parse(finishedAt) : now.getTime()) - Date.parse(startedAt), 0) / 1000;
}
