import { type Bound, type Column, type HashedPart, holdsBytes } from "@driftless/engine";
import { type SelectionSql, UNHASHED } from "../sql/source.ts";
import { literal, quote } from "./session.ts";

const ZERO_INSTANT = "'0000-00-00 00:00:00'";

/** Reads the stored instant, which a zone's repeated hour cannot blur. */
function epochSeconds(name: string): string {
  return `IFNULL(UNIX_TIMESTAMP(${name}), 0)`;
}

/** Whether the session's zone shows this instant's time twice, because its clocks went back within a day of it. */
function isRepeated(name: string): string {
  const shifted = (by: string): string => `FROM_UNIXTIME(UNIX_TIMESTAMP(${name}) ${by})`;
  const setBack = `(172800 - TIMESTAMPDIFF(SECOND, ${shifted("- 86400")}, ${shifted("+ 86400")}))`;
  return `${setBack} > 0 AND ${shifted("")} IN (${shifted(`+ ${setBack}`)}, ${shifted(`- ${setBack}`)})`;
}

function value({ name: bare, type, declared, native, mayBeUndecodable }: Column, inUtc: boolean): string {
  const name = quote(bare);
  if (mayBeUndecodable && type.kind === "text") {
    const unicode = `CONVERT(${name} USING utf8mb4)`;
    // The server puts a question mark, or U+FFFD, for bytes that it cannot decode.
    const marked = ["3F", "EFBFBD"].map((mark) => `LOCATE(x'${mark}', CAST(${unicode} AS BINARY))`).join(" OR ");
    const lossy = `(${marked}) AND CAST(CONVERT(${unicode} USING ${native?.charset}) AS BINARY) <> CAST(${name} AS BINARY)`;
    // A result above max_allowed_packet becomes NULL, which must not pass for the value.
    return `IF(${name} IS NULL, NULL, IFNULL(IF(${lossy}, CONCAT(x'FF', CAST(${name} AS BINARY)), CAST(${unicode} AS BINARY)), x'FF'))`;
  }
  // The server prints a FLOAT to six digits, and a double in full. Adding zero would lose the sign of -0.
  if (type.kind === "float") return `${name} * 1e0`;
  if (type.kind === "year" || (declared.endsWith("zerofill") && type.kind !== "enum")) return `${name} + 0`;
  if (type.kind === "bit") return `LPAD(BIN(${name} + 0), ${type.length}, '0')`;
  if (type.kind !== "instant" || inUtc) return name;
  const reading = `CAST('1970-01-01' AS DATETIME) + INTERVAL UNIX_TIMESTAMP(${name}) SECOND`;
  const stored = `IF(${name} IS NULL, NULL, IF(${epochSeconds(name)} = 0, ${ZERO_INSTANT}, ${reading}))`;
  return mayBeUndecodable ? `IF(${isRepeated(name)}, CONCAT(x'FF', ${name}), ${stored})` : stored;
}

/** The stored value, in the form that the index orders: bytes for text, the position for a label. */
function bound({ name: bare, type }: Column): string {
  const name = quote(bare);
  // A query shows MariaDB's UUID and INET6 as text, and HEX alone would give their raw bytes.
  if (type.kind === "text") return `HEX(CONCAT(${name}))`;
  if (holdsBytes(type)) return `HEX(${name})`;
  if (type.kind === "float") return `${name} + 0e0`;
  if (type.kind === "instant") return epochSeconds(name);
  if (type.kind === "set" || type.kind === "bit") return `CAST(${name} AS UNSIGNED)`;
  return ["integer", "decimal", "year", "enum"].includes(type.kind) ? `${name} + 0` : name;
}

type Operator = "=" | ">" | "<" | "<=";

/** Bounds come back from the target's ledger, so their form is checked before they become SQL. */
function checked(text: string, form: RegExp): string {
  if (!form.test(text)) throw new Error("A stored chunk bound does not suit its key");
  return text;
}

function compare({ name: bare, type, native }: Column, operator: Operator, text: string, inUtc: boolean): string {
  const name = quote(bare);
  const number = (): string => checked(text, /^-?[\d.]+(e[+-]?\d+)?$/);
  const bytes = (): string => `x'${checked(text, /^[0-9A-F]*$/)}'`;
  switch (type.kind) {
    case "text":
      return `${name} ${operator} _${native?.charset} ${bytes()} COLLATE ${native?.collation}`;
    case "binary":
    case "geometry":
      return `${name} ${operator} ${bytes()}`;
    case "float":
      return `${name} ${operator} ${number()}${text.includes("e") ? "" : "e0"}`;
    case "enum": {
      // An index serves equality on labels' positions, and no other comparison.
      const at = Number(number());
      const holds = (position: number): boolean =>
        ({ "=": position === at, ">": position > at, "<": position < at, "<=": position <= at })[operator];
      const positions = Array.from({ length: type.labels.length + 1 }, (_, position) => position).filter(holds);
      return positions.length ? `${name} IN (${positions.join(", ")})` : "FALSE";
    }
    case "set":
      return `CAST(${name} AS UNSIGNED) ${operator} ${number()}`;
    case "instant":
      if (!inUtc) return `${epochSeconds(name)} ${operator} ${number()}`;
      return `${name} ${operator} ${Number(text) === 0 ? ZERO_INSTANT : `FROM_UNIXTIME(${number()})`}`;
    case "duration":
      return `${name} ${operator} CAST(${literal(text)} AS TIME(6))`;
    case "integer":
    case "decimal":
    case "year":
    case "bit":
      return `${name} ${operator} ${number()}`;
    default:
      return `${name} ${operator} ${literal(text)}`;
  }
}

