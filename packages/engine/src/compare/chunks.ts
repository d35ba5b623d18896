import type { Channel } from "../batch/channel.ts";
import type { KeyRange } from "../contracts/source.ts";
import { idOf, Join, kindOf, type Mismatch, ownerOf } from "./join.ts";
import { fetchRows, joinWithSource, lookAgain, type Sought } from "./look-up.ts";
import { keysOnly, type Member, type Pairing } from "./pairing.ts";
import type { Findings } from "./report/findings.ts";
import { addDigests, CHUNK_WEIGHT, memberSides, type Pace, Side, sameDigest, weightOf } from "./sides.ts";

/** One attempt at one part of a table. */
export interface ChunkTask {
  pairing: Pairing;
  sessions: Channel;
  pace: Pace;
  findings: Findings;
  /** Judges mismatches and counts them. It uses sessions of its own, so it may be called in the middle of a read. */
  settle(mismatches: Mismatch[]): Promise<void>;
}

const SETTLED_AT_ONCE = { rows: 1000, bytes: CHUNK_WEIGHT };

async function settleAll({ settle }: ChunkTask, mismatches: Mismatch[]): Promise<void> {
  while (mismatches.length > 0) await settle(mismatches.splice(0, SETTLED_AT_ONCE.rows));
}

/** Whether the databases show that a range holds the same rows on both sides. */
export async function matchByDigest(
  { pairing, sessions, pace, findings }: ChunkTask,
  range: KeyRange,
): Promise<boolean> {
  const ofSource = async (): ReturnType<Side["digest"]> => {
    let sum: Awaited<ReturnType<Side["digest"]>> = { rows: 0, sum: 0n };
    for (const side of memberSides(pairing))
      sum = addDigests(sum, await side.digest(await side.session(sessions), range, pace));
    return sum;
  };
  const reader = await sessions.targetReader();
  const [source, target] = await Promise.all([ofSource(), new Side(pairing).digest(reader, range, pace)]);
  if (!sameDigest(source, target)) return false;
  findings.count({ rowsCompared: source?.rows, rowsHashed: source?.rows });
  return true;
}

/** Ranges are cut on the target, so its rows can be held while any number of the source's stream past. */
export async function compareRange(task: ChunkTask, range: KeyRange): Promise<void> {
  const { pairing, sessions, pace, findings } = task;
  const join = new Join(pairing);
  const held = { rows: 0, bytes: 0, overflows: false };
  for await (const rows of new Side(pairing).read(await sessions.targetReader(), range, pace)) {
    held.overflows = held.bytes > 2 * CHUNK_WEIGHT;
    if (held.overflows) break;
    join.hold(rows);
    held.rows += rows.length;
    for (const values of rows) held.bytes += weightOf(values);
  }
  if (held.overflows) {
    join.finish();
    sessions.close();
    return compareInPieces(task, range, Math.ceil(held.rows / 2));
  }
  let unsettledBytes = 0;
  for (const side of memberSides(pairing)) {
    for await (const rows of side.read(await side.session(sessions), range, pace)) {
      const earlier = join.found.length;
      join.offer(side.member as Member, rows);
      // A row keeps its batch alive.
      if (join.found.length > earlier) for (const values of rows) unsettledBytes += weightOf(values);
      if (join.found.length < SETTLED_AT_ONCE.rows && unsettledBytes < SETTLED_AT_ONCE.bytes) continue;
      await task.settle(join.found.splice(0));
      unsettledBytes = 0;
    }
  }
  await settleAll(task, join.finish());
  findings.count({ rowsCompared: join.matched });
}

/** The rows are larger than the statistics said. */
async function compareInPieces(task: ChunkTask, { after, upTo }: KeyRange, rows: number): Promise<void> {
  for (let from = after; ; ) {
    const piece = await new Side(task.pairing).rangeAfter(task.sessions, from, rows, upTo);
    await compareRange(task, piece);
    if (piece.upTo === upTo) return;
    from = piece.upTo;
  }
}

/** Looks a range of the target's rows up in the source, which finds the changed and the extra. */
export async function lookUpTargetRows(task: ChunkTask, range: KeyRange): Promise<void> {
  const { pairing, sessions, pace, findings } = task;
  for await (const rows of new Side(pairing).read(await sessions.targetReader(), range, pace)) {
    const sought = rows.map((values) => ({ id: idOf(pairing, values), values, member: ownerOf(pairing, values) }));
    const join = await joinWithSource(task, pairing, rows, sought);
    await settleAll(task, join.finish());
    findings.count({ rowsCompared: join.matched });
  }
}

/** Looks a range of a source table's keys up in the target, which finds the missing. */
export async function lookUpSourceKeys(task: ChunkTask, member: Member, range: KeyRange): Promise<void> {
  const { pairing, sessions, pace } = task;
  const keys = keysOnly(pairing);
  const side = new Side(keys, keys.members[pairing.members.indexOf(member)]);
  const missing: Sought[] = [];
  for await (const rows of side.read(await side.session(sessions), range, pace)) {
    const join = new Join(keys);
    const sought = rows.map((values) => ({ id: idOf(keys, values), values }));
    join.hold(await fetchRows(task, keys, new Side(keys), sought));
    join.offer(side.member as Member, rows);
    for (const { id, source } of join.finish()) {
      const values = pairing.names.map((_, place) => source?.[pairing.key.indexOf(place)] ?? null);
      if (source) missing.push({ id, member, values });
    }
  }
  while (missing.length > 0) {
    const mismatches = await lookAgain(task, pairing, missing.splice(0, SETTLED_AT_ONCE.rows));
    await settleAll(
      task,
      mismatches.filter((it) => kindOf(it) === "missing" && it.member === member),
    );
  }
}
