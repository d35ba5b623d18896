import type { Column, Editor, Match, TableRef } from "@driftless/engine";
import type { SqlSession } from "./session.ts";

export function inSlices(match: Match, size: number): { first: number; slice: Match }[] {
  const { tuples } = match;
  return Array.from({ length: Math.ceil(tuples.length / size) }, (_, at) => ({
    first: at * size,
    slice: { ...match, tuples: tuples.slice(at * size, (at + 1) * size) },
  }));
}

/**
 * The edits of whole tables, which every SQL engine spells alike. `overriding` lets an insert fill a generated identity, and
 * `ownRows` names a table without those that inherit from it.
 */
export function tableEdits(
  session: SqlSession,
  quote: (name: string) => string,
  { overriding = "", ownRows = async (ref: TableRef) => session.table(ref) } = {},
): Pick<Editor, "removeAll" | "markAll" | "insertAll"> {
  const list = (columns: readonly Column[]): string => columns.map(({ name }) => quote(name)).join(", ");
  const run = async (sql: string): Promise<void> => void (await session.query(sql));
  return {
    async removeAll(table: TableRef, listed?: { table: TableRef; key: readonly Column[] }): Promise<void> {
      const only =
        listed && ` WHERE (${list(listed.key)}) IN (SELECT ${list(listed.key)} FROM ${session.table(listed.table)})`;
      return run(`DELETE FROM ${await ownRows(table)}${only ?? ""}`);
    },
    markAll: async (table, { name }) => run(`UPDATE ${await ownRows(table)} SET ${quote(name)} = '1'`),
    insertAll: (table, from, columns) =>
      run(
        `INSERT INTO ${session.table(table)} (${list(columns)}) ${overriding} SELECT ${list(columns)} FROM ${session.table(from)}`,
      ),
  };
}
