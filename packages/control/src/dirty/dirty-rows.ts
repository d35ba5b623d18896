import {
  DIRTY_ROW_LIMITS,
  type DirtyChange,
  type DirtyChoice,
  type DirtyEdits,
  type DirtyExportQuery,
  type DirtyGroupQuery,
  type DirtyGroups,
  type DirtyQuery,
  type DirtyReason,
  type DirtyRowResource,
  type DirtyState,
  grouped,
  type Page,
  words,
} from "@driftless/spec";
import { type DirtyGroup, Prisma } from "../generated/client.ts";
import { addToTimeline } from "../jobs/timeline.ts";
import { requireRun } from "../runs/run-resource.ts";
import type { Database, Transaction } from "../store/database.ts";
import { checkEdits, editsColumn } from "./edits.ts";
import { EXPORT_FORMATS } from "./export-formats.ts";
import { chosenIds, pageOfIds, readRows, requireRow, scopeOf, statesIn } from "./select-rows.ts";
import { expiryIn, lockDirtyRows, moveRows } from "./tally.ts";

const EXPORT_PAGE_ROWS = 500;

function countIn(group: DirtyGroup, state: DirtyState): number {
  return Number(group[state]) + (state === "open" ? Number(group.notStored) : 0);
}

/** What people read of a run's dirty rows, and what they do to them short of a replay. */
export class DirtyRows {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async list(runId: string, query: DirtyQuery): Promise<Page<DirtyRowResource>> {
    const ids = await pageOfIds(this.#db, await this.#scope(runId), query, query);
    return { ...ids, items: await readRows(this.#db, ids.items) };
  }

  async get(runId: string, id: string): Promise<DirtyRowResource> {
    return requireRow(this.#db, await this.#scope(runId), id);
  }

  async groups(runId: string, query: DirtyGroupQuery): Promise<DirtyGroups> {
    const groups = await this.#db.dirtyGroup.findMany({
      where: { scope: await this.#scope(runId) },
      orderBy: [{ table: "asc" }, { reason: "asc" }, { column: "asc" }],
    });
    const states = statesIn(query);
    const items = groups.map((group) => ({
      table: group.table,
      column: group.column || null,
      reason: group.reason as DirtyReason,
      count: states.reduce((sum, state) => sum + countIn(group, state), 0),
      notStored: states.includes("open") ? Number(group.notStored) : 0,
    }));
    const total = (state: DirtyState): number => groups.reduce((sum, group) => sum + countIn(group, state), 0);
    return {
      items: items.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count),
      states: {
        open: total("open"),
        superseded: total("superseded"),
        replayed: total("replayed"),
        dismissed: total("dismissed"),
      },
      expired: groups.reduce((sum, { expired }) => sum + Number(expired), 0),
    };
  }

  /** Reads a page at a time, and holds no transaction open for a slow reader. */
  async *export(runId: string, query: DirtyExportQuery): AsyncGenerator<string> {
    const scope = await this.#scope(runId);
    const { head, lines } = EXPORT_FORMATS[query.format];
    yield head;
    let cursor: string | undefined;
    do {
      const ids = await pageOfIds(this.#db, scope, query, { cursor, limit: EXPORT_PAGE_ROWS });
      yield lines(await readRows(this.#db, ids.items));
      cursor = ids.nextCursor ?? undefined;
    } while (cursor);
  }

  edit(runId: string, id: string, edits: DirtyEdits): Promise<DirtyRowResource> {
    return this.#change(runId, async (tx, scope) => {
      const row = await requireRow(tx, scope, id);
      checkEdits(row, edits);
      // The last replay's result was about other values.
      await tx.$executeRaw`
        UPDATE "DirtyRow" SET edits = ${editsColumn(edits)}, replay = NULL, "expiresAt" = ${expiryIn("open")}
        WHERE id = ${row.id}::bigint`;
      return { ...row, edits, replay: null };
    });
  }

  dismiss(runId: string, choice: DirtyChoice, by: string): Promise<DirtyChange> {
    return this.#move(runId, choice, by, "open", "dismissed");
  }

  reopen(runId: string, choice: DirtyChoice, by: string): Promise<DirtyChange> {
    return this.#move(runId, choice, by, "dismissed", "open");
  }

  async #move(runId: string, choice: DirtyChoice, by: string, from: DirtyState, to: DirtyState): Promise<DirtyChange> {
    // A search may be slow, and a stream waits for the lock, so the rows are chosen first.
    const limit = DIRTY_ROW_LIMITS.dismissedPerCall;
    const { items, nextCursor } = await chosenIds(this.#db, await this.#scope(runId), choice, { state: from, limit });
    return this.#change(runId, async (tx, _, jobId) => {
      // As text, so that only the primary key can serve it.
      const where = Prisma.sql`id = ANY (${items.map(String)}::bigint[]) AND state::text = ${from}`;
      const changed = await moveRows(tx, where, to);
      const verb = to === "open" ? words("reopened", "重新打开") : words("dismissed", "忽略");
      const message = words(
        `${by} ${verb.en} ${grouped(changed)} of the dirty rows.`,
        `${by} ${verb.zh}了 ${grouped(changed)} 行脏数据。`,
      );
      if (changed > 0) await addToTimeline(tx, jobId, [{ kind: "action", message }]);
      return { changed, nextCursor };
    });
  }

  #change<Result>(
    runId: string,
    change: (tx: Transaction, scope: string, jobId: string) => Promise<Result>,
  ): Promise<Result> {
    return this.#db.$transaction(async (tx) => {
      const run = await requireRun(tx, runId);
      await lockDirtyRows(tx, run.jobId);
      return change(tx, scopeOf(run), run.jobId);
    });
  }

  async #scope(runId: string): Promise<string> {
    return scopeOf(await requireRun(this.#db, runId));
  }
}
