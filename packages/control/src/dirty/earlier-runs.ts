import type { RunSummary } from "@driftless/spec";
import type { Run } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";
import { searchable } from "../store/text.ts";
import { lockDirtyRows } from "./tally.ts";

/**
 * For a batch run that has succeeded. Where it read a whole table, it has written or found again each dirty row of
 * earlier runs. If those still explained a difference, the row could be lost or spoilt under a match.
 */
export async function outdateEarlierRuns(
  tx: Transaction,
  { id, jobId }: Pick<Run, "id" | "jobId">,
  { tables }: RunSummary,
): Promise<void> {
  const whole = tables.filter(({ increment }) => (increment?.from ?? null) === null);
  await lockDirtyRows(tx, jobId);
  await tx.dirtyGroup.updateMany({
    where: {
      jobId,
      stream: false,
      reread: false,
      scope: { not: id },
      table: { in: whole.map(({ table }) => searchable(table)) },
    },
    data: { reread: true },
  });
  await tx.dirtyDecision.deleteMany({ where: { jobId } });
}
