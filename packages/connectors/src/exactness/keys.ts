import type { JobSettings, TestDatabase } from "@driftless/testkit";
import { expect } from "vitest";
import { labels } from "./cases.ts";
import { jobs } from "./judge.ts";

export interface KeyCase {
  /** Of the columns `a`, `b` and so on. */
  types: readonly string[];
  /** SQL, a whole key each. */
  keys: readonly string[];
  /** Left out: the columns in their order. */
  index?: string;
  /** The other engine cannot hold some of the keys. */
  ownEngineOnly?: boolean;
}

function key(type: string, ...keys: string[]): KeyCase {
  return { types: [type], keys };
}

function own(type: string, ...keys: string[]): KeyCase {
  return { ...key(type, ...keys), ownEngineOnly: true };
}

const WORDS = ["'a1'", "'B2'", "'ç3'", "'D4'", "''", "'a1\t'", "'_''z'"];
const BIGINTS = ["-9223372036854775808", "9007199254740992", "9007199254740993", "9223372036854775807"];
const DECIMALS = ["-1.5", `1.${"0".repeat(29)}1`, `1.${"0".repeat(29)}2`, `1.${"0".repeat(29)}3`];
const DOUBLES = ["-1e300", "5e-324", "0.3", "0.30000000000000004", "1e23"];
const INSTANTS = [
  "'2025-11-02 05:30:00.5'",
  "'2025-11-02 06:15:00'",
  "'2025-11-02 06:30:00.5'",
  "'2025-11-02 07:00:00'",
];
const UUIDS = ["ffffffff-0000-1000-8000", "00000000-ffff-1000-8000", "11111111-0000-4fff-8000"].map(
  (start, at) => `'${start}-00000000000${at}'`,
);
const PAIRS = ["1, 5", "2, 5", "3, 5", "4, 5", "1, 6"];

export const INSTANT_KEY: KeyCase = key("timestamp(1)", ...INSTANTS);

