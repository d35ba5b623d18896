import { type Case, NOT_CONVERTIBLE, OUT_OF_RANGE, TOO_LONG } from "./cases.ts";

const ROUNDS: readonly Case[] = [
  ["bigint", "smallint", "32767", ["32768", OUT_OF_RANGE]],
  ["decimal(10,3)", "decimal(4,1)", ["1.500", "1.5"], ["1.55", OUT_OF_RANGE], ["1000", OUT_OF_RANGE]],
  ["decimal(10,3)", "int", ["12.000", "12"], ["12.5", OUT_OF_RANGE]],
  ["double precision", "bigint", ["1e18", "1000000000000000000"], ["0.5", OUT_OF_RANGE], ["1e19", OUT_OF_RANGE]],
  ["double precision", "decimal(10,8)", ["1e-7", "0.00000010"], ["1e-9", OUT_OF_RANGE]],
  ["double precision", "float4", "0.5", ["0.1", OUT_OF_RANGE], ["1e39", OUT_OF_RANGE], ["1e-50", OUT_OF_RANGE]],
  ["bigint", "float4", "1024", ["16777217", OUT_OF_RANGE], ["123456790", OUT_OF_RANGE]],
  ["bigint", "double precision", ["9007199254740993", OUT_OF_RANGE], ["1234567890123456800", OUT_OF_RANGE]],
  [
    "varchar(20)",
    "int",
    "'12'",
    ["'1e3'", "1000"],
    ["'012'", NOT_CONVERTIBLE],
    ["'12 '", NOT_CONVERTIBLE],
    ["'12abc'", NOT_CONVERTIBLE],
    ["''", NOT_CONVERTIBLE],
  ],
  ["varchar(20)", "bit(1)", "'1'", ["'-0'", "0"], ["'1e0'", "1"], ["'2'", OUT_OF_RANGE]],
  ["int", "varchar(3)", "123", ["1234", TOO_LONG]],
  ["text", "varchar(3)", "'🚀🚀🚀'", ["'abcd'", TOO_LONG], ["'abc '", TOO_LONG]],
  ["varchar(5)", "char(3)", "'ab'", ["'a '", NOT_CONVERTIBLE]],
  [
    "varchar(40)",
    "date",
    "'2025-01-31'",
    ["'2025-01-31 00:00:00'", "2025-01-31"],
    ["'2025-01-31 00:00:01'", OUT_OF_RANGE],
    ["'01/02/03'", NOT_CONVERTIBLE],
    ["'today'", NOT_CONVERTIBLE],
  ],
  ["time(6)", "time(0)", "'01:02:03'", ["'01:02:03.5'", OUT_OF_RANGE]],
  ["varchar(20)", "time(0)", "'01:02:03'", ["'1230'", NOT_CONVERTIBLE], ["'01:02:60'", NOT_CONVERTIBLE]],
];

const INTO_MYSQL: readonly Case[] = [
  ...ROUNDS,
  ["int", "tinyint unsigned", "255", ["-1", OUT_OF_RANGE]],
  ["int", "year", "1901", ["0", "0000"], ["25", OUT_OF_RANGE], ["2156", OUT_OF_RANGE]],
  ["varchar(9)", "year", ["'0'", "0000"], ["'0e0'", "0000"], ["'25'", OUT_OF_RANGE]],
  ["double precision", "double(6,2)", "1.25", "-0.09999999999999998", ["1.255", OUT_OF_RANGE], ["10000", OUT_OF_RANGE]],
  ["double precision", "double unsigned", ["-1", OUT_OF_RANGE]],
  ["text", "varchar(3) CHARACTER SET latin1", "'é€'", ["'中'", NOT_CONVERTIBLE]],
  ["text", "varchar(3) CHARACTER SET utf8mb3", "'中'", ["'🚀'", NOT_CONVERTIBLE]],
  ["text", "tinytext", ["REPEAT('中', 86)", TOO_LONG]],
  ["text", "tinytext CHARACTER SET latin1", ["REPEAT('é', 255)", "é".repeat(255)], ["REPEAT(' ', 256)", TOO_LONG]],
  ["text", "binary(2)", ["'ab'", "6162"], ["'a'", NOT_CONVERTIBLE], ["'abc'", TOO_LONG]],
  ["text", "enum('a','b')", "'a'", ["'A'", NOT_CONVERTIBLE], ["'1'", NOT_CONVERTIBLE], ["''", NOT_CONVERTIBLE]],
  ["text", "set('a','b')", "'a,b'", "''", ["'b,a'", NOT_CONVERTIBLE], ["'a,a'", NOT_CONVERTIBLE]],
  [
    "text",
    "json",
    `'{"a": 1.10}'`,
    [`'{"a": 1, "a": 2}'`, NOT_CONVERTIBLE],
    ["'{'", NOT_CONVERTIBLE],
    ["'[1.10'", NOT_CONVERTIBLE],
    ["REPEAT('[', 60000)", NOT_CONVERTIBLE],
  ],
  ["varchar(40)", "timestamp", "'2025-11-02 06:30:00'", ["'2040-01-01 00:00:00'", OUT_OF_RANGE]],
  ["varchar(40)", "time", "'-838:59:59'", ["'839:00:00'", OUT_OF_RANGE]],
  ["bit(8)", "bit(4)", ["B'11111111'", TOO_LONG]],
];

