import type { Column } from "@driftless/engine";
import type { SelectionSql } from "../sql/source.ts";
import { literal, quote } from "./session.ts";

function value({ name: bare, type, declared }: Column): string {
  const name = quote(bare);
  if (type.kind === "binary") return `${name}::bytea`;
  if (type.kind === "boolean") return `${name}::int::text`;
  if (type.kind === "float") return `${name}::float8::text`;
  if (type.kind === "instant") return `(${name} AT TIME ZONE 'UTC')::text`;
  return declared === "money" ? `${name}::numeric::text` : `${name}::text`;
}

export function totalsSql(summed: readonly Column[]): string {
  const sums = summed.map(({ name, type }) => {
    const number = `${quote(name)}::numeric`;
    // Times zero, infinity is NaN too. Either would swallow the sum.
    return type.kind === "decimal" ? `sum(${number}) FILTER (WHERE ${number} * 0 = 0)` : `sum(${quote(name)})`;
  });
  return ["count(*)", ...sums.map((sum) => `coalesce(${sum}, 0)`)].join(", ");
}

export function selectionSql(table: string): SelectionSql {
  return {
    from: table,
    value,
    bound: ({ name }) => `${quote(name)}::text`,
    // Qualified, or ORDER BY would mean the output column of that name, which is text.
    order: ({ name }) => `${table.replace(/^ONLY /, "")}.${quote(name)}`,
    keyIs: (operator, key, bound) =>
      `(${key.map(({ name }) => quote(name)).join(", ")}) ${operator} (${bound.map(literal).join(", ")})`,
    totals: totalsSql,
  };
}
