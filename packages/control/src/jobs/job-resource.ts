import { type JobResource, type Problem, remedyFor } from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import { isEndless, type JobFacts, jobActions } from "../lifecycle.ts";
import { BULKY_RUN_COLUMNS, toRunBrief } from "../runs/run-resource.ts";
import { lockName, type Transaction } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import { parseOrNull } from "../store/text.ts";

export const WITH_LAST_RUN = { lastRun: { omit: BULKY_RUN_COLUMNS } } as const;
export type JobRow = Prisma.JobGetPayload<{ include: typeof WITH_LAST_RUN }>;

export function findJob(db: Transaction, name: string): Promise<JobRow | null> {
  return db.job.findUnique({ where: { name }, include: WITH_LAST_RUN });
}

export async function requireJob(db: Transaction, name: string): Promise<JobRow> {
  const job = await findJob(db, name);
  if (!job) throw notFound("job", name);
  return job;
}

/** Reads the job, and until the transaction ends keeps people and workers from changing its state or its run's. */
export async function lockJob(tx: Transaction, name: string): Promise<JobRow | null> {
  await lockName(tx, "job", name);
  await tx.$executeRaw`
    SELECT FROM "Task" WHERE "runId" = (SELECT "lastRunId" FROM "Job" WHERE name = ${name}) ORDER BY id FOR UPDATE`;
  return findJob(tx, name);
}

export function versionOf(db: Transaction, jobId: string, version: number): Promise<{ spec: string; sealed: string }> {
  return db.jobVersion.findUniqueOrThrow({ where: { jobId_version: { jobId, version } } });
}

export function jobFacts({ state, kind, incremental, lastRun }: JobRow): JobFacts {
  const error = parseOrNull<Problem>(lastRun?.error ?? null);
  const awaits = error && lastRun?.kind === kind ? remedyFor(error) : undefined;
  const lastRunEndless = lastRun !== null && isEndless(lastRun);
  return { state, kind, incremental, lastRunState: lastRun?.state, lastRunKind: lastRun?.kind, lastRunEndless, awaits };
}

/** Changes with every edit and with no run. The id keeps a job apart from a deleted one of the same name. */
export function etagOf({ id, version, state }: JobRow): string {
  return `"${version}-${state}-${id.slice(-8)}"`;
}

export function toJobResource(row: JobRow, spec: string, now: Date): JobResource {
  return {
    name: row.name,
    state: row.state,
    version: row.version,
    spec: JSON.parse(spec),
    actions: jobActions(jobFacts(row)),
    lastRun: row.lastRun && toRunBrief(row.lastRun, row, now),
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}
