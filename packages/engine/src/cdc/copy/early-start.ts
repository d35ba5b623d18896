import { DriftlessError, words } from "@driftless/spec";
import type { LogPosition, TableDefinition } from "../../contracts/log.ts";
import { tableName } from "../../rows/schema.ts";
import type { StreamContext } from "../context.ts";
import type { Entry } from "../state/record.ts";

/**
 * Today's definition misnames the columns of events that precede a schema change. So a start in the past
 * looks ahead for those: a table that the log creates is left to it, and any other that changes is refused.
 */
export async function leaveToTheLog(
  context: StreamContext,
  from: LogPosition,
  definitions: Map<Entry, TableDefinition>,
): Promise<void> {
  const { log, roster, stop, throttle } = context;
  const none = { get: (): undefined => undefined, all: (): TableDefinition[] => [] };
  const until = await log.head();
  for await (const piece of log.read({
    from,
    until,
    definitions: none,
    limits: throttle.batchLimits,
    signal: stop.signal,
  })) {
    if (piece.kind !== "schema") continue;
    for (const { kind, ref } of piece.changes) {
      const entry = roster.get(ref);
      if (!entry || !definitions.has(entry) || kind === "truncated") continue;
      if (kind !== "created" && kind !== "dropped") throw unknowable(tableName(ref), piece.statement, piece.end);
      definitions.delete(entry);
      roster.remove(entry);
    }
  }
}

function unknowable(table: string, statement: string, { label }: LogPosition): DriftlessError {
  return new DriftlessError({
    code: "start-unsafe",
    side: "job",
    field: "cdc.start",
    found: statement.slice(0, 500),
    message: words(
      `"${table}" was changed after the start, so what its columns were at the start is unknown.`,
      `“${table}”在起点之后有过结构变更，因此无法得知它在起点时的列。`,
    ),
    hint: words(`Start with a snapshot, or at ${label} or later.`, `请使用快照启动，或从 ${label} 及之后的位置开始。`),
  });
}
