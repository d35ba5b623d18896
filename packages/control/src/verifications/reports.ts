import { isDeepStrictEqual } from "node:util";
import type { Comparison, LastVerdict, RunSummary, VerificationTrigger } from "@driftless/spec";
import type { JobKind, Run } from "../generated/client.ts";
import { addToTimeline } from "../jobs/timeline.ts";
import { databaseNow, type Transaction } from "../store/database.ts";
import { parseOrNull } from "../store/text.ts";
import type { Lease } from "../tasks/lease.ts";
import { entriesFor } from "./timeline-entries.ts";

export interface ComparisonNews {
  report: Comparison;
  /** It has reached its end, or was cut short. */
  ended: boolean;
}

type Reporter = Pick<Lease, "taskId" | "runId" | "jobId" | "kind">;

const TRIGGERS: Record<JobKind, VerificationTrigger> = { batch: "copy", cdc: "stream", verify: "run" };

/** A batch run stops at the first chunk that differs, and that is its verdict. */
export function hasVerdict(kind: JobKind, { report, ended }: ComparisonNews): boolean {
  return report.done || (kind === "batch" && ended && report.verdict === "mismatch");
}

/** A batch or CDC run chooses ids of its own, and we first hear of one in a save or a report. */
export async function ensureComparison(tx: Transaction, { runId, kind }: Reporter, id: string): Promise<void> {
  const created = await tx.$executeRaw`
    INSERT INTO "Comparison" (id, "jobId", "jobVersion", "runId", trigger)
    SELECT ${id}::uuid, "jobId", "jobVersion", id, ${TRIGGERS[kind]} FROM "Run" WHERE id = ${runId}::uuid
    ON CONFLICT DO NOTHING`;
  if (created === 0) return;
  // A run does one at a time, so an earlier one that never ended has been given up.
  await tx.comparison.updateMany({
    where: { runId, state: "running", id: { not: id } },
    data: { state: "cancelled", finishedAt: await databaseNow(tx) },
  });
}

export async function recordComparison(tx: Transaction, reporter: Reporter, news: ComparisonNews): Promise<void> {
  const { taskId, runId, jobId } = reporter;
  const { report } = news;
  const { tables: _, ...brief } = report;
  const { id, verdict, rowsCompared } = report;
  const judged = hasVerdict(reporter.kind, news);
  await ensureComparison(tx, reporter, id);
  const digest = JSON.stringify(brief);
  const before = await tx.comparison.findUniqueOrThrow({
    where: { id },
    select: { digest: true, jobVersion: true, judgedAt: true },
  });
  // A verdict comes in an event and again in the summary, and once more if the run dies in between.
  if (judged && before.judgedAt && isDeepStrictEqual(parseOrNull(before.digest), JSON.parse(digest))) return;

  await tx.task.updateMany({
    where: { id: taskId, kind: "batch", compared: { lt: rowsCompared } },
    data: { compared: rowsCompared, crashes: 0 },
  });
  const now = await databaseNow(tx);
  const state = judged ? "succeeded" : news.ended ? "cancelled" : "running";
  const times = { finishedAt: state === "running" ? null : now, judgedAt: judged ? now : null };
  await tx.comparison.updateMany({
    where: { id },
    data: { runId, state, error: null, report: JSON.stringify(report), digest, ...times },
  });
  await tx.run.updateMany({ where: { id: runId }, data: { comparisonId: id, verdict: judged ? verdict : undefined } });
  if (!judged) return;
  const { jobVersion } = before;
  await setLastVerdict(tx, jobId, {
    check: "rows",
    verdict,
    at: now.toISOString(),
    jobVersion,
    runId,
    verificationId: id,
  });
  await addToTimeline(tx, jobId, entriesFor(report));
}

/** Keeps the verdicts of an attempt that has ended, and ends the comparison that it leaves unfinished. */
export async function settleVerdicts(
  tx: Transaction,
  taskId: string,
  run: Pick<Run, "id" | "jobId" | "jobVersion" | "kind" | "polls" | "state" | "error">,
  summary: RunSummary | undefined,
): Promise<void> {
  const { id: runId, jobId, jobVersion, kind, error } = run;
  const { comparison: report, verification: totals } = summary ?? {};
  // An endless run's summary may repeat a verdict that is days old, and has expired.
  const fresh = kind !== "cdc" && !run.polls;
  const news = report && fresh ? { report, ended: kind === "batch" } : undefined;
  if (news) await recordComparison(tx, { taskId, runId, jobId, kind }, news);
  const now = await databaseNow(tx);
  await tx.comparison.updateMany({
    where: { runId, state: "running" },
    data: { state: run.state === "failed" ? "failed" : "cancelled", error, finishedAt: now },
  });
  if (!totals || (report && hasVerdict(kind, { report, ended: true }))) return;
  if (!fresh && totals.verdict !== "mismatch") return;
  const verdict = totals.verdict === "source-changed" ? "inconclusive" : totals.verdict;
  await setLastVerdict(tx, jobId, {
    check: "totals",
    verdict,
    at: now.toISOString(),
    jobVersion,
    runId,
    verificationId: null,
  });
}

async function setLastVerdict(tx: Transaction, jobId: string, verdict: LastVerdict): Promise<void> {
  await tx.job.updateMany({ where: { id: jobId }, data: { lastVerdict: JSON.stringify(verdict) } });
}

export async function lastVerifiedAt(db: Transaction, jobId: string): Promise<number | undefined> {
  const { _max } = await db.comparison.aggregate({ where: { jobId }, _max: { judgedAt: true } });
  return _max.judgedAt?.getTime();
}
