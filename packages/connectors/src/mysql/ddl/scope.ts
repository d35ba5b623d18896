import type { Definitions, TableDefinition, TableRef } from "@driftless/engine";
import { refIn, sameName } from "./definition.ts";
import type { ServerLookup } from "./server-lookup.ts";
import type { Settings } from "./settings.ts";
import type { WrittenName } from "./syntax/cursor.ts";

/** All that a statement's meaning depends on, apart from its text. */
export interface Scope {
  server: ServerLookup;
  settings: Settings;
  definitions: Definitions;
  /** The connection's own database, and the statement's default one. */
  home: string;
  schema: string;
  /** Followed tables whose name a temporary table has had. Later statements may be about either. */
  shadowed: Set<string>;
}

function sameStoredName({ server }: Scope, left: string, right: string): boolean {
  return server.facts.lowerCaseNames ? sameName(left, right) : left === right;
}

export function tablesIn(scope: Scope, schema: string): TableDefinition[] {
  return [...scope.definitions.all()].filter(({ ref }) => sameStoredName(scope, ref.schema ?? scope.home, schema));
}

export function resolve(scope: Scope, { schema = scope.schema, name }: WrittenName): TableRef {
  const { facts, storesLowerCase } = scope.server;
  if (!facts.lowerCaseNames) return refIn(schema, name, scope.home, false);
  const stored = (written: string): string => (storesLowerCase ? written.toLowerCase() : written);
  const known = tablesIn(scope, schema).find(({ ref }) => sameName(ref.name, name));
  return known?.ref ?? refIn(stored(schema), stored(name), scope.home, true);
}
