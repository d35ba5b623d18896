import Big from "big.js";
import { z } from "zod";
import { NUMBER } from "../../fit/numbers.ts";
import type { LogicalType } from "../../rows/schema.ts";
import { isNumber } from "../forms.ts";
import { differingPlaces, type Mismatch, rowOf } from "../join.ts";
import type { Pairing, Text } from "../pairing.ts";

const rangeSchema = z.tuple([z.string(), z.string()]);
type Range = z.infer<typeof rangeSchema>;

export const cluesSchema = z.object({
  /** By a column's place: in how many rows it differs, and in what way. A way is a word, or an offset with its unit. */
  columns: z.record(z.string(), z.object({ rows: z.int(), ways: z.record(z.string(), z.int()) })),
  /** Between them they hold the key's first column of every differing row. */
  keys: z.array(rangeSchema),
  /** By the place of a column of times. */
  spans: z.record(z.string(), rangeSchema),
});
/** What differences have in common, in a space that does not grow with their number. */
export type Clues = z.infer<typeof cluesSchema>;

const MOST = { ways: 8, keyRanges: 5, spans: 3 };
const TIME = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(\.\d+)?)?$/;

export const noClues = (): Clues => ({ columns: {}, keys: [], spans: {} });

function secondsOf(text: string): Big | undefined {
  const [, date, time = "00:00:00", fraction = ""] = TIME.exec(text) ?? [];
  const whole = Date.parse(`${date}T${time}Z`) / 1000;
  return Number.isNaN(whole) ? undefined : new Big(`0${fraction}`).plus(whole);
}

function wayOf(type: LogicalType, source: Text, target: Text): string | undefined {
  if (!source && !target) return "empty";
  if (source === null || target === null) return target === null ? "null" : undefined;
  if ("calendar" in type) {
    const [from, to] = [secondsOf(source), secondsOf(target)];
    return from && to && `${to.minus(from).toFixed()} s`;
  }
  if (isNumber(type))
    return NUMBER.test(source) && NUMBER.test(target) ? `${new Big(target).minus(source).toFixed()} n` : undefined;
  if (type.kind !== "text") return undefined;
  const [from, to] = [source, target].map((text) => Buffer.from(text, "latin1").toString()) as Range;
  if (from.trim() === to.trim()) return "space";
  if (from.toLowerCase() === to.toLowerCase()) return "case";
  if (from.startsWith(to)) return "cut";
  return /[?\uFFFD]/.test(to) && /\P{ASCII}/u.test(from) ? "garbled" : undefined;
}

const leadIsNumber = ({ key, target }: Pairing): boolean => {
  const lead = target.columns[key[0] ?? -1];
  return lead !== undefined && isNumber(lead.type);
};

const before = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);

/** Numbers keep apart at their widest gaps. Other keys have no distance, so they make one range, in the order of their bytes. */
function joinRanges(pairing: Pairing, ranges: Range[]): Range[] {
  const numeric = leadIsNumber(pairing);
  const order = (left: string, right: string): number =>
    (numeric && Number(left) - Number(right)) || before(left, right);
  const joined: Range[] = [];
  for (const [from, to] of ranges.sort((left, right) => order(left[0], right[0]))) {
    const last = joined.at(-1);
    if (!last || (numeric && Number(from) - Number(last[1]) > 1)) joined.push([from, to]);
    else if (order(to, last[1]) > 0) last[1] = to;
  }
  const gapAt = (at: number): number => (at === 0 ? Infinity : Number(joined[at]?.[0]) - Number(joined[at - 1]?.[1]));
  const starts = [...joined.keys()].sort((left, right) => gapAt(right) - gapAt(left)).slice(0, MOST.keyRanges);
  starts.sort((left, right) => left - right);
  return starts.map((start, at) => [joined[start]?.[0], joined[(starts[at + 1] ?? joined.length) - 1]?.[1]] as Range);
}

function addWay({ ways }: Clues["columns"][string], way: string | undefined, rows: number): void {
  if (way && (way in ways || Object.keys(ways).length < MOST.ways)) ways[way] = (ways[way] ?? 0) + rows;
}

function widen({ spans }: Clues, place: number | string, [from, to]: Range): void {
  const [first, last] = spans[place] ?? [from, to];
  spans[place] = [from < first ? from : first, to > last ? to : last];
}

function columnIn({ columns }: Clues, place: number | string): Clues["columns"][string] {
  columns[place] ??= { rows: 0, ways: {} };
  return columns[place];
}

export function noteClues(pairing: Pairing, clues: Clues, mismatches: readonly Mismatch[]): void {
  const types = pairing.target.columns.map(({ type }) => type);
  const timed = [...types.keys()].filter((place) => "calendar" in (types[place] as LogicalType)).slice(0, MOST.spans);
  const keys = [...clues.keys];
  for (const mismatch of mismatches) {
    const { source, target } = mismatch;
    const row = rowOf(mismatch);
    const lead = row[pairing.key[0] ?? -1];
    if (typeof lead === "string") keys.push([lead, lead]);
    for (const place of timed) if (row[place]) widen(clues, place, [row[place], row[place]]);
    for (const place of source && target ? differingPlaces(pairing, source, target) : []) {
      const column = columnIn(clues, place);
      column.rows++;
      addWay(column, wayOf(types[place] as LogicalType, source?.[place] as Text, target?.[place] as Text), 1);
    }
  }
  clues.keys = joinRanges(pairing, keys);
}

export function addClues(pairing: Pairing, clues: Clues, more: Clues): void {
  for (const [place, { rows, ways }] of Object.entries(more.columns)) {
    const column = columnIn(clues, place);
    column.rows += rows;
    for (const [way, count] of Object.entries(ways)) addWay(column, way, count);
  }
  for (const [place, span] of Object.entries(more.spans)) widen(clues, place, span);
  clues.keys = joinRanges(pairing, [...clues.keys, ...more.keys]);
}
