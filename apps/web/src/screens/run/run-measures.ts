import type { RunBrief } from "@driftless/spec";

/** Several leases long, and more than clocks commonly differ. */
const SILENCE_MS = 30_000;

/** A run that has waited this long may have no worker to take it. */
export const LONG_QUEUE_MS = 20_000;

/** Whether a running run's figures are too old to be shown as current. */
export function isSilent({ state, heartbeatAt }: RunBrief, now: Date): boolean {
  return state === "running" && heartbeatAt !== null && now.getTime() - Date.parse(heartbeatAt) > SILENCE_MS;
}

/** Totals are estimates, so only work that is done shows as whole. Null where there is no estimate. */
export function fractionDone(done: boolean, rowsHandled: number, rowsEstimated: number | null): number | null {
  if (done) return 1;
  return rowsEstimated ? Math.min(rowsHandled / rowsEstimated, 0.99) : null;
}

export function runFraction({ state, phase, rowsWritten, rowsDirty, rowsEstimated }: RunBrief): number | null {
  const copied = state === "succeeded" || phase === "verifying" || phase === "publishing";
  return fractionDone(copied, rowsWritten + rowsDirty, rowsEstimated);
}

export function runSeconds(
  { startedAt, finishedAt }: Pick<RunBrief, "startedAt" | "finishedAt">,
  now: Date,
): number | null {
  if (!startedAt) return null;
  return Math.max((finishedAt ? Date.parse(finishedAt) : now.getTime()) - Date.parse(startedAt), 0) / 1000;
}
