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
  samples: { at: Date; rowsPerSecond: number; bytesPerSecond: number }[];
  phase?: RunPhase;
  progress?: Progress;
}

export function progressColumns(progress: Progress): Prisma.RunUpdateInput {
  const { rowsRead, rowsWritten, rowsDirty, rowsEstimated } = progress;
  return { rowsRead, rowsWritten, rowsDirty, rowsEstimated, progress: JSON.stringify(progress) };
}

export async function writeReport(tx: Transaction, { taskId, runId }: Lease, report: Report): Promise<void> {
  const { logs, phase, progress, samples } = report;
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
}

export function fencedDirtyStore(db: Database, lease: Lease): DirtyStore {
  const { runId } = lease;
  return {
    async add({ table, chunk }, first, rows): Promise<void> {
      const columns = rows.map(({ column }) => column && searchable(column));
      const reasons = rows.map(({ reason }) => reason);
      const contents = rows.map((row) => JSON.stringify(row));
      await fenced(
        db,
        lease,
        (tx) => tx.$executeRaw`
          INSERT INTO "DirtyRow" ("runId", "table", chunk, position, "column", reason, content)
          SELECT ${runId}::uuid, ${searchable(table)}, ${chunk}::int, ${first}::int + place - 1, "column", reason, content
          FROM unnest(${columns}::text[], ${reasons}::text[], ${contents}::text[])
            WITH ORDINALITY AS given ("column", reason, content, place)
          ON CONFLICT DO NOTHING`,
      );
    },
    async clear({ table, chunk }): Promise<void> {
      await fenced(db, lease, (tx) =>
        tx.dirtyRow.deleteMany({ where: { runId, table: table && searchable(table), chunk } }),
      );
    },
  };
}
