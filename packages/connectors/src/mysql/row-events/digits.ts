/** Numbers as text. Each function writes into `out` from `at` on, and returns where it ended. */
import { bigEndian, littleEndian, malformed } from "./cursor.ts";

export const ZERO = 0x30;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const POWERS_OF_TEN: readonly number[] = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
/** Room for any integer or double. */
export const NUMBER_BYTES = 40;

const BILLION = 1e9;

/** Exactly `count` digits of a value below 2^31. */
export function putDigits(out: Buffer, at: number, value: number, count: number): number {
  let rest = value | 0;
  for (let place = at + count - 1; place >= at; place--) {
    const tenth = (rest / 10) | 0;
    out[place] = ZERO + rest - 10 * tenth;
    rest = tenth;
  }
  if (rest !== 0) throw malformed();
  return at + count;
}

/** A whole number from 0 to 2^53. */
export function putUnsigned(out: Buffer, at: number, value: number): number {
  if (value >= BILLION) {
    const low = value % BILLION;
    return putDigits(out, putUnsigned(out, at, (value - low) / BILLION), low, 9);
  }
  let count = 1;
  for (let limit = 10; value >= limit; limit *= 10) count++;
  return putDigits(out, at, value, count);
}

/** The little-endian integer of `width` bytes at `start`. */
export function putInteger(
  out: Buffer,
  at: number,
  from: Buffer,
  start: number,
  width: number,
  signed: boolean,
): number {
  const negative = signed && (from[start + width - 1] as number) > 127;
  if (negative) out[at++] = MINUS;
  if (width < 8) {
    const value = littleEndian(from, start, width);
    return putUnsigned(out, at, negative ? -(value | (-1 << (8 * width - 1))) : value);
  }
  let low = littleEndian(from, start, 4);
  let high = littleEndian(from, start + 4, 4);
  if (negative) {
    low = (~low >>> 0) + 1;
    high = ~high >>> 0;
  }
  if (high === 0) return putUnsigned(out, at, low);
  // Long division by a million, whose every step is exact in a double.
  const carried = high % 1e6;
  const lower = carried * 2 ** 32 + low;
  const last = lower % 1e6;
  const millions = ((high - carried) / 1e6) * 2 ** 32 + (lower - last) / 1e6;
  return putDigits(out, putUnsigned(out, at, millions), last, 6);
}

/** A decimal is stored in groups of nine digits, counted from its point. These are the bytes of a group of so many. */
const GROUP_BYTES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4];

export function decimalBytes(precision: number, scale: number): number {
  const bytes = (digits: number): number => 4 * Math.floor(digits / 9) + (GROUP_BYTES[digits % 9] as number);
  return bytes(precision - scale) + bytes(scale);
}

/** Needs room for `precision + 3` bytes. */
export function putDecimal(
  out: Buffer,
  at: number,
  from: Buffer,
  start: number,
  precision: number,
  scale: number,
): number {
  // The first bit is set unless the number is negative, and then all the others are inverted.
  const inverted = (from[start] as number) < 128 ? -1 : 0;
  if (inverted) out[at++] = MINUS;
  const first = at;
  let next = start;
  for (let left = precision; left > 0; ) {
    const whole = left > scale;
    const digits = whole ? (left - scale) % 9 || 9 : Math.min(left, 9);
    const width = GROUP_BYTES[digits] as number;
    const flipped = (inverted >>> (32 - 8 * width)) ^ (next === start ? 1 << (8 * width - 1) : 0);
    const group = (bigEndian(from, next, width) ^ flipped) >>> 0;
    if (group >= (POWERS_OF_TEN[digits] as number)) throw malformed();
    if (left === scale) {
      if (at === first) out[at++] = ZERO;
      out[at++] = POINT;
    }
    if (at > first) at = putDigits(out, at, group, digits);
    else if (group > 0) at = putUnsigned(out, at, group);
    next += width;
    left -= digits;
  }
  if (at === first) out[at++] = ZERO;
  return at;
}

/** The server writes an exponent only where that spares more zeros than these. */
const MOST_PLACES = 15;

function spelt(magnitude: number): string {
  const [mantissa = "", power] = magnitude.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const point = Number(power) + 1;
  if (point <= -MOST_PLACES || (point > MOST_PLACES && digits.length <= point)) return `${mantissa}e${point - 1}`;
  if (point <= 0) return `0.${"0".repeat(-point)}${digits}`;
  return point < digits.length ? `${digits.slice(0, point)}.${digits.slice(point)}` : digits.padEnd(point, "0");
}

export function putDouble(out: Buffer, at: number, value: number): number {
  if (!Number.isFinite(value)) throw malformed();
  if (value < 0 || Object.is(value, -0)) out[at++] = MINUS;
  const magnitude = Math.abs(value);
  const millionths = Math.round(magnitude * 1e6);
  // No two numbers of fifteen digits name the same double, so one that names it is the shortest.
  if (magnitude < BILLION && millionths / 1e6 === magnitude) {
    const fraction = millionths % 1e6;
    at = putUnsigned(out, at, (millionths - fraction) / 1e6);
    if (fraction === 0) return at;
    out[at] = POINT;
    at = putDigits(out, at + 1, fraction, 6);
    while (out[at - 1] === ZERO) at--;
    return at;
  }
  const plain = magnitude >= 1e-6 && magnitude < 1e15;
  return at + out.write(plain ? String(magnitude) : spelt(magnitude), at, "latin1");
}
