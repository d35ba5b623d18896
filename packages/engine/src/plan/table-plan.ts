import { DEFAULTS, DriftlessError, type Job, type TablePreview, words } from "@driftless/spec";
import { policyOf, streamShape } from "../cdc/policy.ts";
import type { Selection, Source } from "../contracts/source.ts";
import type { TableDesign, Target } from "../contracts/target.ts";
import type { ColumnFit } from "../fit/fit.ts";
import { type TableSchema, tableName } from "../rows/schema.ts";
import { isExactNumber } from "../verify/totals.ts";
import { chooseColumns, fitColumns, wantedTable } from "./map-columns.ts";
import type { SelectedTable } from "./select-tables.ts";

/** All that is decided about a table before its first row moves. */
export interface TablePlan {
  /** Unique in the job: the source table's name, with the target's where the job copies it twice. */
  name: string;
  field: string;
  selection: Selection;
  target: TableSchema;
  /** The source's table under the target's names. */
  wanted: TableSchema;
  /** Set when the target's table is missing. */
  design?: TableDesign;
  fits: readonly ColumnFit[];
  /** The places in `fits` of the columns that totals add up. */
  summed: readonly number[];
  rowsEstimated: number | null;
  chunkRows: number;
}

const CHUNK_BYTES = 64 * 1024 * 1024;

export async function planTable(job: Job, selected: SelectedTable, source: Source, target: Target): Promise<TablePlan> {
  const { ref, field, where } = selected;
  const name = tableName(ref);
  const table = await source.describe(ref);
  if (!table) {
    throw new DriftlessError({
      code: "table-missing",
      side: "source",
      field,
      message: words(
        `The source's table "${name}" is gone, or shows no column.`,
        `源表“${name}”已不存在，或没有可见的列。`,
      ),
      hint: words(
        "Check the table, and that the account has SELECT on it.",
        "请检查该表，以及账号是否有它的 SELECT 权限。",
      ),
    });
  }
  const chosen = chooseColumns(selected, table);
  const { rowsEstimated } = await source.probe(
    { table, columns: chosen.map((it) => it.source), where },
    !selected.columns,
  );
  const plain = wantedTable(table, chosen, target.locate(ref, selected.to));
  const wanted = job.kind === "cdc" ? streamShape(policyOf(job), plain) : plain;
  const existing = await target.describe(wanted.ref);
  const design = existing ? undefined : await target.design(wanted);
  const targetTable = existing ?? (design as TableDesign).table;
  const fits = fitColumns(chosen, targetTable, field);
  return {
    name,
    field,
    selection: { table, columns: fits.map((fit) => fit.source), where },
    target: targetTable,
    wanted,
    design,
    fits,
    summed: summedPlaces(fits),
    rowsEstimated,
    chunkRows: chunkRowsFor(job, table),
  };
}

export function chunkRowsFor({ speed }: Job, { averageRowBytes }: TableSchema): number {
  return Math.min(speed?.chunkRows ?? DEFAULTS.chunkRows, Math.ceil(CHUNK_BYTES / (averageRowBytes || 1)));
}

export function summedPlaces(fits: readonly ColumnFit[]): number[] {
  return fits.flatMap((fit, index) =>
    isExactNumber(fit.source.type) && isExactNumber(fit.target.type) ? [index] : [],
  );
}

export function summedColumns(plan: TablePlan, side: "source" | "target"): ColumnFit["source"][] {
  return plan.summed.map((index) => (plan.fits[index] as ColumnFit)[side]);
}

const NULLS_CAUTION = words("NULL does not fit.", "无法容纳 NULL。");

export function previewOf({ selection: { table }, target, design, fits, rowsEstimated }: TablePlan): TablePreview {
  return {
    from: tableName(table.ref),
    to: tableName(target.ref),
    creates: design !== undefined,
    rows: rowsEstimated,
    sourceColumns: table.columns.map(({ name, declared }) => ({ name, type: declared })),
    columns: fits.map(({ source, target: into, rule }) => {
      const cautions = [rule.caution, source.nullable && !into.nullable ? NULLS_CAUTION : undefined].filter(
        (it) => it !== undefined,
      );
      return {
        from: source.name,
        to: into.name,
        sourceType: source.declared,
        targetType: into.declared,
        key: table.key.includes(source.name),
        caution: cautions.length
          ? words(cautions.map((it) => it.en).join(" "), cautions.map((it) => it.zh).join(""))
          : undefined,
      };
    }),
    ddl: design ? [...design.create, ...design.afterLoad] : [],
    sample: [],
  };
}
