import type { Job } from "@driftless/spec";
import { shortestColumn, shortestRule } from "./table-rules.ts";

const BATCH_KEYS: (keyof Job)[] = [
  "write",
  "verify",
  "incremental",
  "poll",
  "values",
  "schemaChanges",
  "maxShrink",
  "sql",
];

/** A group of settings with nothing in it is left out of the job. */
export function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.values(group).some((value) => value !== undefined) ? group : undefined;
}

/** A rule that reads a query names no table to follow, so it goes whole. */
function streamable(tables: Job["tables"]): Job["tables"] {
  return tables?.flatMap((entry) => {
    if (typeof entry === "string") return [entry];
    const { query, match: _match, splitBy: _splitBy, incremental: _incremental, columns, ...rule } = entry;
    const copied = columns?.flatMap((column) => {
      if (typeof column === "string") return [column];
      return "from" in column ? [shortestColumn({ from: column.from, to: column.to })] : [];
    });
    return query ? [] : [shortestRule({ ...rule, columns: copied?.length ? copied : undefined })];
  });
}

/**
 * Takes out the settings that the other kind has no field for. A table's `where` stays, and preflight names it:
 * dropping it unseen would copy rows that were meant to stay behind.
 */
export function changeGoal(job: Job, kind: Job["kind"]): Partial<Job> {
  if (kind === "batch") return { kind, cdc: undefined, dirty: unlessEmpty({ ...job.dirty, window: undefined }) };
  return { kind, tables: streamable(job.tables), ...Object.fromEntries(BATCH_KEYS.map((key) => [key, undefined])) };
}
