import type { Milestone, Progress, RunPhase, StreamStatus } from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import { appendLog, type NewLogLine } from "../runs/run-log.ts";
import type { Transaction } from "../store/database.ts";
import { countCheckpoint, writeStreamReport } from "../streams/reports.ts";
import type { Lease } from "./lease.ts";

/** What has happened in a task since its last report. */
export interface Report {
  logs: NewLogLine[];
  samples: { at: Date; rowsPerSecond: number; bytesPerSecond: number }[];
  phase?: RunPhase;
  progress?: Progress;
  status?: StreamStatus;
  milestones?: Milestone[];
}

export function progressColumns(progress: Progress): Prisma.RunUpdateInput {
  const { rowsRead, rowsWritten, rowsDirty, rowsEstimated } = progress;
  return { rowsRead, rowsWritten, rowsDirty, rowsEstimated, progress: JSON.stringify(progress) };
}

export async function writeReport(tx: Transaction, lease: Lease, report: Report): Promise<void> {
  const { taskId, runId } = lease;
  const { logs, phase, progress, samples, status } = report;
  if (status) await countCheckpoint(tx, taskId, status);
  if (progress) {
    // A run that gets on between its crashes is not stuck, however long it takes.
    const chunksDone = progress.tables.reduce((sum, table) => sum + table.chunksDone, 0);
    await tx.task.updateMany({
      where: { id: taskId, chunksDone: { lt: chunksDone } },
      data: { chunksDone, crashes: 0 },
    });
  }
  if (progress || phase) {
    const data = { phase, ...(progress && progressColumns(progress)) };
    await tx.run.update({ where: { id: runId }, data, select: { id: true } });
  }
  if (samples.length > 0) {
    await tx.throughputSample.createMany({
      data: samples.map((sample) => ({ runId, ...sample })),
      skipDuplicates: true,
    });
  }
  await appendLog(tx, runId, logs);
  if (lease.kind === "stream") await writeStreamReport(tx, lease, report);
}
