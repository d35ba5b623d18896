import type { RunBrief, RunPhase, RunResource, TotalsVerdict } from "@driftless/spec";
import { z } from "zod";
import type { Job, Run } from "../generated/client.ts";
import { type RunFacts, runActions } from "../lifecycle.ts";
import type { Transaction } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import { parseOrNull } from "../store/text.ts";
import { toStreamBrief, toStreamResource } from "../streams/status.ts";

/** These grow with the number of tables, so lists leave them out. */
export const BULKY_RUN_COLUMNS = { progress: true, verification: true, status: true, positions: true } as const;
type BriefRun = Omit<Run, keyof typeof BULKY_RUN_COLUMNS>;

export async function requireRun(db: Transaction, id: string): Promise<BriefRun & { job: Job }> {
  const wellFormed = z.guid().safeParse(id).success;
  const run =
    wellFormed && (await db.run.findUnique({ where: { id }, omit: BULKY_RUN_COLUMNS, include: { job: true } }));
  if (!run) throw notFound("run", id);
  return run;
}

export function runFacts({ id, state, kind, cancelRequested }: BriefRun, job: Job): RunFacts {
  return { state, cancelRequested, latest: job.lastRunId === id, jobState: job.state, sameKind: job.kind === kind };
}

export function toRunBrief(run: BriefRun, job: Job, now: Date): RunBrief {
  return {
    id: run.id,
    job: job.name,
    jobVersion: run.jobVersion,
    kind: run.kind,
    polls: run.polls,
    state: run.state,
    phase: run.phase as RunPhase | null,
    cancelRequested: run.cancelRequested,
    attempt: run.attempt,
    actions: runActions(runFacts(run, job)),
    rowsRead: Number(run.rowsRead),
    rowsWritten: Number(run.rowsWritten),
    rowsDirty: Number(run.rowsDirty),
    rowsEstimated: run.rowsEstimated === null ? null : Number(run.rowsEstimated),
    verdict: run.verdict as TotalsVerdict | null,
    error: parseOrNull(run.error),
    retrying: run.phase === "retrying" ? parseOrNull(run.warning) : null,
    stream: toStreamBrief(run, now),
    createdAt: run.createdAt.toISOString(),
    startedAt: run.startedAt?.toISOString() ?? null,
    finishedAt: run.finishedAt?.toISOString() ?? null,
    heartbeatAt: run.heartbeatAt?.toISOString() ?? null,
    polledAt: run.polledAt?.toISOString() ?? null,
  };
}

export function toRunResource(run: Run, job: Job, now: Date): RunResource {
  return {
    ...toRunBrief(run, job, now),
    stream: toStreamResource(run, now),
    progress: parseOrNull(run.progress),
    verification: parseOrNull(run.verification),
  };
}
