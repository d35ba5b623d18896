import type { Job, Run, TaskKind } from "../generated/client.ts";
import { isEndless } from "../lifecycle.ts";
import type { Transaction } from "../store/database.ts";

export function taskKindOf(job: Job): TaskKind {
  return isEndless(job) ? "stream" : "batch";
}

// The caller of each of these has locked the run's task, so no worker changes the run's state meanwhile.

/** A queued run ends at once. A running one ends when its worker next renews its lease. */
export async function stopRun(tx: Transaction, { id, state }: Pick<Run, "id" | "state">): Promise<Run> {
  if (state === "running") return tx.run.update({ where: { id }, data: { cancelRequested: true } });
  await tx.task.updateMany({ where: { runId: id }, data: { state: "done", epoch: { increment: 1 } } });
  return tx.run.update({ where: { id }, data: { state: "cancelled", finishedAt: new Date() } });
}

/** Has the run go on with the job's current version. The engine reads a job only as it starts, so a running one starts again. */
export async function keepRunning(tx: Transaction, { id, state }: Pick<Run, "id" | "state">, job: Job): Promise<Run> {
  const current = { jobVersion: job.version, polls: job.polls };
  const kind = taskKindOf(job);
  if (state === "running") {
    await tx.task.updateMany({ where: { runId: id }, data: { kind } });
    return tx.run.update({ where: { id }, data: { ...current, cancelRequested: false, restartRequested: true } });
  }
  // A new epoch voids a ticket that waits in the other line.
  await tx.task.updateMany({ where: { runId: id, kind: { not: kind } }, data: { kind, epoch: { increment: 1 } } });
  await tx.task.updateMany({ where: { runId: id }, data: { state: "ready", crashes: 0, notBefore: null } });
  return tx.run.update({
    where: { id },
    data: { ...current, state: "queued", error: null, verdict: null, verification: null, finishedAt: null },
  });
}
