import { cellBytes, type RowBatch } from "./batch.ts";
import type { Column } from "./schema.ts";

/** Rows as arrays of cells, for the rare paths that handle them one by one. */
export type Cell = Buffer | null;

export function cellsOf(batch: RowBatch, row: number): Cell[] {
  return batch.columns.map((_, column) => cellBytes(batch, row, column));
}

export function rowsOf(batch: RowBatch): Cell[][] {
  return Array.from({ length: batch.rows }, (_, row) => cellsOf(batch, row));
}

export function sameCell(left: Cell, right: Cell): boolean {
  return left === null || right === null ? left === right : left.equals(right);
}

export function batchOf(columns: readonly Column[], rows: readonly (readonly Cell[])[]): RowBatch {
  const [offsets, nulls] = [new Uint32Array(0), new Uint8Array(0)];
  const empty = { columns: [], rows: rows.length, data: Buffer.alloc(0), offsets, nulls };
  return appendColumns(empty, columns, (row) => rows[row] as Cell[]);
}

export function appendColumns(
  batch: RowBatch,
  columns: readonly Column[],
  cellsFor: (row: number) => readonly Cell[],
): RowBatch {
  if (columns.length === 0) return batch;
  const { rows } = batch;
  const [old, width] = [batch.columns.length, batch.columns.length + columns.length];
  const offsets = new Uint32Array(2 * rows * width);
  const nulls = new Uint8Array(rows * width);
  const pieces = [batch.data];
  let size = batch.data.length;
  for (let row = 0; row < rows; row++) {
    offsets.set(batch.offsets.subarray(2 * row * old, 2 * (row + 1) * old), 2 * row * width);
    nulls.set(batch.nulls.subarray(row * old, (row + 1) * old), row * width);
    let cell = row * width + old;
    for (const value of cellsFor(row)) {
      if (value === null) nulls[cell] = 1;
      else {
        pieces.push(value);
        offsets[2 * cell] = size;
        size += value.length;
        offsets[2 * cell + 1] = size;
      }
      cell++;
    }
  }
  return { columns: [...batch.columns, ...columns], rows, data: Buffer.concat(pieces, size), offsets, nulls };
}

/** The columns at the given places, sharing the batch's bytes. */
export function pickColumns<Batch extends RowBatch>(batch: Batch, places: readonly number[]): Batch {
  const { rows, columns, changes } = batch;
  const offsets = new Uint32Array(2 * rows * places.length);
  const nulls = new Uint8Array(rows * places.length);
  const absent = changes?.absent && new Uint8Array(nulls.length);
  for (let row = 0, to = 0; row < rows; row++) {
    for (const place of places) {
      const from = row * columns.length + place;
      offsets[2 * to] = batch.offsets[2 * from] as number;
      offsets[2 * to + 1] = batch.offsets[2 * from + 1] as number;
      if (absent) absent[to] = changes?.absent?.[from] as number;
      nulls[to++] = batch.nulls[from] as number;
    }
  }
  const picked = places.map((place) => columns[place] as Column);
  return { ...batch, columns: picked, offsets, nulls, changes: changes && { ...changes, absent } };
}

/** -1 for a name that is not there. */
export function placesOf(columns: readonly Column[], names: readonly string[]): number[] {
  return names.map((name) => columns.findIndex((column) => column.name === name));
}

export function rowsWhere({ rows }: RowBatch, holds: (row: number) => boolean): number[] {
  const found: number[] = [];
  for (let row = 0; row < rows; row++) if (holds(row)) found.push(row);
  return found;
}

/** More columns, which have the same cells in every row. */
export interface Constants {
  columns: readonly Column[];
  cells: readonly Cell[];
}

export function appendConstants(batch: RowBatch, { columns, cells }: Constants): RowBatch {
  if (columns.length === 0) return batch;
  const one = batchOf(columns, [cells]);
  const { rows, data } = batch;
  const [old, width] = [batch.columns.length, batch.columns.length + columns.length];
  const offsets = new Uint32Array(2 * rows * width);
  const nulls = new Uint8Array(rows * width);
  for (let row = 0, from = 0, to = 0; row < rows; row++) {
    for (let column = 0; column < width; column++, to++) {
      const own = column < old;
      const origin = own ? batch : one;
      const cell = own ? from++ : column - old;
      const shift = own ? 0 : data.length;
      offsets[2 * to] = (origin.offsets[2 * cell] as number) + shift;
      offsets[2 * to + 1] = (origin.offsets[2 * cell + 1] as number) + shift;
      nulls[to] = origin.nulls[cell] as number;
    }
  }
  return { columns: [...batch.columns, ...columns], rows, data: Buffer.concat([data, one.data]), offsets, nulls };
}
