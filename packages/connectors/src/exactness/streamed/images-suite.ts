import { Operation } from "@driftless/engine";
import { expect, test } from "vitest";
import type { Open } from "./values-suite.ts";
import { type Cells, cellsOf, LEFT_OUT, Witness } from "./witness.ts";

/** Applies images to rows by their first cell, as a target does, and checks each before image on the way. */
function replayed(rows: Cells[], images: Cells[], operations: Uint8Array): Cells[] {
  const table = new Map(rows.map((row) => [row[0], row]));
  const over = (old: Cells, image: Cells): Cells =>
    image.map((cell, at) => (cell === LEFT_OUT ? (old[at] ?? null) : cell));
  let old: Cells = [];
  for (const [at, image] of images.entries()) {
    if (operations[at] === Operation.before || operations[at] === Operation.delete) {
      old = table.get(image[0]) as Cells;
      expect(over(old, image)).toEqual(old);
      table.delete(image[0]);
    } else {
      const row = operations[at] === Operation.after ? over(old, image) : image;
      table.set(row[0], row);
    }
  }
  return [...table.values()].sort((left, right) => Number(left[0]) - Number(right[0]));
}

/** Each statement's images must lead to what the server then holds, but those that match `refused` must be refused. */
async function expectReplay(witness: Witness, statements: readonly string[], refused?: RegExp): Promise<void> {
  for (const sql of statements) {
    if (refused?.test(sql)) {
      await expect(witness.changes(sql), sql).rejects.toThrow(
        /may have changed in an update|left out of a logged insert/,
      );
      continue;
    }
    const before = await witness.snapshot();
    const batch = await witness.changes(sql);
    expect(batch.rows, sql).toBeGreaterThan(0);
    expect(replayed(before, cellsOf(batch), batch.changes.operations), sql).toEqual(await witness.snapshot());
  }
}

