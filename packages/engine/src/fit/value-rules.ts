import type { RuleUses, ValueRule, ValueRules } from "@driftless/spec";
import type { RowBatch } from "../rows/batch.ts";
import { type Column, UNDECODABLE } from "../rows/schema.ts";
import { noZeroDate } from "./times.ts";

interface Conversion {
  suits(column: Column): boolean;
  /** The column as the rule leaves it. */
  result(column: Column): Column;
  /** Undefined if the rule does not apply to the value. */
  convert(data: Buffer, start: number, end: number, column: Column): string | null | undefined;
}

const NUL_IN_JSON = /\\(u0000|.)/g;
const LONGEST_TIME = 40;

function withoutNul(data: Buffer, start: number, end: number, { type }: Column): string | undefined {
  const value = data.subarray(start, end);
  if (type.kind !== "json") return value.includes(0) ? value.toString().replaceAll("\0", "") : undefined;
  if (!value.includes("\\u0000")) return undefined;
  const text = value.toString();
  const cleaned = text.replace(NUL_IN_JSON, (escaped, what) => (what === "u0000" ? "" : escaped));
  return cleaned === text ? undefined : cleaned;
}

/** In the order in which they are applied. A new type has no `declared`, so a target chooses its own for it. */
const CONVERSIONS: Record<ValueRule, Conversion> = {
  zeroDatesToNull: {
    suits: ({ type }) => "calendar" in type && type.calendar === "lenient",
    result: (column) => ({ ...column, nullable: true }),
    convert: (data, start, end) => (noZeroDate(data, start, end) ? null : undefined),
  },
  removeNul: {
    suits: ({ type }) => type.kind === "text" || type.kind === "json",
    result: (column) => column,
    convert: withoutNul,
  },
  tinyintAsBoolean: {
    suits: ({ declared }) => declared.startsWith("tinyint(1)"),
    result: (column) => ({ ...column, type: { kind: "boolean" }, declared: "" }),
    convert: (data, start, end) => (end - start === 1 && data[start] === 0x30 ? "0" : "1"),
  },
  timesAsUtcText: {
    suits: ({ type }) => type.kind === "instant" || type.kind === "datetime",
    result: (column) => ({ ...column, type: { kind: "text", length: LONGEST_TIME }, declared: "" }),
    // A wall clock's reading has no zone to convert from, so it gets no Z.
    convert: (data, start, end, { type }) =>
      data
        .toString("latin1", start, end)
        .replace(/ ([\d:]+)(?:(\.\d*[1-9])?0*|\.0*)(?= |$)/, `T$1$2${type.kind === "instant" ? "Z" : ""}`),
  },
};

export function rulesFor(column: Column, stated: ValueRules): ValueRule[] {
  return (Object.keys(CONVERSIONS) as ValueRule[]).filter((rule) => stated[rule] && CONVERSIONS[rule].suits(column));
}

export function afterRules(column: Column, rules: readonly ValueRule[] = []): Column {
  return rules.reduce((result, rule) => CONVERSIONS[rule].result(result), column);
}

/** Changes the batch, and adds to `uses`. */
export function applyRules(
  batch: RowBatch,
  columns: readonly { rules?: readonly ValueRule[] }[],
  uses: RuleUses,
): void {
  const { offsets, nulls, rows } = batch;
  columns.forEach(({ rules = [] }, place) => {
    for (const rule of rules) {
      const { data } = batch;
      const column = batch.columns[place] as Column;
      const texts: string[] = [];
      let [size, used] = [data.length, 0];
      for (let row = 0, cell = place; row < rows; row++, cell += columns.length) {
        const start = offsets[2 * cell] as number;
        const end = offsets[2 * cell + 1] as number;
        if (nulls[cell] || end === start || data[start] === UNDECODABLE) continue;
        const value = CONVERSIONS[rule].convert(data, start, end, column);
        if (value === undefined) continue;
        used++;
        nulls[cell] = value === null ? 1 : 0;
        texts.push(value ?? "");
        offsets[2 * cell] = size;
        size += Buffer.byteLength(value ?? "");
        offsets[2 * cell + 1] = size;
      }
      if (size > data.length) batch.data = Buffer.concat([data, Buffer.from(texts.join(""))], size);
      if (used > 0) uses[rule] = (uses[rule] ?? 0) + used;
    }
  });
}

export function addUses(all: readonly (RuleUses | undefined)[]): RuleUses | undefined {
  const sum: RuleUses = {};
  for (const [rule, count] of all.flatMap((uses) => Object.entries(uses ?? {})) as [ValueRule, number][])
    sum[rule] = (sum[rule] ?? 0) + count;
  return Object.keys(sum).length > 0 ? sum : undefined;
}
