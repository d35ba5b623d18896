import { DriftlessError, type TableTotals, type Verification, words } from "@driftless/spec";
import { type Source, WHOLE_TABLE } from "../contracts/source.ts";
import type { Target } from "../contracts/target.ts";
import { summedColumns, type TablePlan } from "../plan/table-plan.ts";
import { sameTable } from "../rows/schema.ts";
import { judgeTotals } from "../verify/judge-totals.ts";
import { addTotals, equalTotals, subtractTotals, type Totals, zeroTotals } from "../verify/totals.ts";
import type { RunContext, TableWork } from "./context.ts";
import type { Outcome, RunRecord } from "./record.ts";

function chunksCoverSource(source: Source, { plan, chunks }: TableWork): Promise<boolean> {
  // Without a snapshot the counts below could differ by a change alone. Bounds that join up are then all that can be shown.
  if (!plan.selection.table.transactional) {
    const starts = JSON.stringify([...chunks.map(({ range }) => range.after), null]);
    return Promise.resolve(starts === JSON.stringify([null, ...chunks.map(({ range }) => range.upTo)]));
  }
  return source.inSnapshot(plan.selection, async () => {
    let covered = zeroTotals(0);
    for (const { range } of chunks) covered = addTotals(covered, await source.totals(plan.selection, range, []));
    return equalTotals(covered, await source.totals(plan.selection, WHOLE_TABLE, []));
  });
}

export async function checkTotals(source: Source, target: Target, table: TableWork): Promise<TableTotals> {
  const { entry, chunks } = table;
  // A chunk that was copied under `verify: none` has its count alone.
  const hasSums = chunks.every(({ tally }) => tally?.read.length !== 1);
  const plan = hasSums ? table.plan : { ...table.plan, summed: [] };
  const zero = zeroTotals(plan.summed.length);
  const sum = (part: "read" | "dirty" | "replaced"): Totals =>
    chunks.reduce((total, { tally }) => addTotals(total, tally?.[part] ?? zero), zero);
  const [atSource, atTarget] = await Promise.all([
    source.totals(plan.selection, WHOLE_TABLE, summedColumns(plan, "source")),
    target.totals(entry.stage ?? entry.target, summedColumns(plan, "target")),
  ]);
  return judgeTotals({
    table: plan.name,
    summedColumns: summedColumns(plan, "source").map(({ name }) => name),
    source: atSource,
    target: atTarget,
    read: sum("read"),
    dirty: sum("dirty"),
    alreadyThere: subtractTotals(addTotals(zero, entry.before ?? zero), sum("replaced")),
    chunksCoverSource: () => chunksCoverSource(source, table),
  });
}

function totalsMismatch(
  table: string,
  explanation: TableTotals["explanation"],
  facts: { found?: string; needed?: string },
): DriftlessError {
  return new DriftlessError({
    code: "totals-mismatch",
    side: "target",
    ...facts,
    message: words(
      `The totals of "${table}" do not match. ${explanation.en}`,
      `“${table}”的合计不一致。${explanation.zh}`,
    ),
    hint: words(
      "Do not trust the table. Remove the cause, then copy it again with overwrite. Where others write to it by design, set verify: none.",
      "请勿信任该表的数据。排除原因后用 overwrite 重新复制；如果该表本来就有其他写入方，请设置 verify: none。",
    ),
  });
}

export function refuseMismatch(verification: Verification): void {
  const failed = verification.tables.find(({ verdict }) => verdict === "mismatch");
  if (!failed) return;
  const line = (value: (measure: TableTotals["measures"][number]) => string | undefined): string =>
    failed.measures
      .map((measure) => `${measure.column === null ? "COUNT(*)" : `SUM(${measure.column})`} = ${value(measure)}`)
      .join(", ");
  throw totalsMismatch(failed.table, failed.explanation, {
    found: line(({ target }) => target),
    needed: line(({ source, dirty, alreadyThere }) => subtractTotals(addTotals([source], [alreadyThere]), [dirty])[0]),
  });
}

const CHANGED_ON_PUBLISH = words(
  "A trigger or a rule changed the rows as they were published. The old rows are kept.",
  "发布时触发器或规则改动了数据，旧数据已保留。",
);

/** Publishes every overwritten table and stores the outcome, in one transaction. */
export async function commitOutcome(
  run: RunContext,
  target: Target,
  tables: readonly TableWork[],
  outcome: Outcome,
): Promise<void> {
  const staged = tables.flatMap(({ plan, entry: { stage } }) =>
    stage ? [{ plan, table: plan.target, stage, columns: plan.fits.map((fit) => fit.target) }] : [],
  );
  await target.atomically(async () => {
    await target.replace(staged);
    for (const { plan, table, stage } of staged) {
      const summed = run.job.verify === "none" ? [] : summedColumns(plan, "target");
      const [loaded, published] = [await target.totals(stage, summed), await target.totals(table.ref, summed)];
      if (!equalTotals(loaded, published))
        throw totalsMismatch(plan.name, CHANGED_ON_PUBLISH, { found: published.join(", "), needed: loaded.join(", ") });
    }
    await run.ledgerOf(target).save(run.claim, JSON.stringify({ ...run.record, outcome } satisfies RunRecord));
  });
}

async function dropStages(run: RunContext, target: Target): Promise<void> {
  for (const { stage } of run.record.tables) if (stage) await target.dropStage(stage);
}

export async function tidyUp(
  run: RunContext,
  target: Target,
  plans: readonly TablePlan[],
  outcome: Outcome,
): Promise<void> {
  for (const plan of plans) {
    if (!run.record.tables.some((entry) => entry.created && sameTable(entry.target, plan.target.ref))) continue;
    const leftOut = await target.buildIndexes(plan.design ?? (await target.design(plan.wanted)));
    for (const reason of leftOut) run.report.log("warn", reason, plan.name);
  }
  await dropStages(run, target);
  const ledger = run.ledgerOf(target);
  // Together, or an unfinished append without its chunks could be copied again.
  await target.atomically(async () => {
    await ledger.forgetChunks(run.record.runId);
    await ledger.save(
      run.claim,
      JSON.stringify({ ...run.record, tables: [], outcome, finished: true } satisfies RunRecord),
    );
  });
}

/** Makes the next attempt start over. It is saved first, so that a crash cannot leave half of a plan in force. */
export async function discardProgress(run: RunContext, target: Target): Promise<void> {
  const tables = run.record.tables.map((entry) => ({ ...entry, ready: false }));
  await run.ledgerOf(target).save(run.claim, JSON.stringify({ ...run.record, tables } satisfies RunRecord));
  await run.ledgerOf(target).forgetChunks(run.record.runId);
  await dropStages(run, target);
}
