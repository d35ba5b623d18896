import { type Column, holdsBytes, type RowBatch } from "@driftless/engine";
import { type DirtyReason, type Words, words } from "@driftless/spec";
import { exactNumberArguments, InexactNumber } from "./json-literal.ts";
import { HEADROOM } from "./wire.ts";

const [QUOTE, BACKSLASH, COMMA, OPEN, CLOSE, MINUS, POINT, ZERO, NINE] = [..."'\\,()-.09"].map((it) =>
  it.charCodeAt(0),
) as [number, number, number, number, number, number, number, number, number];

type Style = "number" | "text" | "bytes" | "bits" | "json";

function styleOf({ type }: Column): Style {
  if (type.kind === "integer" || type.kind === "decimal" || type.kind === "year") return "number";
  if (type.kind === "bit") return "bits";
  if (type.kind === "json") return "json";
  return holdsBytes(type) ? "bytes" : "text";
}

function isPlainNumber(data: Buffer, start: number, end: number): boolean {
  for (let at = data[start] === MINUS ? start + 1 : start; at < end; at++) {
    const byte = data[at] as number;
    if (byte > NINE || (byte < ZERO && byte !== POINT)) return false;
  }
  return end > start;
}

function copyQuoted(data: Buffer, start: number, end: number, out: Buffer, from: number): number {
  let at = from;
  out[at++] = QUOTE;
  for (let index = start; index < end; index++) {
    const byte = data[index] as number;
    if (byte === QUOTE || byte === BACKSLASH) out[at++] = BACKSLASH;
    out[at++] = byte;
  }
  out[at++] = QUOTE;
  return at;
}

/** A value that MySQL would change, found while encoding it. */
export class Unwritable extends Error {
  readonly column: string;
  readonly reason: DirtyReason;
  readonly zh: string;

  constructor(column: string, reason: DirtyReason, { en, zh }: Words) {
    super(en);
    this.zh = zh;
    this.reason = reason;
    this.column = column;
  }
}

function jsonRepairs(data: Buffer, start: number, end: number, column: Column): string | undefined {
  try {
    return exactNumberArguments(data.toString("utf8", start, end));
  } catch (error) {
    if (error instanceof RangeError)
      throw new Unwritable(column.name, "not-convertible", words("The JSON is nested too deeply", "JSON 嵌套过深"));
    if (!(error instanceof InexactNumber)) throw error;
    throw new Unwritable(
      column.name,
      "out-of-range",
      words(`MySQL's JSON would round the number ${error.message}`, `MySQL 的 JSON 会舍入数字 ${error.message}`),
    );
  }
}

/** The most that a cell needs besides its own bytes. */
const CELL_OVERHEAD = 32;

/** A session's statements are built in one buffer: large ones left to the collector would pile up faster than it frees them. */
export interface Scratch {
  buffer: Buffer;
}

/**
 * Builds `head (…),(…) tail` after the wire's headroom, from the batch's cells at `places`. The bytes go in as
 * they are, with only quotes and backslashes escaped, so the session's sql_mode must honour backslashes.
 */
export function encodeTuples(
  scratch: Scratch,
  head: string,
  batch: RowBatch,
  columns: readonly Column[],
  places: readonly number[],
  tail: string,
): Buffer {
  const { data, offsets, nulls, rows } = batch;
  const styles = columns.map(styleOf);
  const tailBytes = Buffer.byteLength(tail);
  let out = scratch.buffer;
  let at = 0;
  const reserve = (bytes: number): void => {
    // Pages of a large buffer that are never written cost no memory.
    scratch.buffer = Buffer.allocUnsafeSlow(2 * (at + bytes));
    out.copy(scratch.buffer, 0, 0, at);
    out = scratch.buffer;
  };
  if (HEADROOM + Buffer.byteLength(head) > out.length) reserve(HEADROOM + Buffer.byteLength(head));
  at = HEADROOM + out.write(head, HEADROOM);
  for (let row = 0; row < rows; row++) {
    for (let index = 0; index < places.length; index++) {
      const place = places[index] as number;
      const cell = row * columns.length + place;
      const start = offsets[2 * cell] as number;
      const end = offsets[2 * cell + 1] as number;
      const style = styles[place];
      const repairs =
        style === "json" && !nulls[cell] ? jsonRepairs(data, start, end, columns[place] as Column) : undefined;
      const most = 2 * (end - start) + CELL_OVERHEAD + tailBytes + (repairs?.length ?? 0);
      if (at + most > out.length) reserve(most);
      if (index > 0 || row > 0) out[at++] = COMMA;
      if (index === 0) out[at++] = OPEN;
      if (nulls[cell]) at += out.write("NULL", at, "latin1");
      else if (style === "number" && isPlainNumber(data, start, end)) {
        for (let from = start; from < end; from++) out[at++] = data[from] as number;
      } else {
        if (style === "bytes") at += out.write("_binary", at, "latin1");
        else if (style === "bits") at += out.write("b", at, "latin1");
        else if (repairs) at += out.write("JSON_SET(", at, "latin1");
        at = copyQuoted(data, start, end, out, at);
        if (repairs) at += out.write(`, ${repairs})`, at, "latin1");
      }
    }
    out[at++] = CLOSE;
  }
  return out.subarray(0, at + out.write(tail, at));
}
