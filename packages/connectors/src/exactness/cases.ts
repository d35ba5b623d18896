import type { DirtyReason } from "@driftless/spec";

export interface Dirty {
  dirty: DirtyReason;
}

export const TOO_LONG: Dirty = { dirty: "too-long" };
export const OUT_OF_RANGE: Dirty = { dirty: "out-of-range" };
export const NOT_CONVERTIBLE: Dirty = { dirty: "not-convertible" };

/**
 * A SQL expression, with what the target must show for it: text, or hexadecimal for MySQL's bytes and bits.
 * An expression alone must show as it is written, less its quotes.
 */
export type Value = string | readonly [sql: string, outcome: string | Dirty];

/** A source column's type, the target column's, and values. */
export type Case = readonly [from: string, to: string, ...values: Value[]];

export function sqlOf(value: Value): string {
  return typeof value === "string" ? value : value[0];
}

export function outcomeOf(value: Value): string | Dirty {
  return typeof value === "string" ? value.replace(/^'(.*)'$/s, "$1") : value[1];
}

export function labels(count: number): string {
  return Array.from({ length: count }, (_, index) => `'m${index}'`).join(",");
}
