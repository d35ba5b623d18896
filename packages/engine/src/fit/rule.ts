import type { DirtyReason, Words } from "@driftless/spec";

export interface Misfit {
  reason: DirtyReason;
  message: string;
  zh: string;
}

/** Returns nothing if the value fits, or another spelling of it that does: `12` for `12.00` or `1.2e1`. */
export type ValueCheck = (data: Buffer, start: number, end: number) => Misfit | string | undefined;

/**
 * What it takes to put one type's values into another. Databases round, pad and trim without a word,
 * so each such case has a check here. With no check, a value arrives exact or the target rejects it.
 */
export interface Rule {
  check?: ValueCheck;
  caution?: Words;
}

export const ALWAYS_FITS: Rule = {};

export function misfit(reason: DirtyReason, message: string, zh: string): Misfit {
  return { reason, message, zh };
}

/** For checks that are rare enough to afford a string. */
export function onText(check: (text: string) => Misfit | string | undefined): ValueCheck {
  return (data, start, end) => {
    const text = data.toString("utf8", start, end);
    const outcome = check(text);
    return outcome === text ? undefined : outcome;
  };
}