export function imagesSuite(open: Open, flavor: string): void {
  const mariadb = flavor === "mariadb";

  test("a minimal image leaves out what it lacks, which is not NULL", async () => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY, n int, body text); INSERT INTO t VALUES (1, 0, 'keep');
      SET binlog_row_image = MINIMAL`);
    const batch = await witness.changes("BEGIN; UPDATE t SET n = NULL; DELETE FROM t; COMMIT");
    expect(cellsOf(batch)).toEqual([
      ["1", LEFT_OUT, LEFT_OUT],
      ["1", null, LEFT_OUT],
      ["1", LEFT_OUT, LEFT_OUT],
    ]);
    expect([...batch.changes.operations.subarray(0, 3)]).toEqual([Operation.before, Operation.after, Operation.delete]);
    expect([...batch.changes.sequence.subarray(0, 3)]).toEqual([0, 1, 2]);
  });

  test("without a key, a minimal after image is completed from its before image", async () => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (n int, body text, nothing int); INSERT INTO t VALUES (0, REPEAT('k', 3000), NULL);
      SET binlog_row_image = MINIMAL`);
    expect((await witness.streamed("UPDATE t SET n = 1"))[1]).toEqual(["1", "k".repeat(3000), null]);
  });

  test.each(["FULL", "NOBLOB", "MINIMAL"])("%s images give the defaults and the server's own values", async (image) => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int DEFAULT 7, f float DEFAULT 0.1, body text,
        s char(3) CHARACTER SET latin1 DEFAULT 'é', e enum('a','b') NOT NULL, z int NOT NULL, set_by_trigger int,
        touched timestamp(6) NULL ON UPDATE CURRENT_TIMESTAMP(6));
      CREATE TRIGGER i BEFORE INSERT ON t FOR EACH ROW SET NEW.set_by_trigger = NEW.n;
      CREATE TRIGGER u BEFORE UPDATE ON t FOR EACH ROW SET NEW.set_by_trigger = NEW.n + 1;
      SET binlog_row_image = ${image}`);
    await expectReplay(
      witness,
      [
        "INSERT INTO t (body) VALUES ('a'), ('b')",
        "INSERT INTO t VALUES ()",
        "INSERT INTO t (id, n) VALUES (9, NULL)",
        "UPDATE t SET n = 3",
        "UPDATE t SET id = id + 10",
        "INSERT INTO t (id, n) VALUES (11, 5) ON DUPLICATE KEY UPDATE z = 4",
        "REPLACE INTO t (id, z) VALUES (12, 5)",
        "DELETE FROM t WHERE id = 13",
      ],
      mariadb ? { NOBLOB: /UPDATE|REPLACE/, MINIMAL: /id \+ 10|DUPLICATE|REPLACE/ }[image] : undefined,
    );
  });

  test.each(
    ["FULL", "NOBLOB", "MINIMAL"].flatMap((image) => [
      [image, "PRIMARY KEY"],
      [image, ""],
    ]),
  )("%s images never give a stale generated value (%s)", async (image, key) => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (id int ${key}, n int, body text, other int,
          v int AS (n + 1) VIRTUAL, s int AS (n + 2) STORED, vv int AS (v + s) VIRTUAL, indexed int AS (n + 3) VIRTUAL,
          vb text AS (CONCAT(body, n)) VIRTUAL, sb text AS (CONCAT(n, body)) STORED, size int AS (LENGTH(body)) VIRTUAL,
          KEY (indexed));
        INSERT INTO t (id, n, body) VALUES (1, 10, 'a'), (2, 20, 'bb'), (3, 30, 'ccc');
        SET binlog_row_image = ${image}`);
    await expectReplay(
      witness,
      [
        "UPDATE t SET n = n + 1",
        "UPDATE t SET other = 1",
        "UPDATE t SET body = CONCAT(body, 'x')",
        "UPDATE t JOIN (SELECT 1 AS id UNION SELECT 2) u USING (id) SET n = n + 5",
        "INSERT INTO t (id, n, body) VALUES (4, 40, 'd')",
        "INSERT INTO t (id) VALUES (5)",
        ...(key
          ? ["INSERT INTO t (id) VALUES (2) ON DUPLICATE KEY UPDATE n = 7", "REPLACE INTO t (id, n) VALUES (3, 8)"]
          : []),
        "DELETE FROM t WHERE id < 3",
        "DELETE FROM t WHERE id > 0",
      ],
      mariadb && key && image !== "FULL" ? /UPDATE|REPLACE|INSERT/ : undefined,
    );
  });

  test.runIf(!mariadb)("a minimal image has what is generated from a column that the server set", async () => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY, n int, copied int, touched datetime(6) ON UPDATE NOW(6),
        a int AS (copied + 1) VIRTUAL, b int AS (copied + 2) STORED,
        c int AS (MICROSECOND(touched)) VIRTUAL, d int AS (MICROSECOND(touched)) STORED);
      CREATE TRIGGER u BEFORE UPDATE ON t FOR EACH ROW SET NEW.copied = NEW.n;
      INSERT INTO t (id) VALUES (1); SET binlog_row_image = MINIMAL`);
    await expectReplay(witness, [
      "UPDATE t SET n = 1",
      "UPDATE t JOIN (SELECT 1 AS id UNION SELECT 2) u USING (id) SET n = 2",
      "INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE n = 3",
    ]);
  });

  test.runIf(flavor === "mysql-9").each(["FULL", "MINIMAL"])(
    "%s images of a logged cascade are right",
    async (image) => {
      const witness = await Witness.of(open());
      await witness.run(`CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
      CREATE TABLE t (id int PRIMARY KEY, p int, body text, v int AS (p + 1) VIRTUAL, w int AS (id + 1) VIRTUAL,
        FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
      INSERT INTO t (id, p, body) VALUES (1, 1, 'a'), (2, 2, 'b'); SET binlog_row_image = ${image}`);
      await expectReplay(witness, ["UPDATE parent SET id = id + 10", "DELETE FROM parent WHERE id = 11"]);
    },
  );

  test.each(["DEFAULT CURRENT_TIMESTAMP", "DEFAULT (NOW() + INTERVAL 1 DAY)"])(
    "a minimal insert gives a computed default or is refused: %s",
    async (computed) => {
      const witness = await Witness.of(open());
      await witness.run(
        `CREATE TABLE t (id int PRIMARY KEY, made datetime ${computed}); SET binlog_row_image = MINIMAL`,
      );
      const outcome = await witness.streamed("INSERT INTO t (id) VALUES (1)").catch((error: Error) => error.message);
      const refusal = 'The column "made" was left out of a logged insert, and has no constant default.';
      expect([await witness.snapshot(), refusal]).toContainEqual(outcome);
    },
  );

  // MySQL refuses such an insert.
  test.runIf(mariadb)("a minimal insert of nothing but defaults is not lost", async () => {
    const witness = await Witness.of(open());
    await witness.run("CREATE TABLE t (n int DEFAULT 7); SET binlog_row_image = MINIMAL");
    expect(await witness.streamed("INSERT INTO t VALUES (), ()")).toEqual([["7"], ["7"]]);
  });

  test.each(["FULL", "MINIMAL"])("%s images step over the hidden columns of indexes", async (image) => {
    const witness = await Witness.of(open());
    const expressions = [
      "UPPER(s)",
      "id * 1.5",
      "id * 1e0",
      "id + 1",
      "DATE(d)",
      "TIME(d)",
      "d + INTERVAL 1 DAY",
      "YEAR(d)",
    ];
    const arrays = ["UNSIGNED", "DECIMAL(5,2)"].map((type) => `CAST(j->'$.n' AS ${type} ARRAY)`);
    const times = ["DATE", "DATETIME(3)", "TIME(2)"].map((type) => `CAST(j->'$.none' AS ${type} ARRAY)`);
    const keys = mariadb
      ? ["UNIQUE (j)", "UNIQUE (s, d) USING HASH"]
      : [...expressions, ...arrays, "CAST(j->'$.s' AS CHAR(300) ARRAY)", ...times].map((it) => `KEY ((${it}))`);
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY, s varchar(9), d datetime(3), j json, ${keys});
      ALTER TABLE t ADD later int INVISIBLE DEFAULT 4; SET binlog_row_image = ${image}`);
    await expectReplay(witness, [
      `INSERT INTO t VALUES (1, 'ab', '2001-01-01 02:03:04.5', '{"n": [1, 2], "s": ["a"]}'), (2, NULL, NULL, NULL)`,
      `UPDATE t SET s = 'c', j = JSON_OBJECT('n', JSON_ARRAY(id)), later = 5`,
      "DELETE FROM t WHERE id > 0",
    ]);
  });

  test("a change cascades unless checks were off, or the log has the children's rows", async () => {
    const witness = await Witness.of(open());
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
      CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
      INSERT INTO child VALUES (1), (2), (3)`);
    const logsCascades = flavor === "mysql-9";
    const children = await witness.streamed("DELETE FROM t WHERE id = 1", await witness.define("child"));
    expect(children).toEqual(logsCascades ? [["1"]] : []);
    const { changes } = await witness.changes("DELETE FROM t WHERE id = 2; SET foreign_key_checks = 0; DELETE FROM t");
    expect([...changes.cascades.subarray(0, 2)]).toEqual([logsCascades ? 0 : 1, 0]);
  });
}

/** A column as it is defined, as the server has it, and what is said. Optional metadata shows the later ones. */
const DIFFERENCES: readonly (readonly [defined: string, logged: string, reason: RegExp, needs?: "some" | "all"])[] = [
  ["c int", "c bigint", /"c" is not of the type int/],
  ["c int", "c int NOT NULL DEFAULT 0", /"c" has another nullability/],
  ["c decimal(9,2)", "c decimal(9,3)", /"c" is not of the type decimal\(9,2\)/],
  ["c varchar(9)", "c varchar(10)", /"c" is not of the type/],
  ["c char(9)", "c varchar(9)", /"c" is not of the type/],
  ["c text", "c mediumtext", /"c" is not of the type/],
  ["c datetime(3)", "c datetime(4)", /"c" is not of the type/],
  ["c datetime", "c timestamp NULL", /"c" is not of the type/],
  ["c bit(9)", "c bit(10)", /"c" is not of the type/],
  ["c float", "c double", /"c" is not of the type/],
  ["c enum('a')", "c enum('a','b') DEFAULT 'b'", /"c" has other labels/],
  ["c set('a')", "c set('a','b') DEFAULT 'b'", /"c" has other labels/],
  ["c int, d int", "c int", /"d" is missing/],
  ["c int", "c int, d int", /"(d|#3)" is in the log, and not/],
  ["c int", "c int unsigned", /"c" has another signedness/, "some"],
  ["c text CHARSET latin1", "c text CHARSET cp1251", /"c" has another character set/, "some"],
  ["c blob", "c text", /"c" has another character set/, "some"],
  ["c int, d int", "d int, c int", /"c" is "d" in the log/, "all"],
  ["c enum('a','b')", "c enum('b','a')", /"c" has other labels/, "all"],
];

export function differencesSuite(open: Open, metadata: "none" | "some" | "all"): void {
  test(`a table that differs from its definition is refused by the column's name, with ${metadata} metadata`, async () => {
    const witness = await Witness.of(open());
    const shown = DIFFERENCES.filter(([, , , needs]) => !needs || needs === metadata || metadata === "all");
    for (const [defined, logged, reason] of shown) {
      await witness.run(`DROP TABLE IF EXISTS t; CREATE TABLE t (id int, ${defined})`);
      const definition = await witness.define();
      await witness.run(`DROP TABLE t; CREATE TABLE t (id int, ${logged})`);
      await expect(witness.streamed("INSERT INTO t (id) VALUES (1)", definition), logged).rejects.toThrow(reason);
    }
  });
}
