import type { ChunkId } from "@driftless/engine";
import { DIRTY_ROW_LIMITS, type DirtyRow, dirtyIdentity } from "@driftless/spec";
import { type DirtyGroup, Prisma } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";
import { parseOrNull, searchable, searchText } from "../store/text.ts";
import type { Lease } from "../tasks/lease.ts";
import { restoreDecisions } from "./decisions.ts";
import { digestOf } from "./digest.ts";
import { scopeOf } from "./select-rows.ts";
import { type Delta, expiryIn, tally } from "./tally.ts";

interface Place {
  jobId: string;
  owner: string;
  table: string;
  chunk: number;
}

interface Entry {
  position: number;
  groupId: bigint;
  digest: string;
  row: DirtyRow;
  content: string;
  valuesDropped: boolean;
}

type Kind = Pick<DirtyGroup, "column" | "reason">;

/**
 * Beyond the cap a batch run's rows are only counted. A stream must know every key that its target lacks, so its rows
 * are stored all the same, without their values. The caller holds the lock on the job's dirty rows.
 */
export async function addRows(
  tx: Transaction,
  lease: Lease,
  chunk: ChunkId,
  first: number,
  rows: readonly DirtyRow[],
): Promise<void> {
  const { jobId } = lease;
  const stream = lease.kind === "cdc";
  const scope = scopeOf({ id: lease.runId, ...lease });
  const place = { jobId, owner: chunk.runId, table: searchable(chunk.table), chunk: chunk.chunk };
  const groupOf = await groupsFor(tx, { jobId, scope, stream, table: place.table }, rows);
  const overflow = stream ? null : await tx.dirtyOverflow.findUnique({ where: { jobId_owner_table_chunk: place } });
  const room = await roomIn(tx, scope);
  const known = await storedPositions(tx, place, first, rows.length);

  const stored: Entry[] = [];
  const counted: bigint[] = [];
  for (const [index, row] of rows.entries()) {
    const position = first + index;
    if (known.has(position) || position < (overflow?.next ?? 0)) continue;
    const fits = room.rows > 0 && room.bytes > 0;
    if (!fits && !stream) {
      counted.push(groupOf(row));
      continue;
    }
    // Without a key, its values are all that names a row.
    const valuesDropped = !fits && Object.keys(row.key).length > 0;
    const kept = valuesDropped ? { ...row, values: [] } : row;
    const content = JSON.stringify(kept);
    const digest = digestOf(jobId, chunk.table, dirtyIdentity(row));
    stored.push({ position, groupId: groupOf(row), digest, row: kept, content, valuesDropped });
    room.rows--;
    room.bytes -= Buffer.byteLength(content);
  }
  if (stored.length > 0) {
    await insert(tx, place, stream, stored);
    const added = Prisma.sql`"jobId" = ${jobId}::uuid AND owner = ${place.owner} AND "table" = ${place.table}
      AND chunk = ${place.chunk}::int AND position = ANY (${stored.map(({ position }) => position)}::int[])`;
    await restoreDecisions(tx, { jobId, scope }, added);
  }
  if (counted.length > 0) await count(tx, place, first + rows.length, parseOrNull(overflow?.counts ?? null), counted);
}

async function groupsFor(
  tx: Transaction,
  common: Pick<DirtyGroup, "jobId" | "scope" | "stream" | "table">,
  rows: readonly DirtyRow[],
): Promise<(row: DirtyRow) => bigint> {
  const kindOf = ({ column, reason }: DirtyRow): Kind => ({ column: searchable(column ?? ""), reason });
  const nameOf = ({ column, reason }: Kind): string => `${reason} ${column}`;
  const found = await tx.dirtyGroup.findMany({ where: common, select: { id: true, column: true, reason: true } });
  const ids = new Map(found.map((group) => [nameOf(group), group.id]));
  for (const kind of rows.map(kindOf)) {
    if (!ids.has(nameOf(kind)))
      ids.set(nameOf(kind), (await tx.dirtyGroup.create({ data: { ...common, ...kind } })).id);
  }
  return (row) => ids.get(nameOf(kindOf(row))) as bigint;
}

async function roomIn(tx: Transaction, scope: string): Promise<{ rows: number; bytes: number }> {
  const [used] = await tx.$queryRaw<[{ rows: number; bytes: number }]>`
    SELECT coalesce(sum(open + superseded + replayed + dismissed), 0)::float8 AS rows, coalesce(sum(bytes), 0)::float8 AS bytes
    FROM "DirtyGroup" WHERE scope = ${scope}::uuid`;
  return { rows: DIRTY_ROW_LIMITS.storedRows - used.rows, bytes: DIRTY_ROW_LIMITS.storedBytes - used.bytes };
}

async function storedPositions(tx: Transaction, place: Place, first: number, length: number): Promise<Set<number>> {
  const where = { ...place, position: { gte: first, lt: first + length } };
  return new Set((await tx.dirtyRow.findMany({ where, select: { position: true } })).map(({ position }) => position));
}

function searchOf({ key, values, message, zh }: DirtyRow): string {
  return searchText([...Object.values(key), ...values.map(({ value }) => value), message, zh]);
}

async function insert(tx: Transaction, place: Place, stream: boolean, entries: readonly Entry[]): Promise<void> {
  const { jobId, owner, table, chunk } = place;
  const added = await tx.$queryRaw<Delta[]>`
    WITH added AS (
      INSERT INTO "DirtyRow" ("jobId", owner, "table", chunk, position, "groupId", digest, search, content, "valuesDropped", key, "expiresAt")
      SELECT ${jobId}::uuid, ${owner}, ${table}, ${chunk}::int, given.*, ${expiryIn("open")}
      FROM unnest(
        ${entries.map((it) => it.position)}::int[],
        ${entries.map((it) => String(it.groupId))}::bigint[],
        ${entries.map((it) => it.digest)}::uuid[],
        ${entries.map((it) => searchOf(it.row))}::text[],
        ${entries.map((it) => it.content)}::text[],
        ${entries.map((it) => it.valuesDropped)}::boolean[],
        ${stream ? entries.map((it) => JSON.stringify(it.row.key)) : []}::text[]
      ) AS given (position, "groupId", digest, search, content, "valuesDropped", key)
      RETURNING "groupId", octet_length(content) AS bytes
    )
    SELECT "groupId", 'open' AS counter, count(*)::int AS rows, sum(bytes)::float8 AS bytes FROM added GROUP BY 1`;
  await tally(tx, added);
}

async function count(
  tx: Transaction,
  place: Place,
  next: number,
  before: Record<string, number> | null,
  groupIds: readonly bigint[],
): Promise<void> {
  const counts = { ...before };
  for (const id of groupIds.map(String)) counts[id] = (counts[id] ?? 0) + 1;
  const update = { next, counts: JSON.stringify(counts) };
  await tx.dirtyOverflow.upsert({ where: { jobId_owner_table_chunk: place }, create: { ...place, ...update }, update });
  await tally(
    tx,
    groupIds.map((groupId) => ({ groupId, counter: "notStored", rows: 1 })),
  );
}
