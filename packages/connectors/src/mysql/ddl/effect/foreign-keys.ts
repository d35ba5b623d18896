import { type Cascade, sameTable } from "@driftless/engine";
import { sameName, type TableParts } from "../definition.ts";
import { resolve, type Scope } from "../scope.ts";
import type { TableSyntax } from "../syntax/tables.ts";
import { unsure } from "../unsure.ts";
import { columnCalled, type NewColumns } from "./indexes.ts";
import { nameNow } from "./layout.ts";

/** From this version MariaDB gives an unnamed foreign key a bare number. */
const NUMBERED_SINCE = 120_100;

function highestNumber({ ref, foreignKeys }: TableParts): number {
  const prefix = `${ref.name}_ibfk_`;
  const suffixes = foreignKeys
    .filter(({ name }) => name.startsWith(prefix))
    .map(({ name }) => name.slice(prefix.length));
  return Math.max(0, ...suffixes.filter((it) => /^[1-9]\d*$/.test(it)).map(Number));
}

function addedKeys(old: TableParts, syntax: TableSyntax, { columns }: NewColumns, scope: Scope): Cascade[] {
  const { mariadb, version } = scope.server.facts;
  let number = highestNumber(old);
  return syntax.keys.flatMap((key) => {
    if (key.kind !== "FOREIGN") return [];
    const written = key.constraint ?? (mariadb ? key.indexName : undefined);
    if (key.ifAbsent || (written === undefined && mariadb && version >= NUMBERED_SINCE)) unsure();
    const parent = resolve(scope, { schema: old.ref.schema ?? scope.home, ...key.parent });
    const theirs = sameTable(parent, old.ref) ? columns : scope.definitions.get(parent)?.columns;
    const cascade: Cascade = {
      ...key,
      name: written ?? `${old.ref.name}_ibfk_${++number}`,
      columns: key.columns.map((name) => columnCalled(columns, name).name),
      parent,
      parentColumns: key.parentColumns.map((name) => theirs?.find((it) => sameName(it.name, name))?.name ?? name),
    };
    return [cascade];
  });
}

export function foreignKeysAfter(
  old: TableParts,
  syntax: TableSyntax,
  now: NewColumns,
  scope: Scope,
): Pick<TableParts, "foreignKeys" | "cascades"> {
  // The other engines accept a foreign key and forget it.
  if (old.engine !== "innodb") return { foreignKeys: [], cascades: [] };
  const dropped = syntax.droppedKeys.filter(({ kind }) => kind !== "index");
  const exists = (name: string): boolean => old.foreignKeys.some((key) => sameName(key.name, name));
  if (dropped.some(({ kind, name, conditional }) => kind === "foreign" && !conditional && !exists(name))) unsure();
  const renamed = (names: readonly string[]): string[] => names.map((name) => nameNow(now.slots, name) ?? unsure());
  const kept = <Key extends TableParts["foreignKeys"][number]>(keys: readonly Key[]): Key[] =>
    keys
      .filter((key) => !dropped.some(({ name }) => sameName(name, key.name)))
      .map((key) => ({ ...key, columns: renamed(key.columns) }));
  const cascades = kept(old.cascades).map((key) =>
    sameTable(key.parent, old.ref) ? { ...key, parentColumns: renamed(key.parentColumns) } : key,
  );
  const added = addedKeys(old, syntax, now, scope);
  return { foreignKeys: [...kept(old.foreignKeys), ...added], cascades: [...cascades, ...added] };
}
