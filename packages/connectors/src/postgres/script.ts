import type { Assignment, Script } from "@driftless/engine";
import { rowStatement, type ScriptDialect } from "../sql/script.ts";
import { cellLiteral } from "./match.ts";
import { type PostgresSession, quote } from "./session.ts";

/** As text, which every type has. */
function holds([column, cell]: Assignment): string {
  const value = `${cellLiteral(column, cell)}::${column.declared}::text`;
  return `${quote(column.name)}::text COLLATE "C" IS NOT DISTINCT FROM ${value}`;
}

export function postgresScript(session: PostgresSession): Script {
  const dialect: ScriptDialect = {
    quote,
    literal: cellLiteral,
    oneCopy: ({ ref }, values) =>
      `(tableoid, ctid) = (SELECT tableoid, ctid FROM ${session.table(ref)} WHERE ${values.map(holds).join(" AND ")} LIMIT 1)`,
    overriding: "OVERRIDING SYSTEM VALUE ",
  };
  return {
    opening: "SET client_encoding = 'UTF8';\nSET TIME ZONE 'UTC';\nBEGIN;",
    statement: (edit) => rowStatement(session, dialect, edit),
    closing: "COMMIT;",
  };
}
