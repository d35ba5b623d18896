import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { EventType } from "./events.ts";
import { EventParser } from "./parser.ts";
import { orderOf, reaches } from "./place.ts";

const GIB = 2 ** 30;
const [ROWS, FILE] = [30, "binlog.000007"];

function event(type, statedEnd, body = Buffer.alloc(77)) {
  const bytes = Buffer.concat([Buffer.alloc(19), body, Buffer.alloc(4)]);
  bytes[4] = type;
  bytes.writeUInt32LE(bytes.length, 9);
  bytes.writeUInt32LE(statedEnd % 2 ** 32, 13);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

/** The offsets that a dump from `offset` gives to events of 100 bytes with these ends in their headers. */
function offsetsOf(offset, statedEnds) {
  const parser = new EventParser({ file: FILE, offset });
  const parse = (bytes) => parser.parse(bytes, 0, bytes.length);
  const sentFrom = Buffer.alloc(8);
  sentFrom.writeUInt32LE(offset < 4 * GIB ? offset : 4);
  const rotate = event(EventType.rotate, 0, Buffer.concat([sentFrom, Buffer.from(FILE)])).subarray(0, -4);
  rotate.writeUInt32LE(rotate.length, 9);
  parse(rotate);
  parse(event(EventType.format, offset < 4 * GIB ? 0 : 104, Buffer.alloc(77, 1)));
  return statedEnds.map((end) => parse(event(ROWS, end))?.offset);
}

test("offsets go on past 4 GiB, where the header's wrap", () => {
  const ends = [-100, 0, 100].map((bytes) => 4 * GIB + bytes);
  expect(offsetsOf(4 * GIB - 200, ends)).toEqual(ends);
  expect(orderOf({ file: FILE, offset: ends[2] }) > orderOf({ file: FILE, offset: 999 })).toBe(true);
});

test("a start beyond 4 GiB is reached from the start of the file", () => {
  const ends = [1.5, 3, 4.5, 5].map((size) => size * GIB);
  expect(offsetsOf(4.5 * GIB, ends)).toEqual([undefined, undefined, undefined, 5 * GIB]);
});

test("events without an end in their header are counted by their sizes", () => {
  expect(offsetsOf(1000, [1100, 0, 0, 1400])).toEqual([1100, 1200, 1300, 1400]);
});

test("an event that lies before the last one is refused", () => {
  expect(() => offsetsOf(1000, [1100, 1100])).toThrow("wrong position");
});

test("a file's number orders it, also when it gains a digit", () => {
  const [earlier, later] = [
    { file: "binlog.999999", offset: 5000 },
    { file: "binlog.1000000", offset: 4 },
  ];
  expect(orderOf(earlier) < orderOf(later)).toBe(true);
  expect([earlier, later].map(reaches(orderOf(later)))).toEqual([false, true]);
});
