import { unsure } from "../unsure.ts";
import { type Cursor, keywordOf } from "./cursor.ts";
import { type ForeignKeySyntax, type IndexSyntax, parseReference, skipCheck } from "./keys.ts";

export interface Literal {
  /** `computed` is any expression, and `enclosed` says that a literal stood in parentheses. */
  kind: "null" | "number" | "string" | "hex" | "bits" | "computed";
  text: string;
  introducer?: string;
  enclosed?: boolean;
}

export interface ColumnSyntax {
  name: string;
  /** In lower case, with synonyms resolved. */
  type: string;
  sizes: number[];
  labels: Literal[];
  unsigned?: boolean;
  zerofill?: boolean;
  charset?: string;
  collation?: string;
  binaryCollation?: boolean;
  nullable?: boolean;
  default?: Literal;
  autoIncrement?: boolean;
  generated?: boolean;
  srid?: number;
  indexes: IndexSyntax[];
  reference?: ForeignKeySyntax;
}

/** Longer phrases come before those that begin them. */
const SYNONYMS: Record<string, string> = {
  ...{ INTEGER: "int", INT1: "tinyint", INT2: "smallint", INT3: "mediumint", INT4: "int", INT8: "bigint" },
  ...{ MIDDLEINT: "mediumint", BOOLEAN: "bool", DEC: "decimal", NUMERIC: "decimal", FIXED: "decimal" },
  ...{ "DOUBLE PRECISION": "double", FLOAT4: "float", FLOAT8: "double", GEOMCOLLECTION: "geometrycollection" },
  ...{ "CHAR VARYING": "varchar", "CHARACTER VARYING": "varchar", CHARACTER: "char", VARCHARACTER: "varchar" },
  ...{ "NCHAR VARCHAR": "varchar", "NCHAR VARYING": "varchar", NCHAR: "char", NVARCHAR: "varchar" },
  ...{ "LONG VARBINARY": "mediumblob", "LONG VARCHAR": "mediumtext", LONG: "mediumtext" },
};

function parseString(sql: Cursor, introducer?: string): Literal {
  let text = "";
  if (sql.peek()?.kind !== "string") unsure();
  while (sql.peek()?.kind === "string") text += sql.next().text;
  return { kind: "string", text, introducer };
}

function parseLiteral(sql: Cursor): Literal | undefined {
  const [token, following] = [sql.peek() ?? unsure(), sql.peek(1)];
  const word = keywordOf(token);
  if (token.kind === "string") return parseString(sql);
  if (token.kind === "number" || token.kind === "hex" || token.kind === "bits")
    return { kind: token.kind, text: sql.next().text };
  if (following?.kind === "number" && sql.take("-", "+"))
    return { kind: "number", text: (word === "-" ? "-" : "") + sql.next().text };
  if (sql.take("TRUE", "FALSE")) return { kind: "number", text: word === "TRUE" ? "1" : "0" };
  if (sql.take("NULL")) return { kind: "null", text: "" };
  if (following?.kind !== "string" || !/^(N|_\w+)$/.test(word)) return undefined;
  sql.next();
  return parseString(sql, word === "N" ? "utf8mb3" : word.slice(1).toLowerCase());
}

/** What follows DEFAULT or ON UPDATE. */
export function parseDefault(sql: Cursor): Literal {
  const computed: Literal = { kind: "computed", text: "" };
  if (sql.sees("(")) {
    const inside = sql.group();
    const literal = parseLiteral(inside);
    return literal && inside.done ? { ...literal, enclosed: true } : computed;
  }
  const literal = parseLiteral(sql);
  if (literal) return literal;
  sql.name();
  if (sql.sees("(")) sql.group();
  return computed;
}

function parseType(sql: Cursor, name: string): ColumnSyntax {
  const national = sql.take("NATIONAL") ?? sql.sees("NCHAR", "NVARCHAR");
  const synonym = sql.take(...Object.keys(SYNONYMS));
  const type = SYNONYMS[synonym ?? ""] ?? keywordOf(sql.next()).toLowerCase();
  const column: ColumnSyntax = { name, type, sizes: [], labels: [], indexes: [], charset: national && "utf8mb3" };
  for (const item of sql.sees("(") ? sql.group().items() : []) {
    if (type === "enum" || type === "set") column.labels.push(parseString(item));
    else column.sizes.push(item.integer());
    item.expectEnd();
  }
  if (type === "bool") return { ...column, type: "tinyint", sizes: [1] };
  return type === "serial" ? asSerial({ ...column, type: "bigint", unsigned: true }) : column;
}

function addIndex(column: ColumnSyntax, kind: "PRIMARY" | "UNIQUE"): void {
  if (!column.indexes.some((it) => it.kind === kind)) column.indexes.push({ kind, parts: [{ column: column.name }] });
}

function asSerial(column: ColumnSyntax): ColumnSyntax {
  addIndex(column, "UNIQUE");
  return Object.assign(column, { nullable: false, autoIncrement: true });
}

/** False at anything that is not an attribute of a column. */
function parseAttribute(sql: Cursor, column: ColumnSyntax): boolean {
  if (sql.take("UNSIGNED")) column.unsigned = true;
  else if (sql.take("ZEROFILL")) column.unsigned = column.zerofill = true;
  else if (sql.take("CHARACTER SET", "CHAR SET", "CHARSET")) column.charset = sql.name();
  else if (sql.take("COLLATE")) column.collation = sql.name();
  else if (sql.take("BINARY")) column.binaryCollation = true;
  else if (sql.take("NOT NULL")) column.nullable = false;
  else if (sql.take("NULL")) column.nullable = true;
  else if (sql.take("DEFAULT")) column.default = parseDefault(sql);
  else if (sql.take("ON UPDATE")) parseDefault(sql);
  else if (sql.take("AUTO_INCREMENT")) Object.assign(column, { nullable: false, autoIncrement: true });
  else if (sql.take("SERIAL DEFAULT VALUE")) asSerial(column);
  else if (sql.take("PRIMARY KEY", "KEY")) addIndex(column, "PRIMARY");
  else if (sql.take("UNIQUE KEY", "UNIQUE")) addIndex(column, "UNIQUE");
  else if (sql.take("COMMENT", "COLUMN_FORMAT", "STORAGE")) sql.next();
  else if (sql.take("SRID")) column.srid = sql.integer();
  else if (sql.take("REFERENCES")) column.reference = parseReference(sql, [column.name]);
  else if (sql.take("CHECK", "CONSTRAINT CHECK")) skipCheck(sql);
  else if (sql.take("CONSTRAINT")) {
    sql.name();
    sql.expect("CHECK");
    skipCheck(sql);
  } else if (sql.take("GENERATED ALWAYS AS", "AS")) {
    sql.group();
    column.generated = true;
  } else return sql.take("SIGNED", "VISIBLE", "INVISIBLE", "VIRTUAL", "STORED", "PERSISTENT") !== undefined;
  return true;
}

export function parseColumn(sql: Cursor): ColumnSyntax {
  const column = parseType(sql, sql.name());
  while (parseAttribute(sql, column));
  return column;
}
