import { randomBytes } from "node:crypto";
import type { TableDefinition, TableRef } from "@driftless/engine";
import type { TestDatabase } from "@driftless/testkit";
import { expect, onTestFinished, test } from "vitest";
import { MysqlSession } from "../../session.ts";
import { defineTable } from "../index.ts";
import { contextOf } from "./context.ts";

type Define = (ref: TableRef) => Promise<TableDefinition | undefined>;

/** As an account that may only read the databases, and whose session starts in an awkward mode. */
async function readerOf(home: TestDatabase, ...others: TestDatabase[]): Promise<Define> {
  const login = { user: `reader_${randomBytes(6).toString("hex")}`, password: randomBytes(12).toString("hex") };
  await home.query(`CREATE USER ${login.user} IDENTIFIED BY '${login.password}'`);
  for (const { name } of [home, ...others]) await home.query(`GRANT SELECT ON ${name}.* TO ${login.user}`);
  const session = await MysqlSession.open(contextOf(home, login));
  onTestFinished(async () => {
    session.close();
    await home.query(`DROP USER ${login.user}`);
  });
  const { facts } = await session.setUp();
  await session.query("SET sql_mode = 'ANSI,PAD_CHAR_TO_FULL_LENGTH', time_zone = '-05:00'");
  return (ref) => defineTable(session, facts, ref);
}

/** A column's declaration, and its default as text. */
const DEFAULTS: [string, string | null | undefined][] = [
  ["int", null],
  ["int NOT NULL", "0"],
  ["bigint unsigned NOT NULL DEFAULT 18446744073709551615", "18446744073709551615"],
  ["int(5) zerofill DEFAULT 42", "42"],
  ["decimal(6,2) NOT NULL", "0.00"],
  ["decimal(6,2) NOT NULL DEFAULT -1.5", "-1.50"],
  ["float NOT NULL DEFAULT 1.2345678", "1.2345677614212036"],
  ["double DEFAULT 1e300", "1e300"],
  ["bit(5) NOT NULL DEFAULT b'101'", "00101"],
  ["year NOT NULL DEFAULT 0", "0"],
  ["char(5) NOT NULL DEFAULT 'a '", "a"],
  ["varchar(9) NOT NULL DEFAULT '😀?''\\\\'", "😀?'\\"],
  ["varchar(9) DEFAULT 'NULL'", "NULL"],
  ["varchar(9) CHARACTER SET latin1 DEFAULT 'é€'", "é€"],
  ["varchar(9) CHARACTER SET gbk NOT NULL DEFAULT '中'", "中"],
  ["binary(3) NOT NULL DEFAULT 'a'", "a\0\0"],
  ["text NOT NULL", ""],
  ["date NOT NULL", "0000-00-00"],
  ["datetime(3) NOT NULL DEFAULT '2020-01-02 03:04:05.6'", "2020-01-02 03:04:05.600"],
  ["timestamp(1) NOT NULL DEFAULT '2020-01-02 03:04:05.6'", "2020-01-02 01:04:05.6"],
  ["time DEFAULT '-100:00:01'", "-100:00:01"],
  ["enum('é','b') NOT NULL", "é"],
  ["set('a','中','c') NOT NULL DEFAULT 'c,中'", "中,c"],
  ["datetime DEFAULT CURRENT_TIMESTAMP", undefined],
  ["double DEFAULT (rand())", undefined],
  ["int AS (c0 + 1)", undefined],
  ["int AUTO_INCREMENT PRIMARY KEY", undefined],
];

export function testDefinitions(newDatabase: () => Promise<TestDatabase>): void {
  test("a definition has each default's stored bytes, and is the same with rows and without", async () => {
    const database = await newDatabase();
    await database.query(`SET time_zone = '+02:00';
      CREATE TABLE t (${DEFAULTS.map(([declaration], at) => `c${at} ${declaration}`).join(", ")})`);
    const define = await readerOf(database);
    const empty = await define({ name: "t" });
    const texts = DEFAULTS.map(([declaration], at) => {
      const hex = empty?.defaults[`c${at}`];
      return [declaration, hex && Buffer.from(hex, "hex").toString()];
    });
    expect(texts).toEqual(DEFAULTS);
    await database.query("SET sql_mode = ''; INSERT INTO t (c0) VALUES (1), (2); ANALYZE TABLE t");
    const stored = (it?: TableDefinition): string => JSON.stringify({ ...it, averageRowBytes: 0 });
    expect(stored(await define({ name: "t" }))).toBe(stored(empty));
  });

  test("a definition has the true labels, which the catalogue hides", async () => {
    const database = await newDatabase();
    const many = Array.from({ length: 62 }, (_, at) => `m${at}`);
    await database.query(`CREATE TABLE t (e enum('😀', '2', '?', 'it''s 😁', '') COLLATE utf8mb4_bin NOT NULL,
      s set('😀', ${many.map((label) => `'${label}'`)}, '😁') COLLATE utf8mb4_bin);
      INSERT INTO t VALUES (1, '😀,m3,😁'), (3, NULL), (4, '')`);
    const table = await (await readerOf(database))({ name: "t" });
    expect(table?.columns.map(({ type }) => type)).toEqual([
      { kind: "enum", labels: ["😀", "2", "?", "it's 😁", ""] },
      { kind: "set", labels: ["😀", ...many, "😁"] },
    ]);
    expect(table?.defaults.e).toBe(Buffer.from("😀").toString("hex"));
    expect(table?.columns[0]?.declared).toBe("enum('😀','2','?','it''s 😁','')");
  });

  test.each([
    ["enum('a', '😀')", "'a'"],
    ["enum(x'ff') CHARACTER SET binary", "1"],
  ])("a label of %s that no row holds as text is refused", async (type, value) => {
    const database = await newDatabase();
    await database.query(`CREATE TABLE t (e ${type}); INSERT INTO t VALUES (${value})`);
    const define = await readerOf(database);
    await expect(define({ name: "t" })).rejects.toMatchObject({ problem: { code: "labels-unknown" } });
  });

  test("a definition has the foreign keys that cascade, in this database or another", async () => {
    const [home, other] = [await newDatabase(), await newDatabase()];
    await home.query(`CREATE TABLE p (a int, b int, PRIMARY KEY (a, b), UNIQUE (b));
      CREATE TABLE ${other.name}.c (id int PRIMARY KEY, x int, \`y,\`\`\` int, up int COMMENT 'FOREIGN KEY (',
        CONSTRAINT \`both\` FOREIGN KEY (x, \`y,\`\`\`) REFERENCES ${home.name}.p (a, b) ON DELETE CASCADE ON UPDATE SET NULL,
        CONSTRAINT neither FOREIGN KEY (x) REFERENCES ${home.name}.p (b) ON DELETE RESTRICT,
        CONSTRAINT own FOREIGN KEY (up) REFERENCES ${other.name}.c (id) ON DELETE SET NULL, CHECK (id > 0))`);
    const define = await readerOf(home, other);
    const ref = { schema: other.name, name: "c" };
    const actions = { onDelete: "cascade", onUpdate: "set-null" };
    expect(await define(ref)).toMatchObject({ ref, key: ["id"] });
    expect((await define(ref))?.cascades).toEqual([
      { name: "both", columns: ["x", "y,`"], parent: { name: "p" }, parentColumns: ["a", "b"], ...actions },
      { name: "own", columns: ["up"], parent: ref, parentColumns: ["id"], onDelete: "set-null" },
    ]);
    expect(await define({ name: "c" })).toBeUndefined();
  });
}
