import type { DirtyReason, Words } from "@driftless/spec";

export interface Misfit {
  reason: DirtyReason;
  message: string;
}

/** Returns nothing if the value fits, or a new `end` if it fits without a tail that means nothing (`12.00`). */
export type ValueCheck = (data: Buffer, start: number, end: number) => Misfit | number | undefined;

/**
 * What it takes to put one type's values into another. Databases round, pad and trim without a word,
 * so each such case has a check here. With no check, a value arrives exact or the target rejects it.
 */
export interface Rule {
  check?: ValueCheck;
  caution?: Words;
}

export const ALWAYS_FITS: Rule = {};

export function misfit(reason: DirtyReason, message: string): Misfit {
  return { reason, message };
}

/** For checks that are rare enough to afford a string. */
export function onText(check: (text: string) => Misfit | string | undefined): ValueCheck {
  return (data, start, end) => {
    const outcome = check(data.toString("utf8", start, end));
    return typeof outcome === "string" ? start + Buffer.byteLength(outcome) : outcome;
  };
}
