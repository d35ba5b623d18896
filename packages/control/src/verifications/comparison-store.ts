import type { ComparisonStore } from "@driftless/engine";
import { knownDirtyRows } from "../dirty/dirty-store.ts";
import type { Database } from "../store/database.ts";
import { fenced, type Lease } from "../tasks/lease.ts";
import { addDifferences } from "./differences.ts";
import { ensureComparison } from "./reports.ts";

export function fencedComparisonStore(db: Database, lease: Lease): ComparisonStore {
  return {
    async load(comparisonId): Promise<Record<string, string>> {
      const parts = await db.comparisonPart.findMany({ where: { comparisonId } });
      return Object.fromEntries(parts.map(({ part, state }) => [JSON.parse(part), JSON.parse(state)]));
    },
    save: (comparisonId, part, state, differences) =>
      fenced(db, lease, async (tx) => {
        await ensureComparison(tx, lease, comparisonId);
        await tx.$executeRaw`
          INSERT INTO "ComparisonPart" ("comparisonId", part, state)
          VALUES (${comparisonId}::uuid, ${JSON.stringify(part)}, ${JSON.stringify(state)})
          ON CONFLICT ("comparisonId", part) DO UPDATE SET state = excluded.state`;
        await addDifferences(tx, comparisonId, differences);
      }),
    knownDirty: (table, identities) => knownDirtyRows(db, lease.jobId, table, identities),
  };
}
