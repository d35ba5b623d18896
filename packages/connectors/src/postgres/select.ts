import type { Column, HashedPart } from "@driftless/engine";
import { isWholeNumber, type SelectionSql } from "../sql/source.ts";
import { literal, quote } from "./session.ts";

const SERVER_ZONE = "(SELECT reset_val FROM pg_settings WHERE name = 'TimeZone')";
const HOLDS_INSTANTS = /^(timestamp(\(\d\))? with time zone\[\]|tstz(multi)?range)$/;

/** An array or a range prints its instants in quotes and in the session's zone, which a filter or a view sets. */
function withInstantsInUtc(name: string): string {
  const inUtc = `regexp_replace((piece::timestamptz AT TIME ZONE 'UTC')::text, '( BC)?$', ${literal("+00\\1")})`;
  return `(SELECT string_agg(CASE WHEN place % 2 = 0 THEN ${inUtc} ELSE piece END, '"' ORDER BY place)
    FROM unnest(string_to_array(${name}::text, '"')) WITH ORDINALITY pieces (piece, place))`;
}

function value({ name: bare, type, declared }: Column): string {
  const name = quote(bare);
  if (type.kind === "binary") return `${name}::bytea`;
  if (type.kind === "boolean") return `${name}::int::text`;
  if (type.kind === "float") return `${name}::float8::text`;
  if (type.kind === "instant") return `(${name} AT TIME ZONE 'UTC')::text`;
  if (HOLDS_INSTANTS.test(declared)) return withInstantsInUtc(name);
  return declared === "money" ? `${name}::numeric::text` : `${name}::text`;
}

export function comparable(sql: string, { declared, native }: Column): string {
  return native?.comparesByCast ? `${sql}::${declared}` : sql;
}

export function totalsSql(summed: readonly Column[]): string {
  const sums = summed.map(({ name, type }) => {
    const number = `${quote(name)}::numeric`;
    // Times zero, infinity is NaN too. Either would swallow the sum.
    return type.kind === "decimal" ? `sum(${number}) FILTER (WHERE ${number} * 0 = 0)` : `sum(${quote(name)})`;
  });
  return ["count(*)", ...sums.map((sum) => `coalesce(${sum}, 0)`)].join(", ");
}

function hashed(part: HashedPart): string {
  if ("text" in part) return literal(part.text);
  const { column, spelling } = part;
  const read = value(column);
  const binary = column.type.kind === "binary";
  const spelt = {
    plain: read,
    // Only a number is printed with zeros that end its fraction.
    trimmed:
      column.type.kind === "decimal" && column.type.scale !== 0
        ? `CASE WHEN strpos(${read}, '.') > 0 THEN rtrim(rtrim(${read}, '0'), '.') ELSE ${read} END`
        : read,
    text: `octet_length(${read})::text || ':' || ${read} COLLATE "C"`,
    bytes: `encode(sha256(${binary ? read : `convert_to(${read}, 'UTF8')`}), 'hex')`,
  }[spelling];
  return `coalesce(${spelt}, 'N')`;
}

/** An array, because a function takes at most a hundred arguments. */
function hashSum(parts: readonly HashedPart[]): string {
  const row = `convert_to(array_to_string(ARRAY[${parts.map(hashed).join(", ")}], ','), 'UTF8')`;
  return `sum(('x' || encode(substr(sha256(${row}), 1, 8), 'hex'))::bit(60)::bigint)`;
}

/** `table` is how `from` is named in the rest of a statement. */
export function selectionSql(from: string, table = from.replace(/^ONLY /, "")): SelectionSql {
  return {
    from,
    value,
    bound: ({ name }) => `${quote(name)}::text`,
    // Qualified, or ORDER BY would mean the output column of that name, which is text.
    order: ({ name }) => `${table}.${quote(name)}`,
    valueIs({ name, type }, operator, text) {
      // Bare, a number may lie outside the column's type.
      const spelt = type.kind === "instant" && /\d$/.test(text) ? `${text} UTC` : text;
      return `${quote(name)} ${operator} ${/^-?[\d.]+$/.test(text) ? text : literal(spelt)}`;
    },
    isPast: ({ name, type }) =>
      `${quote(name)} <= now()${type.kind === "instant" ? "" : ` AT TIME ZONE ${SERVER_ZONE}`}`,
    keyIs: (operator, key, bound) => {
      const columns = key.map((column) => comparable(quote(column.name), column));
      const values = key.map((column, at) => {
        const text = bound[at] ?? "";
        // Bare, because another table's bound may lie outside this column's type.
        return isWholeNumber(column) && /^-?\d+$/.test(text) ? text : comparable(literal(text), column);
      });
      return `(${columns.join(", ")}) ${operator} (${values.join(", ")})`;
    },
    totals: totalsSql,
    hashSum,
  };
}
