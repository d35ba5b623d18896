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
import type { Column, Index, TableSchema } from "../../rows/schema.ts";
import { shardsOf } from "../../sessions.ts";
import type { StreamContext } from "../context.ts";
import { FIELD, type Shape, shapeOf } from "../link.ts";
import type { Entry } from "../state/record.ts";
import { fillFor } from "./alteration.ts";
import { commonColumn, indexesInTheWay, madeByUs } from "./retyping.ts";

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

async function widening(
  target: Target,
  present: TableSchema,
  wanted: TableSchema,
  old?: TableSchema,
): Promise<TableChange[]> {
  const { table: designed } = await target.design(wanted);
  const changes: TableChange[] = [];
  for (const [at, column] of designed.columns.entries()) {
    const from = findColumn(present, column.name);
    if (!from) {
      const after = present.columns.at(-1)?.name ?? null;
      changes.push({ kind: "add", column: { ...column, nullable: true }, fill: null, after });
      continue;
    }
    const { type } = wanted.columns[at] as Column;
    const fits = type.kind === "boolean" || holdsAll(from.type, type) || from.declared === column.declared;
    // Only where the shard's type has changed. Otherwise the target's is a person's choice, or another shard's.
    const earlier = old && findColumn(old, column.name);
    const blends = earlier && earlier.declared !== wanted.columns[at]?.declared;
    const wider = fits
      ? undefined
      : holdsAll(column.type, from.type)
        ? column
        : blends
          ? await commonColumn(target, wanted, from, type)
          : undefined;
    const nullable = from.nullable || (column.nullable && !present.key.includes(from.name));
    if (!from.generated && (wider || nullable !== from.nullable))
      changes.push({ kind: "change", from, column: { ...(wider ?? from), name: from.name, nullable } });
  }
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
  { store, inTurn, roster, policy, job }: StreamContext,
  target: Target,
  entry: Entry,
  { wanted }: Shape,
): Promise<TableSchema | undefined> {
  return inTurn(async () => {
    const present = await target.describe(wanted.ref);
    const old = entry.shape && shapeOf(policy, entry.target, entry.shape).wanted;
    const changes = present ? await widening(target, present, wanted, old) : [];
    if (!present || changes.length === 0) return present;
    // Another server's stream may have made the table, and then only its record names the indexes.
    const partsOf = ({ parts }: Index): string => parts.map(({ column }) => column).join();
    const isOurs = (index: Index): boolean =>
      madeByUs(roster, entry)(index) ||
      (shardsOf(job).length > 1 && (old?.indexes ?? []).some((it) => partsOf(it) === partsOf(index)));
    // Confirms the claim, which DDL cannot.
    await store.save(target);
    await target.editor.alter(present, [...indexesInTheWay(present, wanted, changes, isOurs), ...changes]);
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
