import type { Bound, KeyRange } from "../contracts/source.ts";
import type { Pairing } from "./pairing.ts";
import { memberSides, type Sessions, Side } from "./sides.ts";

/** So that a few missing rows do not cut a sliver off each chunk. */
const SLACK = 1.25;
const WHOLE = /^-?\d+$/;

/** Whole numbers show by themselves that few rows lie between them. */
function holdsAtMost({ key, target }: Pairing, { after, upTo }: KeyRange, rows: number): boolean {
  const [from = "", to = ""] = [after?.[0], upTo?.[0]];
  const counts = key.length === 1 && target.columns[key[0] as number]?.type.kind === "integer";
  return counts && WHOLE.test(from) && WHOLE.test(to) && BigInt(to) - BigInt(from) <= rows;
}

/** The target's next `rows`, or fewer where it lacks rows. One range could otherwise be all of the source: one statement, unpaced and never saved. */
export async function nextSharedRange(
  sessions: Sessions,
  pairing: Pairing,
  after: Bound | null,
  rows: number,
): Promise<KeyRange> {
  const most = Math.ceil(SLACK * rows);
  let range = await new Side(pairing).rangeAfter(sessions, after, rows);
  for (const side of memberSides(pairing))
    if (!holdsAtMost(pairing, range, most)) range = await side.rangeAfter(sessions, after, most, range.upTo);
  return range;
}
