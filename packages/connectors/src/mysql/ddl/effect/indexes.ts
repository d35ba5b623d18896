import type { Column, Index } from "@driftless/engine";
import { quote } from "../../session.ts";
import { printed, sameName, type TableParts } from "../definition.ts";
import type { Scope } from "../scope.ts";
import type { IndexSyntax, KeySyntax } from "../syntax/keys.ts";
import type { TableSyntax } from "../syntax/tables.ts";
import { unsure } from "../unsure.ts";
import { collationNamed } from "./collations.ts";
import { lobBytes } from "./column-type.ts";
import { nameNow, type Slot } from "./layout.ts";

type Part = Index["parts"][number];

interface Draft extends Omit<Index, "name"> {
  name?: string;
  /** The server made it for a foreign key, and drops it once another index will do. */
  implied: boolean;
  /** Only for a new one. */
  syntax?: IndexSyntax;
}

export interface NewColumns {
  slots: readonly Slot[];
  columns: readonly Column[];
}

/** Beyond this the server shortens a part, or hashes it. */
const [LONGEST_INNODB_PART_BYTES, LONGEST_PART_BYTES] = [3072, 1000];
const SPATIAL_PREFIX = 32;

export function columnCalled(columns: readonly Column[], name: string): Column {
  return columns.find((column) => sameName(column.name, name)) ?? unsure();
}

function plainPart(column: Column, part: Omit<Part, "column">, engine: string, scope: Scope): Part {
  const { type, native, declared, name } = column;
  const descending = part.descending ?? false;
  if (type.kind === "geometry" || type.kind === "json") unsure();
  if (type.kind !== "text" && type.kind !== "binary") return { column: name, prefix: undefined, descending };
  const width = native?.collation ? collationNamed(scope, native.collation).width : 1;
  const lob = lobBytes(declared);
  const whole = lob === undefined ? (type.length ?? 0) : Number.POSITIVE_INFINITY;
  const length = Math.min(part.prefix ?? whole, whole);
  if (length * width > Math.min(lob ?? Infinity, engine === "innodb" ? LONGEST_INNODB_PART_BYTES : LONGEST_PART_BYTES))
    unsure();
  return { column: name, prefix: length < whole ? length : undefined, descending };
}

function head(kind: string, name: string, parts: readonly Part[]): string {
  return `${kind} KEY ${quote(name)} (${parts.map(({ column }) => quote(column)).join(",")})`;
}

/** The catalogue does not say which indexes are implied, so any is taken for one that has the name and columns of one. */
function looksImplied({ name, unique, special, parts }: Index, { foreignKeys }: TableParts): boolean {
  const columns = parts.map(({ column, prefix, descending }) => (prefix || descending ? "" : column));
  const named = sameName(name.replace(/_\d+$/, ""), columns[0]) || sameName(name, columns[0]);
  const serves = (key: TableParts["foreignKeys"][number]): boolean =>
    String(key.columns) === String(columns) && (named || sameName(key.name, name));
  return !unique && !special && foreignKeys.some(serves);
}

function keptIndex(index: Index, name: string, old: TableParts, { slots, columns }: NewColumns, scope: Scope): Draft[] {
  const parts = index.parts.flatMap((part): Part[] => {
    const now = nameNow(slots, part.column);
    if (now === undefined) return [];
    const [before, column] = [columnCalled(old.columns, part.column), columnCalled(columns, now)];
    const retyped = before.declared !== column.declared || before.native?.charset !== column.native?.charset;
    return [retyped && !index.special ? plainPart(column, part, old.engine, scope) : { ...part, column: now }];
  });
  const definition = index.special?.definition;
  const kind = /^(FULLTEXT|SPATIAL)/.exec(definition ?? "")?.[0];
  if (parts.length === 0 && (kind || !index.special)) return [];
  const [from, to] = [head(kind ?? "", index.name, index.parts), head(kind ?? "", name, parts)];
  const rewritten = kind && definition?.startsWith(from) ? to + definition.slice(from.length) : undefined;
  const special = from === to ? index.special : index.special && { definition: rewritten };
  return [{ ...index, name, parts, special, implied: name === index.name && looksImplied(index, old) }];
}

