import { Framer, type Transaction } from "./framer.ts";
import { orderOf, type Place, reaches } from "./place.ts";
import type { Progress } from "./progress.ts";
import type { LogServer } from "./server.ts";

/**
 * Moves on without decoding, to the first boundary that is at or after `end`, or that precedes a transaction
 * for which `stopsBefore` is true. The log must have an event beyond where it begins.
 */
export async function walk(
  server: LogServer,
  progress: Progress,
  end: Place,
  stopsBefore: (transaction: Transaction) => boolean = () => false,
): Promise<Progress> {
  const [framer, isAtEnd] = [new Framer(progress.place), reaches(orderOf(end))];
  await server.scan(progress.place, (event) => {
    const role = framer.take(event);
    const { transaction } = framer;
    if (!transaction) progress.moveTo(event);
    else if (transaction.outcome) progress.pass(transaction, event);
    else return role === "opening" && stopsBefore(transaction);
    return isAtEnd(event);
  });
  return progress;
}
