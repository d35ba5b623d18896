/** For each type, SQL expressions of its values. */
import fc, { type Arbitrary } from "fast-check";
import { labels } from "../cases.ts";

export type Columns = Record<string, Arbitrary<string>>;

const FINITE = { noNaN: true, noDefaultInfinity: true };
const PRECISIONS = [0, 1, 2, 3, 4, 5, 6];

export function hex(bytes: string | readonly number[]): string {
  return `x'${Buffer.from(bytes as string).toString("hex")}'`;
}

export function sample<Value>(values: Arbitrary<Value>, count: number): Value[] {
  return fc.sample(values, { seed: 20_261_225, numRuns: count });
}

/** Of every length, where an even draw would give only long ones. */
function integer(min: bigint, max: bigint): Arbitrary<string> {
  const scaled = fc.tuple(fc.bigInt(min, max), fc.nat(max.toString(2).length)).map(([it, by]) => it >> BigInt(by));
  return fc.oneof(scaled, scaled, fc.constantFrom(min, max, 0n)).map(String);
}

function decimal(precision: number, scale: number): Arbitrary<string> {
  const digits = fc.array(fc.constantFrom(..."0000123456789"), { minLength: 1, maxLength: precision, size: "max" });
  return fc.tuple(fc.constantFrom("", "-"), digits).map(([sign, all]) => {
    const padded = all.join("").padStart(scale + 1, "0");
    return sign + (scale ? `${padded.slice(0, -scale)}.${padded.slice(-scale)}` : padded);
  });
}

const double: Arbitrary<string> = fc.oneof(
  fc.double(FINITE).map((it) => it.toExponential()),
  fc.tuple(decimal(17, 16), fc.integer({ min: -20, max: 24 })).map(([digits, power]) => `${digits}e${power}`),
  fc.tuple(decimal(3, 0), fc.integer({ min: -20, max: 24 })).map(([digits, power]) => `${digits}e${power}`),
  decimal(15, 6).map((it) => `${it}e0`),
);

const pair = (max: number): Arbitrary<string> => fc.nat(max).map((it) => String(it).padStart(2, "0"));
const micros = fc.oneof(fc.nat(999_999), fc.nat(99)).map((it) => String(it).padStart(6, "0"));
const date = fc.tuple(pair(99), pair(99), pair(12), pair(31)).map(([c, y, m, d]) => `${c}${y}-${m}-${d}`);
const clock = (hours: number): Arbitrary<string> =>
  fc.tuple(pair(hours), pair(59), pair(59), micros).map(([h, m, s, f]) => `${h}:${m}:${s}.${f}`);
const datetime = fc.tuple(date, clock(22)).map((parts) => `'${parts.join(" ")}'`);
const time = fc
  .tuple(
    fc.constantFrom("", "-"),
    fc.oneof(
      clock(837),
      micros.map((it) => `00:00:00.${it}`),
    ),
  )
  .map((parts) => `'${parts.join("")}'`);
const instant = fc.tuple(fc.noBias(fc.nat(2 ** 31 - 2)), micros).map(([s, f]) => `FROM_UNIXTIME(${s}.${f})`);

const bytes = (maxLength: number): Arbitrary<string> =>
  fc.array(fc.oneof(fc.nat(255), fc.constantFrom(0, 0x20)), { maxLength, size: "max" }).map(hex);
const character = fc.oneof(
  fc.string({ unit: "binary", maxLength: 1 }),
  fc.constantFrom(...'"\\/ \0\b\t\n\f\r\x1f\x7fa.é'),
);
const text = (maxLength: number): Arbitrary<string> =>
  fc.string({ unit: character, maxLength, size: "max" }).map((it) => `_utf8mb4 ${hex(it)}`);

function integers(name: string, bits: bigint): Columns {
  return {
    [name]: integer(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n),
    [`${name} unsigned`]: integer(0n, 2n ** bits - 1n),
    [`${name} zerofill`]: integer(0n, 2n ** bits - 1n),
  };
}

function each<Item>(items: readonly Item[], columns: (item: Item) => Columns): Columns {
  return Object.assign({}, ...items.map(columns));
}

export const NUMBERS: Columns = {
  year: fc.integer({ min: 1900, max: 2155 }).map(String),
  ...integers("tinyint", 8n),
  ...integers("smallint", 16n),
  ...integers("mediumint", 24n),
  ...each([1, 7, 8, 9, 33, 64], (bits) => ({ [`bit(${bits})`]: integer(0n, 2n ** BigInt(bits) - 1n) })),
  ...integers("int", 32n),
  ...each([1, 2, 5, 8, 9, 10, 18, 19, 30, 65], (precision) =>
    each(
      [0, 1, 4, 9, 16, 30].filter((scale) => scale <= precision),
      (scale) => ({
        [`decimal(${precision},${scale})`]: decimal(precision, scale),
      }),
    ),
  ),
  "decimal(12,3) zerofill": decimal(12, 3),
  float: fc.float(FINITE).map((it) => it.toExponential()),
  "float zerofill": decimal(7, 3),
  "float(9,3)": decimal(8, 3),
  double,
  "double zerofill": double,
  "double(16,4)": decimal(15, 4),
  ...integers("bigint", 64n),
};

