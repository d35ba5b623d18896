import {
  DriftlessError,
  isPattern,
  type Job,
  matchPattern,
  suggest,
  type TableRule,
  tableRules,
  unmatchedNumber,
  wildcardsIn,
  words,
} from "@driftless/spec";
import type { ListedTable, Source } from "../contracts/source.ts";
import { type TableRef, tableName } from "../rows/schema.ts";
import { nameIn, OWN_SOURCE, shardsOf } from "../sessions.ts";

/** The column of the target that names each row's source table, and this table's name in it. */
export interface Stamp {
  column: string;
  value: string;
}

export interface SelectedTable extends Omit<TableRule, "from" | "sourceColumn"> {
  ref: TableRef;
  /** The job's entry that chose it, or `tables`, where one would go, if the job lists none. */
  field: string;
  shard: string;
  /** Other tables may go into its target too. That follows from the job alone, since a matching table may appear later. */
  merges: boolean;
  stamp?: Stamp;
  /** What the wildcards of its entry matched. */
  matched: readonly string[];
}

/** One source, and the tables in it. */
export interface Catalogue {
  shard: string;
  defaultSchema: string;
  tables: readonly ListedTable[];
}

const DEFAULT_SOURCE_COLUMN = "_driftless_source";

const matches = (pattern: string, name: string): string[] | undefined =>
  pattern === name ? [] : matchPattern(pattern, name);

function namesDatabase(from: string, database: string): boolean {
  return from.includes(".") && matches(from.slice(0, from.indexOf(".")), database) !== undefined;
}

export async function catalogueOf(job: Job, source: Source, shard: string): Promise<Catalogue> {
  const qualified = tableRules(job).filter(({ from, query }) => from.includes(".") && !query);
  const wanted = (database: string): boolean => qualified.some(({ from }) => namesDatabase(from, database));
  const tables = await source.listTables(qualified.length > 0 ? wanted : undefined);
  return { shard, defaultSchema: source.info.defaultSchema, tables };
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

function tableMissing(from: string, field: string, { shard, tables }: Catalogue): DriftlessError {
  const near = suggest(
    from,
    tables.map(({ ref }) => tableName(ref)),
  );
  const source = shard === OWN_SOURCE ? words("source", "源端") : words(`shard "${shard}"`, `分片“${shard}”`);
  return new DriftlessError({
    code: "table-missing",
    side: "source",
    field,
    message: isPattern(from)
      ? words(`No table of the ${source.en} matches "${from}".`, `${source.zh}没有与“${from}”匹配的表。`)
      : words(
          `The ${source.en} has no table "${from}" that this account can see.`,
          `${source.zh}没有此账号可见的表“${from}”。`,
        ),
    hint: words(
      `${near.en} If the table exists, grant the account SELECT on it.`,
      `${near.zh}如果该表存在，请为账号授予它的 SELECT 权限。`,
    ),
  });
}

type Match = Pick<SelectedTable, "ref" | "matched">;

function matchRule({ from, query }: TableRule, { tables, defaultSchema }: Catalogue): Match[] {
  if (query) return [{ ref: { name: from }, matched: [] }];
  const qualified = (ref: TableRef): string => tableName({ schema: defaultSchema, ...ref });
  const exact = tables.find(({ ref }) => tableName(ref) === from || qualified(ref) === from);
  if (exact) return [{ ref: exact.ref, matched: [] }];
  return (isPattern(from) ? tables : []).flatMap(({ ref, view, partition, foreign }) => {
    if (view || partition) return [];
    const matched =
      (namesDatabase(from, ref.schema ?? defaultSchema) ? matchPattern(from, qualified(ref)) : undefined) ??
      (foreign ? undefined : matchPattern(from, tableName(ref)));
    return matched ? [{ ref, matched }] : [];
  });
}

const fieldOf = (job: Job, index: number): string => (job.tables ? `tables[${index}]` : "tables");

/** A table that an entry names exactly is left out of patterns, so `["*", {from: orders, where: …}]` copies it once. */
export function selectTables(job: Job, catalogue: Catalogue, { mayBeMissing = false } = {}): SelectedTable[] {
  const { shard, defaultSchema } = catalogue;
  const rules = tableRules(job);
  const targets = new Map<string, number>();
  for (const { from, to = from } of rules) targets.set(to, (targets.get(to) ?? 0) + 1);
  const selected = rules.flatMap((rule, index): SelectedTable[] => {
    const { from, to, sourceColumn, ...rest } = rule;
    const field = fieldOf(job, index);
    const found = matchRule(rule, catalogue);
    if (found.length === 0 && !mayBeMissing) throw tableMissing(from, field, catalogue);
    const merges =
      shardsOf(job).length > 1 ||
      (targets.get(to ?? from) as number) > 1 ||
      (to !== undefined && to.split("*").length - 1 < wildcardsIn(from));
    // Without it, neither could tell a row of its own from another table's with the same key.
    const column =
      sourceColumn ?? (merges && (job.kind === "cdc" || job.write === "upsert") ? DEFAULT_SOURCE_COLUMN : "");
    return found.map(({ ref, matched }) => ({
      ...{ ...rest, ref, field, shard, merges, matched },
      to: to && fillStars(to, matched.length > 0 ? matched : [ref.name], field),
      stamp: column ? { column, value: nameIn(shard, tableName({ schema: defaultSchema, ...ref })) } : undefined,
    }));
  });
  const named = new Set(selected.flatMap(({ ref, matched }) => (matched.length > 0 ? [] : [ref])));
  return selected.filter(({ ref, matched }) => matched.length === 0 || !named.has(ref));
}

/** A range says which tables there are, so one that is missing from every source is a hole in the data. */
export function refuseGaps(job: Job, catalogues: readonly Catalogue[]): void {
  for (const [index, rule] of tableRules(job).entries()) {
    if (!isPattern(rule.from)) continue;
    const found = catalogues.flatMap((catalogue) => matchRule(rule, catalogue).map(({ matched }) => matched));
    const number = found.some((matched) => matched.length === 0) ? undefined : unmatchedNumber(rule.from, found);
    if (number === undefined) continue;
    throw new DriftlessError({
      code: "table-missing",
      side: "source",
      field: fieldOf(job, index),
      message: words(
        `"${rule.from}" matches no table with the number ${number}.`,
        `“${rule.from}”没有匹配到编号为 ${number} 的表。`,
      ),
      hint: words(
        "Correct the range, write * in its place, or grant the account SELECT on the table.",
        "请修正范围、改用 *，或为账号授予该表的 SELECT 权限。",
      ),
    });
  }
}
