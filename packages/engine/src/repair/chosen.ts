import { type Difference, type Problem, problem, words } from "@driftless/spec";
import type { Sought } from "../compare/look-up.ts";
import type { Pairing } from "../compare/pairing.ts";
import { soughtBy } from "../compare/report/show.ts";
import type { PlannedTable } from "../compare/report/table-record.ts";

const OUTDATED = problem({
  code: "difference-outdated",
  side: "job",
  message: words(
    "The job no longer compares this table, or not by this key.",
    "任务已不再比对该表，或不再按该键比对。",
  ),
  hint: words("Verify again.", "请重新校验。"),
});

/** The table's pairing, or why nothing may be written to it. A row written without one of its columns would be wrong too. */
export function writableIn(table: PlannedTable | undefined): Pairing | Problem {
  const fault = table?.flags.find(({ verdict }) => verdict !== "match")?.problem;
  if (fault || !table?.pairing) return fault ?? OUTDATED;
  if (!table.pairing.target.table.view) return table.pairing;
  return problem({
    code: "table-unwritable",
    side: "target",
    message: words(`"${table.target}" is a view.`, `“${table.target}”是视图。`),
    hint: words("Compare and repair its tables instead.", "请改为比对并修复它依赖的表。"),
  });
}

export interface Chosen {
  byPairing: Map<Pairing, { difference: Difference; sought: Sought }[]>;
  refused: Map<Difference, Problem>;
}

/** Finds the rows that stored differences speak of. */
export function locate(tables: readonly PlannedTable[], differences: readonly Difference[]): Chosen {
  const byTarget = new Map(tables.toReversed().map((table) => [table.target, table]));
  const chosen: Chosen = { byPairing: new Map(), refused: new Map() };
  for (const difference of differences) {
    const pairing = writableIn(byTarget.get(difference.target));
    const sought = "code" in pairing ? undefined : soughtBy(pairing, difference);
    if ("code" in pairing || !sought) chosen.refused.set(difference, "code" in pairing ? pairing : OUTDATED);
    else if (!chosen.byPairing.get(pairing)?.push({ difference, sought }))
      chosen.byPairing.set(pairing, [{ difference, sought }]);
  }
  return chosen;
}

export const wordsOf = ({ message, hint = "", zh }: Problem): ReturnType<typeof words> =>
  words(`${message} ${hint}`.trim(), zh.message + (zh.hint ?? ""));
