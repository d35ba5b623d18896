import type { RequestResource, StreamRequest } from "@driftless/spec";
import type { Prisma, Run } from "../generated/client.ts";
import { databaseNow, type Transaction } from "../store/database.ts";

export async function requestsOf(db: Transaction, where: Prisma.JobRequestWhereInput): Promise<RequestResource[]> {
  const rows = await db.jobRequest.findMany({ where, orderBy: { id: "asc" } });
  return rows.map(({ id, action, content }) => ({ action, ...JSON.parse(content), id: Number(id) }));
}

/** The caller holds the job's lock. An id is a time, so that it also rises above those of a deleted job of this name. */
export async function saveRequest(tx: Transaction, jobId: string, request: StreamRequest): Promise<RequestResource> {
  const { action, ...details } = request;
  const { _max } = await tx.jobRequest.aggregate({ where: { jobId }, _max: { id: true } });
  const id = Math.max((await databaseNow(tx)).getTime(), Number(_max.id ?? 0) + 1);
  await tx.jobRequest.create({ data: { jobId, id, action, content: JSON.stringify(details) } });
  return { ...request, id };
}

/** A batch attempt has carried out its requests by the time that it reports progress. Those left are pending. */
export async function forgetGiven(tx: Transaction, jobId: string): Promise<void> {
  await tx.jobRequest.deleteMany({ where: { jobId, given: true } });
}

/** An approval is of what one run stopped before, and must not let a later run's surprise through. */
export async function forgetApprovals(tx: Transaction, { jobId, kind }: Pick<Run, "jobId" | "kind">): Promise<void> {
  if (kind === "batch") await tx.jobRequest.deleteMany({ where: { jobId, action: "approve" } });
}
