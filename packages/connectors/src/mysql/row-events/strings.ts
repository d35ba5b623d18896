import type { ChangeBuilder } from "@driftless/engine";
import { bitAt, type CellReader, littleEndian, malformed, prefixedEnd } from "./cursor.ts";

/** Adds the stored bytes from `start` up to `end` as one cell. */
export type Transcriber = (from: Buffer, start: number, end: number, into: ChangeBuilder) => void;

/** Up to here a loop costs less than a call into the runtime. */
const SHORT_BYTES = 64;
const WORDWISE_BYTES = 256;
const COMMA = 0x2c;

export function putBytes(out: Buffer, at: number, from: Buffer, start: number, end: number): number {
  if (end - start > SHORT_BYTES) out.set(new Uint8Array(from.buffer, from.byteOffset + start, end - start), at);
  else for (let next = start, place = at; next < end; ) out[place++] = from[next++] as number;
  return at + end - start;
}

export const verbatim: Transcriber = (from, start, end, into) => {
  into.value(putBytes(into.room(end - start), into.used, from, start, end));
};

/** Views of the last event and the last builder. They move four bytes at a time, and cost too much to make for each value. */
const NO_BYTES: Buffer = Buffer.alloc(0);
const NO_VIEW = viewOf(NO_BYTES);
let [source, target] = [NO_BYTES, NO_BYTES];
let [sourceView, targetView] = [NO_VIEW, NO_VIEW];

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

/** So that a large event or batch is not kept alive from here. */
export function releaseViews(): void {
  source = target = NO_BYTES;
  sourceView = targetView = NO_VIEW;
}

/** As `prefixedReader` with `verbatim`, which is most of the bytes of most logs. */
export function copyingReader(prefix: number): CellReader {
  return (from, at, into) => {
    const end = prefixedEnd(from, at, prefix);
    let next = at + prefix;
    const out = into.room(end - next);
    let place = into.used;
    if (end - next <= WORDWISE_BYTES) {
      if (from !== source) [source, sourceView] = [from, viewOf(from)];
      if (out !== target) [target, targetView] = [out, viewOf(out)];
      const read = sourceView;
      const written = targetView;
      for (; next + 4 <= end; next += 4, place += 4) written.setInt32(place, read.getInt32(next, true), true);
    }
    into.value(putBytes(out, place, from, next, end));
    return end;
  };
}

/** The log drops the zeros that end a BINARY. */
export function zeroPadded(length: number): Transcriber {
  return (from, start, end, into) => {
    if (end - start > length) throw malformed();
    const out = into.room(length);
    const full = into.used + length;
    for (let at = putBytes(out, into.used, from, start, end); at < full; at++) out[at] = 0;
    into.value(full);
  };
}

export function prefixedReader(prefix: number, transcribe: Transcriber): CellReader {
  return (from, at, into) => {
    const end = prefixedEnd(from, at, prefix);
    transcribe(from, at + prefix, end, into);
    return end;
  };
}

export function enumReader(width: number, labels: readonly Buffer[]): CellReader {
  // Position 0 is what a lenient server stores for a value that is no label.
  const byPosition = [Buffer.alloc(0), ...labels];
  return (from, at, into) => {
    const label = byPosition[littleEndian(from, at, width)];
    if (!label) throw new UnknownLabel();
    verbatim(label, 0, label.length, into);
    return at + width;
  };
}

export function setReader(width: number, labels: readonly Buffer[]): CellReader {
  const longest = labels.reduce((total, label) => total + label.length + 1, 0);
  return (from, at, into) => {
    const out = into.room(longest);
    let end = into.used;
    for (let bit = 0; bit < 8 * width; bit++) {
      if (!bitAt(from, at, bit)) continue;
      const label = labels[bit];
      if (!label) throw new UnknownLabel();
      if (end > into.used) out[end++] = COMMA;
      end = putBytes(out, end, label, 0, label.length);
    }
    into.value(end);
    return at + width;
  };
}

/** A table map does not count labels, so only a value can show that the definition has too few. */
export class UnknownLabel extends Error {}
