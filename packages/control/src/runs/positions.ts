import type { TablePosition, TableProgress } from "@driftless/spec";
import type { Transaction } from "../store/database.ts";
import { parseOrNull } from "../store/text.ts";

/** Where the incremental tables stand. A position moves only once its run, or its round, has succeeded. */
export function positionsIn(tables: readonly TableProgress[], succeeded: boolean): TablePosition[] {
  return tables.flatMap(({ table, target, increment }) =>
    increment ? [{ table, target, column: increment.column, position: succeeded ? increment.to : increment.from }] : [],
  );
}

/** Leaves the column as it is if there are none. */
export function positionsColumn(positions: readonly TablePosition[] = []): string | undefined {
  return positions.length > 0 ? JSON.stringify(positions) : undefined;
}

export async function lastPositions(db: Transaction, jobId: string): Promise<TablePosition[]> {
  const run = await db.run.findFirst({
    where: { jobId, positions: { not: null } },
    orderBy: { number: "desc" },
    select: { positions: true },
  });
  return parseOrNull<TablePosition[]>(run?.positions ?? null) ?? [];
}
