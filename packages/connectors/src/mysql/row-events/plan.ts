import { ChangeBuilder, type Column, type Index, type TableDefinition } from "@driftless/engine";
import { type Words, words } from "@driftless/spec";
import type { ServerFacts } from "../session.ts";
import { cellReader, cellSkipper } from "./cells.ts";
import { type Charset, type Charsets, charsetName } from "./charsets.ts";
import type { TableMap, Unsuited } from "./contract.ts";
import type { CellReader } from "./cursor.ts";
import { type LoggedColumn, loggedColumns, Type } from "./table-map.ts";

/** How to read one column of a table's row events. */
export interface ColumnPlan {
  /** Left out for a hidden column. */
  column?: Column;
  read: CellReader;
  json: boolean;
}

export function unsuited(column: string, { en, zh }: Words): Unsuited {
  return { reason: words(`The column "${column}" ${en}.`, `列“${column}”${zh}。`) };
}

function differs(what: string, zh: string): Words {
  return words(`has ${what} in the log than in the table's definition`, `在日志中的${zh}与表定义不同`);
}

export const OTHER_LABELS: Words = differs("other labels", "取值列表");
const UNKNOWN_TYPE = words("has a type that cannot be read from the log", "的类型无法从日志中读取");
const HIDDEN_NAME = /^(!hidden!|DB_ROW_HASH_\d+$)/;

function decoded(bytes: Buffer, column: Column, { transcribe }: Charset): string {
  const builder = new ChangeBuilder([column]);
  transcribe(bytes, 0, bytes.length, builder);
  return builder.finish().data.toString();
}

/** What the table map says against the column, its type apart. */
async function objection(column: Column, logged: LoggedColumn, charsets: Charsets): Promise<Words | undefined> {
  const { type, native } = column;
  if (logged.name !== undefined && logged.name.toLowerCase() !== column.name.toLowerCase()) {
    return words(`is "${logged.name}" in the log`, `在日志中是“${logged.name}”`);
  }
  if (logged.nullable !== column.nullable) return differs("another nullability", "可空性");
  // The sign changes how an integer's bytes read, and no other type's.
  if (type.kind === "integer" && (logged.unsigned ?? type.unsigned) !== type.unsigned) {
    return differs("another signedness", "有无符号");
  }
  if (logged.collation === undefined) return undefined;
  const loggedSet = (await charsets.byCollation()).get(logged.collation);
  const ownSet = type.kind === "binary" ? "binary" : native?.charset && charsetName(native.charset);
  if (loggedSet && ownSet && loggedSet !== ownSet) return differs("another character set", "字符集");
  if (!logged.labels || !loggedSet || !("labels" in type)) return undefined;
  const charset = await charsets.named(loggedSet === "binary" ? "utf8mb4" : loggedSet);
  const same = (label: Buffer, at: number): boolean => !charset || decoded(label, column, charset) === type.labels[at];
  return logged.labels.length === type.labels.length && logged.labels.every(same) ? undefined : OTHER_LABELS;
}

async function ownColumn(column: Column, logged: LoggedColumn, charsets: Charsets): Promise<ColumnPlan | Unsuited> {
  const setName = column.native?.charset ?? "";
  const charset = column.type.kind === "text" ? await charsets.named(setName) : undefined;
  if (column.type.kind === "text" && !charset) {
    return unsuited(column.name, words(`has the unknown character set "${setName}"`, `使用了未知的字符集“${setName}”`));
  }
  const fault = await objection(column, logged, charsets);
  const read = cellReader(column, logged, charset);
  if (read && !fault) return { column, read, json: logged.type === Type.json };
  const { declared } = column;
  return unsuited(
    column.name,
    fault ?? words(`is not of the type ${declared} in the log`, `在日志中的类型不是 ${declared}`),
  );
}

/** MySQL adds a column for each expression in an index, and MariaDB a BIGINT for each unique index that it hashes. */
function mayBeHidden({ name, type }: LoggedColumn, indexes: readonly Index[], mariadb: boolean): boolean {
  if (name !== undefined) return HIDDEN_NAME.test(name);
  if (!mariadb) return indexes.some(({ special }) => special);
  return type === Type.longlong && indexes.some(({ unique, primary }) => unique && !primary);
}

function extraColumn(logged: LoggedColumn, position: number, hidden: boolean): ColumnPlan | Unsuited {
  const read = cellSkipper(logged);
  if (read && hidden) return { read, json: logged.type === Type.json };
  return unsuited(
    logged.name ?? `#${position + 1}`,
    words("is in the log, and not in the table's definition", "出现在日志中，但不在表定义中"),
  );
}

export async function planColumns(
  map: TableMap,
  { columns, indexes }: TableDefinition,
  charsets: Charsets,
  facts: ServerFacts,
): Promise<ColumnPlan[] | Unsuited> {
  const all = loggedColumns(map, facts);
  if ("unknownAt" in all) return unsuited(columns[all.unknownAt]?.name ?? `#${all.unknownAt + 1}`, UNKNOWN_TYPE);
  const plans: ColumnPlan[] = [];
  for (const [at, logged] of all.entries()) {
    const column = columns[at];
    const plan = column
      ? await ownColumn(column, logged, charsets)
      : extraColumn(logged, at, mayBeHidden(logged, indexes, facts.mariadb));
    if ("reason" in plan) return plan;
    plans.push(plan);
  }
  const missing = columns[all.length];
  return missing ? unsuited(missing.name, words("is missing from the log", "不在日志中")) : plans;
}