const INTO_POSTGRES: readonly Case[] = [
  ...ROUNDS,
  ["int", "boolean", ["1", "true"], ["7", OUT_OF_RANGE]],
  ["int", "numeric(3,-2)", "1200", ["1250", OUT_OF_RANGE]],
  ["text", "bytea", ["'a'", "\\x61"]],
  [
    "text",
    "interval(0)",
    "'1 year -2 days +03:00:00'",
    ["'00:00:01.5'", OUT_OF_RANGE],
    ["'1.5 mons'", NOT_CONVERTIBLE],
  ],
  ["text", "name", ["REPEAT('a', 64)", TOO_LONG]],
  ["text", "uuid", "'123e4567-e89b-12d3-a456-426614174000'", ["'x'", NOT_CONVERTIBLE]],
  ["text", "mood", "'OK'", ["'ok'", NOT_CONVERTIBLE]],
  ["text", "jsonb", `'{"a": 1.10}'`, [`'{"a": 1, "a": 2}'`, NOT_CONVERTIBLE], ["'{'", NOT_CONVERTIBLE]],
  ["text", "timestamp", ["'2025-01-31 24:00:00'", NOT_CONVERTIBLE], ["'2025-01-31 08:00:00+08'", NOT_CONVERTIBLE]],
  ["bit(8)", "bit(4)", ["B'11111111'", TOO_LONG]],
];

export const MYSQL_INTO_MYSQL: readonly Case[] = [
  ...INTO_MYSQL,
  ["datetime(6)", "datetime", "'2025-01-31 08:00:00'", ["'2025-01-31 23:59:59.5'", OUT_OF_RANGE]],
  ["datetime", "timestamp", "'0000-00-00 00:00:00'", ["'1969-12-31 23:59:59'", OUT_OF_RANGE]],
  ["timestamp", "datetime", "'2025-11-02 06:30:00'"],
  ["enum('a','b')", "enum('b','c')", "'b'", ["'a'", NOT_CONVERTIBLE]],
  ["blob", "text", ["x'C3A9'", "é"], ["x'FF'", NOT_CONVERTIBLE]],
  ["blob", "point", ["x'00'", NOT_CONVERTIBLE]],
  ["bit(3)", "bit(8)", "5"],
  ["varchar(3) CHARACTER SET cp1250", "text", ["_cp1250 x'81'", NOT_CONVERTIBLE]],
  ["varchar(3) CHARACTER SET big5", "text", ["_big5 x'A1C3'", NOT_CONVERTIBLE]],
];

export const MYSQL_INTO_POSTGRES: readonly Case[] = [
  ...INTO_POSTGRES,
  ["datetime(6)", "timestamp(3)", "'2025-01-31 08:00:00.123'", ["'2025-01-31 08:00:00.1234'", OUT_OF_RANGE]],
  ["datetime", "timestamptz", ["'2025-03-09 02:30:00'", "2025-03-09 02:30:00+00"]],
  ["time(1)", "time", "'24:00:00'", ["'25:00:00'", OUT_OF_RANGE], ["'-00:00:00.5'", OUT_OF_RANGE]],
  ["blob", "text", ["x'C3A9'", "é"], ["x'FF'", NOT_CONVERTIBLE], ["x'00'", NOT_CONVERTIBLE]],
  ["varchar(3) CHARACTER SET gbk", "text", ["_gbk x'AAA1'", NOT_CONVERTIBLE]],
  ["varchar(3) CHARACTER SET ucs2", "text", ["_ucs2 x'D800'", NOT_CONVERTIBLE]],
];

export const POSTGRES_INTO_MYSQL: readonly Case[] = [
  ...INTO_MYSQL,
  ["timestamptz", "timestamp", ["'2025-11-02 01:30:00-05'", "2025-11-02 06:30:00"], ["'infinity'", OUT_OF_RANGE]],
  ["interval", "time", "'100:00:00'", ["'1 day'", NOT_CONVERTIBLE]],
  ["varbit(8)", "bit(8)", ["'00000101'", "5"], ["'101'", NOT_CONVERTIBLE]],
  ["json", "json", [`'{"a":1}'`, '{"a": 1}'], [`'{"a":1,"\\u0061":2}'`, NOT_CONVERTIBLE]],
];

export const POSTGRES_INTO_POSTGRES: readonly Case[] = [
  ...INTO_POSTGRES,
  ["timestamp", "timestamp(0)", "'infinity'", "'0044-03-15 08:00:00 BC'", ["'0044-03-15 08:00:00.5 BC'", OUT_OF_RANGE]],
  ["timestamp", "date", "'-infinity'", ["'0044-03-15 BC'", "0044-03-15 BC"], ["'12345-01-01 01:00'", OUT_OF_RANGE]],
  ["interval", "interval(0)", "'1 day 00:00:01'", ["'1 day 00:00:01.5'", OUT_OF_RANGE]],
  ["numeric", "bigint", ["'NaN'", NOT_CONVERTIBLE]],
  ["real", "double precision", ["0.1", "0.10000000149011612"], "'NaN'"],
  ["integer[]", "bigint[]", "'{1,NULL}'"],
  ["mood[]", "text[]", "'{OK}'"],
];
