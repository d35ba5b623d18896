/** Labels and defaults as they are stored. The catalogue prints both in utf8mb3, and a FLOAT to six digits. */
import { isUtf8 } from "node:buffer";
import { type Column, type TableRef, tableName } from "@driftless/engine";
import { DriftlessError, words } from "@driftless/spec";
import { firstRow } from "../../sql/session.ts";
import { selectionSql } from "../select.ts";
import { type MysqlSession, quote } from "../session.ts";
import { printed } from "./definition.ts";

/** One row that has the columns' types and defaults, whether or not the table has any rows. */
function typedRow(session: MysqlSession, ref: TableRef, names: readonly string[]): string {
  const list = names.map((name) => `t.${quote(name)}`).join(", ");
  return `SELECT ${list} FROM (SELECT 1) one LEFT JOIN ${session.table(ref)} t ON FALSE LIMIT 1`;
}

function labelsUnknown(ref: TableRef, { name }: Column): DriftlessError {
  return new DriftlessError({
    code: "labels-unknown",
    side: "source",
    message: words(
      `The labels of "${name}" in "${tableName(ref)}" cannot be read as text, and the binlog gives only their positions.`,
      `无法以文本读取“${tableName(ref)}”中“${name}”的枚举值，而 binlog 只记录其序号。`,
    ),
    hint: words(
      "Change the column to VARCHAR or VARBINARY, or leave the table out of the job.",
      "请将该列改为 VARCHAR 或 VARBINARY，或从任务中去掉该表。",
    ),
  });
}

export async function withTrueLabels(session: MysqlSession, ref: TableRef, column: Column): Promise<Column> {
  const { type, name, declared, native } = column;
  if (type.kind !== "enum" && type.kind !== "set") return column;
  const binary = (native?.charset ?? "binary") === "binary";
  if (!binary && !/[?\ufffd]|[(,]x'/.test(declared)) return column;
  const numbers = type.labels.map((_, at) => `SELECT ${type.kind === "set" ? 1n << BigInt(at) : at + 1} AS n`);
  // A recursive query's columns take their types from its first part, so the second turns numbers into labels.
  const { rows } = await session.query(
    `WITH RECURSIVE labels (n, label) AS (
       SELECT CAST(0 AS UNSIGNED), typed.* FROM (${typedRow(session, ref, [name])}) typed
       UNION ALL SELECT numbers.n, numbers.n FROM labels, (${numbers.join(" UNION ALL ")}) numbers WHERE labels.n = 0)
     SELECT HEX(${binary ? "label" : "CONVERT(label USING utf8mb4)"})
     FROM labels WHERE n > 0 ORDER BY n`,
  );
  const stored = rows.map(([hex]) => Buffer.from(hex ?? "ff", "hex"));
  const labels = stored.map(String);
  const agrees = (label: string, at: number): boolean =>
    /[?\ufffd]/.test(type.labels[at] ?? "") ? !/^\d+$/.test(label) : binary || label === type.labels[at];
  if (labels.length !== type.labels.length || !stored.every((it) => isUtf8(it)) || !labels.every(agrees))
    throw labelsUnknown(ref, column);
  return { ...column, type: { kind: type.kind, labels }, declared: `${type.kind}(${labels.map(printed).join(",")})` };
}

/** The columns' constant defaults in hexadecimal, through the expressions that read their rows. */
export async function storedDefaults(
  session: MysqlSession,
  ref: TableRef,
  columns: readonly Column[],
): Promise<(string | undefined)[]> {
  if (columns.length === 0) return [];
  const names = columns.map(({ name }) => name);
  const { value } = selectionSql(ref, false);
  const bytes = columns.map((column) => {
    const text = column.native?.charset && column.native.charset !== "binary" && !column.mayBeUndecodable;
    return `HEX(CAST(${text ? `CONVERT(${value(column)} USING utf8mb4)` : value(column)} AS BINARY))`;
  });
  const defaults = names.map((name) => `DEFAULT(${quote(name)}) AS ${quote(name)}`);
  const row = await firstRow(
    session,
    `SELECT ${bytes.join(", ")} FROM (SELECT ${defaults.join(", ")} FROM (${typedRow(session, ref, names)}) typed LIMIT 1) d`,
  );
  return row.map((hex) => hex?.toLowerCase());
}
