import { DriftlessError, type Job, matchPattern, suggest, type TableRule, words } from "@driftless/spec";
import type { ListedTable } from "../contracts/source.ts";
import { type TableRef, tableName } from "../rows/schema.ts";

export interface SelectedTable extends Omit<TableRule, "from"> {
  ref: TableRef;
  /** The job's entry that chose it, or `tables`, where one would go, if the job lists none. */
  field: string;
}

function fillStars(to: string, matched: readonly string[], field: string): string {
  const [head = "", ...rest] = to.split("*");
  if (rest.length <= matched.length) return head + rest.map((piece, index) => matched[index] + piece).join("");
  throw new DriftlessError({
    code: "job-invalid",
    side: "job",
    field: `${field}.to`,
    message: words(`"${to}" has more * than its pattern.`, `“${to}”中的 * 比通配符中的多。`),
    hint: words("Each * in to repeats one * of from.", "to 中的每个 * 对应 from 中的一个 *。"),
  });
}

function selectByRule(
  rule: TableRule,
  field: string,
  listed: readonly ListedTable[],
  defaultSchema: string,
  mayBeMissing: boolean,
): SelectedTable[] {
  const { from, ...rest } = rule;
  const exact = listed.find(
    ({ ref }) => tableName(ref) === from || tableName({ schema: defaultSchema, ...ref }) === from,
  );
  if (exact) return [{ ...rest, ref: exact.ref, field, to: rule.to && fillStars(rule.to, [exact.ref.name], field) }];
  const pattern = from.startsWith(`${defaultSchema}.`) ? undefined : from;
  const selected = listed.flatMap(({ ref, view, partition }) => {
    const name = tableName(pattern === undefined ? { schema: defaultSchema, ...ref } : ref);
    const matched = view || partition ? undefined : matchPattern(from, name);
    return matched ? [{ ...rest, ref, field, to: rule.to && fillStars(rule.to, matched, field) }] : [];
  });
  if (selected.length > 0 || mayBeMissing) return selected;
  const near = suggest(
    from,
    listed.map(({ ref }) => tableName(ref)),
  );
  throw new DriftlessError({
    code: "table-missing",
    side: "source",
    field,
    message: from.includes("*")
      ? words(`No table of the source matches "${from}".`, `源端没有与“${from}”匹配的表。`)
      : words(`The source has no table "${from}" that this account can see.`, `源端没有此账号可见的表“${from}”。`),
    hint: words(
      `${near.en} If the table exists, grant the account SELECT on it.`,
      `${near.zh}如果该表存在，请为账号授予它的 SELECT 权限。`,
    ),
  });
}

/** A table that an entry names exactly is left out of patterns, so `["*", {from: orders, where: …}]` copies it once. */
export function selectTables(
  job: Job,
  listed: readonly ListedTable[],
  defaultSchema: string,
  { mayBeMissing = false }: { mayBeMissing?: boolean } = {},
): SelectedTable[] {
  const rules = (job.tables ?? ["*"]).map((entry) => (typeof entry === "string" ? { from: entry } : entry));
  const groups = rules.map((rule, index) => ({
    pattern: rule.from.includes("*"),
    tables: selectByRule(rule, job.tables ? `tables[${index}]` : "tables", listed, defaultSchema, mayBeMissing),
  }));
  const named = new Set(groups.flatMap(({ pattern, tables }) => (pattern ? [] : tables.map(({ ref }) => ref))));
  return groups.flatMap(({ pattern, tables }) => (pattern ? tables.filter(({ ref }) => !named.has(ref)) : tables));
}
