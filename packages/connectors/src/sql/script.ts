import type { Assignment, Cell, Column, RowEdit, TableSchema } from "@driftless/engine";
import type { SqlSession } from "./session.ts";

export interface ScriptDialect {
  quote(name: string): string;
  literal(column: Column, cell: Cell): string;
  /** What follows WHERE to pick one row that holds exactly these values. */
  oneCopy(table: TableSchema, values: readonly Assignment[]): string;
  /** A further condition, where `=` takes other values for this one. */
  exactly?(column: Column, cell: Buffer): string | undefined;
  /** Whether an UPDATE that does not set the column may change it. */
  mayBeStamped?(column: Column): boolean;
  overriding?: string;
}

export function rowStatement(session: SqlSession, dialect: ScriptDialect, edit: RowEdit): string {
  const { quote, literal, overriding = "" } = dialect;
  const { set, where, anyCopy, kept = [] } = edit;
  const table = session.table(edit.table.ref);
  const equals = ([column, cell]: Assignment): string => `${quote(column.name)} = ${literal(column, cell)}`;
  if (!where) {
    const names = set?.map(([{ name }]) => quote(name)).join(", ");
    return `INSERT INTO ${table} (${names}) ${overriding}VALUES (${set?.map((it) => literal(...it)).join(", ")});`;
  }
  const holds = ([column, cell]: Assignment): string[] =>
    cell === null
      ? [`${quote(column.name)} IS NULL`]
      : [equals([column, cell]), dialect.exactly?.(column, cell) ?? []].flat();
  const condition = anyCopy ? dialect.oneCopy(edit.table, where) : where.flatMap(holds).join(" AND ");
  if (!set) return `DELETE FROM ${table} WHERE ${condition};`;
  const unchanged = kept
    .filter((it) => dialect.mayBeStamped?.(it))
    .map(({ name }) => `${quote(name)} = ${quote(name)}`);
  return `UPDATE ${table} SET ${[...set.map(equals), ...unchanged].join(", ")} WHERE ${condition};`;
}
