import { type Problem, problem, words } from "@driftless/spec";
import { differencesBetween, differenceText } from "../plan/drift.ts";
import type { Pairing } from "./pairing.ts";
import { memberSides, type Sessions, Side } from "./sides.ts";

/** A column that came after the plan is neither compared nor written, and one of another type is read amiss. */
export async function alteredSincePlanned(sessions: Sessions, pairing: Pairing): Promise<Problem | undefined> {
  for (const side of [...memberSides(pairing), new Side(pairing)]) {
    const { table, columns } = side.selection;
    const now = await (await side.session(sessions)).columnsOf(table);
    const differences = differencesBetween(table.columns, now).filter(
      (it) =>
        it.kind !== "moved" && it.was !== it.now && (side.member || columns.some(({ name }) => name === it.column)),
    );
    if (differences.length === 0) continue;
    const name = side.member?.name ?? pairing.targetName;
    return problem({
      ...{ code: "table-changed", side: side.member ? "source" : "target", found: differenceText(differences) },
      message: words(
        `The columns of "${name}" changed while it was being compared.`,
        `“${name}”的列在比对期间发生了变化。`,
      ),
      hint: words("Verify again.", "请重新校验。"),
    });
  }
  return undefined;
}
