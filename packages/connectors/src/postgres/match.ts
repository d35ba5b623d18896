import { type Cell, type Column, type Found, holdsBytes, type Match } from "@driftless/engine";
import type { TextRow } from "../sql/session.ts";
import { ownRowsOf } from "./catalog.ts";
import { serverErrorOf } from "./errors.ts";
import { comparable, selectionSql } from "./select.ts";
import { literal, type PostgresSession, quote } from "./session.ts";

const BAD_VALUE = /^22/;

export function cellText({ type }: Column, cell: Cell): string | null {
  return cell && (holdsBytes(type) ? `\\x${cell.toString("hex")}` : cell.toString());
}

export function cellLiteral(column: Column, cell: Cell): string {
  return cell === null ? "NULL" : literal(cellText(column, cell) as string);
}

/**
 * Runs a statement whose parameters are the tuples, as an array of text for each column. A value that its column's type
 * cannot parse fails the statement, so the tuples are halved until it is alone. Gives rows with their slice's first place.
 */
async function withTuples(
  session: PostgresSession,
  sql: string,
  match: Match,
  first = 0,
): Promise<[number, TextRow][]> {
  const { by, tuples } = match;
  if (tuples.length === 0) return [];
  await session.query("SAVEPOINT tuples");
  const arrays = by.map((column, at) => tuples.map((tuple) => cellText(column, tuple[at] as Cell)));
  const reply = await session.attempt(sql, arrays).catch(async (error: unknown) => {
    const explained = session.explain(error);
    if (explained.problem.code !== "statement-failed") throw explained;
    await session.query("ROLLBACK TO tuples");
    if (BAD_VALUE.test(serverErrorOf(error)?.code ?? "")) return;
    await session.query("RELEASE tuples");
    throw explained;
  });
  await session.query("RELEASE tuples");
  if (reply) return reply.rows.map((row) => [first, row]);
  const half = tuples.length >> 1;
  if (half === 0) return [];
  return [
    ...(await withTuples(session, sql, { ...match, tuples: tuples.slice(0, half) }, first)),
    ...(await withTuples(session, sql, { ...match, tuples: tuples.slice(half) }, first + half)),
  ];
}

/** The tuples as a table, with the columns v0, v1 and so on, and place. */
function givenSql(by: readonly Column[]): string {
  const values = by.map(({ declared }, at) => `t${at}::${declared} AS v${at}`);
  const arrays = by.map((_, at) => `$${at + 1}::text[]`);
  return `SELECT ${values}, place FROM unnest(${arrays}) WITH ORDINALITY u (${by.map((_, at) => `t${at}`)}, place)`;
}

const namesOf = (by: readonly Column[]): string[] => by.map((column) => comparable(quote(column.name), column));
const valuesOf = (by: readonly Column[]): string[] => by.map((_, at) => `_driftless_given.v${at}`);

const mayIgnoreCase = ({ type, native }: Column): boolean => type.kind === "text" || native?.userType === "citext";

/** Text is compared twice: as its index does, and byte by byte. */
function compared(by: readonly Column[], spell: typeof namesOf): string[] {
  return spell(by).flatMap((sql, at) => (mayIgnoreCase(by[at] as Column) ? [sql, `${sql}::text COLLATE "C"`] : sql));
}

export async function findRows(
  session: PostgresSession,
  match: Match,
  columns: readonly Column[],
  limit?: number,
  where: (condition: string) => string = (condition) => ` WHERE ${condition}`,
): Promise<Found[]> {
  const { table, by } = match;
  const { value } = selectionSql("");
  // Each value is read in a subquery of the table alone, where no column's name can be ambiguous.
  const sql = `SELECT _driftless_given.place, found.* FROM (SELECT DISTINCT ON (${compared(by, valuesOf)}) * FROM (${givenSql(by)}) _driftless_given ORDER BY ${compared(by, valuesOf)}, place) _driftless_given,
    LATERAL (SELECT ${columns.map(value)} FROM ${await ownRowsOf(session, table)}${where(`(${compared(by, namesOf)}) = (${compared(by, valuesOf)})`)}) found LIMIT ${limit ?? "ALL"}`;
  const rows = (await withTuples(session, sql, match)).slice(0, limit);
  return rows.map(([first, [place, ...texts]]) => ({
    tuple: first + Number(place) - 1,
    cells: texts.map((text, at) =>
      text === null
        ? null
        : holdsBytes((columns[at] as Column).type)
          ? Buffer.from(text.slice(2), "hex")
          : Buffer.from(text),
    ),
  }));
}

export async function removeRows(session: PostgresSession, match: Match): Promise<void> {
  const { table, by } = match;
  const [only] = compared(by, namesOf).length === 1 ? by : [];
  const listed = only
    ? `= ANY ($1::${only.declared}[])`
    : `IN (SELECT ${compared(by, valuesOf)} FROM (${givenSql(by)}) _driftless_given)`;
  await withTuples(
    session,
    `DELETE FROM ${await ownRowsOf(session, table)} WHERE (${compared(by, namesOf)}) ${listed}`,
    match,
  );
}

/** Compares whole rows as text, which every type has and which takes one scan for all the tuples. */
export async function removeCopies(session: PostgresSession, match: Match, every: boolean): Promise<void> {
  const { table, by } = match;
  const name = await ownRowsOf(session, table);
  await withTuples(
    session,
    `WITH wanted AS (SELECT ROW(${valuesOf(by)})::text AS value, count(*) AS copies FROM (${givenSql(by)}) _driftless_given GROUP BY 1)
     DELETE FROM ${name} WHERE (tableoid, ctid) IN (
       SELECT part, place FROM (
         SELECT part, place, copies, row_number() OVER (PARTITION BY value) AS copy
         FROM (SELECT tableoid AS part, ctid AS place, ROW(${namesOf(by)})::text AS value FROM ${name}) present JOIN wanted USING (value)
       ) numbered WHERE ${every ? "TRUE" : "copy <= copies"})`,
    match,
  );
}
