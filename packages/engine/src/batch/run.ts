import { setMaxListeners } from "node:events";
import {
  DEFAULTS,
  DriftlessError,
  type Problem,
  type RunSummary,
  type TableTotals,
  toProblem,
  type Verification,
  words,
} from "@driftless/spec";
import type { Claim, Ledger } from "../contracts/ledger.ts";
import type { Target } from "../contracts/target.ts";
import type { ResolvedJob, RunHost } from "../host.ts";
import { Checklist } from "../plan/checklist.ts";
import { type JobPlan, planJob } from "../plan/job-plan.ts";
import { overallVerification } from "../verify/judge-totals.ts";
import { Channel, RETRIES } from "./channel.ts";
import type { RunContext, TableWork } from "./context.ts";
import { copyWithProgress, countSource } from "./copy.ts";
import { DirtyLimit } from "./dirty-limit.ts";
import { checkTotals, commitOutcome, discardProgress, refuseMismatch, tidyUp } from "./finish.ts";
import { Meter, sumCounters } from "./meter.ts";
import { NO_LEDGER } from "./no-ledger.ts";
import { prepareRun } from "./prepare.ts";
import type { Outcome } from "./record.ts";
import { RunReporter } from "./run-reporter.ts";
import { localThrottle } from "./throttle.ts";

/** A server that cannot be reached at the very start is more often a typing error than a passing fault. */
const FIRST_CONTACT_RETRIES = 2;

const BEGAN_UNVERIFIED = words(
  "The run began with verify: none, so what the target held before is unknown, and its totals cannot be checked.",
  "该运行以 verify: none 开始，目标端原有的数据未知，因此无法校验合计。",
);

/** Runs a batch job to its end in this process. It never rejects: the summary says how it went. */
export async function runBatch(resolved: ResolvedJob, host: RunHost): Promise<RunSummary> {
  const summary = await new BatchRun(resolved, host).toEnd();
  host.emit({ event: "finished", ...summary });
  return summary;
}

function cannotResume(): DriftlessError {
  return new DriftlessError({
    code: "resume-unsafe",
    side: "target",
    message: words(
      "Without our tables in the target, going on with this append could double rows.",
      "目标端没有 Driftless 的记录表，继续追加可能导致数据重复。",
    ),
    hint: words(
      "Empty the target's tables and start a new run, or use upsert.",
      "请清空目标表后重新运行，或改用 upsert。",
    ),
  });
}

class BatchRun {
  private readonly resolved: ResolvedJob;
  private readonly host: RunHost;
  private readonly report: RunReporter;
  /** Ends the copy, on its first failure or when the host cancels. */
  private readonly stop = new AbortController();
  /** Plans and finishes. It outlives a failed copy, to tidy up after it. */
  private readonly lead: Channel;
  private keepsLedger = true;
  private claim?: Claim;
  private runId?: string;
  private meter = new Meter([]);
  private resumed = false;
  private verification?: Verification;

  constructor(resolved: ResolvedJob, host: RunHost) {
    this.resolved = resolved;
    this.host = host;
    this.report = new RunReporter(host.emit);
    setMaxListeners(0, this.stop.signal);
    this.lead = this.channel(host.signal, 0);
  }

  async toEnd(): Promise<RunSummary> {
    const started = performance.now();
    const cancel = (): void => this.stop.abort();
    this.host.signal.addEventListener("abort", cancel);
    let ending: Pick<RunSummary, "state" | "error"> & Partial<Outcome>;
    try {
      ending = { state: "succeeded", ...(await this.steps()) };
    } catch (error) {
      ending = this.host.signal.aborted ? { state: "cancelled" } : { state: "failed", error: toProblem(error) };
    }
    this.host.signal.removeEventListener("abort", cancel);
    this.lead.close();
    const { tables = this.meter.tableProgress(), verification = this.verification } = ending;
    const seconds = Math.round(performance.now() - started) / 1000;
    return {
      ...ending,
      ...sumCounters(tables),
      runId: this.runId,
      seconds,
      resumed: this.resumed,
      tables,
      verification,
    };
  }

  private async steps(): Promise<Outcome> {
    const { lead } = this;
    const plan = await this.check();
    const { run, tables } = await this.prepare(plan);
    const outcome = run.record.outcome ?? (await this.load(run, tables));
    await lead.run(async () => tidyUp(run, await lead.target(), plan.tables, outcome));
    return outcome;
  }

