import { type Cell, type Column, holdsBytes, type Script } from "@driftless/engine";
import { rowStatement, type ScriptDialect } from "../sql/script.ts";
import { cellLiteral, exact, isCopy } from "./match.ts";
import { type MysqlSession, quote, WRITING_MODE } from "./session.ts";

/** Text that reads the same under every sql_mode and in every client is written out, and other text in hexadecimal. */
function literal(column: Column, cell: Cell): string {
  const spelt = cellLiteral(column, cell);
  const text = spelt.includes("x'") && !holdsBytes(column.type) ? cell?.toString() : undefined;
  return text === undefined || /[\\\p{Cc}\uFFFD]/u.test(text) ? spelt : `'${text.replaceAll("'", "''")}'`;
}

const DIALECT: ScriptDialect = {
  quote,
  literal,
  exactly: (column, cell) =>
    column.type.kind === "text" ? `${exact(quote(column.name))} = ${literal(column, cell)}` : undefined,
  mayBeStamped: ({ type }) => type.kind === "datetime" || type.kind === "instant",
  oneCopy: (_, values) =>
    `${isCopy(
      values.map(([column]) => column),
      values.map(([, cell]) => cell),
    )} LIMIT 1`,
};

export function mysqlScript(session: MysqlSession): Script {
  return {
    opening: `SET NAMES utf8mb4;\nSET time_zone = '+00:00', sql_mode = '${WRITING_MODE}';\nBEGIN;`,
    statement: (edit) => rowStatement(session, DIALECT, edit),
    closing: "COMMIT;",
  };
}
