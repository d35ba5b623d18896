import type { Column } from "@driftless/engine";
import type { Charset } from "./charsets.ts";
import { type CellReader, prefixedEnd } from "./cursor.ts";
import { decimalBytes } from "./digits.ts";
import { jsonText } from "./json-text.ts";
import { compressed, PRINTED_TYPES } from "./mariadb.ts";
import { bitReader, decimalReader, floatReader, integerReader, readYear } from "./numbers.ts";
import { oldDatetimeReader, oldTimeReader, oldTimestampReader } from "./old-temporal.ts";
import {
  copyingReader,
  enumReader,
  prefixedReader,
  setReader,
  type Transcriber,
  verbatim,
  zeroPadded,
} from "./strings.ts";
import { LOBS, type LoggedColumn, Type } from "./table-map.ts";
import { datetimeReader, fractionBytes, readDate, timeReader, timestampReader } from "./temporal.ts";

const INTEGER_BYTES: Record<number, number> = {
  [Type.tiny]: 1,
  [Type.short]: 2,
  [Type.int24]: 3,
  [Type.long]: 4,
  [Type.longlong]: 8,
};
const LOB_PREFIXES: Record<string, number> = { tiny: 1, "": 2, medium: 3, long: 4 };
const TEMPORAL = {
  datetime: { type: Type.datetime, reader: datetimeReader, oldType: Type.oldDatetime, oldReader: oldDatetimeReader },
  instant: { type: Type.timestamp, reader: timestampReader, oldType: Type.oldTimestamp, oldReader: oldTimestampReader },
  duration: { type: Type.time, reader: timeReader, oldType: Type.oldTime, oldReader: oldTimeReader },
};

/** The bytes of the length before each value, or 0 for a type of a fixed width. */
function prefixOf({ type, size }: LoggedColumn): number {
  if (LOBS.includes(type) || type === Type.typedArray) return size;
  if (type !== Type.char && type !== Type.varchar && type !== Type.compressedVarchar) return 0;
  return size > 255 ? 2 : 1;
}

function suitsString({ declared }: Column, { type, size }: LoggedColumn, bytes: number, padded = false): boolean {
  const lob = /^(tiny|medium|long|)(?:text|blob)/.exec(declared)?.[1];
  if (lob !== undefined) return (type === Type.blob || type === Type.compressedBlob) && size === LOB_PREFIXES[lob];
  if (declared.startsWith("vector")) return type === Type.vector;
  if (padded) return type === Type.char && size === bytes;
  return type === Type.compressedVarchar ? size === bytes + 1 : type === Type.varchar && size === bytes;
}

/** Undefined if the server would not log such a column in that way. `charset` is that of a text column. */
export function cellReader(column: Column, logged: LoggedColumn, charset?: Charset): CellReader | undefined {
  const { type } = column;
  const { size } = logged;
  const when = (suits: boolean, reader: CellReader): CellReader | undefined => (suits ? reader : undefined);
  const isCompressed = logged.type === Type.compressedBlob || logged.type === Type.compressedVarchar;
  const string = (transcribe: Transcriber): CellReader =>
    transcribe === verbatim && !isCompressed
      ? copyingReader(prefixOf(logged))
      : prefixedReader(prefixOf(logged), isCompressed ? compressed(transcribe) : transcribe);
  switch (type.kind) {
    case "integer":
      return when(INTEGER_BYTES[logged.type] === type.bits / 8, integerReader(type.bits / 8, !type.unsigned));
    case "decimal":
      return when(
        logged.type === Type.decimal && size === type.precision && logged.scale === (type.scale ?? 0),
        decimalReader(size, logged.scale),
      );
    case "float":
      return when(logged.type === (type.bits === 32 ? Type.float : Type.double), floatReader(type.bits / 8));
    case "year":
      return when(logged.type === Type.year, readYear);
    case "bit":
      return when(logged.type === Type.bit && size === type.length, bitReader(size));
    case "date":
      return when(logged.type === Type.date, readDate);
    case "datetime":
    case "instant":
    case "duration": {
      const formats = TEMPORAL[type.kind];
      if (logged.type === formats.oldType) return formats.oldReader(type.precision);
      return when(logged.type === formats.type && size === type.precision, formats.reader(size));
    }
    case "enum":
    case "set": {
      const labels = type.labels.map((label) => Buffer.from(label));
      const bytes = (labels.length + 7) >> 3;
      return type.kind === "enum"
        ? when(logged.type === Type.enum && size === (labels.length > 255 ? 2 : 1), enumReader(size, labels))
        : when(logged.type === Type.set && size === (bytes > 4 ? 8 : bytes), setReader(size, labels));
    }
    case "text":
      return (
        charset &&
        when(
          suitsString(column, logged, (type.length ?? 0) * charset.maxBytes, type.padded),
          string(charset.transcribe),
        )
      );
    case "binary":
      return when(
        suitsString(column, logged, type.length ?? 0, type.padded),
        string(type.padded ? zeroPadded(size) : verbatim),
      );
    case "geometry":
      return when(logged.type === Type.geometry, string(verbatim));
    case "json":
      return when(logged.type === Type.json, string(jsonText));
    default: {
      const printed = PRINTED_TYPES.get(type.kind === "other" ? type.name : type.kind);
      return printed && when(logged.type === Type.char && size === printed.length, string(printed.transcribe));
    }
  }
}

function fixedWidth({ type, size, scale }: LoggedColumn): number | undefined {
  switch (type) {
    case Type.float:
    case Type.double:
    case Type.enum:
    case Type.set:
      return size;
    case Type.null:
      return 0;
    case Type.year:
      return 1;
    case Type.date:
      return 3;
    case Type.bit:
      return (size + 7) >> 3;
    case Type.decimal:
      return scale <= size ? decimalBytes(size, scale) : undefined;
    case Type.time:
      return 3 + fractionBytes(size);
    case Type.timestamp:
      return 4 + fractionBytes(size);
    case Type.datetime:
      return 5 + fractionBytes(size);
    default:
      return INTEGER_BYTES[type];
  }
}

/** Steps over a hidden column's value, and adds no cell. */
export function cellSkipper(logged: LoggedColumn): CellReader | undefined {
  const prefix = prefixOf(logged);
  if (prefix > 0) return (from, at) => prefixedEnd(from, at, prefix);
  const width = fixedWidth(logged);
  return width === undefined ? undefined : (_, at) => at + width;
}
