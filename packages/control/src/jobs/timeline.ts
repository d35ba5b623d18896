import { API_LIMITS, type Page, type TimelineEntry, type TimelineQuery } from "@driftless/spec";
import type { Transaction } from "../store/database.ts";
import { numberAfter, toPage } from "../store/paging.ts";

export type NewEntry = Omit<TimelineEntry, "id" | "at">;

export async function addToTimeline(tx: Transaction, jobId: string, entries: readonly NewEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await tx.timelineEntry.createMany({
    data: entries.map(({ kind, message, table, statement }) => ({
      jobId,
      kind,
      content: JSON.stringify({ message, table, statement }),
    })),
  });
  await tx.$executeRaw`
    DELETE FROM "TimelineEntry" WHERE "jobId" = ${jobId}::uuid AND id <= (
      SELECT id FROM "TimelineEntry" WHERE "jobId" = ${jobId}::uuid
      ORDER BY id DESC OFFSET ${API_LIMITS.timelineEntries} LIMIT 1)`;
}

export async function readTimeline(db: Transaction, jobId: string, query: TimelineQuery): Promise<Page<TimelineEntry>> {
  const rows = await db.timelineEntry.findMany({
    where: { jobId, id: { lt: numberAfter(query) }, kind: query.kind },
    orderBy: { id: "desc" },
    take: query.limit + 1,
  });
  return toPage(
    rows,
    query,
    ({ id }) => String(id),
    ({ id, at, kind, content }): TimelineEntry => ({
      id: String(id),
      at: at.toISOString(),
      kind,
      ...JSON.parse(content),
    }),
  );
}
