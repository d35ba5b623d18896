import { API_LIMITS, type StreamStatus, words } from "@driftless/spec";
import type { Transaction } from "../store/database.ts";
import { parseOrNull } from "../store/text.ts";
import type { Lease } from "../tasks/lease.ts";
import type { Report } from "../tasks/reports.ts";
import { addToHistory } from "./history.ts";
import { digestOf } from "./status.ts";
import { addToTimeline } from "./timeline.ts";

const THROUGHPUT_SAMPLES_KEPT = 5000;

/** What only a stream reports. It also trims the records of a run that never ends. */
export async function writeStreamReport(tx: Transaction, lease: Lease, report: Report): Promise<void> {
  const { jobId, runId } = lease;
  if (report.status) await writeStatus(tx, lease, report.status);
  await addToTimeline(tx, jobId, report.milestones ?? []);
  const warning = report.logs.findLast(({ level }) => level === "warn");
  if (warning) {
    const message = words(warning.message, warning.zh);
    await tx.run.update({ where: { id: runId }, data: { warning: JSON.stringify(message) }, select: { id: true } });
    // A report has a phase only when that has changed, so an outage is one entry however long it lasts.
    if (report.phase === "retrying") await addToTimeline(tx, jobId, [{ kind: "failure", message }]);
  }
  if (report.logs.length > 0) {
    await tx.$executeRaw`
      DELETE FROM "LogLine" WHERE "runId" = ${runId}::uuid AND id <= (
        SELECT id FROM "LogLine" WHERE "runId" = ${runId}::uuid
        ORDER BY id DESC OFFSET ${API_LIMITS.streamLogLines} LIMIT 1)`;
  }
  if (report.samples.length > 0) {
    await tx.$executeRaw`
      DELETE FROM "ThroughputSample" WHERE "runId" = ${runId}::uuid AND at <= (
        SELECT at FROM "ThroughputSample" WHERE "runId" = ${runId}::uuid
        ORDER BY at DESC OFFSET ${THROUGHPUT_SAMPLES_KEPT} LIMIT 1)`;
  }
}

async function writeStatus(tx: Transaction, { jobId, runId }: Lease, status: StreamStatus): Promise<void> {
  const [{ before, now }] = await tx.$queryRaw<[{ before: string | null; now: Date }]>`
    SELECT "statusDigest" AS before, now() FROM "Run" WHERE id = ${runId}::uuid`;
  const statusDigest = JSON.stringify(digestOf(status, parseOrNull(before), now));
  const data = { status: JSON.stringify(status), statusDigest, statusAt: now };
  await tx.run.update({ where: { id: runId }, data, select: { id: true } });
  await addToHistory(tx, jobId, status);
}

/**
 * A checkpoint at a new position is progress, and so is having nothing left to read. One at the same position is
 * not, or a transaction that kills every attempt would be tried for ever.
 */
export async function countCheckpoint(tx: Transaction, taskId: string, status: StreamStatus): Promise<void> {
  if (status.position === null) return;
  await tx.$executeRaw`
    UPDATE "Task" SET crashes = 0, "chunksDone" = 0, position = ${status.position}
    WHERE id = ${taskId}::uuid AND position IS DISTINCT FROM ${status.position}`;
  if (status.consistent && status.lagBytes === 0 && status.tables.every(({ state }) => state !== "copying")) {
    await tx.task.updateMany({ where: { id: taskId, crashes: { gt: 0 } }, data: { crashes: 0 } });
  }
}
