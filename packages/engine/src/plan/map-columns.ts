import { DriftlessError, suggest, type Words, words } from "@driftless/spec";
import { type ColumnFit, ruleFor } from "../fit/fit.ts";
import { type Column, type Index, keyOf, type TableRef, type TableSchema, tableName } from "../rows/schema.ts";
import type { SelectedTable } from "./select-tables.ts";

export interface ChosenColumn {
  source: Column;
  to: string;
}

/** The exact name, else the only one that differs from it in letter case alone. */
export function findColumn(table: TableSchema, name: string): Column | undefined {
  const alike = table.columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((column) => column.name === name);
}

function names(table: TableSchema): string[] {
  return table.columns.map((column) => column.name);
}

export function chooseColumns({ columns, field }: SelectedTable, table: TableSchema): ChosenColumn[] {
  if (!columns) return table.columns.map((source) => ({ source, to: source.name }));
  return columns.map((entry, index) => {
    const { from, to } = typeof entry === "string" ? { from: entry, to: undefined } : entry;
    const source = findColumn(table, from);
    if (source) return { source, to: to ?? source.name };
    throw new DriftlessError({
      code: "column-missing",
      side: "source",
      field: `${field}.columns[${index}]`,
      message: words(
        `The source's table "${tableName(table.ref)}" has no column "${from}".`,
        `源表“${tableName(table.ref)}”没有列“${from}”。`,
      ),
      hint: suggest(from, names(table)),
    });
  });
}

/** The source's table as the target should have it: the chosen columns, and the indexes that lie within them. */
export function wantedTable(table: TableSchema, chosen: readonly ChosenColumn[], ref: TableRef): TableSchema {
  const renames = new Map(chosen.toReversed().map(({ source, to }) => [source.name, to]));
  const unchanged = table.columns.every(({ name }) => renames.get(name) === name);
  const columns = chosen.map(({ source, to }) => ({ ...source, name: to, generated: false, hasDefault: false }));
  const indexes = table.indexes
    .filter((index) => index.parts.every((part) => renames.has(part.column)))
    .map(
      (index): Index => ({
        ...index,
        parts: index.parts.map((part) => ({ ...part, column: renames.get(part.column) ?? part.column })),
        // A special index's definition speaks of the source's columns.
        special: index.special && (unchanged ? index.special : {}),
      }),
    );
  return {
    ...table,
    ref,
    view: false,
    transactional: true,
    columns,
    indexes,
    key: keyOf(indexes, columns),
    references: [],
    referencedBy: [],
  };
}

/** Pairs the columns by name. A column that the target computes is left to it. */
export function fitColumns(chosen: readonly ChosenColumn[], table: TableSchema, field: string): ColumnFit[] {
  const name = tableName(table.ref);
  const place = field === "tables" ? field : `${field}.columns`;
  const refuse = (code: string, message: Words, hint: Words): DriftlessError =>
    new DriftlessError({ code, side: "target", field: place, message, hint });
  const fits = chosen.flatMap(({ source, to }) => {
    const target = findColumn(table, to);
    if (!target) {
      throw refuse(
        "column-missing",
        words(`The target's table "${name}" has no column "${to}".`, `目标表“${name}”没有列“${to}”。`),
        words(
          "Add it to the table, or list the job's columns without it or under another name.",
          "请在目标表中添加该列，或在任务的 columns 中去掉它或改名。",
        ),
      );
    }
    if (target.generated) return [];
    const rule = ruleFor(source.type, target.type);
    if (rule) return [{ source, target, rule }];
    throw refuse(
      "column-incompatible",
      words(
        `Column "${source.name}" (${source.declared}) cannot be copied exactly into "${name}"."${target.name}" (${target.declared}).`,
        `列“${source.name}”（${source.declared}）无法精确写入“${name}”的“${target.name}”（${target.declared}）。`,
      ),
      words("Change the target column's type, or leave the column out.", "请修改目标列的类型，或不复制该列。"),
    );
  });
  const filled = new Set<string>();
  for (const { target } of fits) {
    if (filled.has(target.name)) {
      throw refuse(
        "column-repeated",
        words(`Two columns would go into "${name}"."${target.name}".`, `有两列都要写入“${name}”的“${target.name}”。`),
        words("Leave one out, or rename it.", "请去掉其中一列，或为它改名。"),
      );
    }
    filled.add(target.name);
  }
  const unfilled = table.columns.find(
    (it) => !filled.has(it.name) && ((!it.nullable && !it.hasDefault && !it.generated) || fits.length === 0),
  );
  if (!unfilled) return fits;
  throw refuse(
    "column-unfilled",
    words(
      `No column goes into "${name}"."${unfilled.name}", which needs a value.`,
      `“${name}”的“${unfilled.name}”必须有值，但没有列写入它。`,
    ),
    words("Map a column to it, or give it a default.", "请为它映射一列，或给它设置默认值。"),
  );
}
