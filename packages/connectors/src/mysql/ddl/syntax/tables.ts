import { words } from "@driftless/spec";
import { unsure } from "../unsure.ts";
import { type ColumnSyntax, type Literal, parseColumn, parseDefault } from "./columns.ts";
import { type Cursor, keywordOf } from "./cursor.ts";
import { type KeySyntax, parseKey, seesKey, skipWait } from "./keys.ts";

/** A name in a clause. With MariaDB's IF EXISTS or IF NOT EXISTS the clause is conditional. */
export interface Named {
  name: string;
  conditional?: boolean;
}

export interface ColumnClause {
  syntax: ColumnSyntax;
  /** The column that CHANGE or MODIFY replaces. */
  replaces?: string;
  /** Null for FIRST. */
  after?: string | null;
  conditional?: boolean;
}

/** The clauses of an ALTER TABLE, sorted as the server sorts them. A CREATE TABLE is an ALTER of an empty table. */
export interface TableSyntax {
  columns: ColumnClause[];
  droppedColumns: Named[];
  renamedColumns: (Named & { to: string })[];
  /** Without a value, the default is dropped. */
  defaults: (Named & { value?: Literal })[];
  keys: KeySyntax[];
  droppedKeys: (Named & { kind: "index" | "foreign" | "constraint" })[];
  renamedIndexes: (Named & { to: string })[];
  engine?: string;
  charset?: string;
  collation?: string;
  /** CONVERT TO: the character set is the columns' too. */
  converts?: boolean;
}

const MOVES_ROWS = words(
  "A statement removed or exchanged rows in bulk, which the binlog does not show.",
  "有语句批量移除或交换了数据行，而 binlog 不记录这些行。",
);

/** Options that take one value, and change neither a row nor a column. */
const PLAIN_OPTIONS = [
  ...["ALGORITHM", "LOCK", "AUTO_INCREMENT", "COMMENT", "ROW_FORMAT", "KEY_BLOCK_SIZE", "COMPRESSION", "ENCRYPTION"],
  ...["AVG_ROW_LENGTH", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "CHECKSUM", "DELAY_KEY_WRITE", "AUTOEXTEND_SIZE"],
  ...["STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES", "TABLESPACE", "DATA DIRECTORY", "INDEX DIRECTORY"],
  ...["PAGE_CHECKSUM", "PAGE_COMPRESSED", "PAGE_COMPRESSION_LEVEL", "ENCRYPTED", "ENCRYPTION_KEY_ID", "TRANSACTIONAL"],
];
const CHARSET = ["CHARACTER SET", "CHAR SET", "CHARSET"];
const PARTITIONING = ["PARTITION BY", "REMOVE PARTITIONING"];
const PARTITION_UPKEEP = ["ADD", "COALESCE", "REBUILD", "OPTIMIZE", "ANALYZE", "CHECK"].map((it) => `${it} PARTITION`);

function emptySyntax(): TableSyntax {
  return {
    ...{ columns: [], droppedColumns: [], renamedColumns: [], defaults: [] },
    ...{ keys: [], droppedKeys: [], renamedIndexes: [] },
  };
}

function parseOption(sql: Cursor, table: TableSyntax): boolean {
  const value = (): string => {
    sql.take("=");
    return sql.next().text;
  };
  const withDefault = (...phrases: string[]): string[] => [...phrases, ...phrases.map((it) => `DEFAULT ${it}`)];
  const once = (earlier: string | undefined): string => (earlier === undefined && !table.converts ? value() : unsure());
  if (sql.take(...withDefault(...CHARSET))) table.charset = once(table.charset);
  else if (sql.take(...withDefault("COLLATE"))) table.collation = once(table.collation);
  else if (sql.take("ENGINE")) table.engine = value().toLowerCase();
  else if (sql.take(...PLAIN_OPTIONS)) value();
  else return false;
  return true;
}

/** The server refuses a partitioning that leaves a row no place. What is sought here is a query or an engine after it. */
function skipPartitioning(sql: Cursor, table: TableSyntax): void {
  while (!sql.done) {
    if (sql.take("ENGINE =", "ENGINE")) table.engine = sql.name().toLowerCase();
    else if (["SELECT", "TABLE", "ROW", "START", "SYSTEM_TIME"].includes(keywordOf(sql.next()))) unsure();
  }
}

function addColumn(table: TableSyntax, clause: ColumnClause, inlineReferences: boolean): void {
  const { indexes, reference } = clause.syntax;
  const keys: KeySyntax[] = indexes.toSorted((left, right) => left.kind.localeCompare(right.kind));
  if (reference && inlineReferences) keys.push({ kind: "FOREIGN", ...reference });
  if (clause.conditional && keys.length > 0) unsure();
  table.columns.push(clause);
  table.keys.push(...keys);
}

function parseElement(sql: Cursor, table: TableSyntax, inlineReferences: boolean, conditional?: boolean): void {
  if (seesKey(sql)) {
    const key = parseKey(sql);
    if (key) table.keys.push(key);
  } else {
    addColumn(table, { syntax: parseColumn(sql), conditional }, inlineReferences);
  }
  sql.expectEnd();
}

/** What follows the name in a CREATE TABLE. Without `inlineReferences` the server ignores a column's REFERENCES. */
export function parseCreate(sql: Cursor, inlineReferences: boolean): TableSyntax {
  const table = emptySyntax();
  for (const item of sql.group().items()) parseElement(item, table, inlineReferences);
  while (parseOption(sql, table)) sql.take(",");
  if (sql.take("PARTITION BY")) skipPartitioning(sql, table);
  sql.expectEnd();
  return table;
}