function newIndex(key: KeySyntax, engine: string, { columns }: NewColumns, scope: Scope): Draft {
  const syntax: IndexSyntax =
    key.kind === "FOREIGN"
      ? { kind: "PLAIN", name: key.constraint ?? key.indexName, parts: key.columns.map((column) => ({ column })) }
      : key;
  const { kind } = syntax;
  // Whether a hash keeps its direction depends on the server and the engine.
  if ((syntax.hashed || engine === "memory") && syntax.parts.some(({ descending }) => descending)) unsure();
  const ordered = kind !== "FULLTEXT" && kind !== "SPATIAL";
  const parts = syntax.parts.flatMap((part): Part[] => {
    if (part.column === undefined) return [];
    const column = columnCalled(columns, part.column);
    if (ordered) return [plainPart(column, part, engine, scope)];
    return [{ column: column.name, prefix: kind === "SPATIAL" ? SPATIAL_PREFIX : undefined, descending: false }];
  });
  return {
    name: kind === "PRIMARY" ? kind : syntax.name,
    unique: kind === "PRIMARY" || kind === "UNIQUE",
    primary: kind === "PRIMARY",
    parts,
    special: ordered && parts.length === syntax.parts.length ? undefined : {},
    implied: key.kind === "FOREIGN",
    syntax,
  };
}

function serves(index: Draft, implied: Draft): boolean {
  const leads = ({ column }: Part, at: number): boolean =>
    index.parts[at]?.column === column && index.parts[at].prefix === undefined;
  return !index.special && implied.parts.every(leads);
}

/** Of two implied indexes with the same columns, the later stays. */
function withoutNeedless(drafts: readonly Draft[]): Draft[] {
  const outranks = (other: Draft, draft: Draft): boolean =>
    !other.implied || other.parts.length > draft.parts.length || drafts.indexOf(other) > drafts.indexOf(draft);
  // An old index that an old one would have replaced cannot be implied.
  const replaces = (other: Draft, draft: Draft): boolean =>
    other !== draft && (other.syntax ?? draft.syntax) !== undefined && serves(other, draft) && outranks(other, draft);
  return drafts.filter((draft) => !draft.implied || !drafts.some((other) => replaces(other, draft)));
}

function finished(draft: Draft, earlier: readonly Index[], scope: Scope): Index {
  const { syntax, unique, primary, parts } = draft;
  const taken = (name: string): boolean => earlier.some((index) => sameName(index.name, name));
  const base = syntax?.parts.some(({ column }) => column === undefined)
    ? "functional_index"
    : (parts[0]?.column as string);
  let name = draft.name ?? base;
  for (let count = 2; draft.name === undefined && (taken(name) || sameName(name, "PRIMARY")); count++)
    name = `${base}_${count}`;
  if (taken(name) || name.length > 64) unsure();
  if (syntax?.kind !== "FULLTEXT" && syntax?.kind !== "SPATIAL")
    return { name, unique, primary, parts, special: draft.special };
  const withParser = syntax.parser && `WITH PARSER ${quote(syntax.parser)}`;
  const parser = withParser && (scope.server.facts.mariadb ? withParser : `/*!50100 ${withParser} */`);
  const options = [syntax.comment && `COMMENT ${printed(syntax.comment)}`, parser].filter(Boolean);
  return {
    name,
    unique,
    primary,
    parts,
    special: { definition: [head(syntax.kind, name, parts), ...options].join(" ") },
  };
}

/** DROP CONSTRAINT names a foreign key, a unique index or a check. */
function isDropped(index: Index, { foreignKeys }: TableParts, { droppedKeys }: TableSyntax): boolean {
  return droppedKeys.some(({ kind, name }) => {
    if (!sameName(name, index.name)) return false;
    if (kind !== "constraint") return kind === "index";
    return index.unique && (!foreignKeys.some((key) => sameName(key.name, name)) || unsure());
  });
}

export function indexesAfter(old: TableParts, syntax: TableSyntax, now: NewColumns, scope: Scope): Index[] {
  const exists = (name: string | undefined): boolean => old.indexes.some((index) => sameName(index.name, name));
  const named = [...syntax.droppedKeys.filter(({ kind }) => kind === "index"), ...syntax.renamedIndexes];
  if (named.some(({ name, conditional }) => !conditional && !exists(name))) unsure();
  const kept = old.indexes
    .filter((index) => !isDropped(index, old, syntax))
    .flatMap((index) => {
      const renamed = syntax.renamedIndexes.find(({ name }) => sameName(name, index.name));
      return keptIndex(index, renamed?.to ?? index.name, old, now, scope);
    });
  const added = syntax.keys.flatMap((key) => {
    const draft = newIndex(key, old.engine, now, scope);
    const name = draft.name ?? draft.parts[0]?.column;
    if (key.kind === "FOREIGN" || !key.ifAbsent || !exists(name)) return [draft];
    return kept.some((index) => sameName(index.name, name)) ? [] : unsure();
  });
  const indexes: Index[] = [];
  for (const draft of withoutNeedless([...kept, ...added])) indexes.push(finished(draft, indexes, scope));
  return indexes;
}
