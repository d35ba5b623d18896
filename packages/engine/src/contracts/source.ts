import type { TableListing } from "@driftless/spec";
import type { RowBatch } from "../rows/batch.ts";
import type { BatchLimits } from "../rows/builder.ts";
import type { Cell } from "../rows/cells.ts";
import type { Column, TableRef, TableSchema } from "../rows/schema.ts";
import type { Totals } from "../verify/totals.ts";
import type { Session } from "./connector.ts";

/** The rows and columns of one table that a job copies. */
export interface Selection {
  table: TableSchema;
  columns: readonly Column[];
  where?: string;
}

/** A whole key, in a form that only its source reads. The engine stores bounds and never orders them. */
export type Bound = readonly string[];

/** The keys above `after`, up to and including `upTo`. A null end is open. */
export interface KeyRange {
  after: Bound | null;
  upTo: Bound | null;
}

export const WHOLE_TABLE: KeyRange = { after: null, upTo: null };

export interface ListedTable extends Omit<TableListing, "name"> {
  ref: TableRef;
  /** Another table's rows include its own, so only its exact name selects it. */
  partition?: boolean;
}

export interface Source extends Session {
  listTables(): Promise<ListedTable[]>;
  describe(ref: TableRef): Promise<TableSchema | undefined>;
  /** Throws unless the selection can be read. With `everyColumn`, also if the account cannot see some column. */
  probe(selection: Selection, everyColumn: boolean): Promise<{ rowsEstimated: number | null }>;
  /** The key of the `rows`-th row after a bound, or of an earlier one. Null when no row follows the `rows`-th. */
  nextBound(selection: Selection, after: Bound | null, rows: number): Promise<Bound | null>;
  /** Stopping early closes the session. */
  read(selection: Selection, range: KeyRange, limits: BatchLimits, maxRows?: number): AsyncIterable<RowBatch>;
  /** The rows whose columns `by` hold one of the tuples. */
  find(selection: Selection, by: readonly Column[], tuples: readonly (readonly Cell[])[]): Promise<Cell[][]>;
  totals(selection: Selection, range: KeyRange, summed: readonly Column[]): Promise<Totals>;
  /** All that `work` asks of this session sees the same data and the same clock, if the table is transactional. */
  inSnapshot<Result>(selection: Selection, work: () => Promise<Result>): Promise<Result>;
}
