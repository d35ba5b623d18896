import type { HistoryRange, HistorySample, StreamStatus } from "@driftless/spec";
import type { Transaction } from "../store/database.ts";

/** In seconds. Each range has its own rows, one for each step, so a job never has more than about 530. */
const RANGES: Record<HistoryRange, { step: number; span: number }> = {
  "15m": { step: 5, span: 900 },
  "6h": { step: 120, span: 21_600 },
  "7d": { step: 3600, span: 604_800 },
};
const STEPS = Object.values(RANGES).map(({ step }) => step);
const SPANS = Object.values(RANGES).map(({ span }) => span);

export async function addToHistory(tx: Transaction, jobId: string, status: StreamStatus): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO "HistorySample" AS kept ("jobId", step, at, "lagSeconds", "lagBytes", "rateSum", reports)
    SELECT ${jobId}::uuid, step, to_timestamp(floor(extract(epoch FROM now()) / step) * step),
      ${status.lagSeconds}::float8, ${status.lagBytes}::float8, ${status.changesPerSecond}::float8, 1
    FROM unnest(${STEPS}::int[]) AS step
    ON CONFLICT ("jobId", step, at) DO UPDATE SET
      "lagSeconds" = greatest(kept."lagSeconds", excluded."lagSeconds"),
      "lagBytes" = greatest(kept."lagBytes", excluded."lagBytes"),
      "rateSum" = kept."rateSum" + excluded."rateSum", reports = kept.reports + 1`;
  await tx.$executeRaw`
    DELETE FROM "HistorySample" kept USING unnest(${STEPS}::int[], ${SPANS}::int[]) AS range (step, span)
    WHERE "jobId" = ${jobId}::uuid AND kept.step = range.step AND at < now() - make_interval(secs => span)`;
}

/** Every step of the range up to now, so that a silence shows as a gap. */
export async function readHistory(db: Transaction, jobId: string, range: HistoryRange): Promise<HistorySample[]> {
  const { step, span } = RANGES[range];
  const rows = await db.$queryRaw<(Omit<HistorySample, "at"> & { at: Date })[]>`
    SELECT steps.at, "lagSeconds", "lagBytes", "rateSum" / reports AS "changesPerSecond"
    FROM (
      SELECT to_timestamp((floor(extract(epoch FROM now()) / ${step}::int) - back) * ${step}::int) AS at
      FROM generate_series(0, ${span / step - 1}::int) AS back
    ) steps
    LEFT JOIN "HistorySample" kept ON "jobId" = ${jobId}::uuid AND step = ${step}::int AND kept.at = steps.at
    ORDER BY steps.at`;
  return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
}
