import type { DirtyStore } from "@driftless/engine";
import type { Progress, RunPhase } from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import { appendLog, type NewLogLine } from "../runs/run-log.ts";
import type { Database, Transaction } from "../store/database.ts";
import { searchable } from "../store/text.ts";
import { fenced, type Lease } from "./lease.ts";

/** What has happened in a task since its last report. */
export interface Report {
  logs: NewLogLine[];
  phase?: RunPhase;
  progress?: Progress;
  sample?: { at: Date; rowsPerSecond: number; bytesPerSecond: number };
}

export function progressColumns(progress: Progress): Prisma.RunUpdateInput {
  const { rowsRead, rowsWritten, rowsDirty, rowsEstimated } = progress;
  return { rowsRead, rowsWritten, rowsDirty, rowsEstimated, progress: JSON.stringify(progress) };
}

export async function writeReport(tx: Transaction, { taskId, runId }: Lease, report: Report): Promise<void> {
  const { logs, phase, progress, sample } = report;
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
  if (sample) await tx.throughputSample.createMany({ data: [{ runId, ...sample }], skipDuplicates: true });
  await appendLog(tx, runId, logs);
}

export function fencedDirtyStore(db: Database, lease: Lease): DirtyStore {
  const { runId } = lease;
  return {
    async add({ table, chunk }, first, rows): Promise<void> {
      const data = rows.map((row, index) => ({
        runId,
        table: searchable(table),
        chunk,
        position: first + index,
        column: row.column && searchable(row.column),
        reason: row.reason,
        content: JSON.stringify(row),
      }));
      await fenced(db, lease, (tx) => tx.dirtyRow.createMany({ data, skipDuplicates: true }));
    },
    async clear({ table, chunk }): Promise<void> {
      await fenced(db, lease, (tx) =>
        tx.dirtyRow.deleteMany({ where: { runId, table: table && searchable(table), chunk } }),
      );
    },
  };
}
