import { VERIFICATION_LIMITS } from "@driftless/spec";
import type { Database } from "../store/database.ts";

const { keptPerJob, keptDays } = VERIFICATION_LIMITS;

/**
 * Deletes one verification that is past its retention. False if there is none. A job's last verdict stays, and so
 * does everything of a job whose side run is active, since a repair reads the differences that it was given.
 */
export async function expireVerifications(db: Database): Promise<boolean> {
  const [due] = await db.$queryRaw<{ id: string; side: boolean }[]>`
    SELECT c.id, run.number IS NULL AS side
    FROM (
      SELECT id, "jobId", "runId", "createdAt", "judgedAt",
        row_number() OVER (PARTITION BY "jobId" ORDER BY serial DESC) AS place,
        max("judgedAt") OVER (PARTITION BY "jobId") AS "lastJudgedAt"
      FROM "Comparison"
    ) c
    JOIN "Run" run ON run.id = c."runId"
    JOIN "Job" job ON job.id = c."jobId"
    WHERE (place > ${keptPerJob} OR c."createdAt" < now() - make_interval(days => ${keptDays}::int))
      AND ("judgedAt" = "lastJudgedAt") IS NOT TRUE
      AND (run.state NOT IN ('queued', 'running') OR run."comparisonId" <> c.id)
      AND NOT EXISTS (SELECT FROM "Run" WHERE id = job."sideRunId" AND state IN ('queued', 'running'))
    LIMIT 1`;
  if (!due) return false;
  const where = { id: due.id };
  await (due.side ? db.run.deleteMany({ where }) : db.comparison.deleteMany({ where }));
  return true;
}
