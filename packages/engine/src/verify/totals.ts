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

const [MINUS, POINT, ZERO, NINE] = [0x2d, 0x2e, 0x30, 0x39];

/** Adds as on paper, one tally for each decimal place, so no value is ever parsed or rounded. */
function sumColumn({ data, offsets, nulls, rows, columns }: RowBatch, column: number): string {
  const whole: number[] = [];
  const fraction: number[] = [];
  for (let cell = column, last = rows * columns.length; cell < last; cell += columns.length) {
    let start = offsets[2 * cell] as number;
    const end = offsets[2 * cell + 1] as number;
    if (nulls[cell] || (data[end - 1] as number) > NINE) continue;
    const sign = data[start] === MINUS ? -1 : 1;
    if (sign < 0) start++;
    let point = start;
    while (point < end && data[point] !== POINT) point++;
    while (whole.length < point - start) whole.push(0);
    while (fraction.length < end - point - 1) fraction.push(0);
    for (let at = start; at < point; at++) (whole[point - 1 - at] as number) += sign * ((data[at] as number) - ZERO);
    for (let at = point + 1; at < end; at++)
      (fraction[at - point - 1] as number) += sign * ((data[at] as number) - ZERO);
  }
  const scaled = [...whole.reverse(), ...fraction].reduce((sum, tally) => sum * 10n + BigInt(tally), 0n);
  return new Big(`${scaled}e-${fraction.length}`).toFixed();
}
