import { DIRTY_ROW_LIMITS, type DirtyState } from "@driftless/spec";
import { Prisma } from "../generated/client.ts";
import { lockName, type Transaction } from "../store/database.ts";

/** A change to one of a group's counters. */
export interface Delta {
  groupId: bigint;
  counter: DirtyState | "notStored" | "expired";
  rows: number;
  bytes?: number;
}

/** Whoever changes a job's dirty rows holds this, which keeps their groups' counters exact. The rest of this file needs it. */
export function lockDirtyRows(tx: Transaction, jobId: string): Promise<void> {
  return lockName(tx, "dirty-rows", jobId);
}

export async function tally(tx: Transaction, deltas: readonly Delta[]): Promise<void> {
  if (deltas.length === 0) return;
  const given = JSON.stringify(deltas.map(({ groupId, ...delta }) => ({ id: String(groupId), bytes: 0, ...delta })));
  await tx.$executeRaw`
    UPDATE "DirtyGroup" g SET open = g.open + d.open, superseded = g.superseded + d.superseded,
      replayed = g.replayed + d.replayed, dismissed = g.dismissed + d.dismissed,
      "notStored" = g."notStored" + d."notStored", expired = g.expired + d.expired, bytes = g.bytes + d.bytes
    FROM (
      SELECT id, sum(bytes) AS bytes, sum(rows * (counter = 'open')::int) AS open,
        sum(rows * (counter = 'superseded')::int) AS superseded, sum(rows * (counter = 'replayed')::int) AS replayed,
        sum(rows * (counter = 'dismissed')::int) AS dismissed, sum(rows * (counter = 'notStored')::int) AS "notStored",
        sum(rows * (counter = 'expired')::int) AS expired
      FROM json_to_recordset(${given}::json) AS given (id bigint, counter text, rows bigint, bytes bigint) GROUP BY id
    ) d WHERE g.id = d.id`;
}

/**
 * When a row in this state is to be deleted, given its `key` and `edits`. Never while a stream's target still lacks it,
 * nor while its edits are what explains the target's values to a verification.
 */
export function expiryIn(state: DirtyState): Prisma.Sql {
  const needed = {
    open: Prisma.sql`key IS NOT NULL`,
    dismissed: Prisma.sql`key IS NOT NULL`,
    replayed: Prisma.sql`edits IS NOT NULL`,
    superseded: Prisma.sql`false`,
  }[state];
  return Prisma.sql`CASE WHEN NOT (${needed}) THEN now() + make_interval(days => ${DIRTY_ROW_LIMITS.keptDays}::int) END`;
}

/** Gives how many rows it has moved. */
export async function moveRows(tx: Transaction, where: Prisma.Sql, state: DirtyState): Promise<number> {
  const left = await tx.$queryRaw<Delta[]>`
    SELECT "groupId", state::text AS counter, -count(*)::int AS rows FROM "DirtyRow" WHERE ${where} GROUP BY 1, 2`;
  if (left.length === 0) return 0;
  await tx.$executeRaw`
    UPDATE "DirtyRow" SET state = ${state}::"DirtyState", "expiresAt" = ${expiryIn(state)} WHERE ${where}`;
  await tally(tx, [...left, ...left.map(({ groupId, rows }) => ({ groupId, counter: state, rows: -rows }))]);
  return left.reduce((sum, { rows }) => sum - rows, 0);
}

/** Gives what it has taken off the counters. */
export async function deleteRows(tx: Transaction, where: Prisma.Sql): Promise<Delta[]> {
  const gone = await tx.$queryRaw<Delta[]>`
    WITH gone AS (DELETE FROM "DirtyRow" WHERE ${where} RETURNING "groupId", state, octet_length(content) AS bytes)
    SELECT "groupId", state::text AS counter, -count(*)::int AS rows, -sum(bytes)::float8 AS bytes FROM gone GROUP BY 1, 2`;
  await tally(tx, gone);
  return gone;
}