function parseNamed(sql: Cursor): Named {
  const conditional = sql.take("IF EXISTS") !== undefined;
  return { conditional, name: sql.name() };
}

function parsePlace(sql: Cursor): Pick<ColumnClause, "after"> {
  if (sql.take("FIRST")) return { after: null };
  return sql.take("AFTER") ? { after: sql.name() } : {};
}

function parseAdd(sql: Cursor, table: TableSyntax, inlineReferences: boolean): void {
  if (seesKey(sql)) {
    const key = parseKey(sql);
    if (key) table.keys.push(key);
    return;
  }
  sql.take("COLUMN");
  const conditional = sql.take("IF NOT EXISTS") !== undefined;
  if (sql.sees("(")) for (const item of sql.group().items()) parseElement(item, table, inlineReferences, conditional);
  else addColumn(table, { syntax: parseColumn(sql), conditional, ...parsePlace(sql) }, inlineReferences);
}

function parseDrop(sql: Cursor, table: TableSyntax): void {
  if (sql.take("PRIMARY KEY")) table.droppedKeys.push({ kind: "index", name: "PRIMARY" });
  else if (sql.take("INDEX", "KEY")) table.droppedKeys.push({ kind: "index", ...parseNamed(sql) });
  else if (sql.take("FOREIGN KEY")) table.droppedKeys.push({ kind: "foreign", ...parseNamed(sql) });
  else if (sql.take("CONSTRAINT")) table.droppedKeys.push({ kind: "constraint", ...parseNamed(sql) });
  else if (sql.take("CHECK")) sql.name();
  else {
    sql.take("COLUMN");
    table.droppedColumns.push(parseNamed(sql));
    sql.take("RESTRICT", "CASCADE");
  }
}

function parseAlterClause(sql: Cursor, table: TableSyntax): void {
  if (sql.take("INDEX", "KEY", "CHECK", "CONSTRAINT")) {
    parseNamed(sql);
    sql.expect("VISIBLE", "INVISIBLE", "IGNORED", "NOT IGNORED", "ENFORCED", "NOT ENFORCED");
    return;
  }
  sql.take("COLUMN");
  const column = parseNamed(sql);
  if (sql.take("SET DEFAULT")) table.defaults.push({ ...column, value: parseDefault(sql) });
  else if (sql.take("DROP DEFAULT")) table.defaults.push(column);
  else sql.expect("SET VISIBLE", "SET INVISIBLE");
}

function parseClause(sql: Cursor, table: TableSyntax, inlineReferences: boolean): void {
  const renaming = (): Named & { to: string } => ({ ...parseNamed(sql), to: sql.expect("TO") && sql.name() });
  const redefines = sql.take("CHANGE COLUMN", "CHANGE", "MODIFY COLUMN", "MODIFY");
  if (redefines) {
    const conditional = sql.take("IF EXISTS") !== undefined;
    const old = redefines.startsWith("CHANGE") ? sql.name() : undefined;
    const syntax = parseColumn(sql);
    if (syntax.reference) unsure();
    addColumn(table, { syntax, replaces: old ?? syntax.name, conditional, ...parsePlace(sql) }, inlineReferences);
  } else if (sql.take("ADD")) parseAdd(sql, table, inlineReferences);
  else if (sql.take("DROP")) parseDrop(sql, table);
  else if (sql.take("ALTER")) parseAlterClause(sql, table);
  else if (sql.take("RENAME COLUMN")) table.renamedColumns.push(renaming());
  else if (sql.take("RENAME INDEX", "RENAME KEY")) table.renamedIndexes.push(renaming());
  else if (sql.take("CONVERT TO")) {
    if (table.charset ?? table.collation) unsure();
    table.converts = true;
    table.charset = sql.expect(...CHARSET) && sql.name();
    table.collation = sql.take("COLLATE") && sql.name();
  } else sql.expect("FORCE", "ENABLE KEYS", "DISABLE KEYS", "WITH VALIDATION", "WITHOUT VALIDATION");
}

/** Rows whose value a reorganised list leaves out are deleted without a word. */
function reorganizesList(sql: Cursor): boolean {
  return sql.sees("REORGANIZE") !== undefined && sql.fork().rest().map(keywordOf).includes("IN");
}

/** What follows the name in an ALTER TABLE. */
export function parseAlter(sql: Cursor, inlineReferences: boolean): TableSyntax {
  const table = emptySyntax();
  skipWait(sql);
  while (!sql.done) {
    if (sql.sees("DROP PARTITION", "TRUNCATE", "DISCARD", "IMPORT") || reorganizesList(sql)) unsure(MOVES_ROWS);
    if (sql.take(...PARTITIONING, ...PARTITION_UPKEEP, "REORGANIZE PARTITION")) {
      skipPartitioning(sql, table);
    } else if (parseOption(sql, table)) {
      sql.take(",");
    } else {
      parseClause(sql, table, inlineReferences);
      if (!sql.done && !sql.sees(...PARTITIONING)) sql.expect(",");
    }
  }
  return table;
}

/** What may end a CREATE INDEX or a DROP INDEX, which is then the ALTER TABLE that it stands for. */
export function asAlter(sql: Cursor, clauses: Partial<TableSyntax>): TableSyntax {
  const table = { ...emptySyntax(), ...clauses };
  skipWait(sql);
  while (sql.sees("ALGORITHM", "LOCK")) parseOption(sql, table);
  sql.expectEnd();
  return table;
}
