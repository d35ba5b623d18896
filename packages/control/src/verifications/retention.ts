import { VERIFICATION_LIMITS } from "@driftless/spec";
import { lockJob } from "../jobs/job-resource.ts";
import type { Database, Transaction } from "../store/database.ts";

const { keptPerJob, keptDays } = VERIFICATION_LIMITS;

interface Due {
  id: string;
  job: string;
  side: boolean;
}

/**
 * The last to reach a verdict stays, as does the one that the job's verdict is from. So does everything of a job whose
 * side run is active, since a repair reads the differences that it was given.
 */
async function firstDue(db: Transaction, name: string | null): Promise<Due | undefined> {
  const [due] = await db.$queryRaw<Due[]>`
    SELECT c.id, job.name AS job, run.number IS NULL AS side
    FROM (
      SELECT id, "jobId", "runId", "createdAt", "judgedAt",
        row_number() OVER (PARTITION BY "jobId" ORDER BY serial DESC) AS place,
        max("judgedAt") OVER (PARTITION BY "jobId") AS "lastJudgedAt"
      FROM "Comparison"
    ) c
    JOIN "Run" run ON run.id = c."runId"
    JOIN "Job" job ON job.id = c."jobId" AND job.name = coalesce(${name}, job.name)
    WHERE (place > ${keptPerJob} OR c."createdAt" < now() - make_interval(days => ${keptDays}::int))
      AND ("judgedAt" = "lastJudgedAt") IS NOT TRUE
      AND c.id::text IS DISTINCT FROM job."lastVerdict"::json ->> 'verificationId'
      AND (run.state NOT IN ('queued', 'running') OR run."comparisonId" <> c.id)
      AND NOT EXISTS (SELECT FROM "Run" WHERE id = job."sideRunId" AND state IN ('queued', 'running'))
    LIMIT 1`;
  return due;
}

/** Deletes one verification that is past its retention. False if there is none. */
export async function expireVerifications(db: Database): Promise<boolean> {
  const seen = await firstDue(db, null);
  if (!seen) return false;
  await db.$transaction(async (tx) => {
    // Otherwise a repair or a resume could take it up between the choice and the deletion.
    await lockJob(tx, seen.job);
    const due = await firstDue(tx, seen.job);
    if (!due) return;
    const where = { id: due.id };
    await (due.side ? tx.run.deleteMany({ where }) : tx.comparison.deleteMany({ where }));
  });
  return true;
}