function valueIs(column: Column, operator: ">" | ">=" | "<=", text: string, inUtc: boolean): string {
  const name = quote(column.name);
  if (!("calendar" in column.type)) return `${name} ${operator} ${checked(text, /^-?[\d.]+$/)}`;
  const time = `'${checked(text, /^[\d :.-]+$/)}'`;
  if (column.type.kind !== "instant" || inUtc || text.startsWith("0000")) return `${name} ${operator} ${time}`;
  // The first half can use an index in any zone, and the second is exact.
  const near = `${name} ${operator} ${time} ${operator === "<=" ? "+" : "-"} INTERVAL 1 DAY`;
  return `${near} AND ${epochSeconds(name)} ${operator} TIMESTAMPDIFF(MICROSECOND, '1970-01-01', ${time}) * 0.000001`;
}

export function totalsSql(summed: readonly Column[]): string {
  // A view's quotient keeps more places than it shows, and SUM would add those too.
  const shown = ({ name, type }: Column): string =>
    type.kind === "decimal" ? `ROUND(${quote(name)}, ${type.scale ?? 0})` : quote(name);
  return ["COUNT(*)", ...summed.map((column) => `IFNULL(SUM(${shown(column)}), 0)`)].join(", ");
}

/** A text that exceeds max_allowed_packet becomes NULL, so NULL is asked of the column alone and never of an expression. */
function hashed(part: HashedPart, inUtc: boolean): string {
  if ("text" in part) return `x'${Buffer.from(part.text).toString("hex")}'`;
  const { column, spelling } = part;
  const { type, native, nullable, mayBeUndecodable } = column;
  const read = value(column, inUtc);
  const inUtf8 = mayBeUndecodable || !native?.charset || native.charset.startsWith("utf8");
  const bytes = inUtf8 ? read : `CONVERT(${read} USING utf8mb4)`;
  const fractional = type.kind === "decimal" ? type.scale !== 0 : "precision" in type && type.precision > 0;
  const trimmed = `TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM ${read}))`;
  const spelt = {
    plain: read,
    // A time's fields have a fixed width, so it is safe to trim without a point too. Each mention costs a conversion.
    trimmed: !fractional ? read : type.kind === "decimal" ? `IF(LOCATE('.', ${read}), ${trimmed}, ${read})` : trimmed,
    text: `CONCAT(LENGTH(${bytes}), ':', CAST(${bytes} AS BINARY))`,
    bytes: `SHA2(${bytes}, 256)`,
  }[spelling];
  return nullable ? `IF(ISNULL(${quote(column.name)}), 'N', CONCAT(${spelt}))` : spelt;
}

function hashSum(parts: readonly HashedPart[], inUtc: boolean): string {
  const row = `CONCAT(${parts.map((part) => hashed(part, inUtc)).join(", _binary ',', ")})`;
  return `SUM(IFNULL(CAST(CONV(LEFT(SHA2(${row}, 256), 15), 16, 10) AS UNSIGNED), ${UNHASHED}))`;
}

export function selectionSql(from: string, inUtc: boolean): SelectionSql {
  return {
    from,
    value: (column) => value(column, inUtc),
    bound,
    order: (column) => quote(column.name),
    valueIs: (column, operator, text) => valueIs(column, operator, text, inUtc),
    isPast: ({ name, type }) =>
      `${quote(name)} <= ${type.kind === "instant" ? "NOW(6)" : "CONVERT_TZ(NOW(6), @@time_zone, @@global.time_zone)"}`,
    totals: totalsSql,
    hashSum: (parts) => hashSum(parts, inUtc),
    // Spelt out, because MySQL uses no index range for (a, b) > (x, y).
    keyIs: (operator: ">" | "<=", key: readonly Column[], limit: Bound) =>
      key
        .map((_, depth) => {
          const last: Operator = operator === "<=" && depth < key.length - 1 ? "<" : operator;
          return key
            .slice(0, depth + 1)
            .map((column, at) => compare(column, at < depth ? "=" : last, limit[at] ?? "", inUtc))
            .join(" AND ");
        })
        .join(" OR "),
  };
}
