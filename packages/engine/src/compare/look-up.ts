import type { Source } from "../contracts/source.ts";
import { idOf, Join, kindOf, type Mismatch, ownerOf, rowOf } from "./join.ts";
import type { Member, Pairing, Values } from "./pairing.ts";
import { detached, memberSides, type Pace, type Sessions, Side } from "./sides.ts";

/** A row to look at. Of `values` only the key counts. */
export interface Sought {
  id: string;
  values: Values;
  member?: Member;
}

/** What it takes to read rows of both sides. */
export interface Reach {
  sessions: Sessions;
  pace: Pace;
}

export const soughtOf = (mismatch: Mismatch): Sought => ({
  id: mismatch.id,
  member: mismatch.member,
  values: rowOf(mismatch),
});

/** Tells apart the rows that two shards have under one key. */
export function claimOf({ owners }: Pairing, { id, member }: Pick<Sought, "id" | "member">): string {
  return owners ? `${member?.name}\0${id}` : id;
}

/** For a side with a unique index on the key. Gives each row once, and none that only a collation takes for a sought one. */
export async function findExactly(
  reader: Pick<Source, "find">,
  pairing: Pairing,
  side: Side,
  rows: readonly Values[],
): Promise<Values[]> {
  const ids = new Set(rows.map((values) => idOf(pairing, values)));
  return (await side.find(reader, rows)).filter((values) => ids.delete(idOf(pairing, values)));
}

export async function fetchRows(
  { sessions, pace }: Reach,
  pairing: Pairing,
  side: Side,
  sought: readonly Sought[],
): Promise<Values[]> {
  if (sought.length === 0) return [];
  if (pairing.method !== "scan")
    return findExactly(
      await side.session(sessions),
      pairing,
      side,
      sought.map(({ values }) => values),
    );
  const ids = new Set(sought.map(({ id }) => id));
  const found: Values[] = [];
  for await (const rows of side.readAll(sessions, pace))
    for (const values of rows) if (ids.has(idOf(pairing, values))) found.push(detached(values));
  return found;
}

/** Holds the target's rows against the source's that have the sought keys. */
export async function joinWithSource(
  reach: Reach,
  pairing: Pairing,
  targetRows: readonly Values[],
  sought: readonly Sought[],
): Promise<Join> {
  const join = new Join(pairing);
  join.hold(targetRows);
  const owned = targetRows.map((values) => ({ id: idOf(pairing, values), values, member: ownerOf(pairing, values) }));
  for (const side of memberSides(pairing)) {
    const own = pairing.owners ? [...sought, ...owned].filter(({ member }) => member === side.member) : sought;
    join.offer(side.member as Member, await fetchRows(reach, pairing, side, own));
  }
  return join;
}

/** How the sought rows differ now. The target is read first, so the source is never behind it. */
export async function lookAgain(reach: Reach, pairing: Pairing, sought: readonly Sought[]): Promise<Mismatch[]> {
  const targetRows = await fetchRows(reach, pairing, new Side(pairing), sought);
  const claims = new Set(sought.map((it) => claimOf(pairing, it)));
  const mismatches = (await joinWithSource(reach, pairing, targetRows, sought)).finish();
  return mismatches.filter((it) => claims.has(claimOf(pairing, it)));
}

/** Leaves out the extra rows that the source has, outside the part of it that is compared. */
export async function inScope(reach: Reach, pairing: Pairing, mismatches: readonly Mismatch[]): Promise<Mismatch[]> {
  const extra = mismatches.filter((it) => kindOf(it) === "extra");
  const outside = new Set<Mismatch>();
  for (const member of pairing.members.filter(({ wider }) => wider)) {
    const own = extra.filter((it) => (it.member ?? member) === member);
    const [all, within] = [new Side(pairing, member, member.wider), new Side(pairing, member)];
    // Where a key can repeat, only the rows beyond those that the comparison has met excuse any.
    const spare = new Map<string, number>();
    for (const [side, sign] of pairing.method === "scan"
      ? ([
          [all, 1],
          [within, -1],
        ] as const)
      : ([[all, 1]] as const)) {
      for (const values of await fetchRows(reach, pairing, side, own.map(soughtOf))) {
        const id = idOf(pairing, values);
        spare.set(id, (spare.get(id) ?? 0) + sign);
      }
    }
    for (const mismatch of own) {
      const left = spare.get(mismatch.id) ?? 0;
      if (left > 0) outside.add(mismatch);
      spare.set(mismatch.id, left - 1);
    }
  }
  return mismatches.filter((it) => !outside.has(it));
}
