import { type CellReader, malformed } from "./cursor.ts";
import { decimalBytes, NUMBER_BYTES, putDecimal, putDouble, putInteger, putUnsigned, ZERO } from "./digits.ts";

export function integerReader(width: number, signed: boolean): CellReader {
  return (from, at, into) => {
    into.value(putInteger(into.room(NUMBER_BYTES), into.used, from, at, width, signed));
    return at + width;
  };
}

export function decimalReader(precision: number, scale: number): CellReader {
  const width = decimalBytes(precision, scale);
  return (from, at, into) => {
    into.value(putDecimal(into.room(precision + 3), into.used, from, at, precision, scale));
    return at + width;
  };
}

export function floatReader(width: number): CellReader {
  return (from, at, into) => {
    if (at + width > from.length) throw malformed();
    const value = width === 4 ? from.readFloatLE(at) : from.readDoubleLE(at);
    into.value(putDouble(into.room(NUMBER_BYTES), into.used, value));
    return at + width;
  };
}

export const readYear: CellReader = (from, at, into) => {
  const stored = from[at] as number;
  into.value(putUnsigned(into.room(4), into.used, stored ? 1900 + stored : 0));
  return at + 1;
};

export function bitReader(length: number): CellReader {
  const width = (length + 7) >> 3;
  return (from, at, into) => {
    const out = into.room(length);
    let end = into.used;
    for (let bit = 8 * width - length; bit < 8 * width; bit++) {
      out[end++] = ZERO + (((from[at + (bit >> 3)] as number) >> (7 - (bit & 7))) & 1);
    }
    into.value(end);
    return at + width;
  };
}
