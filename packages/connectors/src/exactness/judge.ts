import {
  type JobRunner,
  type JobSettings,
  jobRunner,
  MemoryComparisonStore,
  MemoryDirtyStore,
  type TestDatabase,
} from "@driftless/testkit";
import { expect } from "vitest";
import { connectors } from "../index.ts";
import type { Case } from "./cases.ts";
import { expectedFindings, type Findings, findings } from "./tables.ts";

export const jobs: JobRunner = jobRunner(connectors);

export interface Way {
  name: string;
  from: "t" | "v";
  where?: string;
  /** One run for each, into the same table. */
  writes: readonly JobSettings["write"][];
}

/** A filter and a view are read in the server's zone. A second upsert meets every row of the first. */
export const WAYS: readonly Way[] = [
  { name: "appended", from: "t", writes: ["append"] },
  { name: "through a filter, upserted twice", from: "t", where: "id >= 0", writes: ["upsert", "upsert"] },
  { name: "through a view, overwritten", from: "v", writes: ["append", "overwrite"] },
];

/** Copies what `fill` made, and after each run asks the target what it holds. A verification must agree. */
export async function expectCopy(
  source: TestDatabase,
  target: TestDatabase,
  cases: readonly Case[],
  { from, where, writes }: Way,
  { table = "t", expected = expectedFindings(cases) }: { table?: string; expected?: Findings } = {},
): Promise<void> {
  for (const write of writes) {
    const job = { tables: [{ from, to: table, where }], write, dirty: { maxRows: 1000 }, speed: { channels: 1 } };
    const store = new MemoryDirtyStore();
    const comparisons = new MemoryComparisonStore(store);
    const { dirty, verification, comparison, error } = await jobs.run(
      source,
      target,
      { ...job, verify: "rows" },
      { dirty: store, comparisons },
    );
    expect(
      comparisons.differences.flatMap(({ columns }) =>
        columns.map((it) => ({ ...it, case: cases[Number(it.column.slice(1))]?.slice(0, 2) })),
      ),
    ).toEqual([]);
    expect(error).toBeUndefined();
    expect(await findings(target, cases, { table, dirty })).toEqual(expected);
    expect([verification?.verdict, comparison?.verdict]).toEqual(["match", "match"]);
    const verified = await jobs.verify(source, target, { ...job, kind: "batch" }, { comparisons });
    expect(verified.differences.filter(({ explained }) => !explained)).toEqual([]);
    expect(verified).toMatchObject({ verdict: "match", explained: dirty.length });
    // So that the next run has to write each value again.
    if (write === writes[0] && writes.length > 1) {
      const blanks = cases.map((_, at) => `c${at} = NULL`);
      await target.query(`UPDATE ${table} SET ${blanks.join(", ")}`);
    }
  }
}
