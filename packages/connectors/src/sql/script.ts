import type { Assignment, Cell, Column, RowEdit, TableSchema } from "@driftless/engine";
import type { SqlSession } from "./session.ts";

export interface ScriptDialect {
  quote(name: string): string;
  literal(column: Column, cell: Cell): string;
  /** What follows WHERE to pick one row that holds exactly these values. */
  oneCopy(table: TableSchema, values: readonly Assignment[]): string;
  overriding?: string;
}

export function rowStatement(session: SqlSession, dialect: ScriptDialect, edit: RowEdit): string {
  const { quote, literal, overriding = "" } = dialect;
  const { set, where, anyCopy } = edit;
  const table = session.table(edit.table.ref);
  const equals = ([column, cell]: Assignment): string => `${quote(column.name)} = ${literal(column, cell)}`;
  if (!where) {
    const names = set?.map(([{ name }]) => quote(name)).join(", ");
    return `INSERT INTO ${table} (${names}) ${overriding}VALUES (${set?.map((it) => literal(...it)).join(", ")});`;
  }
  const condition = anyCopy
    ? dialect.oneCopy(edit.table, where)
    : where.map((it) => (it[1] === null ? `${quote(it[0].name)} IS NULL` : equals(it))).join(" AND ");
  return `${set ? `UPDATE ${table} SET ${set.map(equals).join(", ")}` : `DELETE FROM ${table}`} WHERE ${condition};`;
}
