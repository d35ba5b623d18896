import { createHash } from "node:crypto";
import { DEFAULTS, type Job } from "@driftless/spec";
import type { TableChange } from "../contracts/editor.ts";
import { holdsAll, ruleFor } from "../fit/fit.ts";
import type { Column, LogicalType, TableSchema } from "../rows/schema.ts";
import { type ChosenColumn, findColumn } from "./choose-columns.ts";
import type { SelectedTable } from "./select-tables.ts";

/** The source's columns as they were when a run last accepted them, and where each went. */
export interface KnownShape {
  /** A digest of what the job said of the columns. */
  rule: string;
  columns: { name: string; to: string; declared: string; nullable: boolean; type: LogicalType }[];
}

export interface Difference {
  kind: "added" | "dropped" | "moved" | "widened" | "retyped";
  column: string;
  was?: string;
  now?: string;
}

/** How the source has changed since the last run. */
export interface Drift {
  differences: readonly Difference[];
  needsApproval: boolean;
  /** What makes the target follow. */
  changes: readonly TableChange[];
}

export function shapeOf({ columns, query, match }: SelectedTable, chosen: readonly ChosenColumn[]): KnownShape {
  return {
    rule: createHash("sha256")
      .update(JSON.stringify([columns, query, match]))
      .digest("hex")
      .slice(0, 16),
    columns: chosen.flatMap(({ source: { name, declared, nullable, type }, to, constant }) =>
      constant ? [] : { name, to, declared, nullable, type },
    ),
  };
}

type Described = Pick<Column, "name" | "declared" | "nullable" | "type">;

const spelt = ({ declared, nullable }: Described): string => `${declared}${nullable ? "" : " NOT NULL"}`;

export function differencesBetween(was: readonly Described[], now: readonly Described[]): Difference[] {
  const pairs = now.map((column) => ({ column, old: findColumn({ columns: was }, column.name) }));
  const staying = was.filter((old) => pairs.some((pair) => pair.old === old));
  const order = pairs.flatMap(({ old }) => old ?? []);
  return [
    ...pairs.flatMap(({ column, old }): Difference[] => {
      const about = { column: column.name, now: spelt(column) };
      if (!old) return [{ kind: "added", ...about }];
      if (old.declared !== column.declared || (column.nullable && !old.nullable)) {
        const widened = column.type.kind === old.type.kind && holdsAll(column.type, old.type);
        return [{ kind: widened ? "widened" : "retyped", was: spelt(old), ...about }];
      }
      return order.indexOf(old) === staying.indexOf(old) ? [] : [{ kind: "moved", column: column.name }];
    }),
    ...was.flatMap((old): Difference[] =>
      staying.includes(old) ? [] : [{ kind: "dropped", column: old.name, was: spelt(old) }],
    ),
  ];
}

/** One line for each, in the manner of a diff, so that it reads the same in any language. */
export function differenceText(differences: readonly Difference[]): string {
  const lines = differences.map(({ kind, column, was, now }) => {
    if (kind === "added") return `+ ${column} ${now}`;
    if (kind === "dropped") return `- ${column} ${was}`;
    return kind === "moved" ? `↕ ${column}` : `~ ${column} ${was} → ${now}`;
  });
  return lines.join("\n").slice(0, 4000);
}

export interface Drifting {
  job: Job;
  was: KnownShape;
  now: KnownShape;
  present: TableSchema;
  /** The table as the target would create it today, and as it is wanted. */
  designed: TableSchema;
  wanted: TableSchema;
}

/** No column of the target is ever dropped: it may hold the only copy of its values. */
function changesFor(
  { kind, column: name }: Difference,
  { was, now, present, designed, wanted }: Drifting,
): TableChange[] {
  const { to = "" } = (kind === "dropped" ? was : now).columns.find((it) => it.name === name) ?? {};
  const [existing, fresh, source] = [present, designed, wanted].map((table) => findColumn(table, to));
  if (!existing)
    return kind === "added" && fresh
      ? [{ kind: "add", column: { ...fresh, nullable: true }, fill: null, after: present.columns.at(-1)?.name ?? null }]
      : [];
  if (kind === "added" || kind === "moved" || existing.generated) return [];
  const loosens =
    !existing.nullable && !present.key.includes(existing.name) && (source ? source.nullable : !existing.hasDefault);
  const retypes =
    fresh &&
    source &&
    !source.exact &&
    !holdsAll(existing.type, source.type) &&
    (holdsAll(fresh.type, existing.type) || !ruleFor(source.type, existing.type));
  if (!retypes && !loosens) return [];
  const column = { ...(retypes ? fresh : existing), name: existing.name, nullable: existing.nullable || loosens };
  return [{ kind: "change", from: existing, column }];
}

/** What an edit of the job changed was asked for, and needs no approval. */
export function driftOf(differences: readonly Difference[], drifting: Drifting): Drift {
  const { job, was, now } = drifting;
  const policy = job.schemaChanges ?? DEFAULTS.schemaChanges;
  const stops = ({ kind }: Difference): boolean => {
    if (was.rule !== now.rule && kind !== "widened" && kind !== "retyped") return false;
    return policy === "stop" || (policy === "additive" && (kind === "dropped" || kind === "retyped"));
  };
  return {
    differences,
    needsApproval: differences.some(stops),
    changes: differences.flatMap((it) => changesFor(it, drifting)),
  };
}

export function afterChanges(table: TableSchema, changes: readonly TableChange[]): TableSchema {
  const changed = new Map(changes.flatMap((it) => (it.kind === "change" ? [[it.from, it.column]] : [])));
  const added = changes.flatMap((it) => (it.kind === "add" ? it.column : []));
  return { ...table, columns: [...table.columns.map((column) => changed.get(column) ?? column), ...added] };
}
