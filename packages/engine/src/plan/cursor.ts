import { DriftlessError, type Incremental, type Job, secondsOf, type Words, words } from "@driftless/spec";
import Big from "big.js";
import type { Window } from "../contracts/source.ts";
import type { Column, TableSchema } from "../rows/schema.ts";
import { isExactNumber } from "../verify/totals.ts";
import { requireColumn } from "./choose-columns.ts";
import type { SelectedTable } from "./select-tables.ts";

/** How far an incremental table has been copied, in the column's canonical form. */
export interface Position {
  column: string;
  unit?: string;
  value: string;
}

export interface Cursor {
  column: Column;
  field: string;
  lookBack: Incremental["lookBack"];
  /** Rows may be read twice, which lets a run take in ties and late commits. */
  rereads: boolean;
  from: string | null;
  /** The stored position, if it was of another column or unit. */
  outdated?: Position;
}

const TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(\.\d{1,6})?Z?)?$/;

export const isTime = ({ type }: Column): boolean => "calendar" in type;

/** A position means nothing in another unit: a wall clock's reading is hours from the instant that is spelt alike. */
export const unitOf = (column: Column): string =>
  column.type.kind === "instant" ? "instant" : isTime(column) ? "clock" : "number";

function unsuited(field: string, message: Words, hint: Words): DriftlessError {
  return new DriftlessError({ code: "column-unsuited", side: "job", field, message, hint });
}

/** Undefined unless the text is a time that exists, in the years 0 to 9999, and stays in them. */
function earlier(text: string, seconds: number): string | undefined {
  const [, date, clock = "00:00:00", fraction = ""] = TIME.exec(text) ?? [];
  const reading = (shift: number): string | null => new Date(Date.parse(`${date}T${clock}Z`) - 1000 * shift).toJSON();
  const result = reading(0)?.startsWith(`${date}T${clock}`) ? reading(seconds) : null;
  return result?.length === 24 ? result.slice(0, 19).replace("T", " ") + fraction : undefined;
}

/** A position that a person gave. */
export function readPosition(given: string | number, column: Column, field: string): string {
  const text = String(given);
  const position = isTime(column) ? earlier(text, 0) : /^-?\d+(\.\d+)?$/.exec(text)?.[0];
  if (position !== undefined) return position;
  throw new DriftlessError({
    code: "position-invalid",
    side: "job",
    field,
    message: words(
      `"${text}" is no position in "${column.name}" (${column.declared}).`,
      `“${text}”不是“${column.name}”（${column.declared}）的有效位置。`,
    ),
    hint: isTime(column)
      ? words(
          "Write it as 2025-01-31 08:00:00, and an instant in UTC.",
          "请写成 2025-01-31 08:00:00；带时区的时间请用 UTC。",
        )
      : words("Write a number.", "请填写数字。"),
  });
}

export function cursorOf(job: Job, selected: SelectedTable, table: TableSchema, stored?: Position): Cursor | undefined {
  const incremental = selected.incremental ?? job.incremental;
  if (!incremental) return undefined;
  const { lookBack, start } = incremental;
  const field = selected.incremental ? `${selected.field}.incremental` : "incremental";
  const column = requireColumn(table, incremental.column, `${field}.column`);
  const { name, declared } = column;
  if (!isTime(column) && !isExactNumber(column.type)) {
    throw unsuited(
      `${field}.column`,
      words(`"${name}" (${declared}) cannot hold a position.`, `“${name}”（${declared}）不能用作增量列。`),
      words("Name a whole number, a decimal, a date or a time.", "请指定整数、定点数、日期或时间列。"),
    );
  }
  if (lookBack !== undefined && isTime(column) !== (typeof lookBack === "string")) {
    throw unsuited(
      `${field}.lookBack`,
      words(`The look-back does not suit "${name}" (${declared}).`, `回看范围与“${name}”（${declared}）不匹配。`),
      words("Write 5m for a time, and 1000 for a number.", "时间列请写 5m，数字列请写 1000。"),
    );
  }
  const first = start === undefined ? null : readPosition(start, column, `${field}.start`);
  const holds = stored?.column === name && (stored.unit ?? unitOf(column)) === unitOf(column);
  return {
    column,
    field,
    lookBack,
    rereads: job.write === "upsert",
    from: holds ? stored.value : first,
    outdated: holds ? undefined : stored,
  };
}

export function windowAfter({ column, lookBack, rereads, from }: Cursor): Window {
  if (from === null || lookBack === undefined) return { column, from, inclusive: rereads };
  const start =
    typeof lookBack === "string" ? earlier(from, secondsOf(lookBack)) : new Big(from).minus(lookBack).toFixed();
  return { column, from: start ?? null, inclusive: true };
}
