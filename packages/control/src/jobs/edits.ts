import { type Job, words } from "@driftless/spec";
import { takesChanges } from "../lifecycle/facts.ts";
import { chronicle } from "../runs/run-log.ts";
import { keepRunning } from "../runs/steering.ts";
import type { Transaction } from "../store/database.ts";
import type { JobRow } from "./job-resource.ts";
import { addToTimeline } from "./timeline.ts";

interface Edit {
  author: string;
  before: Job | undefined;
  after: Job;
}

function changedKeys(before: Job, after: Job): string[] {
  const keys = Object.keys({ ...before, ...after }) as (keyof Job)[];
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
}

/** Puts a job's new version on its timeline, and has an endless run that is under way take it. */
export async function applyEdit(tx: Transaction, job: JobRow, { author, before, after }: Edit): Promise<void> {
  const { id, version, lastRun } = job;
  const changed = before ? changedKeys(before, after).join(", ") : "";
  const message = words(
    `${author} saved version ${version}${changed && `, which changes ${changed}`}.`,
    `${author} 保存了第 ${version} 版${changed && `，修改了 ${changed}`}。`,
  );
  await addToTimeline(tx, id, [{ kind: "edit", message }]);
  // What was asked of one kind of job means something else to the other.
  if (before && before.kind !== after.kind) await tx.jobRequest.deleteMany({ where: { jobId: id } });
  if (lastRun && takesChanges(lastRun)) await keepRunning(tx, lastRun, job);
}

/** An endless run retries for ever, so without this it would never try a connection's new address or password. */
export async function reconnectStreams(tx: Transaction, connection: string): Promise<void> {
  const tasks = await tx.$queryRaw<{ runId: string }[]>`
    SELECT "runId" FROM "Task" JOIN "Job" ON "lastRunId" = "runId" JOIN "ConnectionUse" ON "jobId" = "Job".id
    WHERE "Task".kind = 'stream' AND "Task".state <> 'done' AND "ConnectionUse".name = ${connection}
    ORDER BY "Task".id FOR UPDATE OF "Task"`;
  const message = words(`The connection "${connection}" was changed.`, `连接“${connection}”已被修改。`);
  for (const { runId } of tasks) {
    const run = await tx.run.update({ where: { id: runId }, data: { restartRequested: true } });
    await chronicle(tx, run, "edit", message);
  }
}
