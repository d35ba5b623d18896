import { Prisma } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";
import { moveRows } from "./tally.ts";

// A chunk that did not commit has its dirty rows deleted and found again. People's edits and dismissals outlive that.

const HASH = Prisma.sql`sha256(convert_to(content, 'UTF8'))`;

/** For rows that are about to be deleted. */
export async function setDecisionsAside(tx: Transaction, scope: string, where: Prisma.Sql): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO "DirtyDecision" ("jobId", scope, hash, dismissed, edits)
    SELECT "jobId", ${scope}::uuid, ${HASH}, state = 'dismissed', edits FROM "DirtyRow"
    WHERE ${where} AND (state = 'dismissed' OR edits IS NOT NULL AND state <> 'superseded') ORDER BY id`;
}

/** For rows that have just been added. A decision goes to one row, with the very values and fault that it was made for. */
export async function restoreDecisions(
  tx: Transaction,
  { jobId, scope }: { jobId: string; scope: string },
  where: Prisma.Sql,
): Promise<void> {
  if (!(await tx.dirtyDecision.findFirst({ where: { jobId, scope }, select: { id: true } }))) return;
  const restored = await tx.$queryRaw<{ id: bigint; dismissed: boolean }[]>`
    WITH found AS (
      SELECT id, hash, row_number() OVER (PARTITION BY hash ORDER BY id) AS nth
      FROM (SELECT id, ${HASH} AS hash FROM "DirtyRow" WHERE ${where}) hashed
    ), waiting AS (
      SELECT id, hash, row_number() OVER (PARTITION BY hash ORDER BY id) AS nth FROM "DirtyDecision"
      WHERE "jobId" = ${jobId}::uuid AND scope = ${scope}::uuid AND hash IN (SELECT hash FROM found)
    ), used AS (
      DELETE FROM "DirtyDecision" d USING waiting JOIN found USING (hash, nth) WHERE d.id = waiting.id
      RETURNING found.id, dismissed, edits
    )
    UPDATE "DirtyRow" r SET edits = used.edits FROM used WHERE r.id = used.id RETURNING r.id, dismissed`;
  const ids = restored.filter(({ dismissed }) => dismissed).map(({ id }) => String(id));
  await moveRows(tx, Prisma.sql`id = ANY (${ids}::bigint[])`, "dismissed");
}
