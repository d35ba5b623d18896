import type { LogMark, LogPosition } from "../../contracts/log.ts";
import { tableName } from "../../rows/schema.ts";
import type { Transaction } from "../apply/transaction.ts";
import { reached, type StreamContext } from "../context.ts";
import type { Lane } from "../lane.ts";
import { Doubts } from "./doubts.ts";
import { countValuesAgain, readKeysAgain } from "./read-again.ts";

/** Values of tables without a key that wait to be counted. Each count scans the table, so they are left to pile up. */
const MOST_DOUBTS = 100_000;
/** A round of replay this short shows that the lane is near the head, so the others will not wait long for it. */
const NEAR_MS = 1000;

/**
 * Replays the side lane past its finish line, the head after the last row was read. If a transaction up to there touched
 * a key, the last one wrote or deleted the whole row. If none did, the row was constant while it was copied.
 */
export async function catchUp(context: StreamContext, side: Lane): Promise<void> {
  const { log, policy, store } = context;
  const { members, channel } = side;
  const copied = members.entries.filter(({ skipsSnapshot }) => !skipsSnapshot);
  if (copied.length === 0) return;
  const doubts = new Doubts(policy.mode === "history" ? [] : copied.map(({ ref }) => tableName(ref)));
  members.doubts = doubts;
  let copyLine: LogMark | undefined = await log.head();
  let finishLine = copyLine;

  const reading = async (
    read: typeof readKeysAgain,
    transaction: Transaction,
    position: LogPosition,
  ): Promise<void> => {
    await log.awaitVisible(position);
    await read(transaction, await channel.source(), doubts);
    finishLine = await log.head();
  };
  // Within the transaction that raised the doubt, so that no crash can come between the harm and the repair.
  const beforeCommit = async (transaction: Transaction, end: LogPosition): Promise<undefined> => {
    if (doubts.tables().some(({ key }) => key.length > 0)) await reading(readKeysAgain, transaction, end);
  };
  const abandoned = (): boolean => members.entries.length === 0;

  do {
    await side.follow({
      until: copyLine ?? finishLine,
      beforeCommit,
      enough: () => abandoned() || doubts.size > MOST_DOUBTS,
    });
    if (copyLine && reached(side.position, copyLine)) {
      doubts.passedCopy();
      copyLine = undefined;
    }
    if (reached(side.position, finishLine)) doubts.passedReads();
    if (doubts.size > (reached(side.position, finishLine) ? 0 : MOST_DOUBTS)) {
      const end = side.position;
      await side.commit(await channel.target(), async (transaction) => {
        await reading(countValuesAgain, transaction, end);
        return { end };
      });
    }
  } while (!abandoned() && !(doubts.settled && reached(side.position, finishLine)));
  members.doubts = undefined;

  for (let took = Infinity; store.record.main && took > NEAR_MS && !abandoned(); ) {
    const started = performance.now();
    await side.follow({ until: await log.head(), enough: abandoned });
    took = performance.now() - started;
  }
}
