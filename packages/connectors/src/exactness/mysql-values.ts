import { type Case, labels, NOT_CONVERTIBLE, OUT_OF_RANGE, type Value } from "./cases.ts";

const VARCHAR = "character varying(8)";
const NINES = "9".repeat(65);
const WIDEST = `${"9".repeat(35)}.${"9".repeat(30)}`;
const AWKWARD: Value = ["x'275C22090A0D1A5C4E'", "'\\\"\t\n\r\x1a\\N"];
const POINT = "0101000000000000000000f03f0000000000000040";
const LINE = `010200000002000000${"0".repeat(32)}${"000000000000f03f".repeat(2)}`;
const RING = `01030000000100000004000000${"0".repeat(32)}000000000000f03f${"0".repeat(32)}000000000000f03f${"0".repeat(32)}`;

function shape(type: string, text: string, wkb: string): Case {
  return [type, "bytea", [`ST_GeomFromText('${text}')`, `\\x00000000${wkb}`]];
}

/** Every type of MySQL and MariaDB at its extremes, with the type and the text that it has in PostgreSQL. */
export const MYSQL_VALUES: readonly Case[] = [
  ["tinyint", "smallint", "-128", "127"],
  ["tinyint(1)", "smallint", "0", "7", "-4"],
  ["tinyint unsigned", "smallint", "200", "255"],
  ["smallint", "smallint", "-32768", "32767"],
  ["smallint unsigned", "integer", "65535"],
  ["mediumint", "integer", "-8388608", "8388607"],
  ["mediumint unsigned", "integer", "9000000", "16777215"],
  ["int", "integer", "-2147483648", "2147483647"],
  ["int unsigned", "bigint", "4294967295"],
  ["int(8) zerofill", "bigint", "0", "42"],
  ["bigint", "bigint", "-9223372036854775808", "9223372036854775807", "9007199254740993"],
  ["bigint unsigned", "numeric(20,0)", "18446744073709551614", "18446744073709551615"],
  ["bigint zerofill", "numeric(20,0)", "18446744073709551615"],
  ["decimal(65,0)", "numeric(65,0)", NINES, NINES, NINES, `-${NINES}`],
  [
    "decimal(65,30)",
    "numeric(65,30)",
    ["7.000000000040", `7.00000000004${"0".repeat(19)}`],
    `-0.${"0".repeat(29)}1`,
    WIDEST,
    WIDEST,
  ],
  ["decimal(6,2) zerofill", "numeric(6,2)", "1.50"],
  [
    "float",
    "real",
    ["16777215", "1.6777215e+07"],
    "0.7654321",
    ["3.4028234e38", "3.4028235e+38"],
    ["-1.17549435e-38", "-1.1754944e-38"],
    ["1.4e-45", "1e-45"],
  ],
  ["float(7,3)", "real", "1234.567", "-0.001"],
  [
    "double",
    "double precision",
    "1.7976931348623157e+308",
    "-2.2250738585072014e-308",
    "5e-324",
    "0.30000000000000004",
    "-1.2345678901234568e-15",
  ],
  ["double(20,10)", "double precision", "1234567.012345679", "0.1"],
  ["bit(1)", "bit(1)", "0", "1"],
  ["bit(11)", "bit(11)", ["b'10000000110'", "10000000110"], ["0", "00000000000"]],
  [
    "bit(64)",
    "bit(64)",
    ["0x8100000200000003", 0x8100000200000003n.toString(2)],
    ["0xFFFFFFFFFFFFFFFF", "1".repeat(64)],
  ],
  ["year", "smallint", ["'0000'", "0"], "1901", "1999", "2000", "2155"],
  [
    "date",
    "date",
    "'0001-01-01'",
    "'1582-10-10'",
    "'9999-12-31'",
    ["'2021-07-00'", NOT_CONVERTIBLE],
    ["'0000-00-00'", NOT_CONVERTIBLE],
    ["'0000-01-01'", NOT_CONVERTIBLE],
    ["'2021-02-31'", OUT_OF_RANGE],
  ],
  ["datetime", "timestamp(0) without time zone", "'1000-01-01 00:00:00'", "'1988-04-17 02:30:00'"],
  [
    "datetime(6)",
    "timestamp(6) without time zone",
    "'2025-03-09 02:30:00.000001'",
    "'9999-12-31 23:59:59.999999'",
    ["0", NOT_CONVERTIBLE],
  ],
  [
    "timestamp",
    "timestamp(0) with time zone",
    ["'2025-11-02 05:30:00'", "2025-11-02 05:30:00+00"],
    ["'2025-11-02 06:30:00'", "2025-11-02 06:30:00+00"],
    ["'1970-01-01 00:00:01'", "1970-01-01 00:00:01+00"],
    ["0", NOT_CONVERTIBLE],
  ],
  [
    "timestamp(6)",
    "timestamp(6) with time zone",
    ["'2038-01-19 03:14:07.999999'", "2038-01-19 03:14:07.999999+00"],
    ["'2025-03-09 02:30:00.000001'", "2025-03-09 02:30:00.000001+00"],
    ["0", NOT_CONVERTIBLE],
  ],
  ["time", "interval", "'-838:59:59'", "'838:59:59'", "'00:00:00'"],
  ["time(1)", "interval", "'-00:00:00.5'"],
  ["time(4)", "interval", "'-03:00:00.0007'"],
  ["time(6)", "interval", "'700:01:02.000003'"],
  ["char(0)", "text", "''"],
  ["char(8)", VARCHAR, "''", "' a'", ["'a  '", "a"]],
  ["varchar(8)", VARCHAR, "''", "'a  '", "'NULL'", ["x'F09F9A80'", "\u{1F680}"]],
  ["varchar(8) CHARACTER SET latin1", VARCHAR, ["_latin1 x'80E981'", "\u20ac\u00e9\u0081"]],
  ["varchar(8) CHARACTER SET gbk", VARCHAR, ["_gbk x'D6D0'", "\u4e2d"], "'?'", ["_gbk x'955C'", "\u661e"]],
  ["varchar(8) CHARACTER SET utf16", VARCHAR, ["_utf16 x'D840DC00'", "\u{20000}"]],
  ["varchar(8) CHARACTER SET utf32", VARCHAR, "'a中'"],
  ["varchar(8) CHARACTER SET ucs2", VARCHAR, "'a中'"],
  ["varchar(8) CHARACTER SET utf8mb3", VARCHAR, "'é中'"],
  ["tinytext", "text", ["REPEAT('中', 85)", "中".repeat(85)]],
  ["text", "text", AWKWARD, ["x'5C2E'", "\\."], ["x'6C0072'", NOT_CONVERTIBLE]],
  ["text CHARACTER SET latin1", "text", ["REPEAT(_latin1 x'E9', 65535)", "é".repeat(65_535)]],
  ["mediumtext", "text", ["REPEAT('ab', 40000)", "ab".repeat(40_000)]],
  ["longtext", "text", "''", "'x'"],
  ["binary(4)", "bytea", ["x'AB'", "\\xab000000"], ["x'20202020'", "\\x20202020"]],
  ["varbinary(8)", "bytea", ["''", "\\x"], ["x'00275CFFF05C2700'", "\\x00275cfff05c2700"]],
  ["tinyblob", "bytea", ["REPEAT(x'FF', 255)", `\\x${"ff".repeat(255)}`]],
  ["blob", "bytea", ["REPEAT(x'5C', 65535)", `\\x${"5c".repeat(65_535)}`]],
  ["mediumblob", "bytea", ["REPEAT(x'0027', 150000)", `\\x${"0027".repeat(150_000)}`]],
  ["longblob", "bytea", ["x'00'", "\\x00"]],
  ["enum('2','1','x,y')", "text", "'1'", "'2'", "'x,y'", ["'nope'", ""]],
  ["enum('','it''s','a\\\\b','(中)')", "text", "''", ["2", "it's"], ["3", "a\\b"], "'(中)'"],
  ["enum('a','A') COLLATE utf8mb4_bin", "text", "'a'", "'A'"],
  ["enum('é','ü') CHARACTER SET latin1", "text", "'ü'"],
  ["set('p','q','r')", "text", "''", "'p,r'", "'q'"],
  ["set('4','1','2')", "text", "'1'", "'4,2'"],
  [`set(${labels(64)})`, "text", "'m63'", "'m0,m63'"],
  shape("point", "POINT(1 2)", POINT),
  shape("linestring", "LINESTRING(0 0,1 1)", LINE),
  shape("polygon", "POLYGON((0 0,1 0,0 1,0 0))", RING),
  shape("multipoint", "MULTIPOINT(1 2)", `010400000001000000${POINT}`),
  shape("multilinestring", "MULTILINESTRING((0 0,1 1))", `010500000001000000${LINE}`),
  shape("multipolygon", "MULTIPOLYGON(((0 0,1 0,0 1,0 0)))", `010600000001000000${RING}`),
  shape("geometrycollection", "GEOMETRYCOLLECTION(POINT(1 2))", `010700000001000000${POINT}`),
  shape("geometry", "POINT(1 2)", POINT),
];

