import { createHash } from "node:crypto";
import type { DirtyKey, StreamDirtyStore } from "@driftless/engine";
import { type DirtyRow, keyText } from "@driftless/spec";
import type { Database } from "../store/database.ts";
import { searchable } from "../store/text.ts";
import { fenced, type Lease } from "./lease.ts";

/** A key may be longer than an index allows. */
function digest(key: DirtyRow["key"]): string {
  return createHash("sha256").update(keyText(key)).digest("base64url");
}

export function fencedDirtyStore(db: Database, lease: Lease): StreamDirtyStore {
  const { jobId, runId, kind } = lease;
  return {
    async add({ runId: owner, table, chunk }, first, rows): Promise<void> {
      const columns = rows.map(({ column }) => column && searchable(column));
      const reasons = rows.map(({ reason }) => reason);
      const contents = rows.map((row) => JSON.stringify(row));
      const keys = kind === "cdc" ? rows.map(({ key }) => key) : [];
      await fenced(
        db,
        lease,
        (tx) => tx.$executeRaw`
          INSERT INTO "DirtyRow" ("jobId", "runId", owner, "table", chunk, position, "column", reason, content, key, "keyDigest")
          SELECT ${jobId}::uuid, ${runId}::uuid, ${owner}, ${searchable(table)}, ${chunk}::int, ${first}::int + place - 1,
            "column", reason, content, key, digest
          FROM unnest(${columns}::text[], ${reasons}::text[], ${contents}::text[],
              ${keys.map((key) => JSON.stringify(key))}::text[], ${keys.map(digest)}::text[])
            WITH ORDINALITY AS given ("column", reason, content, key, digest, place)
          ON CONFLICT DO NOTHING`,
      );
    },
    async clear({ runId: owner, table, chunk }): Promise<void> {
      await fenced(db, lease, (tx) =>
        tx.dirtyRow.deleteMany({ where: { jobId, owner, table: table && searchable(table), chunk } }),
      );
    },
    async outstanding(): Promise<DirtyKey[]> {
      const rows = await db.$queryRaw<{ table: string; key: string }[]>`
        SELECT "table", key FROM "DirtyRow" WHERE "jobId" = ${jobId}::uuid AND NOT superseded AND key IS NOT NULL`;
      return rows.map(({ table, key }) => ({ table, key: JSON.parse(key) }));
    },
    async supersede(table, keys): Promise<void> {
      await fenced(
        db,
        lease,
        (tx) => tx.$executeRaw`
          UPDATE "DirtyRow" SET superseded = true
          WHERE "jobId" = ${jobId}::uuid AND NOT superseded AND "table" = ${searchable(table)} AND key IS NOT NULL
            AND (${keys === undefined} OR "keyDigest" = ANY (${(keys ?? []).map(digest)}::text[]))`,
      );
    },
  };
}
