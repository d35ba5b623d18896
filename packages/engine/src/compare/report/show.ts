import { DIFFERENCE_LIMITS, type Difference, type ShownValue } from "@driftless/spec";
import { displayCell } from "../../rows/display.ts";
import type { Column } from "../../rows/schema.ts";
import { differingPlaces, idOf, kindOf, type Mismatch, rowOf } from "../join.ts";
import type { Sought } from "../look-up.ts";
import type { Pairing, Text } from "../pairing.ts";
import { cellOf } from "../sides.ts";

/** Shown before the first byte in which two long values differ. */
const CONTEXT_BYTES = 64;

function offsetOf(source: Text = null, target: Text = null): number {
  if (source === null || target === null) return 0;
  let at = 0;
  while (at < source.length && source[at] === target[at]) at++;
  if (at < DIFFERENCE_LIMITS.valueBytes - CONTEXT_BYTES) return 0;
  at -= CONTEXT_BYTES;
  for (let back = 0; back < 3 && (source.charCodeAt(at) & 0xc0) === 0x80; back++) at--;
  return at;
}

function shown(column: Column, text: Text | undefined, offset: number): ShownValue | undefined {
  if (text === undefined) return undefined;
  const { column: _, ...value } = displayCell(column, cellOf(text?.slice(offset)), DIFFERENCE_LIMITS.valueBytes);
  return offset > 0 ? { ...value, offset, cutFrom: text?.length } : value;
}

export function shownText({ target }: Pairing, place: number, text: Text): string {
  return displayCell(target.columns[place] as Column, cellOf(text)).value ?? "";
}

export function shownKey(pairing: Pairing, mismatch: Mismatch): Difference["key"] {
  const row = rowOf(mismatch);
  return Object.fromEntries(
    pairing.key.map((place) => [pairing.names[place], shownText(pairing, place, row[place] as Text)]),
  );
}

export const tableOf = (pairing: Pairing, { member }: Mismatch): string => member?.name ?? pairing.targetName;

/** The target's names for the key, with its values. For a table without one, the row's hash. */
function locatorOf({ key, target }: Pairing, mismatch: Mismatch): string {
  const entries = key.map((place) => [target.columns[place]?.name, rowOf(mismatch)[place]]);
  return Buffer.from(JSON.stringify(key.length > 0 ? entries : mismatch.id)).toString("base64url");
}

/** Undefined if the table no longer has the key that the difference was found by. */
export function soughtBy(pairing: Pairing, { table, locator }: Difference): Sought | undefined {
  const { key, target, members } = pairing;
  const located = JSON.parse(Buffer.from(locator, "base64url").toString()) as string | [string, Text][];
  const member = members.find(({ name }) => name === table);
  if (typeof located === "string") return key.length === 0 ? { id: located, values: [], member } : undefined;
  const given = new Map(located);
  if (given.size !== key.length || !key.every((place) => given.has(target.columns[place]?.name ?? "")))
    return undefined;
  const values = target.columns.map(({ name }) => given.get(name) ?? null);
  return { id: idOf(pairing, values), values, member };
}

export function differenceOf(pairing: Pairing, mismatch: Mismatch, explained: Difference["explained"]): Difference {
  const { source, target, member } = mismatch;
  const places = source && target ? differingPlaces(pairing, source, target) : [...pairing.names.keys()];
  return {
    table: tableOf(pairing, mismatch),
    target: pairing.targetName,
    key: shownKey(pairing, mismatch),
    kind: kindOf(mismatch),
    columns: places.map((place) => {
      const into = pairing.target.columns[place] as Column;
      const from = member?.parts[place]?.source ?? into;
      const offset = offsetOf(source?.[place], target?.[place]);
      return {
        column: member ? from.name : (pairing.names[place] as string),
        source: shown(from, source?.[place], offset),
        target: shown(into, target?.[place], offset),
      };
    }),
    explained,
    locator: locatorOf(pairing, mismatch),
  };
}