/** What MariaDB lacks, or keeps in another way. */
export const ONLY_MYSQL_VALUES: readonly Case[] = [
  ["varchar(8) CHARACTER SET gb18030", VARCHAR, ["_gb18030 x'95328236'", "\u{20000}"]],
  ["double", "double precision", ["-0e0", "-0"]],
  [
    "point SRID 4326",
    "bytea",
    ["ST_GeomFromText('POINT(10 120)', 4326)", "\\xe610000001010000000000000000005e400000000000002440"],
  ],
  [
    "json",
    "jsonb",
    "'null'",
    `'""'`,
    "'0.1'",
    `'{"a": {"b c": [1.5, true, null]}, "中": "🚀"}'`,
    "'[-9223372036854775808, 9007199254740993, 0.30000000000000004]'",
    [
      "JSON_ARRAY(CAST(3.10 AS DECIMAL(4,2)), MAKETIME(0,0,0), DATE'2020-02-29', x'00FF', 2e0, 18446744073709551615)",
      '[3.10, "00:00:00.000000", "2020-02-29", "base64:type15:AP8=", 2.0, 18446744073709551615]',
    ],
    [`JSON_OBJECT('a"b', ${WIDEST})`, `{"a\\"b": ${WIDEST}}`],
    ["JSON_ARRAY(1.2345678901234567e-7, 1e22)", `[0.00000012345678901234566, 1${"0".repeat(22)}]`],
    ["JSON_ARRAY(CHAR(0 USING utf8mb4))", NOT_CONVERTIBLE],
  ],
];

export const ONLY_MYSQL_9_VALUES: readonly Case[] = [
  ["vector(2)", "bytea", ["STRING_TO_VECTOR('[1,-2]')", "\\x0000803f000000c0"]],
];

export const ONLY_MARIADB_VALUES: readonly Case[] = [
  ["json", "text", `'{"b": 1.10,  "a":2}'`],
  ["uuid", "uuid", "'123e4567-e89b-12d3-a456-426614174000'"],
  ["inet6", "text", "'2001:db8::1'"],
  ["inet4", "text", "'192.0.2.1'"],
];
