import type { Run } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";

// The caller of each has locked the run's task, so no worker changes the run's state meanwhile.

/** A queued run ends at once. A running one ends when its worker next renews its lease. */
export async function stopRun(tx: Transaction, { id, state }: Pick<Run, "id" | "state">): Promise<Run> {
  if (state === "running") return tx.run.update({ where: { id }, data: { cancelRequested: true } });
  await tx.task.updateMany({ where: { runId: id }, data: { state: "done", epoch: { increment: 1 } } });
  return tx.run.update({ where: { id }, data: { state: "cancelled", finishedAt: new Date() } });
}

/** Has the run go on with this version of its job. The engine reads a job only as it starts, so a running one starts again. */
export async function keepRunning(
  tx: Transaction,
  { id, state }: Pick<Run, "id" | "state">,
  jobVersion: number,
): Promise<Run> {
  if (state === "running") {
    return tx.run.update({ where: { id }, data: { jobVersion, cancelRequested: false, restartRequested: true } });
  }
  await tx.task.updateMany({ where: { runId: id }, data: { state: "ready", crashes: 0, notBefore: null } });
  return tx.run.update({
    where: { id },
    data: { state: "queued", jobVersion, error: null, verdict: null, verification: null, finishedAt: null },
  });
}
