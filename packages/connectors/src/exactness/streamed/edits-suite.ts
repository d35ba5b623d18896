import { Absence, type Column, cellBytes } from "@driftless/engine";
import { postgresDatabase } from "@driftless/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdit } from "../../mysql/row-events/index.ts";
import { hex, JSON_SCALAR, sample } from "./random-values.ts";
import type { Open } from "./values-suite.ts";
import { Witness } from "./witness.ts";

const ROWS = 400;
const PARTIAL_UPDATE = 39;
/** A large value leaves room for edits, and makes them smaller than the document, or the server would log that. */
const DOCUMENT = `JSON_OBJECT('a', JSON_ARRAY(1, REPEAT('p', 200), JSON_OBJECT('b', 3.10), JSON_ARRAY(1e22, 2)), 'b', REPEAT('q', 200),
  'é', JSON_OBJECT('a', 18446744073709551615, '', 0), 'x "y"\\n', 0.12345678901234567890, '中.[', 1, 'pad', REPEAT('r', 900))`;
const STEPS = [
  ".a",
  ".a",
  ".b",
  ".é",
  '.""',
  '."x \\"y\\"\\n"',
  '."中.["',
  ".new",
  "[0]",
  "[1]",
  "[2]",
  "[3]",
  "[9]",
  "[last]",
  "[last-1]",
  "[last-9]",
];

const step = fc.constantFrom(...STEPS);
const path = fc
  .oneof(
    fc.array(step, { minLength: 1, maxLength: 3 }),
    fc.array(step, { maxLength: 2 }).map((rest) => [".a", ...rest]),
  )
  .map((steps) => `_utf8mb4 ${hex(`$${steps.join("")}`)}`);
const value = fc.oneof(JSON_SCALAR, fc.constantFrom("JSON_ARRAY(1)", "JSON_OBJECT('b', 1, 'a', 2)"));
const call = fc.tuple(fc.constantFrom("JSON_SET", "JSON_SET", "JSON_REPLACE", "JSON_REMOVE"), path, value);
const edited = fc
  .array(call, { minLength: 1, maxLength: 4 })
  .map((calls) =>
    calls.reduce((inner, [name, at, to]) => `${name}(${inner}, ${at}${name === "JSON_REMOVE" ? "" : `, ${to}`})`, "j"),
  );
const UPDATES = sample(edited, ROWS).map((sql, id) => `UPDATE t SET n = 1, j = ${sql} WHERE id = ${id}`);

/** The edited column's bit lies in a second byte, after those of columns that a minimal image lacks. */
async function withDocuments(open: Open, image: string): Promise<Witness> {
  const witness = await Witness.of(open());
  const others = Array.from({ length: 8 }, (_, at) => `o${at} json`);
  await witness.run(`CREATE TABLE t (id int PRIMARY KEY, n int, ${others}, j json);
    INSERT INTO t (id, j) VALUES ${UPDATES.map((_, id) => `(${id}, ${DOCUMENT})`)};
    SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = ${image}`);
  return witness;
}

export function editsSuite(open: Open): void {
  test("edits to JSON are applied to a whole before image", async () => {
    const witness = await withDocuments(open, "FULL");
    const images = await witness.streamed(["BEGIN", ...UPDATES, "COMMIT"].join(";"));
    expect(images.filter((_, at) => at % 2 === 1)).toEqual(await witness.snapshot());
    const [event] = await witness.raw("UPDATE t SET j = JSON_SET(j, '$.pad', 1) WHERE id = 0");
    expect(event?.type).toBe(PARTIAL_UPDATE);
  });

  test("the hidden column of an index on an array does not count as JSON", async () => {
    const witness = await Witness.of(open());
    const others = Array.from({ length: 7 }, (_, at) => `o${at} json`);
    await witness.run(`CREATE TABLE t (id int PRIMARY KEY, j json, ${others}, KEY ((CAST(o0 AS UNSIGNED ARRAY))));
      INSERT INTO t (id, j, o0) VALUES (1, ${DOCUMENT}, '[1]'); SET binlog_row_value_options = PARTIAL_JSON`);
    const images = await witness.streamed("UPDATE t SET j = JSON_SET(j, '$.b', 1), o0 = '[2]'");
    expect(images.slice(1)).toEqual(await witness.snapshot());
  });

  test("edits to JSON are kept where there is no before image, and apply later", async () => {
    const witness = await withDocuments(open, "MINIMAL");
    const old = await witness.snapshot();
    const batch = await witness.changes(["BEGIN", ...UPDATES, "COMMIT"].join(";"));
    const last = batch.columns.length - 1;
    let edits = 0;
    for (const [id, row] of (await witness.snapshot()).entries()) {
      const before = Buffer.from(old[id]?.[last] as string, "latin1");
      const cell = cellBytes(batch, 2 * id + 1, last) as Buffer;
      const absence = batch.changes.absent?.[(2 * id + 1) * batch.columns.length + last];
      if (absence === Absence.edited) edits++;
      const after = absence === Absence.edited ? applyEdit(batch.columns[last] as Column, before, cell) : cell;
      expect(after?.toString("latin1"), UPDATES[id]).toBe(row[last]);
    }
    expect(edits).toBeGreaterThan(ROWS / 3);
  });

  test("an edit applies to PostgreSQL's spelling with every digit kept, and not to another document", async () => {
    const [witness, postgres] = [await withDocuments(open, "MINIMAL"), await postgresDatabase()];
    const asJsonb = async (json: Buffer): Promise<string> =>
      String((await postgres.query("SELECT $1::jsonb::text AS j", [json.toString()]))[0]?.j);
    const selected = async (): Promise<string> =>
      asJsonb(Buffer.from((await witness.snapshot())[0]?.at(-1) as string, "latin1"));
    const old = await selected();
    const batch = await witness.changes(
      "UPDATE t SET j = JSON_SET(JSON_REMOVE(j, '$.a[0]'), '$.é.z', 1.50) WHERE id = 0",
    );
    const last = batch.columns.length - 1;
    const apply = (json: string): Buffer | undefined =>
      applyEdit(batch.columns[last] as Column, Buffer.from(json), cellBytes(batch, 1, last) as Buffer);
    expect(await asJsonb(apply(old) as Buffer)).toBe(await selected());
    expect(String(apply('{"\\u00e9":{},"a":[0,1.0E+2]}'))).toBe('{"a": [1.0E+2], "é": {"z": 1.50}}');
    for (const other of ["{}", "[1]", '{"a": [], "é": {}}', '{"a": [1], "é": 1}', '{"a": [1], "é": {}', ""]) {
      expect(apply(other), other).toBeUndefined();
    }
    await postgres.close();
  });
}
