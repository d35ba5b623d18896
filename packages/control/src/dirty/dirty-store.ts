import type { DirtyKey, KnownDirtyRow, StreamDirtyStore } from "@driftless/engine";
import { keyText } from "@driftless/spec";
import { Prisma } from "../generated/client.ts";
import type { Database, Transaction } from "../store/database.ts";
import { parseOrNull, searchable } from "../store/text.ts";
import { fenced, type Lease } from "../tasks/lease.ts";
import { addRows } from "./add-rows.ts";
import { setDecisionsAside } from "./decisions.ts";
import { digestOf } from "./digest.ts";
import { scopeOf } from "./select-rows.ts";
import { type Delta, deleteRows, lockDirtyRows, moveRows, tally } from "./tally.ts";

export function fencedDirtyStore(db: Database, lease: Lease): StreamDirtyStore {
  const { jobId } = lease;
  const streamGroups = Prisma.sql`SELECT id FROM "DirtyGroup" WHERE scope = ${jobId}::uuid`;
  const write = (change: (tx: Transaction) => Promise<unknown>): Promise<void> =>
    fenced(db, lease, async (tx) => {
      await lockDirtyRows(tx, jobId);
      await change(tx);
    });
  return {
    add: (chunk, first, rows) => write((tx) => addRows(tx, lease, chunk, first, rows)),
    clear: ({ runId: owner, table, chunk }) =>
      write(async (tx) => {
        const where = Prisma.sql`"jobId" = ${jobId}::uuid AND owner = ${owner}
          ${table === undefined ? Prisma.empty : Prisma.sql`AND "table" = ${searchable(table)}`}
          ${chunk === undefined ? Prisma.empty : Prisma.sql`AND chunk = ${chunk}::int`}`;
        await setDecisionsAside(tx, scopeOf({ id: lease.runId, ...lease }), where);
        await deleteRows(tx, where);
        await deleteOverflows(tx, where);
      }),
    async outstanding(): Promise<DirtyKey[]> {
      const rows = await db.$queryRaw<{ table: string; key: string }[]>`
        SELECT "table", key FROM "DirtyRow" WHERE "groupId" IN (${streamGroups}) AND state IN ('open', 'dismissed')`;
      return rows.map(({ table, key }) => ({ table, key: JSON.parse(key) }));
    },
    supersede: (table, keys) =>
      write(async (tx) => {
        const supersede = (which: Prisma.Sql): Promise<number> =>
          moveRows(tx, Prisma.sql`${which} AND state IN ('open', 'dismissed', 'replayed')`, "superseded");
        const ofTable = Prisma.sql`"groupId" IN (${streamGroups} AND "table" = ${searchable(table)})`;
        if (!keys) return supersede(ofTable);
        // The digest of a row without a key is of its values.
        if (keys.some((key) => Object.keys(key).length === 0)) await supersede(Prisma.sql`${ofTable} AND key = '{}'`);
        const digests = keys.map((key) => digestOf(jobId, table, keyText(key)));
        return supersede(Prisma.sql`digest = ANY (${digests}::uuid[]) AND key IS NOT NULL`);
      }),
  };
}

async function deleteOverflows(tx: Transaction, where: Prisma.Sql): Promise<void> {
  const gone = await tx.$queryRaw<Delta[]>`
    WITH gone AS (DELETE FROM "DirtyOverflow" WHERE ${where} RETURNING counts)
    SELECT key::bigint AS "groupId", 'notStored' AS counter, -value::int AS rows FROM gone, json_each_text(counts::json)`;
  await tally(tx, gone);
}

/** Only those that still say why the target differs: not of a table that was read again, nor from when the job was of another kind. */
export async function knownDirtyRows(
  db: Transaction,
  jobId: string,
  table: string,
  identities: readonly string[],
): Promise<KnownDirtyRow[]> {
  const rows = await db.$queryRaw<{ content: string; replayed: boolean; edits: string | null }[]>`
    SELECT content, state = 'replayed' AS replayed, edits FROM "DirtyRow"
    WHERE digest = ANY (${identities.map((identity) => digestOf(jobId, table, identity))}::uuid[]) AND state <> 'superseded'
      AND EXISTS (
        SELECT FROM "DirtyGroup" g JOIN "Job" job ON job.id = g."jobId"
        WHERE g.id = "groupId" AND NOT reread AND stream = (job.kind = 'cdc'))
    ORDER BY id`;
  return rows.map(({ content, replayed, edits }) => ({
    row: JSON.parse(content),
    ...(replayed && { replayed: parseOrNull(edits) ?? {} }),
  }));
}