  private async check(): Promise<JobPlan> {
    const { lead, host, report } = this;
    const { job } = this.resolved;
    report.phase("checking");
    const [plan, checklist] = await lead.run(
      async () => {
        const findings = new Checklist();
        return [await planJob(job, await lead.source(), await lead.target(), findings), findings] as const;
      },
      host.continuing ? RETRIES : FIRST_CONTACT_RETRIES,
    );
    const [refusal] = checklist.problems("failed");
    if (refusal) throw new DriftlessError(refusal);
    if (!plan.keepsLedger && host.continuing && (job.write ?? DEFAULTS.write) === "append") throw cannotResume();
    for (const warning of checklist.problems("warning")) report.problem("warn", warning);
    this.keepsLedger = plan.keepsLedger;
    return plan;
  }

  private async prepare(plan: JobPlan): Promise<{ run: RunContext; tables: TableWork[] }> {
    const { lead, host, report, keepsLedger } = this;
    const { job } = this.resolved;
    const { claim, record, tables, resumed } = await lead.run(async () => {
      const target = await lead.target();
      return prepareRun({ job, plan, host, target, ledger: this.ledgerOf(target), report });
    });
    const meter = new Meter(plan.tables, tables);
    this.claim = claim;
    this.runId = record.runId;
    this.meter = meter;
    this.resumed = resumed;
    if (resumed) report.log("info", words("Resuming at the unfinished chunks.", "从未完成的分块继续。"));
    const run: RunContext = {
      job,
      write: job.write ?? DEFAULTS.write,
      claim,
      record,
      keepsLedger,
      ledgerOf: (target) => this.ledgerOf(target),
      throttle: localThrottle(job.speed, this.stop.signal),
      meter,
      dirtyLimit: new DirtyLimit(job.dirty, meter, () => countSource(this.channel(this.stop.signal, 0), tables)),
      dirtyStore: host.dirty,
      report,
    };
    return { run, tables };
  }

  private async load(run: RunContext, tables: TableWork[]): Promise<Outcome> {
    const { lead, report } = this;
    let copied = false;
    try {
      await this.copy(run, tables);
      copied = true;
      run.dirtyLimit.judgeFraction(sumCounters(run.meter.tableProgress()).rowsRead);
      if (run.job.verify !== "none") await this.verify(tables);
      const outcome = { tables: run.meter.tableProgress(), verification: this.verification };
      if (run.write === "overwrite") report.phase("publishing");
      await lead.run(async () => commitOutcome(run, await lead.target(), tables, outcome));
      return outcome;
    } catch (error) {
      if (!this.host.signal.aborted && startsOver(run, toProblem(error), copied)) {
        // The first error is the one to report. What this leaves behind, the next attempt removes.
        await lead.run(async () => discardProgress(run, await lead.target()), FIRST_CONTACT_RETRIES).catch(() => {});
      }
      throw error;
    }
  }

  private async copy(run: RunContext, tables: TableWork[]): Promise<void> {
    const { stop, host } = this;
    run.report.phase("copying");
    const count = run.job.speed?.channels ?? DEFAULTS.channels;
    const channels = Array.from({ length: count }, (_, index) => this.channel(stop.signal, index + 1));
    await copyWithProgress(run, tables, { planner: this.lead, channels, stop }, host.emit);
  }

  private async verify(tables: readonly TableWork[]): Promise<void> {
    const { lead, report } = this;
    if (tables.some(({ entry }) => !entry.before)) return report.log("warn", BEGAN_UNVERIFIED);
    report.phase("verifying");
    const results: TableTotals[] = [];
    for (const table of tables) {
      const result = await lead.run(async () => checkTotals(await lead.source(), await lead.target(), table));
      const { en, zh } = result.explanation;
      report.log(
        result.verdict === "match" ? "info" : "warn",
        words(`"${result.table}": ${en}`, `“${result.table}”：${zh}`),
        result.table,
      );
      results.push(result);
    }
    this.verification = overallVerification(results);
    refuseMismatch(this.verification);
  }

  private ledgerOf(target: Target): Ledger {
    return this.keepsLedger ? target.ledger : NO_LEDGER;
  }

  private channel(signal: AbortSignal, slot: number): Channel {
    return new Channel(this.resolved, signal, {
      onRetry: (channel, fault) => this.report.retrying(channel, fault),
      onTarget: async (target) => this.claim && this.ledgerOf(target).join(this.claim, slot),
    });
  }
}

/**
 * Whether a failed run's progress is dropped. An append keeps it, or rows would double. The other modes
 * drop it when resuming could only reach the same verdict, and an overwrite leaves no stage behind.
 */
function startsOver({ write }: RunContext, { retryable, code }: Problem, copied: boolean): boolean {
  if (write === "append" || retryable || code === "superseded") return false;
  return write === "overwrite" || copied;
}
