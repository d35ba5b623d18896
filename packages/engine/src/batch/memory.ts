import { z } from "zod";
import type { Position } from "../plan/cursor.ts";
import type { KnownShape } from "../plan/drift.ts";
import type { SelectedTable } from "../plan/select-tables.ts";
import { type TableRef, tableName } from "../rows/schema.ts";
import { nameIn } from "../sessions.ts";

const positionKeySchema = z.object({ table: z.string(), target: z.string(), where: z.string().optional() });
export type PositionKey = z.infer<typeof positionKeySchema>;

const approvalSchema = z.object({ what: z.string(), rows: z.int().optional() });
/** Something that a run stopped before. `rows` is how many an overwrite would have left. */
export type Approval = z.infer<typeof approvalSchema>;

export const memorySchema = z.object({
  positions: z.array(positionKeySchema.extend({ column: z.string(), unit: z.string().optional(), value: z.string() })),
  shapes: z.array(
    z.object({ target: z.string(), shape: z.custom<KnownShape>((it) => Array.isArray((it as KnownShape)?.columns)) }),
  ),
  handledRequest: z.int(),
  /** What the last attempt stopped before, and what a person has let through since the last success. */
  pending: z.array(approvalSchema),
  approved: z.array(approvalSchema),
});
/** What each run of a batch job hands on to the next. */
export type Memory = z.infer<typeof memorySchema>;

export function emptyMemory(): Memory {
  return { positions: [], shapes: [], handledRequest: 0, pending: [], approved: [] };
}

export function positionKey({ shard, ref, where, query }: SelectedTable, target: TableRef): PositionKey {
  // A query filters too.
  const filter = query === undefined ? where : JSON.stringify([query, where]);
  return { table: nameIn(shard, tableName(ref)), target: tableName(target), where: filter };
}

export const sameKey = (left: PositionKey, right: PositionKey): boolean =>
  left.table === right.table && left.target === right.target && left.where === right.where;

/**
 * Another filter may pass older rows, so it starts over, unless that would append rows twice. An append gives the keys
 * of all its tables, and takes over a position that none of them has.
 */
export function storedPosition(
  memory: Memory | undefined,
  key: PositionKey,
  appended?: () => PositionKey[],
): Position | undefined {
  const ofTable = memory?.positions.filter(({ table, target }) => table === key.table && target === key.target) ?? [];
  const own = ofTable.find(({ where }) => where === key.where);
  if (own || !appended) return own;
  const [left, another] = ofTable.filter((position) => !appended().some((it) => sameKey(it, position)));
  // Which of several it continues is unknown, so it gets one that suits no column.
  return left && another ? { ...left, unit: "unknown" } : left;
}

/** Replaces every position of these tables. One without a value is forgotten. */
export function withPositions(
  { positions }: Memory,
  changes: readonly { key: PositionKey; column: string; unit?: string; value: string | null }[],
): Memory["positions"] {
  const idOf = ({ table, target }: PositionKey): string => JSON.stringify([table, target]);
  const changed = new Set(changes.map(({ key }) => idOf(key)));
  return [
    ...positions.filter((position) => !changed.has(idOf(position))),
    ...changes.flatMap(({ key, column, unit, value }) => (value === null ? [] : { ...key, column, unit, value })),
  ];
}

export function knownShape(memory: Memory | undefined, target: TableRef): KnownShape | undefined {
  return memory?.shapes.find((known) => known.target === tableName(target))?.shape;
}
