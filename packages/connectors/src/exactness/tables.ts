import type { JobResult, Row, TestDatabase } from "@driftless/testkit";
import { type Case, outcomeOf, sqlOf } from "./cases.ts";

/** By a name that tells the case and the value apart in a failed test's diff. */
export type Findings = Record<string, unknown>;

export function isMysql({ url }: TestDatabase): boolean {
  return url.startsWith("mysql");
}

/** Makes the test's own session read and write instants in UTC, and take all that a column can hold. */
export async function prepared(opening: Promise<TestDatabase>): Promise<TestDatabase> {
  const database = await opening;
  await database.query(
    isMysql(database) ? "SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES'" : "SET TIME ZONE 'UTC'",
  );
  return database;
}

/** Each value has a row to itself, so that a dirty row takes no other value with it. */
function cellsOf(cases: readonly Case[]): { id: number; column: string; name: string; value: Case[2] }[] {
  return cases
    .flatMap(([from, to, ...values], at) => values.map((value) => ({ column: `c${at}`, value, from, to })))
    .map(({ column, value, from, to }, id) => ({
      id,
      column,
      value,
      name: `${id}: ${sqlOf(value).slice(0, 50)} from ${from.slice(0, 40)} to ${to}`,
    }));
}

export async function createTable(database: TestDatabase, types: readonly string[]): Promise<void> {
  const columns = types.map((type, at) => `c${at} ${type} NULL`);
  await database.query(`CREATE TABLE t (id int PRIMARY KEY, ${columns.join(", ")})`);
}

/** Makes the table `t`, with a column for each case, and the view `v` of it. */
export async function fill(source: TestDatabase, cases: readonly Case[]): Promise<void> {
  await createTable(
    source,
    cases.map(([from]) => from),
  );
  const inserts = cellsOf(cases).map(
    ({ id, column, value }) => `INSERT INTO t (id, ${column}) VALUES (${id}, ${sqlOf(value)})`,
  );
  await source.query(["BEGIN", ...inserts, "COMMIT", "CREATE VIEW v AS SELECT * FROM t"].join(";\n"));
}

export async function typesOf(database: TestDatabase, table = "t"): Promise<string[]> {
  const rows = await database.query(
    isMysql(database)
      ? `SELECT CAST(COLUMN_TYPE AS CHAR) AS type FROM information_schema.COLUMNS
         WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '${table}' AND ORDINAL_POSITION > 1 ORDER BY ORDINAL_POSITION`
      : `SELECT format_type(atttypid, atttypmod) AS type FROM pg_attribute
         WHERE attrelid = '${table}'::regclass AND attnum > 1 ORDER BY attnum`,
  );
  return rows.map(({ type }) => String(type));
}

function mysqlText(column: string, type: string): string {
  if (/^(bit|\w*binary|\w*blob|vector|geom|point|linestring|polygon|multi)/.test(type)) return `HEX(${column})`;
  if (/^(float|double)/.test(type)) return `${column} * 1e0`;
  return `CONVERT(${column} USING utf8mb4)`;
}

/** Every row, in the server's own words. */
export async function rowsOf(database: TestDatabase, table = "t"): Promise<Row[]> {
  const values = (await typesOf(database, table)).map(
    (type, at) => `${isMysql(database) ? mysqlText(`c${at}`, type) : `c${at}::text`} AS c${at}`,
  );
  const rows = await database.query(`SELECT id, ${values.join(", ")} FROM ${table}`);
  return rows.sort((left, right) => Number(left.id) - Number(right.id));
}

/** What became of each value: its text, or why its row is dirty. A row with anything else in it shows whole. */
export async function findings(
  database: TestDatabase,
  cases: readonly Case[],
  { table = "t", dirty = [] }: { table?: string; dirty?: JobResult["dirty"] } = {},
): Promise<Findings> {
  const rows = await rowsOf(database, table);
  return Object.fromEntries(
    cellsOf(cases).map(({ id, column, name }) => {
      const written = rows
        .filter((row) => row.id === String(id))
        .map((row) => (Object.values(row).filter((it) => it !== null).length === 2 ? row[column] : row));
      const refused = dirty
        .filter((row) => row.values[0]?.value === String(id))
        .map((row) => (row.column === column ? { dirty: row.reason } : { ...row, values: undefined }));
      const all = [...written, ...refused];
      return [name, all.length === 1 ? all[0] : all];
    }),
  );
}

export function expectedFindings(cases: readonly Case[]): Findings {
  return Object.fromEntries(cellsOf(cases).map(({ name, value }) => [name, outcomeOf(value)]));
}
