import { type Job, words } from "@driftless/spec";
import { takesChanges } from "../lifecycle/facts.ts";
import { chronicle, note } from "../runs/run-log.ts";
import { sideWorkOf } from "../runs/run-resource.ts";
import { keepRunning, stopRun } from "../runs/steering.ts";
import type { Transaction } from "../store/database.ts";
import { basisOf } from "../verifications/basis.ts";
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
  await cancelOutdatedRepair(tx, job);
  if (lastRun && takesChanges(lastRun)) await keepRunning(tx, lastRun, job);
}

/** It would go on writing rows as the old version maps them, even beside a stream that has taken the new one. */
async function cancelOutdatedRepair(tx: Transaction, job: JobRow): Promise<void> {
  if (!job.sideRun || sideWorkOf(job) !== "repair") return;
  const basis = await basisOf(tx, job.id, job.version);
  if ((await tx.comparison.count({ where: { id: job.sideRun.id, basis } })) > 0) return;
  const why = words(
    "Cancelled, because an edit has changed what the job compares. Verify again.",
    "任务的比对内容已被修改，修复因此取消。请重新校验。",
  );
  await note(tx, job.sideRun.id, "warn", why);
  await stopRun(tx, job.sideRun);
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
