import { type Words, words } from "@driftless/spec";

/** Thrown wherever a statement's effect cannot be proved. Its tables are then reported as replaced. */
export class Unsure extends Error {
  readonly reason: Words;

  constructor(reason: Words = NOT_UNDERSTOOD) {
    super(reason.en);
    this.reason = reason;
  }
}

export const NOT_UNDERSTOOD = words(
  "A statement changed the table in a way that Driftless cannot follow in place.",
  "有语句以 Driftless 无法就地跟随的方式更改了该表。",
);

export function unsure(reason?: Words): never {
  throw new Unsure(reason);
}
