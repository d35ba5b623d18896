import Big from "big.js";
import type { RowBatch } from "../rows/batch.ts";
import type { LogicalType } from "../rows/schema.ts";

/** The count of some rows, then the sum of each summed column, as decimal text. NULL, NaN and infinity add nothing. */
export type Totals = readonly string[];

export function isExactNumber(type: LogicalType): boolean {
  return type.kind === "integer" || type.kind === "decimal";
}

export function zeroTotals(summedColumns: number): Totals {
  return Array.from({ length: summedColumns + 1 }, () => "0");
}

export function addTotals(left: Totals, right: Totals): Totals {
  return left.map((value, index) => new Big(value).plus(right[index] ?? 0).toFixed());
}

export function subtractTotals(left: Totals, right: Totals): Totals {
  return left.map((value, index) => new Big(value).minus(right[index] ?? 0).toFixed());
}

export function equalTotals(left: Totals, right: Totals): boolean {
  return subtractTotals(left, right).every((difference) => difference === "0");
}

export function totalsOf(batch: RowBatch, summed: readonly number[]): Totals {
  return [String(batch.rows), ...summed.map((column) => sumColumn(batch, column))];
}

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;

/** A double holds every whole number of this many digits, and the sum of two. */
const EXACT_DIGITS = 15;
const CARRY_AT = 10 ** EXACT_DIGITS;

/** Adds each value's digits as a whole number, with one sum for each count of decimal places, so nothing is rounded. */
function sumColumn({ data, offsets, nulls, rows, columns }: RowBatch, column: number): string {
  const small = new Float64Array(EXACT_DIGITS + 1);
  const large = new Map<number, bigint>();
  const carry = (scale: number, digits: bigint): void => void large.set(scale, (large.get(scale) ?? 0n) + digits);
  for (let cell = column, last = rows * columns.length; cell < last; cell += columns.length) {
    const start = offsets[2 * cell] as number;
    const end = offsets[2 * cell + 1] as number;
    if (nulls[cell] || (data[end - 1] as number) > NINE) continue;
    const negative = data[start] === MINUS;
    let digits = 0;
    let scale = 0;
    for (let at = negative ? start + 1 : start; at < end; at++) {
      const byte = data[at] as number;
      if (byte === POINT) scale = end - at - 1;
      else digits = 10 * digits + byte - ZERO;
    }
    if (end - start > EXACT_DIGITS) {
      carry(scale, BigInt(data.toString("latin1", start, end).replace(".", "")));
      continue;
    }
    const sum = (small[scale] as number) + (negative ? -digits : digits);
    const full = Math.abs(sum) >= CARRY_AT;
    if (full) carry(scale, BigInt(sum));
    small[scale] = full ? 0 : sum;
  }
  for (const [scale, sum] of small.entries()) if (sum !== 0) carry(scale, BigInt(sum));
  return [...large].reduce((total, [scale, digits]) => total.plus(`${digits}e-${scale}`), new Big(0)).toFixed();
}