export const TIMES: Columns = {
  date: date.map((it) => `'${it}'`),
  ...each(PRECISIONS, (precision) => ({
    [`datetime(${precision})`]: fc.oneof(datetime, datetime, fc.constant("0")),
    [`timestamp(${precision})`]: fc.oneof(instant, instant, fc.constant("0")),
    [`time(${precision})`]: time,
  })),
};

export const STRINGS: Columns = {
  point: fc.tuple(double, double).map((both) => `POINT(${both})`),
  ...each(["utf8mb4", "utf8mb3", "utf16", "utf16le", "utf32", "ucs2", "latin1", "gbk"], (charset) =>
    each(["char(5)", "char(100)", "varchar(63)", "varchar(256)", "text"], (type) => ({
      [`${type} CHARACTER SET ${charset}`]: text(12),
    })),
  ),
  "char(255)": text(255),
  "binary(0)": bytes(0),
  "binary(6)": bytes(6),
  "binary(255)": bytes(255),
  "varbinary(255)": bytes(255),
  "varbinary(256)": bytes(256),
  ...each(["tiny", "", "medium", "long"], (size) => ({ [`${size}blob`]: bytes(200) })),
  ...each([1, 255, 256], (count) => ({ [`enum(${labels(count)})`]: fc.nat(count).map(String) })),
  ...each([1, 8, 9, 24, 32, 33, 64], (count) => ({ [`set(${labels(count)})`]: integer(0n, 2n ** BigInt(count) - 1n) })),
  "set('','a','b')": integer(0n, 7n),
  "enum('é','€') CHARACTER SET latin1": integer(0n, 2n),
  "enum('中','é') CHARACTER SET utf16": integer(0n, 2n),
  "set('é','中','b') COLLATE utf8mb4_bin": integer(0n, 7n),
  "enum('a','b') CHARACTER SET binary": integer(0n, 2n),
};

const scalar = fc.oneof(
  fc.constantFrom("NULL", "TRUE", "FALSE", "-0e0", "b'101'", "POINT(1, 2)", "CAST(2024 AS YEAR)"),
  integer(-(2n ** 63n), 2n ** 64n - 1n),
  integer(0n, 2n ** 33n).map((it) => `CAST(${it} AS UNSIGNED)`),
  double,
  decimal(40, 12),
  decimal(4, 2),
  text(10),
  bytes(130),
  bytes(4).map((it) => `CAST(${it} AS BINARY)`),
  date.map((it) => `CAST('${it}' AS DATE)`),
  datetime.map((it) => `CAST(${it} AS DATETIME(6))`),
  time.map((it) => `CAST(${it} AS TIME(6))`),
);

function json(depth: number): Arbitrary<string> {
  const inner = depth === 0 ? scalar : fc.oneof(scalar, json(depth - 1));
  return fc.oneof(
    fc.array(inner, { maxLength: 4 }).map((items) => `JSON_ARRAY(${items})`),
    fc.array(fc.tuple(text(4), inner), { maxLength: 4 }).map((members) => `JSON_OBJECT(${members})`),
  );
}

export const DOCUMENTS: Columns = {
  json: json(2),
  "json COMMENT 'a scalar'": scalar.map((it) => `JSON_EXTRACT(JSON_ARRAY(${it}), '$[0]')`),
  "json COMMENT 'above 64 KB'": fc.oneof(
    { weight: 9, arbitrary: fc.constant("NULL") },
    fc.array(scalar).map((items) => `JSON_OBJECT('a', JSON_ARRAY(${[...items, "REPEAT('x', 66000)"]}), 'b', -70000)`),
  ),
};

const group = fc.oneof(fc.constant(0), fc.constantFrom(0, 0xffff), fc.nat(0xffff));
const groups = (count: number): Arbitrary<string> =>
  fc.array(group, { minLength: count, maxLength: count }).map((all) => hex(all.flatMap((it) => [it >> 8, it & 255])));
const repeated = fc.tuple(text(5), fc.nat(50)).map((both) => `REPEAT(${both})`);

export const MARIADB_TYPES: Columns = {
  uuid: fc.oneof(
    groups(8),
    fc.uuid().map((it) => `'${it}'`),
  ),
  inet4: groups(2),
  inet6: fc.oneof(
    groups(8),
    groups(3).map((it) => it.replace("'", `'${"0".repeat(20)}`)),
  ),
  "varchar(255) COMPRESSED CHARACTER SET latin1": repeated,
  "varchar(254) COMPRESSED CHARACTER SET latin1": repeated,
  "varchar(300) COMPRESSED": repeated,
  "varbinary(255) COMPRESSED": repeated,
  "text COMPRESSED CHARACTER SET utf16": repeated,
  "tinyblob COMPRESSED": repeated,
  "longblob COMPRESSED": repeated,
  "text COLLATE utf8mb4_uca1400_ai_ci": text(5),
};

export const JSON_SCALAR: Arbitrary<string> = scalar;
