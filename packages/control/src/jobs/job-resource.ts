import type { JobResource } from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import { type JobFacts, jobActions } from "../lifecycle.ts";
import { BULKY_RUN_COLUMNS, toRunBrief } from "../runs/run-resource.ts";
import type { Transaction } from "../store/database.ts";

export const WITH_LAST_RUN = { lastRun: { omit: BULKY_RUN_COLUMNS } } as const;
export type JobRow = Prisma.JobGetPayload<{ include: typeof WITH_LAST_RUN }>;

export function findJob(db: Transaction, name: string): Promise<JobRow | null> {
  return db.job.findUnique({ where: { name }, include: WITH_LAST_RUN });
}

export function versionOf(db: Transaction, jobId: string, version: number): Promise<{ spec: string; sealed: string }> {
  return db.jobVersion.findUniqueOrThrow({ where: { jobId_version: { jobId, version } } });
}

export function jobFacts({ state, lastRun }: JobRow): JobFacts {
  return { state, lastRunState: lastRun?.state };
}

/** Changes with every edit and with no run. The id keeps a job apart from a deleted one of the same name. */
export function etagOf({ id, version, state }: JobRow): string {
  return `"${version}-${state}-${id.slice(-8)}"`;
}

export function toJobResource(row: JobRow, spec: string): JobResource {
  return {
    name: row.name,
    state: row.state,
    version: row.version,
    spec: JSON.parse(spec),
    actions: jobActions(jobFacts(row)),
    lastRun: row.lastRun && toRunBrief(row.lastRun, row),
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}
