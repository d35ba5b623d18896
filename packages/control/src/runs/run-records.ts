import {
  API_LIMITS,
  type DirtyGroup,
  type DirtyGroupQuery,
  type DirtyQuery,
  type DirtyReason,
  type DirtyRowResource,
  type LogLine,
  type LogQuery,
  logLevelSchema,
  type Page,
  type ThroughputSample,
} from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import type { Database } from "../store/database.ts";
import { numberAfter, toPage } from "../store/paging.ts";
import { searchable } from "../store/text.ts";
import { requireRun } from "./run-resource.ts";

/** Reads what runs leave behind: logs, throughput and dirty rows. */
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

  async dirtyRows(runId: string, query: DirtyQuery): Promise<Page<DirtyRowResource>> {
    const rows = await this.#db.dirtyRow.findMany({
      where: {
        ...(await this.#dirtyScope(runId, query)),
        id: { gt: numberAfter(query) },
        table: query.table ? searchable(query.table) : undefined,
        column: query.column ? searchable(query.column) : undefined,
        reason: query.reason,
      },
      select: { id: true, content: true, superseded: true },
      orderBy: { id: "asc" },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query,
      ({ id }) => String(id),
      ({ id, content, superseded }): DirtyRowResource => ({ id: String(id), superseded, ...JSON.parse(content) }),
    );
  }

  /** The largest group first. */
  async dirtyGroups(runId: string, query: DirtyGroupQuery = {}): Promise<DirtyGroup[]> {
    const groups = await this.#db.dirtyRow.groupBy({
      by: ["table", "reason", "column"],
      where: await this.#dirtyScope(runId, query),
      _count: true,
      orderBy: [{ table: "asc" }, { reason: "asc" }, { column: "asc" }],
    });
    return groups
      .map(({ table, column, reason, _count }) => ({ table, column, reason: reason as DirtyReason, count: _count }))
      .sort((a, b) => b.count - a.count);
  }

  /** A row that one run of a stream could not write is still missing in the next, so they share their dirty rows. */
  async #dirtyScope(runId: string, query: DirtyGroupQuery): Promise<Prisma.DirtyRowWhereInput> {
    const { kind, jobId } = await requireRun(this.#db, runId);
    const superseded = query.superseded && query.superseded === "true";
    return kind === "cdc" ? { jobId, key: { not: null }, superseded } : { runId, superseded };
  }
}
