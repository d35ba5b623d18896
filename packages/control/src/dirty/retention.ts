import { Prisma } from "../generated/client.ts";
import type { Database } from "../store/database.ts";
import { deleteRows, lockDirtyRows, tally } from "./tally.ts";

const ROWS_PER_STEP = 5000;

/** Deletes some of one job's expired rows. False if no job has any. */
export function expireDirtyRows(db: Database): Promise<boolean> {
  return db.$transaction(async (tx) => {
    const due = await tx.$queryRaw<{ id: bigint; jobId: string }[]>`
      SELECT id, "jobId" FROM "DirtyRow" WHERE "expiresAt" < now() ORDER BY "expiresAt" LIMIT ${ROWS_PER_STEP}`;
    const jobId = due[0]?.jobId;
    if (!jobId) return false;
    await lockDirtyRows(tx, jobId);
    const ids = due.filter((row) => row.jobId === jobId).map(({ id }) => String(id));
    const gone = await deleteRows(tx, Prisma.sql`id = ANY (${ids}::bigint[]) AND "expiresAt" < now()`);
    await tally(
      tx,
      gone.map(({ groupId, rows }) => ({ groupId, counter: "expired", rows: -rows })),
    );
    return true;
  });
}
