import { createHash, randomUUID } from "node:crypto";
import { DEFAULTS, DriftlessError, type Job, words } from "@driftless/spec";
import type { Claim, Ledger } from "../contracts/ledger.ts";
import type { Target } from "../contracts/target.ts";
import type { RunHost } from "../host.ts";
import type { JobPlan } from "../plan/job-plan.ts";
import { summedColumns, type TablePlan } from "../plan/table-plan.ts";
import { sameTable, tableName } from "../rows/schema.ts";
import type { Chunk, Reporter, TableWork } from "./context.ts";
import {
  decodeRange,
  decodeRecord,
  decodeTally,
  fingerprint,
  LEDGER_FORMAT,
  type RunRecord,
  type TableEntry,
} from "./record.ts";

export interface Preparation {
  job: Job;
  plan: JobPlan;
  host: RunHost;
  target: Target;
  ledger: Ledger;
  report: Reporter;
}

export interface PreparedRun {
  claim: Claim;
  record: RunRecord;
  tables: TableWork[];
  resumed: boolean;
}

function changedSinceStart({ name, field }: TablePlan): DriftlessError {
  return new DriftlessError({
    code: "resume-unsafe",
    side: "job",
    field,
    message: words(
      `An unfinished run appended part of "${name}", and the job or the table has changed since. Going on could double rows.`,
      `未完成的运行已追加了“${name}”的部分数据，而任务或表此后有改动，继续可能导致数据重复。`,
    ),
    hint: words(
      "Undo the change, empty the target's table, or use upsert or overwrite. A new run (--restart) appends everything again.",
      "请撤销改动、清空目标表，或改用 upsert 或 overwrite。新的运行（--restart）会重新追加全部数据。",
    ),
  });
}

export async function storedChunks(ledger: Ledger, runId: string): Promise<Map<number, Chunk[]>> {
  const byTable = new Map<number, Chunk[]>();
  for (const { table, chunk, range, tally } of await ledger.chunks(runId)) {
    // A stream's checkpoints lie among its chunks.
    if (table < 0) continue;
    const chunks = byTable.get(table) ?? [];
    chunks[chunk] = {
      number: chunk,
      range: decodeRange(range),
      tally: tally === null ? undefined : decodeTally(tally),
    };
    byTable.set(table, chunks);
  }
  return byTable;
}

/** Whether an interrupted table's chunks still describe what the target holds. */
async function canGoOn(
  { job, plan: jobPlan, target }: Preparation,
  { plan, entry, chunks }: TableWork,
): Promise<boolean> {
  const write = job.write ?? DEFAULTS.write;
  const wrote = chunks.some(({ tally }) => tally && tally.read[0] !== tally.dirty[0]);
  // A table that someone dropped or emptied starts over, whatever its chunks say.
  // The target itself is asked, since the run that we took over may have created the table after our plan.
  if (!entry.ready || !wrote || (entry.stage && plan.design) || !(await target.hasRows(entry.stage ?? entry.target)))
    return false;
  if (entry.fingerprint === fingerprint(plan, jobPlan.sourceDataset, write)) return true;
  if (write === "append" && !entry.stage) throw changedSinceStart(plan);
  return false;
}

/** Whether a run that had only tidying left still did all that the job now asks. */
async function outcomeStands({ job, plan: jobPlan, target }: Preparation, record: RunRecord): Promise<boolean> {
  for (const plan of jobPlan.tables) {
    const entry = record.tables.find((candidate) => sameTable(candidate.target, plan.target.ref));
    if (entry?.fingerprint !== fingerprint(plan, jobPlan.sourceDataset, job.write ?? DEFAULTS.write)) return false;
    const wrote = record.outcome?.tables.some(({ table, rowsWritten }) => table === entry.name && rowsWritten > 0);
    if (wrote ? !(await target.hasRows(entry.target)) : plan.design) return false;
  }
  return true;
}

function newEntry({ job, plan: jobPlan }: Preparation, plan: TablePlan, runId: string, number: number): TableEntry {
  const write = job.write ?? DEFAULTS.write;
  const { ref } = plan.target;
  const stageName = `_driftless_stage_${createHash("sha256").update(runId).digest("hex").slice(0, 16)}_${number}`;
  return {
    number,
    name: plan.name,
    fingerprint: fingerprint(plan, jobPlan.sourceDataset, write),
    target: ref,
    stage: write === "overwrite" ? { ...ref, name: stageName } : undefined,
    created: plan.design !== undefined,
    ready: false,
  };
}

async function makeReady({ job, target, report }: Preparation, { plan, entry }: TableWork): Promise<void> {
  if (plan.design) {
    await target.create(plan.design);
    const name = tableName(entry.target);
    report.log("info", words(`Created the table "${name}".`, `已创建表“${name}”。`), plan.name);
  }
  if (entry.stage) await target.createStage(entry.target, entry.stage);
  // Taken even where this attempt will not verify, if that is free, since a later attempt may.
  const loaded = entry.stage ?? entry.target;
  if (job.verify !== "none" || plan.design || entry.stage)
    entry.before = await target.totals(loaded, summedColumns(plan, "target"));
  entry.ready = true;
}

/**
 * The plan task: claims the job, then resumes its unfinished run or starts one. The record is saved
 * before any table is created, so that a later attempt knows all that this one may have left.
 */
export async function prepareRun(preparation: Preparation): Promise<PreparedRun> {
  const { job, plan, host, target, ledger } = preparation;
  const { claim, record: stored } = await ledger.claim(job.name);
  const earlier = decodeRecord(stored);
  const sameRun =
    earlier && !host.restart && (host.runId === undefined ? !earlier.finished : host.runId === earlier.runId);
  if (sameRun && earlier.outcome && (earlier.finished || (await outcomeStands(preparation, earlier))))
    return { claim, record: earlier, tables: [], resumed: true };

  const runId = sameRun ? earlier.runId : (host.runId ?? randomUUID());
  const unfinished = earlier?.finished === false ? earlier.tables : [];
  const chunks = await storedChunks(ledger, runId);
  let nextNumber = sameRun ? Math.max(-1, ...unfinished.map(({ number }) => number)) + 1 : 0;
  const tables: TableWork[] = [];
  for (const table of plan.tables) {
    const entry = unfinished.find((candidate) => sameTable(candidate.target, table.target.ref));
    const interrupted = sameRun && entry && { plan: table, entry, chunks: chunks.get(entry.number) ?? [] };
    if (interrupted && (await canGoOn(preparation, interrupted))) tables.push(interrupted);
    else {
      const fresh = newEntry(preparation, table, runId, nextNumber++);
      tables.push({ plan: table, entry: { ...fresh, created: fresh.created || entry?.created === true }, chunks: [] });
    }
  }

  for (const entry of unfinished.filter((candidate) => !tables.some((table) => table.entry === candidate))) {
    await ledger.forgetChunks((earlier as RunRecord).runId, entry.number);
    if (entry.stage) await target.dropStage(entry.stage);
    if (sameRun) await host.dirty.clear({ runId, table: entry.name });
  }
  if (!sameRun) await host.dirty.clear({ runId });

  const record: RunRecord = { format: LEDGER_FORMAT, runId, tables: tables.map(({ entry }) => entry), finished: false };
  await ledger.save(claim, JSON.stringify(record));
  for (const table of tables) if (!table.entry.ready) await makeReady(preparation, table);
  await ledger.save(claim, JSON.stringify(record));
  return { claim, record, tables, resumed: tables.some((table) => table.chunks.length > 0) };
}
