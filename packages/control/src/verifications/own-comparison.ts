import type { VerifyHost } from "@driftless/engine";
import type { RepairRequest, VerificationTrigger } from "@driftless/spec";
import { words } from "@driftless/spec";
import type { Job, Run } from "../generated/client.ts";
import { note } from "../runs/run-log.ts";
import type { Transaction } from "../store/database.ts";
import { parseOrNull } from "../store/text.ts";
import { DEFAULT_POOL } from "../tasks/queue.ts";
import { readChosen } from "./differences.ts";

// A run of kind verify is one comparison, which has the run's id.

export interface StoredRepair extends RepairRequest {
  /** The comparison whose differences `ids` names. */
  of: string;
}

interface Origin {
  trigger: VerificationTrigger;
  startedBy: string;
  repair?: StoredRepair;
}

export async function openOwnComparison(tx: Transaction, run: Run, { repair, ...origin }: Origin): Promise<void> {
  const { id, jobId, jobVersion } = run;
  await tx.comparison.create({
    data: { id, runId: id, jobId, jobVersion, ...origin, repair: repair && JSON.stringify(repair) },
  });
  await tx.run.update({ where: { id }, data: { comparisonId: id }, select: { id: true } });
}

/** Queues a verification beside the job's own runs, and gives its id. The caller holds the job's lock. */
export async function startSideRun(tx: Transaction, job: Job, origin: Origin): Promise<string> {
  const run = await tx.run.create({
    data: {
      jobId: job.id,
      jobVersion: job.version,
      kind: "verify",
      polls: false,
      repairs: origin.repair !== undefined,
    },
  });
  await openOwnComparison(tx, run, origin);
  await tx.task.create({ data: { runId: run.id, kind: "batch", pool: DEFAULT_POOL } });
  await tx.job.update({ where: { id: job.id }, data: { sideRunId: run.id } });
  await note(tx, run.id, "info", words(`Started by ${origin.startedBy}.`, `由 ${origin.startedBy} 启动。`));
  return run.id;
}

/** What was compared under one version of a job proves nothing about another. */
export async function restartOwnComparison(tx: Transaction, id: string, jobVersion: number): Promise<void> {
  await tx.comparisonPart.deleteMany({ where: { comparisonId: id } });
  await tx.difference.deleteMany({ where: { comparisonId: id } });
  await tx.comparison.updateMany({ where: { id }, data: { jobVersion, report: null, digest: null, judgedAt: null } });
}

/** What the engine is asked to do. */
export async function orderOf(db: Transaction, id: string): Promise<Pick<VerifyHost, "id" | "repair">> {
  const stored = await db.comparison.findUnique({ where: { id }, select: { repair: true } });
  const repair = parseOrNull<StoredRepair>(stored?.repair ?? null);
  if (!repair) return { id };
  const only = repair.ids && (await readChosen(db, repair.of, repair.ids));
  return { id, repair: { deleteExtra: repair.deleteExtra ?? false, only } };
}
