import { triggers } from "../../cdc/apply/cascades.ts";
import { absenceAt, lacksAny } from "../../cdc/apply/keys.ts";
import type { StreamRecord } from "../../cdc/state/record.ts";
import { refKey } from "../../cdc/state/roster.ts";
import type { Cascade, Definitions, LogPiece, TableDefinition } from "../../contracts/log.ts";
import { Absence, type ChangeBatch, cellBytes, Operation } from "../../rows/batch.ts";
import { pickColumns, placesOf, rowsWhere } from "../../rows/cells.ts";
import { groupBy } from "../../rows/grouping.ts";
import { sameTable, type TableRef } from "../../rows/schema.ts";
import { idOf, type Mismatch, sameRow } from "../join.ts";
import type { Member, Pairing, Values } from "../pairing.ts";
import { textOf, valuesOf } from "../sides.ts";

/** What a stretch of the log did to the rows that differ. */
export interface Touched {
  /** The log may have changed these, so their difference proves nothing. */
  any: Set<Mismatch>;
  /** The target's row is one that the source had at some moment of the stretch. */
  passing: Set<Mismatch>;
}

/** Finds in one source table's log, and in that of the tables that cascade to it, the changes to some of its rows. */
export class TableTouches {
  /** Its own first, then those of the tables from which a cascade can reach it. */
  readonly definitions: TableDefinition[];
  private readonly pairing: Pairing;
  private readonly member: Member;
  private readonly touched: Touched;
  private readonly byId: ReadonlyMap<string, Mismatch[]>;
  /** The foreign keys that change its parents' rows, or theirs, without a word in the log. */
  private readonly remote: Cascade[] = [];

  constructor(
    pairing: Pairing,
    member: Member,
    record: StreamRecord,
    mismatches: readonly Mismatch[],
    touched: Touched,
  ) {
    this.pairing = pairing;
    this.member = member;
    this.touched = touched;
    this.byId = groupBy(mismatches, ({ id }) => id);
    const known = [
      ...record.entries.flatMap(({ state, shape }) => (state === "in-step" && shape ? shape.definition : [])),
      ...(record.main?.watched ?? []),
    ];
    const define = (ref: TableRef): TableDefinition[] => known.filter((it) => sameTable(it.ref, ref)).slice(0, 1);
    const own = define(member.selection.table.ref);
    const parentsOf = ({ cascades }: TableDefinition): TableDefinition[] =>
      cascades.flatMap(({ parent }) => define(parent));
    const ancestors = new Set(own.flatMap(parentsOf));
    for (const ancestor of ancestors) {
      this.remote.push(...ancestor.cascades);
      for (const parent of parentsOf(ancestor)) ancestors.add(parent);
    }
    this.definitions = [...own, ...ancestors];
  }

  /** False once a definition is out of date, after which no more of the log can be read. */
  take(piece: LogPiece): boolean {
    const [own] = this.definitions as [TableDefinition];
    const related = [own.ref, ...[...own.cascades, ...this.remote].map(({ parent }) => parent)];
    const unknown =
      piece.kind === "schema"
        ? piece.changes.map(({ ref }) => ref)
        : [...piece.lost.map(({ ref }) => ref), ...piece.others];
    if (unknown.some((ref) => related.some((it) => sameTable(it, ref)))) {
      this.touchAll();
      return false;
    }
    for (const { ref, batch } of piece.kind === "rows" ? piece.batches : []) {
      const causes = (cascade: Cascade): number[] =>
        sameTable(cascade.parent, ref) ? rowsWhere(batch, (row) => triggers({ cascade }, batch, row)) : [];
      if (sameTable(ref, own.ref) && !this.takeOwn(batch)) this.touchAll();
      if (this.remote.some((cascade) => causes(cascade).length > 0)) this.touchAll();
      if (!own.cascades.every((cascade) => this.takeCascade(cascade, batch, causes(cascade)))) this.touchAll();
    }
    return true;
  }