export const MYSQL_KEYS: readonly KeyCase[] = [
  key("bigint", ...BIGINTS),
  key("bigint unsigned", "0", "9223372036854775808", "18446744073709551614", "18446744073709551615"),
  key("decimal(65,30)", ...DECIMALS),
  key("float", "-0.1", "0.7654321", "16777214", "16777215"),
  key("float(7,3)", "-0.1", "0.001", "0.002", "1234.567"),
  key("double", ...DOUBLES),
  key("char(8) COLLATE utf8mb4_general_ci", ...WORDS),
  key("varchar(8) CHARACTER SET latin1 COLLATE latin1_german2_ci", "'ä'", "'ad'", "'af'", "'€'"),
  key("varchar(8) CHARACTER SET gbk", "'中'", "'啊'", "'座'", "'a'"),
  key("varchar(8) CHARACTER SET utf16", "'a'", "'B'", "'中'"),
  key("binary(4)", "x'AB'", "x'AB20'", "x'CD'", "x'00'"),
  key("varbinary(4)", "''", "x'00'", "x'0000'", "x'FF27'"),
  key("bit(64)", "0", "0x7FFFFFFFFFFFFFFF", "0x8000000000000000", "0xFFFFFFFFFFFFFFFE", "0xFFFFFFFFFFFFFFFF"),
  key("year", "0", "1901", "2000", "2155"),
  own("date", "'0000-00-00'", "'2021-00-00'", "'2021-02-31'", "'2021-03-01'"),
  key("datetime(6)", "'2025-03-09 02:30:00'", "'2025-03-09 02:30:00.000001'", "'2025-03-09 03:30:00'"),
  INSTANT_KEY,
  own("timestamp", "0", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'"),
  key("time(6)", "'-838:59:59'", "'-00:00:00.5'", "'99:00:00'", "'100:00:00'", "'838:59:59'"),
  key("enum('3','2','1','z','a')", "'3'", "'2'", "'1'", "'z'", "'a'", "'nope'"),
  key(`set(${labels(64)})`, "''", "'m2'", "'m10'", "'m63'", "'m0,m63'"),
  { types: ["int", "int"], keys: PAIRS, index: "b, a" },
  { types: ["int", "int"], keys: PAIRS, index: "b DESC, a" },
  { types: ["text"], keys: ["'abc1'", "'ABD2'", "'ab'", "'b'"], index: "a(3)" },
  {
    types: ["enum('small','medium','large')", "bit(3)"],
    keys: ["'small', 1", "'small', 6", "'medium', 2", "'large', 0"],
  },
  {
    types: ["time(2)", "datetime(2)", "float", "year", "bit(64)", "decimal(4,2)"],
    keys: ["0, 1.5", "1, 1.5", "0xFFFFFFFFFFFFFFFF, 1.5"].map((it) => `'-1:00:00.5', '2025-01-01', 0.1, 0, ${it}`),
  },
];

export const ONLY_MYSQL_KEYS: readonly KeyCase[] = [
  key("varchar(8) COLLATE utf8mb4_0900_ai_ci", ...WORDS, "'a1 '", "'🚀'"),
];

export const ONLY_MARIADB_KEYS: readonly KeyCase[] = [
  key("uuid", ...UUIDS),
  key("inet6", "'::2'", "'::10'", "'2001:db8::1'"),
];

export const POSTGRES_KEYS: readonly KeyCase[] = [
  key("bigint", ...BIGINTS),
  key("numeric", ...DECIMALS),
  own("numeric", "'-Infinity'", "1", "'Infinity'", "'NaN'"),
  key("real", "-0.1", "0.7654321", "16777214", "16777215"),
  key("double precision", ...DOUBLES),
  key("text", ...WORDS, "'A1'", "'a1 '", "'\\'"),
  key('text COLLATE "und-x-icu"', ...WORDS),
  key("char(4)", ...WORDS),
  key("bytea", "''", "'\\x00'", "'\\x0000'", "'\\xff27'"),
  key("boolean", "true", "false"),
  key("uuid", ...UUIDS),
  key("bit(3)", "'001'", "'100'", "'111'"),
  own("date", "'-infinity'", "'0044-03-15 BC'", "'0044-03-15'", "'infinity'"),
  key("timestamptz", ...INSTANTS),
  key("time", "'00:00:00'", "'09:00:00.5'", "'24:00:00'"),
  key("interval", "'-1 day'", "'25:00:00'", "'1 mon -1 day'", "'1 year'"),
  key("mood", "'sad'", "''", "'2'", "'OK'"),
  key("feeling", "'sad'", "''", "'OK'"),
  key("pair", "'(2,a)'", "'(10,a)'", "'(10,)'"),
  key("integer[]", "'{}'", "'{2}'", "'{10,NULL}'"),
  key("jsonb", "'1.10'", `'{"a": 1}'`, "'null'"),
  { types: ["int", "int"], keys: PAIRS, index: "b, a" },
  {
    types: ["time", "timestamp", "real", "bit(3)", "numeric", "boolean"],
    keys: ["1.5, true", "1.5, false", "2, true"].map(
      (it) => `'01:00:00.5', '2025-01-01 00:00:00.5', 0.1, '001', ${it}`,
    ),
  },
];

/** Makes a table for each case, in which `n` numbers the rows. */
export async function fillKeys(source: TestDatabase, cases: readonly KeyCase[]): Promise<void> {
  for (const [at, { types, keys, index }] of cases.entries()) {
    const names = types.map((_, place) => "abcdef"[place]);
    const columns = types.map((type, place) => `${names[place]} ${type} NOT NULL`);
    await source.query(`CREATE TABLE k${at} (${columns}, n int, PRIMARY KEY (${index ?? names}));
      INSERT INTO k${at} VALUES ${keys.map((it, n) => `(${it}, ${n})`)}`);
  }
}

/** With a chunk for each row, every key is a bound. */
export async function expectEachRowOnce(
  source: TestDatabase,
  target: TestDatabase,
  cases: readonly KeyCase[],
  { where, write, chunkRows = 1 }: { where?: string; write?: JobSettings["write"]; chunkRows?: number } = {},
): Promise<void> {
  const sameEngine = new URL(source.url).protocol === new URL(target.url).protocol;
  const chosen = cases.map((it, at) => ({ ...it, from: `k${at}` })).filter((it) => sameEngine || !it.ownEngineOnly);
  const job = { tables: chosen.map(({ from }) => ({ from, where })), speed: { chunkRows, channels: 2 }, write };
  const result = await jobs.copy(source, target, { ...job, verify: write ? "rows" : "totals" });
  const found = [];
  for (const { from, types } of chosen) {
    const { chunksDone, rowsRead } = result.tables.find(({ table }) => table === from) ?? {};
    const rows = await target.query(`SELECT n FROM ${from} ORDER BY n`);
    found.push({ types, chunksDone, rowsRead, rows: rows.map(({ n }) => Number(n)) });
  }
  expect(found).toEqual(
    chosen.map(({ types, keys }) => ({
      types,
      chunksDone: Math.ceil(keys.length / chunkRows),
      rowsRead: keys.length,
      rows: keys.map((_, n) => n),
    })),
  );
  expect(result.verification?.verdict).toBe("match");
  if (!write) return;
  // A verification must pair each row with its own, and a repair find it, under every kind of key.
  for (const { from } of chosen) await target.query(`UPDATE ${from} SET n = -1`);
  const mended = await jobs.verify(source, target, { ...job, kind: "batch" }, { repair: { deleteExtra: true } });
  const rows = chosen.reduce((sum, { keys }) => sum + keys.length, 0);
  expect(mended.tables.filter(({ verdict }) => verdict !== "match")).toEqual([]);
  expect(mended.repair).toMatchObject({ updated: rows, inserted: 0, deleted: 0, failures: [] });
}
