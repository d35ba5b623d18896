import type { RunSummary, TableProgress } from "@driftless/spec";
import { addUses } from "../fit/value-rules.ts";
import { sumCounters } from "./meter.ts";

function addTables(earlier: readonly TableProgress[], later: readonly TableProgress[]): TableProgress[] {
  const tables = new Map(earlier.map((table) => [table.table, table]));
  for (const table of later) {
    const before = tables.get(table.table);
    tables.set(table.table, {
      ...table,
      ...(before && sumCounters([before, table])),
      rowsEstimated: table.rowsEstimated === null ? null : table.rowsEstimated + (before?.rowsRead ?? 0),
      chunksDone: table.chunksDone + (before?.chunksDone ?? 0),
      chunksPlanned: table.chunksPlanned + (before?.chunksPlanned ?? 0),
      ruleUses: addUses([before?.ruleUses, table.ruleUses]),
    });
  }
  return [...tables.values()];
}

/** The later report, with the earlier's rows counted in. */
export function withEarlierRows<Report extends Pick<RunSummary, "tables">>(
  earlier: RunSummary | undefined,
  later: Report,
): Report {
  const tables = addTables(earlier?.tables ?? [], later.tables);
  return { ...later, ...sumCounters(tables), tables };
}

/** Two runs that follow each other, as one. Its `runId` is where the latest dirty rows are. */
export function addRounds(earlier: RunSummary | undefined, later: RunSummary): RunSummary {
  return {
    ...withEarlierRows(earlier, later),
    runId: later.rowsDirty === 0 && earlier?.rowsDirty ? earlier.runId : (later.runId ?? earlier?.runId),
    seconds: Math.round(1000 * (later.seconds + (earlier?.seconds ?? 0))) / 1000,
    resumed: earlier?.resumed ?? later.resumed,
  };
}
