import { type Check, DEFAULTS, isDriftlessError, type Job, type Problem } from "@driftless/spec";
import type { Source } from "../contracts/source.ts";
import type { Target } from "../contracts/target.ts";
import { sameTable, tableName } from "../rows/schema.ts";
import type { Checklist } from "./checklist.ts";
import { selectTables } from "./select-tables.ts";
import { keyRefusal, keyWarnings, tableRefusal } from "./table-checks.ts";
import { planTable, type TablePlan } from "./table-plan.ts";

export interface JobPlan {
  /** Parents before the tables whose foreign keys point at them. */
  tables: TablePlan[];
  sourceDataset: string;
  keepsLedger: boolean;
}

function checkFor({ code }: Problem): Check["id"] {
  if (code.startsWith("column-")) return "columns";
  return code.startsWith("privilege-") ? "privileges" : "tables";
}

/** Notes a refusal and goes on, so that one preflight shows them all. A passing fault is thrown. */
async function noting<Result>(
  checklist: Checklist,
  field: string | undefined,
  step: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!isDriftlessError(error) || error.problem.retryable) throw error;
    const { problem } = error;
    const place = problem.code === "where-invalid" ? `${field}.where` : field;
    checklist.add(checkFor(problem), "failed", { ...problem, field: problem.field ?? place });
    return undefined;
  }
}

function parentsFirst(plans: readonly TablePlan[]): TablePlan[] {
  const seen = new Set<TablePlan>();
  const ordered: TablePlan[] = [];
  const visit = (plan: TablePlan | undefined): void => {
    if (!plan || seen.has(plan)) return;
    seen.add(plan);
    for (const parent of plan.target.references) visit(plans.find((other) => sameTable(other.target.ref, parent)));
    ordered.push(plan);
  };
  plans.forEach(visit);
  return ordered;
}

function withUniqueNames(plans: readonly TablePlan[]): TablePlan[] {
  const uses = new Map<string, number>();
  for (const { name } of plans) uses.set(name, (uses.get(name) ?? 0) + 1);
  return plans.map((plan) =>
    uses.get(plan.name) === 1 ? plan : { ...plan, name: `${plan.name} → ${tableName(plan.target.ref)}` },
  );
}

/** Reads both sides and writes nothing. The plan may be run only if the checklist has no failure. */
export async function planJob(job: Job, source: Source, target: Target, checklist: Checklist): Promise<JobPlan> {
  const write = job.write ?? DEFAULTS.write;
  const selected = await noting(checklist, undefined, async () =>
    selectTables(job, await source.listTables(), source.info.defaultSchema),
  );
  const plans: TablePlan[] = [];
  for (const table of selected ?? []) {
    const plan = await noting(checklist, table.field, () => planTable(job, table, source, target));
    if (plan) plans.push(plan);
  }

  const sameDatabase = source.info.instance === target.info.instance;
  const readHere = (sameDatabase ? plans : []).map(({ selection: { table } }) => {
    const { schema = source.info.defaultSchema, name } = table.ref;
    return { schema: schema === target.info.defaultSchema ? undefined : schema, name };
  });
  for (const plan of plans) {
    checklist.mark("columns");
    checklist.add("tables", "failed", tableRefusal(plan, plans, readHere, write));
    checklist.add("keys", "failed", keyRefusal(plan, write));
    for (const warning of keyWarnings(plan, write)) {
      if (job.kind === "batch" || warning.code !== "self-reference") checklist.add("keys", "warning", warning);
    }
    const columns = plan.fits.map((fit) => fit.target);
    const access = {
      table: plan.target,
      columns,
      creates: plan.design !== undefined,
      // A stream deletes rows, and copies a table aside when it must copy it again.
      write: job.kind === "cdc" && job.cdc?.mode !== "history" ? ("overwrite" as const) : write,
    };
    const lacking = await noting(checklist, plan.field, () => target.checkAccess(access));
    checklist.add("privileges", "failed", lacking && { ...lacking, field: "target" });
  }

  const noLedger = await target.ledger.check();
  checklist.add("resume", job.kind === "cdc" ? "failed" : "warning", noLedger);
  return { tables: parentsFirst(withUniqueNames(plans)), sourceDataset: source.info.dataset, keepsLedger: !noLedger };
}
