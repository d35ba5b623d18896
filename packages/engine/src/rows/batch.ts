import type { Column } from "./schema.ts";

export const Operation = { insert: 0, update: 1, delete: 2 } as const;

/** What turns a batch of rows into a batch of changes. Each array has an entry for each row, or each cell. */
export interface Changes {
  /** Values of `Operation`. */
  operations: Uint8Array;
  /** Row for row, the image before an update or a delete. */
  before?: RowBatch;
  /** Per cell, 1 where the log left the column out. Absent is not NULL. */
  absent?: Uint8Array;
  /** Per row, 1 where it is the last of its transaction. */
  commits: Uint8Array;
  schemaVersion: number;
}

/**
 * Rows as bytes. Cell `row * columns.length + column` lies in `data` from `offsets[2 * cell]` up to
 * `offsets[2 * cell + 1]`. Cells need not touch, so a reader copies a wire packet whole and a subset of
 * rows shares its parent's bytes. It is plain data: its buffers move to another thread without a copy.
 */
export interface RowBatch {
  columns: readonly Column[];
  rows: number;
  data: Buffer;
  offsets: Uint32Array;
  /** Per cell, 1 for NULL. */
  nulls: Uint8Array;
  changes?: Changes;
}

export function cellBytes(batch: RowBatch, row: number, column: number): Buffer | null {
  const cell = row * batch.columns.length + column;
  return batch.nulls[cell] ? null : batch.data.subarray(batch.offsets[2 * cell], batch.offsets[2 * cell + 1]);
}

/** The size of the values alone: what rate limits and counters measure. */
export function valueBytes({ offsets, rows, columns }: RowBatch): number {
  let total = 0;
  for (let at = 0, end = 2 * rows * columns.length; at < end; at += 2) {
    total += (offsets[at + 1] as number) - (offsets[at] as number);
  }
  return total;
}

function gather<Cells extends Uint8Array | Uint32Array>(from: Cells, rows: readonly number[], width: number): Cells {
  const into = new (from.constructor as new (length: number) => Cells)(rows.length * width);
  let at = 0;
  for (const row of rows) {
    for (let cell = row * width, end = cell + width; cell < end; cell++) into[at++] = from[cell] as number;
  }
  return into;
}

/** The given rows, in the given order, sharing the batch's bytes. */
export function pickRows(batch: RowBatch, rows: readonly number[]): RowBatch {
  const width = batch.columns.length;
  const { changes } = batch;
  return {
    ...batch,
    rows: rows.length,
    offsets: gather(batch.offsets, rows, 2 * width),
    nulls: gather(batch.nulls, rows, width),
    changes: changes && {
      operations: gather(changes.operations, rows, 1),
      before: changes.before && pickRows(changes.before, rows),
      absent: changes.absent && gather(changes.absent, rows, width),
      commits: gather(changes.commits, rows, 1),
      schemaVersion: changes.schemaVersion,
    },
  };
}

export function sliceRows(batch: RowBatch, from: number, to: number): RowBatch {
  return pickRows(
    batch,
    Array.from({ length: to - from }, (_, index) => from + index),
  );
}
