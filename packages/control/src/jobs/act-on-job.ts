import type { JobAction } from "@driftless/spec";
import type { Run } from "../generated/client.ts";
import { requireJobAction } from "../lifecycle/actions.ts";
import { keepRunning } from "../runs/steering.ts";
import type { Database, Transaction } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import type { TaskQueue } from "../tasks/queue.ts";
import { type JobRow, jobFacts, lockJob } from "./job-resource.ts";

/** Runs `change` under the job's lock if the action is allowed, and then offers the workers what it has made ready. */
export async function actOnJob<Result>(
  db: Database,
  queue: TaskQueue,
  { action, name }: { action: JobAction; name: string },
  change: (tx: Transaction, job: JobRow) => Promise<Result>,
): Promise<Result> {
  const { result, ready } = await db.$transaction(async (tx) => {
    const job = await lockJob(tx, name);
    if (!job) throw notFound("job", name);
    requireJobAction(action, jobFacts(job));
    const result = await change(tx, job);
    const ready = await tx.task.findMany({ where: { state: "ready", run: { jobId: job.id } } });
    return { result, ready };
  });
  queue.offerSoon(ready);
  return result;
}

export async function goOn(tx: Transaction, job: JobRow, run: Pick<Run, "id" | "state">): Promise<void> {
  await tx.job.update({ where: { id: job.id }, data: { state: "online" } });
  await keepRunning(tx, run, job);
}
