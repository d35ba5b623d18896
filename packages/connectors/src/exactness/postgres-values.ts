import { type Case, NOT_CONVERTIBLE, OUT_OF_RANGE } from "./cases.ts";

export const POSTGRES_TYPES = `
  CREATE TYPE mood AS ENUM ('sad', 'it''s', '', '2', 'OK', '🚀');
  CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE > 0);
  CREATE DOMAIN feeling AS mood;
  CREATE TYPE pair AS (a int, b text)`;

const UUID = "'123e4567-e89b-12d3-a456-426614174000'";
const ZEROS = "0".repeat(30);

/** PostgreSQL's types at their extremes, with the type and the text that each has in MySQL. */
export const POSTGRES_VALUES: readonly Case[] = [
  ["smallint", "smallint", "-32768", "32767"],
  ["integer", "int", "-2147483648", "2147483647"],
  ["bigint", "bigint", "-9223372036854775808", "9223372036854775807"],
  [
    "numeric",
    "decimal(65,30)",
    [`1.5${"0".repeat(100)}`, `1.5${ZEROS.slice(1)}`],
    ["-1e34", `-10000${ZEROS}.${ZEROS}`],
    ["1e35", OUT_OF_RANGE],
    ["1e-31", OUT_OF_RANGE],
    ["1e2000", OUT_OF_RANGE],
    ["'NaN'", NOT_CONVERTIBLE],
    ["'-Infinity'", NOT_CONVERTIBLE],
  ],
  ["numeric(10,2)", "decimal(10,2)", "-99999999.99", "0.01", ["'NaN'", NOT_CONVERTIBLE]],
  ["numeric(3,-2)", "decimal(5,0)", "99900"],
  ["numeric(2,5)", "decimal(5,5)", "0.00099"],
  ["numeric(80,40)", "varchar(83)", `-${"9".repeat(40)}.${"9".repeat(40)}`, "'NaN'"],
  [
    "real",
    "float",
    "16777215",
    ["0.1", "0.10000000149011612"],
    ["3.4028235e38", "3.4028234663852886e38"],
    ["1e-45", "1.401298464324817e-45"],
    ["'Infinity'", NOT_CONVERTIBLE],
  ],
  [
    "double precision",
    "double",
    "1.7976931348623157e308",
    "5e-324",
    "0.30000000000000004",
    "1e23",
    "'-0'",
    ["'NaN'", NOT_CONVERTIBLE],
  ],
  ["boolean", "tinyint(1)", ["true", "1"], ["false", "0"]],
  ["text", "longtext", "''", "'a '", "'🚀中'", "'\\N'", "'\\.'", ["E'\\t\\n\\r\\x1a\\''", "\t\n\r\x1a'"]],
  ["varchar(3)", "varchar(3)", "'🚀🚀🚀'", "'a  '"],
  ["char(3)", "varchar(3)", "'a'", "''"],
  ["bytea", "longblob", "''", ["'\\x00275cfff05c27'", "00275CFFF05C27"]],
  ["bit(3)", "bit(3)", ["'101'", "5"]],
  ["bit(70)", "varchar(70)", `'${"01".repeat(35)}'`],
  ["varbit(8)", "varchar(8)", "''", "'001'"],
  [
    "date",
    "date",
    "'0001-01-01'",
    "'9999-12-31'",
    ["'10000-01-01'", OUT_OF_RANGE],
    ["'0044-03-15 BC'", OUT_OF_RANGE],
    ["'infinity'", OUT_OF_RANGE],
  ],
  [
    "timestamp",
    "datetime(6)",
    "'2025-03-09 02:30:00.000001'",
    "'9999-12-31 23:59:59.999999'",
    ["'294276-12-31 23:59:59.999999'", OUT_OF_RANGE],
    ["'-infinity'", OUT_OF_RANGE],
  ],
  ["timestamp(0)", "datetime", "'1988-04-17 02:30:00'"],
  [
    "timestamptz",
    "datetime(6)",
    ["'2025-11-02 01:30:00-04'", "2025-11-02 05:30:00.000000"],
    ["'2025-11-02 01:30:00-05'", "2025-11-02 06:30:00.000000"],
    ["'1800-01-01 00:00:00.5+00'", "1800-01-01 00:00:00.500000"],
    ["'4713-01-01 00:00:00+00 BC'", OUT_OF_RANGE],
    ["'infinity'", OUT_OF_RANGE],
  ],
  ["time", "time(6)", "'23:59:59.999999'", ["'24:00:00'", "24:00:00.000000"]],
  ["timetz", "longtext", "'01:02:03.5+05:45'"],
  [
    "interval",
    "varchar(100)",
    "'-00:00:00.000001'",
    "'1 mon -30 days'",
    "'-178000000 years -11 mons +2147483647 days -2562047787:59:59.999999'",
  ],
  ["interval year to month", "longtext", "'1 year 2 mons'"],
  ["uuid", "varchar(36)", UUID],
  ["json", "longtext", `'{"a":1,  "a":1.10, "b":"\\u0000"}'`, "'1e400'"],
  [
    "jsonb",
    "json",
    "'null'",
    "'1.10'",
    `'{"a": [0.1, 1.0, 123456789012345678901234567890], "🚀": "\\\\\\""}'`,
    "'[-9223372036854775809, 18446744073709551616, 0.1234567890123456789]'",
    [`'[0.${"123456789".repeat(4)}]'`, OUT_OF_RANGE],
    ["'1e400'", OUT_OF_RANGE],
    [`'${"[".repeat(200)}${"]".repeat(200)}'`, NOT_CONVERTIBLE],
  ],
  ["mood", "varchar(4)", "''", "'2'", "'🚀'", ["'it''s'", "it's"]],
  ["mood[]", "longtext", `'{sad,"",NULL}'`],
  ["integer[]", "longtext", "'{}'", "'{{1,2},{NULL,4}}'", "'[0:1]={1,2}'"],
  ["text[]", "longtext", `'{"NULL",NULL,"a,b","\\"\\\\"," "}'`],
  ["bytea[]", "longtext", `'{"\\\\x00ff"}'`],
  ["boolean[]", "longtext", "'{t,f}'"],
  ["real[]", "longtext", "'{0.1,NaN,-0}'"],
  ["numeric(4,2)[]", "longtext", "'{1.10}'"],
  ["uuid[]", "longtext", `'{${UUID.slice(1, -1)}}'`],
  ["jsonb[]", "longtext", `'{"{\\"a\\": 1.10}"}'`],
  ["interval[]", "longtext", `'{"-1 days +01:00:00"}'`],
  [
    "timestamptz[]",
    "longtext",
    `'{"2025-11-02 05:30:00+00","2025-11-02 06:30:00.5+00",NULL,infinity}'`,
    `'[0:1][2:2]={{"1800-01-01 00:00:00+00"},{"0044-03-15 00:00:00+00 BC"}}'`,
    "'{}'",
  ],
  ["int4range", "longtext", "'[1,5)'"],
  ["inet", "longtext", "'192.0.2.1/24'"],
];

/** Types that a created PostgreSQL table gives as their base type, or as text. */
export const POSTGRES_STAND_INS: readonly Case[] = [
  ["price", "numeric(6,2)", "1.10"],
  ["feeling", "mood", "'OK'"],
  ["pair", "text", `'(1,"a b")'`],
  ["money", "numeric", "-92233720368547758.08"],
];
