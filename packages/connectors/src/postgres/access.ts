import { type Access, type TableRef, tableName } from "@driftless/engine";
import type { Problem } from "@driftless/spec";
import { lacksPrivileges, targetIsReadOnly } from "../sql/faults.ts";
import { firstRow } from "../sql/session.ts";
import { isTable } from "./catalog.ts";
import { literal, type PostgresSession, quote } from "./session.ts";

/** A privilege that the account lacks, and what it is on, as GRANT spells them. */
export interface Lack {
  privilege: string;
  on: string;
}

export function grantsFor(session: PostgresSession, lacks: readonly Lack[]): string {
  const privilegesOn = (object: string): string[] =>
    lacks.filter(({ on }) => on === object).map(({ privilege }) => privilege);
  return [...new Set(lacks.map(({ on }) => on))]
    .map((on) => `GRANT ${privilegesOn(on).join(", ")} ON ${on} TO ${session.account};`)
    .join("\n");
}

async function lacking(
  session: PostgresSession,
  privileges: readonly string[],
  on: string,
  has: (privilege: string) => string,
  from = "",
): Promise<Lack[] | undefined> {
  const held = await firstRow(
    session,
    `SELECT ${privileges.map((privilege) => has(literal(privilege))).join(", ")} ${from}`,
  );
  return held.length === 0
    ? undefined
    : privileges.flatMap((privilege, at) => (held[at] === "t" ? [] : [{ privilege, on }]));
}

async function onDatabase(session: PostgresSession, privilege: string): Promise<Lack[]> {
  const on = `DATABASE ${quote(session.context.options.database ?? "")}`;
  return (await lacking(session, [privilege], on, (it) => `has_database_privilege(current_database(), ${it})`)) ?? [];
}

/** What the account lacks to use the table in these ways, or to create it if it is missing. */
export async function lacksFor(
  session: PostgresSession,
  ref: TableRef,
  privileges: readonly string[],
  alsoCreates = false,
): Promise<Lack[]> {
  const schema = ref.schema ?? session.schema;
  const onTable = await lacking(
    session,
    privileges,
    session.table(ref),
    (it) => `has_table_privilege(c.oid, ${it})`,
    `FROM ${isTable(session, ref)}`,
  );
  const onSchema = await lacking(
    session,
    onTable && !alsoCreates ? ["USAGE"] : ["USAGE", "CREATE"],
    `SCHEMA ${quote(schema)}`,
    (it) => `has_schema_privilege(oid, ${it})`,
    `FROM pg_namespace WHERE nspname = ${literal(schema)}`,
  );
  return [...(onSchema ?? (await onDatabase(session, "CREATE"))), ...(onTable ?? [])];
}

export async function checkAccess(session: PostgresSession, { table, write }: Access): Promise<Problem | undefined> {
  const [readOnly] = await firstRow(session, "SHOW transaction_read_only");
  if (readOnly === "on") return targetIsReadOnly();
  const privileges = ["SELECT", "INSERT", ...{ append: [], upsert: ["UPDATE"], overwrite: ["DELETE"] }[write]];
  const lacks = [
    ...(await lacksFor(session, table.ref, privileges, write === "overwrite")),
    ...(write === "upsert" ? await onDatabase(session, "TEMPORARY") : []),
  ];
  if (lacks.length === 0) return undefined;
  return lacksPrivileges(
    "target",
    lacks.map(({ privilege }) => privilege).join(", "),
    tableName(table.ref),
    grantsFor(session, lacks),
  );
}
