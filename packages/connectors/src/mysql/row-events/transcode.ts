import { type ChangeBuilder, UNDECODABLE } from "@driftless/engine";
import { bigEndian, littleEndian, malformed } from "./cursor.ts";
import { putBytes, type Transcriber, verbatim } from "./strings.ts";

/** What the server makes of each character of a set, by its bytes as a big-endian number: a code point and these flags. */
export interface CodeTable {
  /** Characters of one or two bytes. */
  short: Int32Array;
  long: Map<number, number>;
}

export const KNOWN = 1 << 24;
/** Converting it back gives other bytes. */
export const ONE_WAY = 1 << 25;
/** It is what the server puts for bytes that it cannot decode. */
export const SUBSTITUTE = 1 << 26;
const CODE_POINT = KNOWN - 1;
const LOSSY = ONE_WAY | SUBSTITUTE;

/** A lone surrogate, which ucs2 and utf32 can hold, is written like any other code point, as the server does. */
function putCodePoint(out: Buffer, at: number, point: number): number {
  if (point < 0x80) {
    out[at] = point;
    return at + 1;
  }
  const following = point < 0x800 ? 1 : point < 0x1_0000 ? 2 : 3;
  out[at++] = (0xff80 >> following) | (point >> (6 * following));
  for (let shift = 6 * following - 6; shift >= 0; shift -= 6) out[at++] = 0x80 | ((point >> shift) & 63);
  return at;
}

function unicode(unit: number, read: typeof bigEndian, pairs: boolean): Transcriber {
  return (from, start, end, into) => {
    const out = into.room(2 * (end - start));
    let at = into.used;
    let next = start;
    for (; next < end; next += unit) {
      let point = read(from, next, unit);
      if (pairs && point >> 10 === 0xd800 >> 10) {
        next += unit;
        point = 0x1_0000 + ((point & 1023) << 10) + (read(from, next, unit) & 1023);
      }
      at = putCodePoint(out, at, point);
    }
    if (next !== end) throw malformed();
    into.value(at);
  };
}

export const UNICODE_SETS: ReadonlyMap<string, Transcriber> = new Map([
  ["utf8mb4", verbatim],
  ["utf8mb3", verbatim],
  ["ucs2", unicode(2, bigEndian, false)],
  ["utf16", unicode(2, bigEndian, true)],
  ["utf16le", unicode(2, littleEndian, true)],
  ["utf32", unicode(4, bigEndian, false)],
]);

/** gb18030 counts through the planes above the first in order, with digits in its second and fourth bytes. */
export function gb18030Supplement(code: number): number {
  const [first, second, third, fourth] = [code >>> 24, (code >> 16) & 255, (code >> 8) & 255, code & 255];
  const point = 0x1_0000 + (((first - 0x90) * 10 + second - 0x30) * 126 + third - 0x81) * 10 + fourth - 0x30;
  return first >= 0x90 && point <= 0x10_ffff ? KNOWN | point : 0;
}

function addUndecodable(from: Buffer, start: number, end: number, into: ChangeBuilder): void {
  const out = into.room(1 + end - start);
  out[into.used] = UNDECODABLE;
  into.value(putBytes(out, into.used + 1, from, start, end));
}

/** As in a snapshot, text is undecodable if it shows a substitute and does not convert back to the same bytes. */
export function tabulated({ short, long }: CodeTable, beyond?: (code: number) => number): Transcriber {
  return (from, start, end, into) => {
    const out = into.room(3 * (end - start));
    let at = into.used;
    let flags = 0;
    for (let next = start; next < end; ) {
      let code = from[next++] as number;
      let entry = short[code] as number;
      for (let length = 2; entry === 0; length++) {
        if (next === end || length > 4) return addUndecodable(from, start, end, into);
        code = code * 256 + (from[next++] as number);
        entry =
          length === 2 ? (short[code] as number) : (long.get(code) ?? (length === 4 && beyond ? beyond(code) : 0));
      }
      flags |= entry;
      at = putCodePoint(out, at, entry & CODE_POINT);
    }
    if ((flags & LOSSY) === LOSSY) addUndecodable(from, start, end, into);
    else into.value(at);
  };
}
