import type { Column } from "@driftless/engine";
import { sameName } from "../definition.ts";
import type { ColumnSyntax, Literal } from "../syntax/columns.ts";
import type { ColumnClause, Named, TableSyntax } from "../syntax/tables.ts";
import { unsure } from "../unsure.ts";

/** A column of the new table: one of the old, one that the statement declares, or both. */
export interface Slot {
  name: string;
  old?: Column;
  syntax?: ColumnSyntax;
  /** From ALTER COLUMN. Without a value, the default is dropped. */
  newDefault?: { value?: Literal };
}

/** MariaDB weighs a condition against the old table, and in part against the clauses before it. Only the first is sure. */
function applicable(columns: readonly Column[], syntax: TableSyntax): TableSyntax {
  const exists = (name: string): boolean => columns.some((column) => sameName(column.name, name));
  const mentions = [
    ...syntax.columns.flatMap(({ syntax: { name }, replaces }) =>
      sameName(replaces, name) ? [name] : [name, replaces],
    ),
    ...syntax.renamedColumns.flatMap(({ name, to }) => [name, to]),
    ...[...syntax.droppedColumns, ...syntax.defaults].map(({ name }) => name),
  ];
  const holds = ({ name, conditional }: Named, wanted = true): boolean => {
    if (conditional && mentions.filter((it) => sameName(it, name)).length > 1) unsure();
    if (exists(name) === wanted) return true;
    return conditional ? false : !wanted || unsure();
  };
  return {
    ...syntax,
    columns: syntax.columns.filter(({ syntax: { name }, replaces, conditional }) =>
      holds({ name: replaces ?? name, conditional }, replaces !== undefined),
    ),
    droppedColumns: syntax.droppedColumns.filter((it) => holds(it)),
    renamedColumns: syntax.renamedColumns.filter((it) => holds(it)),
    defaults: syntax.defaults.filter((it) => holds(it)),
  };
}

function oldSlot(old: Column, syntax: TableSyntax): Slot[] {
  const about = <Clause extends Named>(clauses: Clause[]): Clause[] =>
    clauses.filter(({ name }) => sameName(name, old.name));
  const outcomes: Slot[][] = [
    ...about(syntax.droppedColumns).map(() => []),
    ...about(syntax.renamedColumns).map(({ to }) => [{ name: to, old }]),
    ...about(syntax.defaults).map((newDefault) => [{ name: old.name, old, newDefault }]),
    ...syntax.columns
      .filter(({ replaces }) => sameName(replaces, old.name))
      .map((clause) => [{ name: clause.syntax.name, old, syntax: clause.syntax }]),
  ];
  return outcomes.length > 1 ? unsure() : (outcomes[0] ?? [{ name: old.name, old }]);
}

function place(slots: Slot[], { syntax, replaces, after }: ColumnClause): void {
  if (replaces !== undefined && after === undefined) return;
  const at = slots.findIndex((slot) => slot.syntax === syntax);
  const slot = at < 0 ? { name: syntax.name, syntax } : (slots.splice(at, 1)[0] as Slot);
  if (after === undefined) slots.push(slot);
  else if (after === null) slots.unshift(slot);
  else slots.splice(slots.findIndex(({ name }) => sameName(name, after)) + 1 || unsure(), 0, slot);
}

/**
 * The new table's columns, in order. The server does not run clauses one after another: each names a column of the old
 * table, all of those take effect at once, and then columns are added and moved, with AFTER naming a new name.
 */
export function layOut(columns: readonly Column[], written: TableSyntax): Slot[] {
  const syntax = applicable(columns, written);
  const slots = columns.flatMap((old) => oldSlot(old, syntax));
  for (const clause of syntax.columns) place(slots, clause);
  // MySQL keeps a generated invisible key first, and a definition does not tell it from a column of that name.
  if (columns[0]?.name === "my_row_id" && slots[0]?.old !== columns[0]) unsure();
  const names = new Set(slots.map(({ name }) => name.toLowerCase()));
  return names.size === slots.length && slots.length > 0 ? slots : unsure();
}

/** What a column of the old table is called now. Undefined if it was dropped. */
export function nameNow(slots: readonly Slot[], name: string): string | undefined {
  const kept = slots.find(({ old }) => sameName(old?.name, name));
  // The server hands the indexes of a dropped column to a new one of the same name.
  return kept?.name ?? (slots.some((slot) => !slot.old && sameName(slot.name, name)) ? unsure() : undefined);
}
