import type { ChangeLog } from "../../contracts/log.ts";
import { Absence, type ChangeBatch, Operation, pickRows } from "../../rows/batch.ts";
import { batchOf, type Cell, cellsOf, pickColumns, rowsWhere } from "../../rows/cells.ts";
import type { Column } from "../../rows/schema.ts";
import type { Doubts } from "../copy/doubts.ts";
import { absenceAt, changesOf, isLive, lacksAny, pick, rowKey } from "./keys.ts";
import type { Sink } from "./sink.ts";

export const NO_BASE = {
  reason: "not-convertible",
  message: "The log holds only part of the row, and the target lacks the rest",
  zh: "日志中只有该行的一部分，而目标端没有其余部分",
} as const;

/** Undefined if the row needs a base that is missing, or that an edit does not suit. */
function merged(batch: ChangeBatch, row: number, base: Cell[] | undefined, log: ChangeLog): Cell[] | undefined {
  const cells = cellsOf(batch, row).map((cell, place) => {
    const absence = absenceAt(batch, row, place);
    if (absence === Absence.none) return cell;
    const old = base?.[place];
    if (absence === Absence.leftOut) return old;
    return old && cell ? log.edit(batch.columns[place] as Column, old, cell) : undefined;
  });
  return cells.includes(undefined) ? undefined : (cells as Cell[]);
}

/**
 * Makes partial images whole from the target's rows. Setting some columns of a row is safe even if the row is
 * ahead of the log, but moving it to another key or editing a value is not: such a row is put in doubt.
 * An image that ends a row and cannot be completed stays partial if `keySuffices`, and is otherwise left out.
 */
export async function completeImages(
  sink: Sink,
  batch: ChangeBatch,
  { log, doubts, keySuffices }: { log: ChangeLog; doubts?: Doubts; keySuffices: boolean },
): Promise<ChangeBatch> {
  const { link } = sink;
  const { operations, cascades } = batch.changes;
  const keyAt = (row: number): string => rowKey(batch, row, link.key);
  const needsBase = (row: number): boolean =>
    (!keySuffices && lacksAny(batch, row)) || (operations[row] === Operation.before && lacksAny(batch, row + 1));
  const needed = [
    ...new Map(
      rowsWhere(batch, (row) => !isLive(batch, row) && needsBase(row)).map((row) => [keyAt(row), row]),
    ).values(),
  ];
  const found = await sink.find(link.key, pickColumns(pickRows(batch, needed), link.key));
  const current = new Map(found.map(({ tuple, cells }) => [keyAt(needed[tuple] as number), cells]));

  const whole: { row: number; cells: Cell[] }[] = [];
  for (let row = 0; row < batch.rows; row++) {
    if (operations[row] === Operation.insert) {
      current.set(keyAt(row), cellsOf(batch, row));
      whole.push({ row, cells: cellsOf(batch, row) });
      continue;
    }
    const ended = row;
    const base = current.get(keyAt(ended));
    const before = merged(batch, ended, base, log) ?? (keySuffices ? cellsOf(batch, ended) : undefined);
    if (operations[row] === Operation.delete) {
      current.delete(keyAt(ended));
      if (before) whole.push({ row, cells: before });
      continue;
    }
    const after = merged(batch, ++row, base, log);
    const oldKey = pick(cellsOf(batch, ended), link.key);
    const ahead = doubts?.isAhead(link, oldKey);
    const edited = batch.columns.some((_, place) => absenceAt(batch, row, place) === Absence.edited);
    if (ahead && lacksAny(batch, row) && (edited || keyAt(row) !== keyAt(ended))) {
      for (const key of [oldKey, pick(cellsOf(batch, row), link.key)]) doubts?.add(link, key);
    }
    if (after) {
      current.delete(keyAt(ended));
      current.set(keyAt(row), after);
      whole.push(...(before ? [{ row: ended, cells: before }] : []), { row, cells: after });
    } else if (!ahead) sink.keepDirty(pickRows(batch, [row]), undefined, NO_BASE);
  }
  const completed = changesOf(
    batchOf(
      batch.columns,
      whole.map(({ cells }) => cells),
    ),
    whole.map(({ row }) => operations[row] as number),
  );
  completed.changes.cascades.set(whole.map(({ row }) => cascades[row] as number));
  return completed;
}
