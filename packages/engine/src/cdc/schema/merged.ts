/**
 * Shards are altered one at a time, so their target holds the columns of them all. It only ever gains columns
 * and widens, which makes each step safe to repeat, and a shard's own rows then take the values that it gave them.
 */
import type { TableChange } from "../../contracts/editor.ts";
import type { Target } from "../../contracts/target.ts";
import { holdsAll } from "../../fit/fit.ts";
import { findColumn } from "../../plan/choose-columns.ts";
import { sourceColumnMissing } from "../../plan/map-columns.ts";
import type { Cell } from "../../rows/cells.ts";
import type { Column, TableSchema } from "../../rows/schema.ts";
import type { StreamContext } from "../context.ts";
import { FIELD, type Shape } from "../link.ts";
import type { Entry } from "../state/record.ts";
import { fillFor } from "./alteration.ts";

/** Whether the target's table has rows that the entry must answer for. */
export async function holdsRowsOf(
  target: Target,
  { target: ref, rule: { stamp } }: Pick<Entry, "target" | "rule">,
): Promise<boolean> {
  const table = stamp && (await target.describe(ref));
  const column = stamp && table && findColumn(table, stamp.column);
  const found = await target.hasRows(ref, stamp && column && { column, value: stamp.value });
  if (found && stamp && table && !column) throw sourceColumnMissing(table, stamp.column, FIELD);
  return found;
}

function widening(present: TableSchema, wanted: TableSchema, designed: TableSchema): TableChange[] {
  const changes = designed.columns.flatMap((column, at): TableChange[] => {
    const from = findColumn(present, column.name);
    if (!from)
      return [
        { kind: "add", column: { ...column, nullable: true }, fill: null, after: present.columns.at(-1)?.name ?? null },
      ];
    const { type } = wanted.columns[at] as Column;
    const widens =
      type.kind !== "boolean" &&
      !holdsAll(from.type, type) &&
      from.declared !== column.declared &&
      holdsAll(column.type, from.type);
    const nullable = from.nullable || (column.nullable && !present.key.includes(from.name));
    if (from.generated || (!widens && nullable === from.nullable)) return [];
    return [{ kind: "change", from, column: { ...(widens ? column : from), name: from.name, nullable } }];
  });
  const unfilled = present.columns.filter(
    (it) =>
      !it.nullable &&
      !it.hasDefault &&
      !it.generated &&
      !present.key.includes(it.name) &&
      !findColumn(designed, it.name),
  );
  return [
    ...changes,
    ...unfilled.map((from): TableChange => ({ kind: "change", from, column: { ...from, nullable: true } })),
  ];
}

/** Gives the table as it is afterwards, if there is one. */
export function widenFor(
  { store, inTurn }: StreamContext,
  target: Target,
  { wanted }: Shape,
): Promise<TableSchema | undefined> {
  return inTurn(async () => {
    const present = await target.describe(wanted.ref);
    const changes = present ? widening(present, wanted, (await target.design(wanted)).table) : [];
    if (!present || changes.length === 0) return present;
    // Confirms the claim, which DDL cannot.
    await store.save(target);
    await target.editor.alter(present, changes);
    return target.describe(wanted.ref);
  });
}

/** What the shard's rows hold in the columns that it has gained or lost. Undefined if they must be copied again. */
export function fillsAfter(
  { policy }: StreamContext,
  table: TableSchema,
  { old, next }: { old: Shape; next: Shape },
  origins: readonly (string | null)[],
): { column: Column; cell: Cell }[] | undefined {
  if (policy.mode === "history") return [];
  const { columns, key } = next.definition;
  const renames = origins.some((origin, at) => origin !== null && origin !== columns[at]?.name);
  if (renames || key.join() !== old.definition.key.join()) return undefined;
  const added = next.chosen.filter(({ source }) => origins[columns.indexOf(source)] === null);
  const lost = old.chosen.filter(
    ({ source, constant }) => !constant && !origins.includes(source.name) && !policy.keepsColumns,
  );
  const fills = [...lost, ...added].flatMap((chosen) => {
    const column = findColumn(table, chosen.to);
    return column ? { column, cell: lost.includes(chosen) ? null : fillFor(next, chosen.source, column) } : [];
  });
  return fills.every((fill): fill is { column: Column; cell: Cell } => fill.cell !== undefined) ? fills : undefined;
}
