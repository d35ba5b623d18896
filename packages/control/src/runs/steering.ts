import { words } from "@driftless/spec";
import type { Job, Run, TaskKind } from "../generated/client.ts";
import { isEndless } from "../lifecycle/facts.ts";
import type { Transaction } from "../store/database.ts";
import { note } from "./run-log.ts";
import { type JobOfRun, sideWorkOf } from "./run-resource.ts";

export function taskKindOf(job: Job): TaskKind {
  return isEndless(job) ? "stream" : "batch";
}

// The caller of each of these has locked the job's tasks, so no worker changes a run's state meanwhile.

/** A queued run ends at once. A running one ends when its worker next renews its lease. */
export async function stopRun(tx: Transaction, { id, state }: Pick<Run, "id" | "state">): Promise<Run> {
  if (state === "running") return tx.run.update({ where: { id }, data: { cancelRequested: true } });
  await tx.task.updateMany({ where: { runId: id }, data: { state: "done", epoch: { increment: 1 } } });
  return tx.run.update({ where: { id }, data: { state: "cancelled", finishedAt: new Date() } });
}

/** Rows that a batch run is about to copy would pass for differences. */
export async function cancelOvertakenVerification(tx: Transaction, job: JobOfRun): Promise<void> {
  if (job.kind !== "batch" || job.polls || !job.sideRun || sideWorkOf(job) !== "verify") return;
  const why = words(
    "Cancelled, because a batch run of the job has started. Verify again once it has ended.",
    "该任务开始了一次批量运行，校验因此取消。请在运行结束后重新校验。",
  );
  await note(tx, job.sideRun.id, "warn", why);
  await stopRun(tx, job.sideRun);
}

/** Has the run go on with the job's current version. The engine reads a job only as it starts, so a running one starts again. */
export async function keepRunning(
  tx: Transaction,
  { id, state }: Pick<Run, "id" | "state">,
  job: JobOfRun,
): Promise<Run> {
  await cancelOvertakenVerification(tx, job);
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
