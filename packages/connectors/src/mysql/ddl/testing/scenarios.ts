import type { Verdicts } from "./judge.ts";

export type Flavor = "mysql-8.0" | "mysql-8.4" | "mysql-9" | "mariadb";

/** A lone kind is the verdict on `t`. A step that names flavors runs only on those whose name begins so. */
export type Step = [script: string, verdict: Verdicts[string] | Verdicts, only?: string];

export interface Scenario {
  name: string;
  given: string;
  /** They run one after another, on what the earlier ones left. */
  steps: Step[];
}

const NONE = {};
const altered = (...clauses: string[]): Step[] => clauses.map((it) => [`ALTER TABLE t ${it}`, "altered"]);
const replaced = (...clauses: string[]): Step[] => clauses.map((it) => [`ALTER TABLE t ${it}`, "replaced"]);
const on = (flavor: string, steps: Step[]): Step[] => steps.map(([script, verdict]) => [script, verdict, flavor]);
const SIMPLE = "CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 10, 20), (2, NULL, 21)";

export const SCENARIOS: Scenario[] = [
  {
    name: "columns move and are renamed, all clauses at once",
    given: SIMPLE,
    steps: altered(
      "MODIFY b INT AFTER id",
      "CHANGE a b int, CHANGE b a int",
      "RENAME COLUMN a TO b, RENAME COLUMN B TO A",
      "ADD c int DEFAULT 3 AFTER x, CHANGE a x bigint, ADD d int FIRST, MODIFY id int FIRST",
      "DROP b, ADD b char(2) NOT NULL DEFAULT 'hi' AFTER `new id`, CHANGE COLUMN id `new id` bigint",
      "ADD (`__proto__` int DEFAULT 1, `constructor` int, KEY (c)), DROP COLUMN d",
    ),
  },
  {
    name: "a new column holds its default",
    given: SIMPLE,
    steps: [
      ...altered(
        `ADD i1 tinyint(1) NOT NULL DEFAULT TRUE, ADD i2 int(4) zerofill DEFAULT '007', ADD i3 bigint DEFAULT -9223372036854775808,
         ADD i4 bool NOT NULL, ADD d1 decimal(8,3) DEFAULT -.5, ADD d2 numeric NOT NULL, ADD f1 float NOT NULL DEFAULT 1.2345678,
         ADD f2 double(6,2) DEFAULT 1.14, ADD f3 real DEFAULT 1e3, ADD f4 float(30) NOT NULL, ADD f5 float(5,2) DEFAULT '-0.07'`,
        `ADD s1 varchar(9) DEFAULT 'it''s' "\\n😀", ADD s2 char(4) DEFAULT 'a  ', ADD s3 text NOT NULL, ADD s4 nchar(2) DEFAULT N'é',
         ADD s5 varchar(3) CHARSET gbk DEFAULT '中', ADD s6 varchar(4) BINARY DEFAULT 1.50, ADD s7 text(70), ADD s8 long varchar,
         ADD s9 char(3) CHARACTER SET binary DEFAULT 'a', ADD x1 varbinary(4) DEFAULT 0xf00, ADD x2 binary(2) NOT NULL, ADD x3 blob(300)`,
        `ADD b1 bit DEFAULT 1, ADD b2 bit(10) DEFAULT b'101', ADD e1 enum('x ','y') NOT NULL, ADD e2 set('p','q') DEFAULT 'q,p',
         ADD y1 year DEFAULT 2020, ADD t1 date DEFAULT '2020-02-29', ADD t2 datetime(3) DEFAULT '2020-01-01', ADD t3 time(1) DEFAULT '-100:00:00.5',
         ADD t4 timestamp NULL ON UPDATE CURRENT_TIMESTAMP, ADD j1 json, ADD g1 point, ADD h1 int DEFAULT 4 INVISIBLE COMMENT 'AFTER id'`,
      ),
      [
        "SET time_zone = '-03:30'; ALTER TABLE t ADD t5 timestamp(2) NOT NULL DEFAULT '2020-06-01 22:00:00.25'",
        "altered",
      ],
      ["SET time_zone = DEFAULT; ALTER TABLE t ADD t6 timestamp NULL DEFAULT '2020-06-01 02:00:00'", "altered"],
      [
        "SET sql_mode = ''; ALTER TABLE t ADD z1 date NOT NULL, ADD z2 datetime(2) DEFAULT 0, ADD z3 timestamp NOT NULL",
        "altered",
      ],
      ...on("mysql", altered("ADD j2 json NOT NULL")),
      ...on("mysql-9", altered("ADD v1 vector(3)")),
      ...on("mariadb", altered("ADD m1 text DEFAULT 'abc', ADD m2 int DEFAULT (7), ADD m3 uuid, ADD m4 inet6")),
      ...altered(
        "ALTER i1 SET DEFAULT 0, ALTER COLUMN d1 DROP DEFAULT, ALTER f1 DROP DEFAULT, ALTER a SET DEFAULT (b + 1)",
      ),
    ],
  },
  {
    name: "a new column whose type or value cannot be proved",
    given: SIMPLE,
    steps: replaced(
      "ADD c datetime DEFAULT CURRENT_TIMESTAMP",
      "ADD d int DEFAULT (id * 2)",
      "ADD e int AS (a + 1) STORED",
      "ADD f int AUTO_INCREMENT UNIQUE",
      "ADD g decimal(3,1) DEFAULT 1.25",
      "ADD h text(0)",
    ),
  },
  {
    name: "types widen",
    given: `SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, u tinyint unsigned NOT NULL,
        d decimal(4,1), f float, c char(3), v varchar(3) CHARSET utf8mb3, l varchar(2) CHARSET latin1, x binary(2),
        e enum('a','b'), s set('a','b'), w datetime, z timestamp(1) NULL, h time);
      INSERT INTO t VALUES (7, 255, -999.9, 0.1, 'a ', '中 ', x'8081', 'a', 'b', 'a,b', '2020-01-02 03:04:05', '2020-01-01 00:00:00.5', '-01:00:00');
      INSERT INTO t (u, e) VALUES (0, 'neither'); UPDATE t SET id = 0 WHERE id = 8; SET sql_mode = DEFAULT`,
    steps: [
      ...altered("MODIFY id bigint AUTO_INCREMENT, MODIFY u smallint, MODIFY d decimal(7,3), MODIFY f double"),
      ...altered(
        "MODIFY u decimal(6,1), MODIFY c varchar(4), MODIFY v varchar(9), MODIFY l varchar(2), MODIFY x varbinary(2)",
      ),
      ...altered("MODIFY v text, MODIFY x blob, MODIFY e enum('a','b','c'), MODIFY s set('a','b','c')"),
      ...altered("MODIFY w datetime(6), MODIFY z timestamp(3) NULL, MODIFY h time(2), MODIFY v mediumtext"),
      ["SET sql_mode = ''; ALTER TABLE t MODIFY e enum('0','b','a','c'), MODIFY s set('z','a','y','b','c')", "altered"],
      ...replaced("MODIFY s set('b','a')", "MODIFY e enum('a','B')", "MODIFY d decimal(7,0)", "MODIFY f float"),
      ...replaced(
        "MODIFY c char(4)",
        "MODIFY x binary(4)",
        "MODIFY w date",
        "MODIFY z datetime(3)",
        "MODIFY u int NOT NULL",
      ),
      ...replaced("MODIFY v text CHARSET latin1", "MODIFY u int unsigned", "MODIFY l varchar(1)"),
    ],
  },
  {
    name: "character sets",
    given: `CREATE TABLE t (id varchar(5) PRIMARY KEY, a text, e enum('é','b') DEFAULT 'é', l tinytext CHARSET latin1, x blob) CHARSET utf8mb3 COLLATE utf8mb3_bin;
      INSERT INTO t VALUES ('é', '中', 'é', 'é€', x'ff')`,
    steps: [
      ...altered("CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "DEFAULT CHARSET = latin1", "ADD n char(1)"),
      ...altered(
        "ADD o char(1), CHARACTER SET utf8 COLLATE utf8_unicode_ci",
        "COLLATE utf8mb4_general_ci, MODIFY a longtext",
      ),
      ...replaced("MODIFY id varchar(5)", "ALTER e DROP DEFAULT, MODIFY a text CHARSET gbk"),
    ],
  },
  {
    name: "indexes",
    given: `CREATE TABLE t (id int NOT NULL, a int NOT NULL, s varchar(20), b text, UNIQUE k (id));
      INSERT INTO t VALUES (1, 1, 'x', 'y')`,
    steps: [
      ...altered(
        "ADD INDEX (a), ADD KEY (a, s(5) DESC), ADD UNIQUE (s(20)), ADD CONSTRAINT z UNIQUE KEY USING BTREE (a)",
      ),
      ["CREATE FULLTEXT INDEX f ON t (s, b) COMMENT 'it''s'", "altered"],
      ["CREATE UNIQUE INDEX u USING BTREE ON t (b(9)) ALGORITHM = COPY", "altered"],
      ...altered("RENAME INDEX f TO g, CHANGE s name varchar(30)", "DROP CONSTRAINT z", "DROP a, DROP b"),
      ["DROP INDEX s ON t", "altered"],
      ...altered(
        "ADD PRIMARY KEY (id), DROP KEY k, ADD CHECK (id > 0)",
        "ENGINE = InnoDB ROW_FORMAT = DYNAMIC, COMMENT 'x', FORCE",
      ),
      ...on("mysql", altered("ADD KEY ((upper(name))), ADD UNIQUE (id, (id + 1))", "ALTER INDEX a_2 INVISIBLE")),
      ...replaced("DROP PRIMARY KEY", "ADD PRIMARY KEY (name)"),
      ...on("mariadb", replaced("ADD KEY USING HASH (id DESC)")),
    ],
  },
  {
    name: "foreign keys",
    given: `${SIMPLE}; CREATE TABLE p (Id int PRIMARY KEY); INSERT INTO p VALUES (10), (20), (21), (1), (2)`,
    steps: [
      ...altered(
        "ADD FOREIGN KEY (a) REFERENCES p (id)",
        "ADD FOREIGN KEY named (b) REFERENCES p (id) ON UPDATE CASCADE ON DELETE SET NULL",
        "ADD up int, ADD CONSTRAINT t_ibfk_7 FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE",
        "CHANGE id pk int, RENAME COLUMN b TO c",
        "DROP FOREIGN KEY t_ibfk_7, ADD FOREIGN KEY (pk) REFERENCES p (id) ON DELETE CASCADE",
        "ADD KEY wide (a, c)",
        "DROP CONSTRAINT t_ibfk_1",
        "ADD inline int REFERENCES p (id) ON DELETE CASCADE",
      ),
      ["CREATE TABLE u LIKE t", { u: "created" }],
    ],
  },
  {
    name: "generated columns",
    given: `CREATE TABLE t (id int PRIMARY KEY, s varchar(9), d decimal(3,1), g varchar(30) AS (concat(s, d)) STORED);
      INSERT INTO t (id, s, d) VALUES (1, 'ab', 1.5)`,
    steps: [
      ...altered("ADD n int AFTER id, MODIFY s varchar(12)"),
      ...replaced("MODIFY d decimal(4,2)", "MODIFY g varchar(30) AS (s) STORED"),
      ...altered("DROP g"),
    ],
  },
  {
    name: "comments, quotes and modes",
    given: SIMPLE,
    steps: [
      [
        "/* x */ alter /* TABLE u */ table -- u\n `t` # y\n add 1c int /*!50001 default 5 */ /*!99999 not null */;",
        "altered",
      ],
      ["/*!40000 ALTER TABLE t DISABLE KEYS */", "altered"],
      ["ALTER TABLE t ADD m int /*M! DEFAULT 2 */ /*!80000 DEFAULT 3 */, ADD `a``b, DROP a` int", "altered"],
      [`SET sql_mode = 'ANSI'; ALTER TABLE "t" ADD "x""y" real DEFAULT 0.1`, "altered"],
      ["SET sql_mode = 'NO_BACKSLASH_ESCAPES'; ALTER TABLE t ADD n char(3) DEFAULT 'a\\', DROP b", "altered"],
      ["SET sql_mode = DEFAULT; ALTER TABLE t ADD o char(5) DEFAULT '\\%\\q\\'\\0'", "altered"],
      [
        "SET explicit_defaults_for_timestamp = 0; ALTER TABLE t ADD p timestamp DEFAULT '2020-01-01 00:00:00'",
        "altered",
      ],
      ["ALTER TABLE t ADD q timestamp FIRST", "replaced"],
    ],
  },
  {
    name: "the client's character set",
    given: SIMPLE,
    steps: [
      // In GBK the second byte of these characters is a backslash and a backquote.
      [
        `SET NAMES gbk; SET @s = CONCAT(_gbk 'ALTER TABLE t ADD \`', _gbk x'8160', _gbk '\` char(1) DEFAULT ''', _gbk x'815c', _gbk '''');
         PREPARE s FROM @s; EXECUTE s`,
        "altered",
      ],
      ["SET NAMES latin1; ALTER TABLE t ADD c int COMMENT 'Ã©'", "altered"],
      ["ALTER TABLE t ADD d char(2) DEFAULT 'é'", "altered"],
      // These bytes are UTF-8 too.
      ["ALTER TABLE t ADD f char(2) DEFAULT 'Ã©'", "replaced"],
      ["SET NAMES utf8mb4; ALTER TABLE t ADD e char(2) DEFAULT _latin1 'é'", "replaced"],
    ],
  },
  {
    name: "tables are created",
    given: "",
    steps: [
      [
        `CREATE TABLE t (id serial, a int unsigned PRIMARY KEY, p point NOT NULL /*!80003 SRID 3857 */, s varchar(40) UNIQUE, up bigint unsigned,
           g int AS (a * 3) STORED, made timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3), e enum('é','b') NOT NULL, j json, c geometrycollection,
           KEY k (s(5)) /*!80000 INVISIBLE */, SPATIAL KEY (p), FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE, CONSTRAINT c CHECK (a > 0)
         ) AUTO_INCREMENT = 5, DEFAULT CHARSET = utf8mb4`,
        "created",
      ],
      ["CREATE TABLE IF NOT EXISTS t (other int)", NONE],
      ["CREATE TABLE IF NOT EXISTS u (a int)", { u: "replaced" }],
      ["CREATE TABLE v (LIKE t)", { v: "created" }],
      ["CREATE TABLE w (s text, a int NOT NULL, UNIQUE (a))", { w: "created" }, "mysql"],
      ["CREATE TABLE w (s text)", { w: "replaced" }, "mariadb"],
      ["CREATE TABLE x (a int, FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE) ENGINE MyISAM", { x: "created" }],
      ["CREATE TABLE y (a int) SELECT 1 AS a", { y: "replaced" }, "mysql"],
      ["CREATE TABLE f (s text, FULLTEXT (s) WITH PARSER ngram)", { f: "created" }, "mysql"],
      [
        "SET sql_generate_invisible_primary_key = ON; CREATE TABLE g (a int, h int INVISIBLE) CHARSET utf8mb4",
        { g: "created" },
        "mysql",
      ],
      ["CREATE TABLE h LIKE u; SET sql_generate_invisible_primary_key = OFF", { h: "created" }, "mysql"],
      ["ALTER TABLE g ADD b int AFTER a", { g: "altered" }, "mysql"],
      ["ALTER TABLE g ADD c int FIRST", { g: "replaced" }, "mysql"],
    ],
  },
  {
    name: "tables are swapped, emptied and dropped",
    given: `${SIMPLE}; CREATE TABLE shadow (id int PRIMARY KEY, z int DEFAULT 9, a int)`,
    steps: [
      ["RENAME TABLE t TO retired, shadow TO t", { t: "replaced", retired: "replaced", shadow: "dropped" }],
      ["RENAME TABLE t TO x, retired TO t, x TO retired", { t: "replaced", retired: "replaced", x: "dropped" }],
      ["TRUNCATE t", "truncated"],
      ["ALTER TABLE t ENGINE = MyISAM", "replaced"],
      ["ALTER TABLE t ADD c int, RENAME TO u", { t: "dropped", u: "replaced" }],
      ["DROP TABLE u, retired", { u: "dropped", retired: "dropped" }],
    ],
  },
  {
    name: "partitions",
    given: `${SIMPLE}; CREATE TABLE u LIKE t`,
    steps: [
      ...altered(
        "ADD c int PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (2), PARTITION p1 VALUES LESS THAN (5))",
        "ADD PARTITION (PARTITION p2 VALUES LESS THAN (9) ENGINE = InnoDB)",
        "REORGANIZE PARTITION p1, p2 INTO (PARTITION p1 VALUES LESS THAN MAXVALUE)",
        "DROP c, ALGORITHM = COPY",
      ),
      ["ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE u", { t: "replaced", u: "replaced" }],
      ...replaced("TRUNCATE PARTITION p0", "DROP PARTITION p0"),
      ...altered("PARTITION BY LIST (id) (PARTITION p0 VALUES IN (1, 2))"),
      ...replaced("REORGANIZE PARTITION p0 INTO (PARTITION p0 VALUES IN (1))"),
      ...altered("REMOVE PARTITIONING"),
    ],
  },
  {
    name: "statements that touch no row",
    given: SIMPLE,
    steps: [
      ["CREATE VIEW v AS SELECT * FROM t; DROP VIEW v; ANALYZE TABLE t; OPTIMIZE TABLE t", NONE],
      ["CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1; DROP TRIGGER g", NONE],
      ["ALTER TABLE t ADD f float DEFAULT 1.2345678", "altered"],
      ["OPTIMIZE TABLE t", "altered"],
      ["CREATE PROCEDURE p() TRUNCATE t; DROP PROCEDURE p", NONE],
      ["CREATE TEMPORARY TABLE t (z int); ALTER TABLE t ADD y int; DROP TABLE t", NONE],
    ],
  },
  {
    name: "MariaDB's own forms",
    given: SIMPLE,
    steps: on("mariadb", [
      ...altered(
        "NOWAIT ADD COLUMN IF NOT EXISTS a char(1), ADD IF NOT EXISTS c int, DROP IF EXISTS z, MODIFY IF EXISTS y int",
        "ADD INDEX IF NOT EXISTS k (a), DROP INDEX IF EXISTS z, DROP FOREIGN KEY IF EXISTS z, CHANGE IF EXISTS b d bigint",
        "ADD UNIQUE IF NOT EXISTS k (d), ADD s varchar(3) COLLATE uca1400_ai_ci",
      ),
      ["CREATE OR REPLACE INDEX k ON t (d)", "altered"],
      ["SET STATEMENT max_statement_time = 60 FOR ALTER ONLINE TABLE IF EXISTS t ADD e int", "altered"],
      [
        "SET binlog_alter_two_phase = 1; ALTER TABLE t CHANGE a d bigint, CHANGE d a bigint; SET binlog_alter_two_phase = 0",
        "altered",
      ],
      ["SET STATEMENT sql_mode = 'ANSI_QUOTES' FOR ALTER TABLE t ADD f int", "replaced"],
      ["ALTER TABLE t ADD z text COMPRESSED DEFAULT 'abc'", "replaced"],
      ["SET sql_mode = ''; ALTER TABLE t MODIFY z varchar(1)", "replaced"],
      ["ALTER IGNORE TABLE t ADD UNIQUE (c)", "replaced"],
      ["SET sql_mode = ORACLE; ALTER TABLE t ADD g date; SET sql_mode = DEFAULT", "replaced"],
      ["CREATE OR REPLACE TABLE t (z int)", "replaced"],
    ]),
  },
];
