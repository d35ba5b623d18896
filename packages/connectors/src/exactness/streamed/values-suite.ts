import type { TestDatabase } from "@driftless/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Case, sqlOf } from "../cases.ts";
import { MYSQL_VALUES } from "../mysql-values.ts";
import { createTable, fill } from "../tables.ts";
import { type Columns, DOCUMENTS, MARIADB_TYPES, NUMBERS, STRINGS, sample, TIMES } from "./random-values.ts";
import { type Cells, Witness } from "./witness.ts";

export type Open = () => Promise<TestDatabase>;

/** Names the type of each cell that differs, where a diff of whole tables would drown it. */
function expectSame(streamed: Cells[], selected: Cells[], types: readonly string[]): void {
  expect(streamed.length).toBe(selected.length);
  const differences = selected.flatMap((row, id) =>
    row.flatMap((cell, at) =>
      streamed[id]?.[at] === cell ? [] : [{ type: types[at - 1], selected: cell, streamed: streamed[id]?.[at] }],
    ),
  );
  expect(differences.slice(0, 10)).toEqual([]);
}

/** Makes the table `t`, and holds the images of inserts, of an update and of a delete against its snapshots. */
async function expectAsSelected(witness: Witness, types: string[], inserts: string[], count: number): Promise<void> {
  await createTable(witness.database, types);
  const inserted = await witness.streamed(["BEGIN", ...inserts, "COMMIT"].join(";"));
  const first = await witness.snapshot();
  expect(first).toHaveLength(count);
  expectSame(inserted, first, types);
  const updated = await witness.streamed(`UPDATE t SET id = id + ${count} ORDER BY id`);
  const second = await witness.snapshot();
  expectSame(
    updated,
    first.flatMap((row, id) => [row, second[id] as Cells]),
    types,
  );
  expectSame(await witness.streamed("DELETE FROM t ORDER BY id"), second, types);
}

export async function expectRandomValues(witness: Witness, columns: Columns, count = 200): Promise<void> {
  const row = fc.tuple(...Object.values(columns).map((values) => fc.option(values, { nil: "NULL", freq: 12 })));
  const rows = sample(row, count).map((values, id) => `(${id}, ${values})`);
  await expectAsSelected(witness, Object.keys(columns), [`INSERT IGNORE INTO t VALUES ${rows}`], count);
}

/** Every sequence of one or two bytes, and a spread of longer ones, as far as a column of the set takes them. */
async function expectEveryCharacter(witness: Witness, charset: string, maxBytes: number): Promise<void> {
  const numbers = Array.from({ length: 256 }, (_, n) => `SELECT ${n} AS n`).join(" UNION ALL ");
  const shapes = [
    ["a.n", "b.n = 0"],
    ["a.n, 63", "b.n = 0"],
    ["a.n, b.n", "a.n > 127"],
    ["143, a.n, b.n", "a.n > 160 AND b.n > 160"],
    ["a.n, 48 + b.n % 10, b.n, 48 + (a.n + b.n DIV 10) % 10", "a.n > 128 AND b.n > 128"],
  ].slice(0, maxBytes + 1);
  const selects = shapes.map(([bytes, where]) => `SELECT CHAR(${bytes}) AS s FROM n a, n b WHERE ${where}`);
  await witness.run(`CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, s varchar(4) CHARACTER SET ${charset})`);
  const streamed = await witness.streamed(
    `INSERT IGNORE INTO t (s) WITH n AS (${numbers}) ${selects.join(" UNION ALL ")}`,
  );
  expect(streamed.length).toBeGreaterThanOrEqual(512);
  expectSame(streamed, await witness.snapshot(), [charset]);
  await witness.run("DROP TABLE t");
}

/** The law of the decoder: a streamed value has the bytes that a snapshot gives. `charsets` picks among the server's. */
export function valuesSuite(open: Open, mariadb: boolean, ownValues: readonly Case[], charsets: RegExp): void {
  test("every type at its extremes streams as it is selected", async () => {
    const cases = [...MYSQL_VALUES, ...ownValues];
    const inserts = cases
      .flatMap(([, , ...values], at) => values.map((value) => [at, sqlOf(value)]))
      .map(([at, sql], id) => `INSERT INTO t (id, c${at}) VALUES (${id}, ${sql})`);
    await expectAsSelected(
      await Witness.of(open()),
      cases.map(([type]) => type),
      inserts,
      inserts.length,
    );
  });

  test.each(
    Object.entries({
      numbers: NUMBERS,
      times: TIMES,
      strings: STRINGS,
      "own types": mariadb ? MARIADB_TYPES : DOCUMENTS,
    }),
  )("random %s stream as they are selected", async (_, columns) =>
    expectRandomValues(await Witness.of(open()), columns),
  );

  test("each power of two and of ten streams as it is selected", async () => {
    const twos = Array.from({ length: 2098 }, (_, at) => (2 ** (at - 1074)).toExponential());
    const tens = Array.from({ length: 632 }, (_, at) => `1e${at - 323}`);
    const rows = [...twos, ...tens].map((value, id) => `(${id}, ${value}, JSON_ARRAY(-${value}))`);
    await expectAsSelected(await Witness.of(open()), ["double", "json"], [`INSERT INTO t VALUES ${rows}`], rows.length);
  });

  test("a writer's PAD_CHAR_TO_FULL_LENGTH adds no spaces", async () => {
    const witness = await Witness.of(open());
    await witness.run("SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'");
    const types = ["utf8mb4", "latin1", "utf16", "gbk"].map((charset) => `char(4) CHARACTER SET ${charset}`);
    await expectAsSelected(witness, types, ["INSERT INTO t VALUES (0, 'a ', 'a ', 'a ', 'a ')"], 1);
  });

  test.runIf(!mariadb)("a value of any column inside JSON streams as it is selected", async () => {
    const witness = await Witness.of(open());
    await fill(witness.database, MYSQL_VALUES);
    await witness.run("CREATE TABLE documents (id int PRIMARY KEY, j json NOT NULL)");
    const all = MYSQL_VALUES.map((_, at) => `c${at}`);
    const streamed = await witness.streamed(
      `INSERT INTO documents SELECT id, JSON_ARRAY(${all}) FROM t ORDER BY id; INSERT INTO documents (id) VALUES (9999)`,
      await witness.define("documents"),
    );
    expect(streamed.length).toBeGreaterThan(all.length);
    expectSame(streamed, await witness.snapshot("documents"), ["json"]);
  });

  test("every character streams as it is selected, or is undecodable both ways", async () => {
    const witness = await Witness.of(open());
    const all = await witness.database.query(
      "SELECT CHARACTER_SET_NAME AS name, MAXLEN AS bytes FROM information_schema.CHARACTER_SETS",
    );
    const picked = all.filter(({ name }) => charsets.test(String(name)));
    expect(picked.length).toBeGreaterThan(2);
    for (const { name, bytes } of picked) await expectEveryCharacter(witness, String(name), Number(bytes));
  });
}
