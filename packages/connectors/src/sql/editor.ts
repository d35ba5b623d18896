import {
  type Cell,
  type Column,
  type Editor,
  type Listed,
  type Match,
  type Owner,
  pullBatches,
  type RowFeed,
  rowsOf,
  type TableRef,
} from "@driftless/engine";
import type { SqlSession } from "./session.ts";

export function inSlices(match: Match, size: number): { first: number; slice: Match }[] {
  const { tuples } = match;
  return Array.from({ length: Math.ceil(tuples.length / size) }, (_, at) => ({
    first: at * size,
    slice: { ...match, tuples: tuples.slice(at * size, (at + 1) * size) },
  }));
}

export interface EditDialect {
  quote(name: string): string;
  cellLiteral(column: Column, cell: Cell): string;
  /** The column's value in its canonical form. */
  value(column: Column): string;
  /** Lets an insert fill a generated identity. */
  overriding?: string;
  /** Names a table without those that inherit from it. */
  ownRows?(ref: TableRef): Promise<string>;
}

export function ownedBy(session: SqlSession, quote: EditDialect["quote"], owner: Owner | undefined): string {
  return owner ? `${quote(owner.column.name)} = ${session.literal(owner.value)}` : "TRUE";
}

/** The edits of whole tables, which every SQL engine spells alike. */
export function tableEdits(
  session: SqlSession & { feed(select: string): RowFeed },
  { quote, cellLiteral, value, overriding = "", ownRows = async (ref) => session.table(ref) }: EditDialect,
): Pick<Editor, "findListed" | "removeAll" | "setAll" | "insertAll"> {
  const list = (columns: readonly Column[], table = ""): string =>
    columns.map(({ name }) => table + quote(name)).join(", ");
  const isListed = async ({ table, key }: Listed): Promise<string> =>
    `(${list(key)}) IN (SELECT ${list(key)} FROM ${await ownRows(table)})`;
  const run = async (sql: string): Promise<void> => void (await session.query(sql));
  return {
    async findListed(table, listed, columns, { offset, rows }): Promise<Cell[][]> {
      const select = `SELECT ${columns.map(value)} FROM ${session.table(table)} paged WHERE ${await isListed(listed)}
        ORDER BY ${list(listed.key, "paged.")} LIMIT ${rows} OFFSET ${offset}`;
      const found: Cell[][] = [];
      for await (const batch of pullBatches(columns, { bytes: 65_536, rows }, session.feed(select)))
        found.push(...rowsOf(batch));
      return found;
    },
    async removeAll(table, { listed, owner } = {}): Promise<void> {
      const only = listed ? ` AND ${await isListed(listed)}` : "";
      return run(`DELETE FROM ${await ownRows(table)} WHERE ${ownedBy(session, quote, owner)}${only}`);
    },
    setAll: async (table, column, cell, owner) =>
      run(
        `UPDATE ${await ownRows(table)} SET ${quote(column.name)} = ${cellLiteral(column, cell)} WHERE ${ownedBy(session, quote, owner)}`,
      ),
    insertAll: (table, from, columns) =>
      run(
        `INSERT INTO ${session.table(table)} (${list(columns)}) ${overriding} SELECT ${list(columns)} FROM ${session.table(from)}`,
      ),
  };
}
