import {
  API_LIMITS,
  type LogLine,
  type LogQuery,
  logLevelSchema,
  type Page,
  type ThroughputSample,
} from "@driftless/spec";
import type { Database } from "../store/database.ts";
import { numberAfter, toPage } from "../store/paging.ts";
import { requireRun } from "./run-resource.ts";

/** Reads what runs leave behind: logs and throughput. */
export class RunRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async logs(runId: string, query: LogQuery): Promise<Page<LogLine>> {
    await requireRun(this.#db, runId);
    const levels = logLevelSchema.options.slice(logLevelSchema.options.indexOf(query.level ?? "info"));
    const rows = await this.#db.logLine.findMany({
      where: { runId, id: { gt: numberAfter(query) }, level: { in: levels } },
      orderBy: { id: "asc" },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query,
      ({ id }) => String(id),
      ({ id, at, level, content }): LogLine => ({
        id: String(id),
        at: at.toISOString(),
        level,
        ...JSON.parse(content),
      }),
    );
  }

  /** The whole run, with neighbouring samples averaged where there are too many. */
  async throughput(runId: string): Promise<ThroughputSample[]> {
    await requireRun(this.#db, runId);
    const rows = await this.#db.$queryRaw<(Omit<ThroughputSample, "at"> & { at: Date })[]>`
      SELECT max(at) AS at, avg("rowsPerSecond") AS "rowsPerSecond", avg("bytesPerSecond") AS "bytesPerSecond"
      FROM (
        SELECT *, ntile(${API_LIMITS.throughputSamples}::int) OVER (ORDER BY at) AS bucket
        FROM "ThroughputSample" WHERE "runId" = ${runId}::uuid
      ) samples
      GROUP BY bucket ORDER BY bucket`;
    return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
  }
}