  touchAll(): void {
    for (const mismatches of this.byId.values()) for (const it of mismatches) this.touched.any.add(it);
  }

  /** In these two, false means that the log does not show which rows were changed. */
  private takeOwn(logged: ChangeBatch): boolean {
    const { pairing, member, touched } = this;
    const { columns } = member.selection;
    const places = placesOf(
      logged.columns,
      columns.map(({ name }) => name),
    );
    if (places.includes(-1)) return false;
    const batch = pickColumns(logged, places);
    const { operations } = batch.changes;
    const rows = valuesOf(batch, member.parts);
    const columnAt = member.parts.map(({ source, constant }) =>
      constant === undefined ? columns.indexOf(source) : -1,
    );
    const identifying = pairing.key.length > 0 ? pairing.key : [...columnAt.keys()];
    const absence = (row: number, place: number): number =>
      columnAt[place] === -1 ? Absence.none : absenceAt(batch, row, columnAt[place] as number);
    const ids: string[] = [];
    for (const [row, image] of rows.entries()) {
      const isAfter = operations[row] === Operation.after;
      // What an update's second image leaves out is as it was in the first.
      const unchanged = (place: number): boolean => isAfter && absence(row, place) === Absence.leftOut;
      if (identifying.some((place) => absence(row, place) !== Absence.none && !unchanged(place))) return false;
      ids.push(
        idOf(
          pairing,
          batch.changes.absent
            ? image.map((text, place) => (unchanged(place) ? (rows[row - 1]?.[place] ?? null) : text))
            : image,
        ),
      );
    }
    for (const [row, id] of ids.entries()) {
      const other = operations[row] === Operation.before ? row + 1 : operations[row] === Operation.after ? row - 1 : -1;
      for (const mismatch of this.byId.get(id) ?? []) {
        touched.any.add(mismatch);
        const { target } = mismatch;
        const wasSo = target
          ? !lacksAny(batch, row) && sameRow(pairing, rows[row] as Values, target)
          : ids[other] !== id;
        if (wasSo && pairing.unique) touched.passing.add(mismatch);
      }
    }
    return true;
  }

  /** Only whole numbers are matched. Under a collation, a text may name children that are spelt otherwise. */
  private takeCascade(cascade: Cascade, parent: ChangeBatch, rows: readonly number[]): boolean {
    if (rows.length === 0) return true;
    const [from = -1] = placesOf(parent.columns, cascade.parentColumns);
    const place = this.member.parts.findIndex(
      ({ source, constant }) => constant === undefined && source.name === cascade.columns[0],
    );
    const images = rows.flatMap((row) => (parent.changes.operations[row] === Operation.before ? [row, row + 1] : row));
    if (
      place < 0 ||
      parent.columns[from]?.type.kind !== "integer" ||
      images.some((row) => lacksAny(parent, row, [from]))
    )
      return false;
    const values = new Set(images.map((row) => textOf(cellBytes(parent, row, from))));
    // Where the foreign key is part of what identifies a row, setting it to NULL makes the row another.
    const { key } = this.pairing;
    const gainsNulls =
      [cascade.onDelete, cascade.onUpdate].includes("set-null") && (key.length === 0 || key.includes(place));
    const holdsOne = (row: Values | undefined): boolean => {
      const text = row?.[place];
      if (text === null) return gainsNulls;
      return typeof text === "string" && values.has(this.pairing.forms[place]?.(text) ?? text);
    };
    for (const mismatches of this.byId.values())
      for (const it of mismatches) if (holdsOne(it.source) || holdsOne(it.target)) this.touched.any.add(it);
    return true;
  }
}

export function definitionsOf(tables: readonly TableTouches[]): Definitions {
  const byRef = new Map(tables.flatMap(({ definitions }) => definitions).map((it) => [refKey(it.ref), it]));
  return { get: (ref) => byRef.get(refKey(ref)), all: () => byRef.values() };
}
