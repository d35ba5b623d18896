import { type SchemaChange, sameTable, type TableDefinition, type TableRef } from "@driftless/engine";
import { type Words, words } from "@driftless/spec";
import { resolve, type Scope, tablesIn } from "./scope.ts";
import type { Cursor } from "./syntax/cursor.ts";
import { NOT_UNDERSTOOD } from "./unsure.ts";

const RENAMED = words("Another table was renamed to this one.", "另一张表被重命名为该表。");
const REPAIRED = words("The table was repaired, which can remove rows.", "该表被修复过，可能有行被移除。");

export function replaced(ref: TableRef, reason: Words): SchemaChange {
  return { ref, kind: "replaced", reason };
}

function dropped({ ref }: Pick<TableDefinition, "ref">): SchemaChange {
  return { ref, kind: "dropped" };
}

function tableAt(sql: Cursor, scope: Scope): TableRef {
  return resolve(scope, sql.tableName());
}

/** Each table once, with the last thing that happened to it. */
export function lastOfEach(changes: readonly SchemaChange[]): SchemaChange[] {
  return [...new Map(changes.map((it) => [JSON.stringify([it.ref.schema, it.ref.name]), it])).values()];
}

function renameTables(sql: Cursor, scope: Scope): SchemaChange[] {
  const conditional = sql.take("IF EXISTS");
  const changes = sql.items().flatMap((pair) => {
    const ref = tableAt(pair, scope);
    pair.seek("TO");
    return [conditional ? replaced(ref, RENAMED) : dropped({ ref }), replaced(tableAt(pair, scope), RENAMED)];
  });
  return lastOfEach(changes);
}

/** The tables that an ALTER moves rows to or from, found without understanding the rest of it. */
function movesOf(ref: TableRef, sql: Cursor, scope: Scope): SchemaChange[] {
  const changes: SchemaChange[] = [];
  for (let found = sql.seek("RENAME", "TABLE"); found; found = sql.seek("RENAME", "TABLE")) {
    if (found === "TABLE") {
      changes.push(replaced(ref, NOT_UNDERSTOOD), replaced(tableAt(sql, scope), NOT_UNDERSTOOD));
    } else if (!sql.sees("COLUMN", "INDEX", "KEY")) {
      sql.take("TO", "AS", "=");
      const name = tableAt(sql, scope);
      changes.push(dropped({ ref }), replaced(name, sameTable(name, ref) ? NOT_UNDERSTOOD : RENAMED));
    }
  }
  return lastOfEach(changes);
}

async function alter(sql: Cursor, scope: Scope): Promise<SchemaChange[] | undefined> {
  while (sql.take("ONLINE", "IGNORE"));
  if (!sql.take("TABLE")) return undefined;
  sql.take("IF EXISTS");
  const ref = tableAt(sql, scope);
  const moves = movesOf(ref, sql.fork(), scope);
  return moves.length > 0 ? moves : [replaced(ref, NOT_UNDERSTOOD)];
}

async function create(sql: Cursor, scope: Scope): Promise<SchemaChange[] | undefined> {
  const replaces = sql.take("OR REPLACE");
  if (replaces && sql.take("DATABASE", "SCHEMA")) return tablesIn(scope, sql.name()).map(dropped);
  if (sql.take("TABLE")) sql.take("IF NOT EXISTS");
  else if (sql.sees("INDEX", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR")) sql.seek("ON");
  else return undefined;
  return [replaced(tableAt(sql, scope), NOT_UNDERSTOOD)];
}

async function drop(sql: Cursor, scope: Scope): Promise<SchemaChange[] | undefined> {
  const kind = sql.take("TABLE", "TABLES", "DATABASE", "SCHEMA", "INDEX");
  if (!kind) return undefined;
  sql.take("IF EXISTS");
  if (kind === "DATABASE" || kind === "SCHEMA") return tablesIn(scope, sql.name()).map(dropped);
  if (kind !== "INDEX") return lastOfEach(sql.items().map((item) => dropped({ ref: tableAt(item, scope) })));
  sql.seek("ON");
  return [replaced(tableAt(sql, scope), NOT_UNDERSTOOD)];
}

/** Undefined for a statement that is not about tables. */
export async function tableChanges(sql: Cursor, scope: Scope): Promise<SchemaChange[] | undefined> {
  if (sql.take("ALTER")) return alter(sql, scope);
  if (sql.take("CREATE")) return create(sql, scope);
  if (sql.take("DROP")) return drop(sql, scope);
  if (sql.take("RENAME TABLE", "RENAME TABLES")) return renameTables(sql, scope);
  if (sql.take("TRUNCATE TABLE", "TRUNCATE")) return [{ ref: tableAt(sql, scope), kind: "truncated" }];
  if (!sql.take("REPAIR TABLE", "REPAIR TABLES")) return undefined;
  const tables = sql.items().map((item) => tableAt(item, scope));
  return tables.filter((ref) => !scope.definitions.get(ref)?.transactional).map((ref) => replaced(ref, REPAIRED));
}
