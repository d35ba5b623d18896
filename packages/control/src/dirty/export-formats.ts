import type { DirtyExportQuery, DirtyRowResource } from "@driftless/spec";
import { stringify } from "csv-stringify/sync";

interface Format {
  head: string;
  lines(rows: readonly DirtyRowResource[]): string;
}

/** What no spreadsheet takes for a formula, a number, a date (MAR1) or a truth value, and nobody for our NULL. */
const PLAINLY_TEXT = /^(?!(?:true|false|null)\s*$)(?:[{[]|\p{L}\P{N}*$)/iu;

/** A sentence or a type's name is safe unless it begins like a formula. */
const PROSE = /^\p{L}/u;
const PROSE_COLUMNS = new Set(["target_type", "message", "message_zh", "replay"]);

/** Undefined is a cell that does not apply. Whoever reads the file back removes one leading apostrophe. */
function textCell(column: string, value: string | null | undefined): string {
  if (value === undefined) return "";
  if (value === null) return "NULL";
  const safe = (PROSE_COLUMNS.has(column) ? PROSE : PLAINLY_TEXT).test(value);
  // Some spreadsheets stop reading at a NUL.
  return (safe ? value : `'${value}`).replaceAll("\0", "␀");
}

function faultyValue({ values, column }: DirtyRowResource): DirtyRowResource["values"][number] | undefined {
  return values.find((it) => it.column === column);
}

const CSV_COLUMNS: Record<string, (row: DirtyRowResource) => string | null | undefined> = {
  id: (row) => row.id,
  table: (row) => row.table,
  key: (row) => JSON.stringify(row.key),
  state: (row) => row.state,
  reason: (row) => row.reason,
  column: (row) => row.column ?? undefined,
  value: (row) => faultyValue(row)?.value,
  value_is_hex: (row) => (faultyValue(row)?.hex ? "yes" : undefined),
  value_cut_from_bytes: (row) => faultyValue(row)?.cutFrom?.toString(),
  target_type: ({ targetColumn }) => targetColumn && `${targetColumn.type}${targetColumn.nullable ? "" : " NOT NULL"}`,
  message: (row) => row.message,
  message_zh: (row) => row.zh,
  found_at: (row) => row.foundAt,
  edits: (row) => JSON.stringify(row.edits),
  replay: (row) => row.replay?.message.en,
  row: (row) => JSON.stringify(Object.fromEntries(row.values.map(({ column, value }) => [column, value]))),
};

const CSV_OPTIONS = { quoted: true, record_delimiter: "windows" } as const;

export const EXPORT_FORMATS: Record<DirtyExportQuery["format"], Format> = {
  csv: {
    // Without the byte order mark, Excel reads the file in the machine's own code page.
    head: stringify([Object.keys(CSV_COLUMNS)], { ...CSV_OPTIONS, bom: true }),
    lines: (rows) =>
      stringify(
        rows.map((row) => Object.entries(CSV_COLUMNS).map(([column, read]) => textCell(column, read(row)))),
        CSV_OPTIONS,
      ),
  },
  jsonl: { head: "", lines: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("") },
};
