import {
  type Column,
  columnNamed,
  type Index,
  type TableDesign,
  type TableSchema,
  textLength,
} from "@driftless/engine";
import { words } from "@driftless/spec";
import { nameUnfit } from "../sql/faults.ts";
import { flavorOf } from "./catalog.ts";
import { quote, type ServerFacts } from "./session.ts";
import { declaredType, logicalType } from "./types.ts";

export interface DesignFacts extends ServerFacts {
  collations: ReadonlySet<string>;
}

/** InnoDB's limit on an index, in characters of utf8mb4. */
const INDEX_CHARACTERS = 768;
const ROW_CHARACTERS = 15_000;
const NAME_LIMIT = words(
  "MySQL allows 64 characters, no emoji, and no space at the end",
  "MySQL 最多允许 64 个字符，不能含表情符号，也不能以空格结尾",
);

/** It tells apart all that any source does, so no two keys merge. */
export function exactCollation({ collations }: Pick<DesignFacts, "collations">): string {
  return ["utf8mb4_0900_bin", "utf8mb4_nopad_bin"].find((name) => collations.has(name)) ?? "utf8mb4_bin";
}

function isUnbounded(column: Column): boolean {
  return /text|blob|json/.test(declaredType(column)) || (textLength(column.type) ?? 0) > 64;
}

/** Shares an index's size among those of its columns that could exceed it. */
function longestIn(index: Index, table: TableSchema): number {
  const columns = index.parts.map((part) => columnNamed(table, part.column));
  const unbounded = columns.filter(isUnbounded);
  const fixed = columns
    .filter((it) => !isUnbounded(it))
    .reduce((sum, { type }) => sum + (type.kind === "interval" ? 100 : (textLength(type) ?? 16)), 0);
  return Math.floor((INDEX_CHARACTERS - fixed) / Math.max(unbounded.length, 1));
}

/** Whether this server has the source's own type. */
function keepsType({ declared, type, native }: Column, wanted: TableSchema, facts: DesignFacts): boolean {
  if (wanted.connector !== "mysql") return false;
  // The catalogue shows a label's emoji as a question mark.
  if ("labels" in type && native?.charset === "utf8mb4" && declared.includes("?")) return false;
  if (declared.startsWith("vector"))
    return native?.flavor === flavorOf(facts) && facts.version >= (facts.mariadb ? 110_700 : 90_000);
  return facts.mariadb || (type.kind !== "uuid" && type.kind !== "other");
}

function designColumn(column: Column, wanted: TableSchema, facts: DesignFacts, row: { characters: number }): Column {
  const { name, nullable, native = {} } = column;
  let declared = column.declared.replace("geomcollection", "geometrycollection");
  const kept = keepsType(column, wanted, facts);
  if (!kept) {
    const uniques = wanted.indexes.filter(
      (it) => it.unique && !it.special && it.parts.some((part) => part.column === name),
    );
    const limit =
      uniques.length && isUnbounded(column) ? Math.min(...uniques.map((index) => longestIn(index, wanted))) : undefined;
    declared = declaredType(column, limit);
    const length = Number(/^varchar\((\d+)/.exec(declared)?.[1] ?? 0);
    if (uniques.length === 0 && length > 0 && row.characters + length > ROW_CHARACTERS) declared = "text";
    else row.characters += length;
  }
  if (declared === "json" && facts.mariadb) declared = "longtext";
  const textual = /^(\w*char|\w*text|enum|set)\b/.test(declared);
  const own = kept && native.collation !== undefined && facts.collations.has(native.collation);
  const collation = textual ? { collation: own ? (native.collation as string) : exactCollation(facts) } : undefined;
  const srid = kept && native.srid && !facts.mariadb ? { srid: native.srid } : undefined;
  return {
    name,
    nullable,
    declared,
    type: logicalType(declared, collation?.collation),
    native: { ...collation, ...srid },
  };
}

function columnSql({ name, declared, native, nullable }: Column): string {
  const attributes = [
    native?.collation && `COLLATE ${native.collation}`,
    nullable ? "NULL" : "NOT NULL",
    native?.srid && `SRID ${native.srid}`,
  ];
  return [quote(name), declared, ...attributes].filter(Boolean).join(" ");
}

function indexSql(index: Index, wanted: TableSchema, table: TableSchema, facts: DesignFacts): string | undefined {
  const fromMysql = wanted.connector === "mysql";
  if (index.special) {
    const { definition } = index.special;
    const sameFlavor = wanted.columns[0]?.native?.flavor === flavorOf(facts);
    return fromMysql && (sameFlavor || /^(FULLTEXT|SPATIAL)[^/]*$/.test(definition ?? "")) ? definition : undefined;
  }
  const columns = index.parts.map((part) => columnNamed(table, part.column));
  if (columns.length > 16 || columns.some(({ type }) => type.kind === "json")) return undefined;
  const longest = Math.min(longestIn(index, wanted), 191);
  const parts = index.parts.map(({ prefix, descending }, at) => {
    const { name, declared, type } = columns[at] as Column;
    const tooLong =
      /^\w*(text|blob)/.test(declared) || (!fromMysql && !index.unique && (textLength(type) ?? 0) > longest);
    const length = prefix ?? (tooLong ? longest : undefined);
    return `${quote(name)}${length ? `(${length})` : ""}${descending ? " DESC" : ""}`;
  });
  return `${index.primary ? "PRIMARY KEY" : `${index.unique ? "UNIQUE " : ""}KEY ${quote(index.name)}`} (${parts.join(", ")})`;
}

export function designTable(wanted: TableSchema, facts: DesignFacts): TableDesign {
  for (const name of [wanted.ref.name, ...wanted.columns.map((column) => column.name)]) {
    if (name.length > 64 || / $|[\u{10000}-\u{10ffff}]/u.test(name)) throw nameUnfit(name, NAME_LIMIT);
  }
  const row = { characters: 0 };
  const table = {
    ...wanted,
    connector: "mysql",
    columns: wanted.columns.map((column) => designColumn(column, wanted, facts, row)),
  };
  const indexes = wanted.indexes.map((index) => ({ name: index.name, sql: indexSql(index, wanted, table, facts) }));
  const lines = [...table.columns.map(columnSql), ...indexes.flatMap(({ sql }) => sql ?? [])];
  return {
    table,
    create: [
      `CREATE TABLE IF NOT EXISTS ${quote(wanted.ref.name)} (\n  ${lines.join(",\n  ")}\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4`,
    ],
    afterLoad: [],
    skippedIndexes: indexes.flatMap(({ name, sql }) => (sql ? [] : [name])),
  };
}
