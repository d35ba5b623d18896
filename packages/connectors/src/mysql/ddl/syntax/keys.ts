import type { Cascade } from "@driftless/engine";
import { unsure } from "../unsure.ts";
import type { Cursor, WrittenName } from "./cursor.ts";

export interface IndexSyntax {
  kind: "PRIMARY" | "UNIQUE" | "PLAIN" | "FULLTEXT" | "SPATIAL";
  name?: string;
  /** A part without a column is an expression. */
  parts: { column?: string; prefix?: number; descending?: boolean }[];
  hashed?: boolean;
  parser?: string;
  comment?: string;
  ifAbsent?: boolean;
}

export interface ForeignKeySyntax extends Pick<Cascade, "columns" | "parentColumns" | "onDelete" | "onUpdate"> {
  constraint?: string;
  indexName?: string;
  parent: WrittenName;
  ifAbsent?: boolean;
}

export type KeySyntax = IndexSyntax | ({ kind: "FOREIGN" } & ForeignKeySyntax);

const CONSTRAINTS = ["PRIMARY", "UNIQUE", "FOREIGN", "CHECK"];

export function seesKey(sql: Cursor): boolean {
  return sql.sees("CONSTRAINT", "KEY", "INDEX", "FULLTEXT", "SPATIAL", ...CONSTRAINTS) !== undefined;
}

function namesIn(list: Cursor): string[] {
  return list.items().map((item) => item.name());
}

/** What follows REFERENCES. */
export function parseReference(sql: Cursor, columns: readonly string[]): ForeignKeySyntax {
  const key: ForeignKeySyntax = { columns, parent: sql.tableName(), parentColumns: namesIn(sql.group()) };
  if (sql.take("MATCH")) sql.next();
  for (let event = sql.take("ON DELETE", "ON UPDATE"); event; event = sql.take("ON DELETE", "ON UPDATE")) {
    const action = sql.expect("CASCADE", "SET NULL", "RESTRICT", "NO ACTION", "SET DEFAULT");
    if (action === "CASCADE" || action === "SET NULL")
      key[event === "ON DELETE" ? "onDelete" : "onUpdate"] = action === "CASCADE" ? "cascade" : "set-null";
  }
  return key;
}

function parsePart(sql: Cursor): IndexSyntax["parts"][number] {
  const column = sql.sees("(") ? void sql.group() : sql.name();
  const prefix = sql.sees("(") ? sql.group().integer() : undefined;
  const descending = sql.take("ASC", "DESC") === "DESC";
  sql.expectEnd();
  return { column, prefix, descending };
}

/** MariaDB's limit on the wait for a lock. */
export function skipWait(sql: Cursor): void {
  if (sql.take("WAIT")) sql.next();
  else sql.take("NOWAIT");
}

/** From the list of parts to the last of the index's options. */
export function parseIndexBody(sql: Cursor, head: Omit<IndexSyntax, "parts">): IndexSyntax {
  const index: IndexSyntax = { ...head, parts: sql.group().items().map(parsePart) };
  skipWait(sql);
  for (;;) {
    if (sql.take("WITH PARSER")) index.parser = sql.name();
    else if (sql.take("COMMENT")) index.comment = sql.name();
    else if (sql.take("USING HASH", "TYPE HASH")) index.hashed = true;
    else if (sql.take("USING", "TYPE", "KEY_BLOCK_SIZE =", "KEY_BLOCK_SIZE")) sql.next();
    else if (!sql.take("VISIBLE", "INVISIBLE", "IGNORED", "NOT IGNORED")) return index;
  }
}

export function skipCheck(sql: Cursor): void {
  sql.group();
  sql.take("ENFORCED", "NOT ENFORCED");
}

/** An index or a constraint of a table. Undefined for a check, which changes no row. */
export function parseKey(sql: Cursor): KeySyntax | undefined {
  const named = sql.take("CONSTRAINT IF NOT EXISTS", "CONSTRAINT");
  const constraint = named && !sql.sees(...CONSTRAINTS) ? sql.name() : undefined;
  if (sql.take("CHECK")) return void skipCheck(sql);
  const kind = (sql.take("PRIMARY", "UNIQUE", "FOREIGN", "FULLTEXT", "SPATIAL") ?? "PLAIN") as KeySyntax["kind"];
  if (!sql.take("KEY", "INDEX") && kind === "PLAIN") unsure();
  const ifAbsent = sql.take("IF NOT EXISTS") !== undefined;
  if (named === "CONSTRAINT IF NOT EXISTS") unsure();
  const name = sql.sees("(", "USING") ? undefined : sql.name();
  const hashed = sql.take("USING", "TYPE") !== undefined && sql.expect("BTREE", "RTREE", "HASH") === "HASH";
  if (kind !== "FOREIGN") return parseIndexBody(sql, { kind, name: name ?? constraint, ifAbsent, hashed });
  const columns = namesIn(sql.group());
  sql.expect("REFERENCES");
  return { kind, constraint, indexName: name, ifAbsent, ...parseReference(sql, columns) };
}
