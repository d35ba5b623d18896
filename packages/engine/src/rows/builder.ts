import type { RowBatch } from "./batch.ts";
import type { Column } from "./schema.ts";

export interface BatchLimits {
  /** A row that is larger than this has a batch to itself. */
  bytes: number;
  rows: number;
  /** The consumer keeps nothing of a batch once it asks for the next, so its buffers may be filled again. */
  transient?: boolean;
}

const MAX_CELLS = 131_072;
const MAX_GAP = 8;
const NO_BYTES = Buffer.alloc(0);

const MOST_SPARES = 4;

/** Shared by all reads, since that of a small table fills only one batch. */
const spares: RowBatch[] = [];

function takeSpare(bytes: number, cells: number): RowBatch | undefined {
  const at = spares.findIndex(({ data, nulls }) => data.length === bytes && nulls.length === cells);
  return at < 0 ? undefined : spares.splice(at, 1)[0];
}

/** Fills batches from rows that arrive as packets. For each row: `beginRow`, then a call for each cell, then `endRow`. */
export class BatchBuilder {
  private readonly columns: readonly Column[];
  private readonly maxBytes: number;
  private readonly maxRows: number;
  private readonly transient: boolean;
  private readonly emit: (batch: RowBatch) => void;
  private data: Buffer = NO_BYTES;
  private offsets: Uint32Array = new Uint32Array(0);
  private nulls: Uint8Array = new Uint8Array(0);
  private used = 0;
  private rows = 0;
  private cell = 0;
  /** From a place in the current packet to its place in `data`. */
  private shift = 0;
  private pending?: Buffer;
  private pendingStart = 0;
  private pendingEnd = 0;

  constructor(columns: readonly Column[], limits: BatchLimits, emit: (batch: RowBatch) => void) {
    this.columns = columns;
    this.maxBytes = limits.bytes;
    this.transient = limits.transient ?? false;
    this.maxRows = Math.max(1, Math.min(limits.rows, Math.floor(MAX_CELLS / columns.length)));
    this.emit = emit;
  }

  /** With `mayKeep` the caller never changes the packet again, which spares the copy of a large one and puts off that of a small one. */
  beginRow(packet: Buffer, start: number, end: number, mayKeep: boolean): void {
    const size = end - start;
    if (this.used + size > this.data.length) this.flush();
    if (this.rows === 0) {
      const large = size > this.maxBytes;
      const cells = (large ? 1 : this.maxRows) * this.columns.length;
      const spare = large || !this.transient ? undefined : takeSpare(this.maxBytes, cells);
      this.offsets = spare?.offsets.fill(0) ?? new Uint32Array(2 * cells);
      this.nulls = spare?.nulls.fill(0) ?? new Uint8Array(cells);
      if (large && mayKeep) {
        this.data = packet;
        this.used = packet.length;
        this.shift = 0;
        return;
      }
      this.data = spare?.data ?? Buffer.allocUnsafeSlow(Math.max(size, this.maxBytes));
    }
    // Rows that lie side by side in one read are copied together, with the few bytes of framing between them.
    const gap = start - this.pendingEnd;
    if (packet !== this.pending || gap < 0 || gap > MAX_GAP || end + this.shift > this.data.length) {
      this.copyPending();
      this.pending = packet;
      this.pendingStart = start;
      this.shift = this.used - start;
    }
    this.pendingEnd = end;
    this.used = end + this.shift;
    if (!mayKeep) this.copyPending();
  }

  /** `start` and `end` are places in the packet. */
  value(start: number, end: number): void {
    this.offsets[2 * this.cell] = start + this.shift;
    this.offsets[2 * this.cell++ + 1] = end + this.shift;
  }

  null(): void {
    this.nulls[this.cell++] = 1;
  }

  endRow(): void {
    if (++this.rows === this.maxRows || this.used >= this.maxBytes) this.flush();
  }

  /** Takes back a batch of its own. Fresh buffers of this size would keep the garbage collector busy. */
  reuse(batch: RowBatch): void {
    if (!this.transient || batch.data.length !== this.maxBytes) return;
    if (spares.push(batch) > MOST_SPARES) spares.shift();
  }

  private copyPending(): void {
    this.pending?.copy(this.data, this.pendingStart + this.shift, this.pendingStart, this.pendingEnd);
    this.pending = undefined;
  }

  flush(): void {
    this.copyPending();
    const { columns, rows, data, offsets, nulls } = this;
    this.data = NO_BYTES;
    this.used = this.rows = this.cell = 0;
    if (rows > 0) this.emit({ columns, rows, data, offsets, nulls });
  }
}
