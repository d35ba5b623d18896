import { type PreflightReport, type TablePreview, toProblem } from "@driftless/spec";
import { checkLog, checkStreamTables } from "../cdc/preflight.ts";
import type { Session } from "../contracts/connector.ts";
import { type Source, WHOLE_TABLE } from "../contracts/source.ts";
import type { ResolvedJob } from "../host.ts";
import { displayRow } from "../rows/display.ts";
import { INSPECTION_TIMEOUT_MS, openLog, openSource, openTarget } from "../sessions.ts";
import { Checklist } from "./checklist.ts";
import { planJob } from "./job-plan.ts";
import { previewOf, type TablePlan } from "./table-plan.ts";

const SAMPLED_TABLES = 20;
const SAMPLE_VALUE_BYTES = 256;

async function sampleOf({ selection }: TablePlan, source: Source, rows: number): Promise<TablePreview["sample"]> {
  const sample: TablePreview["sample"] = [];
  for await (const batch of source.read(selection, WHOLE_TABLE, { bytes: 65_536, rows }, rows)) {
    for (let row = 0; row < batch.rows; row++) sample.push(displayRow(batch, row, SAMPLE_VALUE_BYTES));
  }
  return sample;
}

/** Says what a run would do and what stands in its way. Writes nothing. */
export async function preflight(
  resolved: ResolvedJob,
  { sampleRows = 0 }: { sampleRows?: number } = {},
): Promise<PreflightReport> {
  const checklist = new Checklist();
  const signal = AbortSignal.timeout(INSPECTION_TIMEOUT_MS);
  const connect = async <Opened extends Session>(
    side: "source" | "target",
    opening: Promise<Opened>,
  ): Promise<Opened | undefined> => {
    checklist.mark(side);
    return opening.catch((error: unknown) => void checklist.add(side, "failed", toProblem(error)));
  };
  const [source, target] = await Promise.all([
    connect("source", openSource(resolved.source, resolved.connectors, signal)),
    connect("target", openTarget(resolved.target, resolved.connectors, signal)),
  ]);
  const streams = source && resolved.job.kind === "cdc";
  const log = streams ? await connect("source", openLog(resolved.source, resolved.connectors, signal)) : undefined;
  let tables: TablePreview[] = [];
  try {
    if (source && target) {
      const plan = await planJob(resolved.job, source, target, checklist);
      const plans = plan.tables;
      if (log) await checkLog(resolved.job, log, checklist);
      if (log) await checkStreamTables(resolved.job, plan, log, target, checklist);
      tables = plans.map(previewOf);
      for (const [index, plan] of plans.slice(0, sampleRows > 0 ? SAMPLED_TABLES : 0).entries()) {
        (tables[index] as TablePreview).sample = await sampleOf(plan, source, sampleRows);
      }
    }
  } catch (error) {
    checklist.add("tables", "failed", toProblem(error));
  } finally {
    log?.close();
    source?.close();
    target?.close();
  }
  return { ok: checklist.problems("failed").length === 0, checks: checklist.checks, tables };
}
