import type { Progress, RunEvent, RunPhase, RunSummary, TotalsVerdict } from "@driftless/spec";
import { createLogUpdate } from "log-update";
import { printable, problemText } from "../problem-text.ts";

const BAR_WIDTH = 24;
/** Where there is no terminal, as in CI, a line this often shows that the run is alive. */
const PLAIN_PROGRESS_MS = 10_000;

const count = new Intl.NumberFormat("en").format;

function duration(seconds: number): string {
  if (seconds < 60) return `${Number(seconds.toFixed(1))} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${Math.floor(seconds % 60)} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function progressLine(phase: RunPhase, progress?: Progress): string {
  if (!progress) return `${phase}…`;
  const { rowsRead, rowsEstimated, rowsPerSecond, rowsDirty, secondsLeft, tables } = progress;
  const done = tables.filter(({ state }) => state === "done").length;
  // The total is an estimate, so only finished tables make it 100%.
  const share = done === tables.length ? 1 : rowsEstimated ? Math.min(rowsRead / rowsEstimated, 0.99) : undefined;
  const bar =
    share === undefined
      ? ""
      : ` ${"█".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░")} ${Math.floor(share * 100)}%`;
  const facts = [
    `${count(rowsRead)} rows`,
    phase === "copying" && `${count(rowsPerSecond)}/s`,
    rowsDirty > 0 && `${count(rowsDirty)} dirty`,
    tables.length > 1 && `${done}/${tables.length} tables`,
    secondsLeft !== null && `${duration(secondsLeft)} left`,
  ];
  return `${phase}${bar}  ${facts.filter(Boolean).join(" · ")}`;
}

const VERDICTS: Record<TotalsVerdict, string> = {
  match: "Totals match on both sides.",
  "source-changed": "Totals: the target holds all that was read, but the source changed during the run.",
  mismatch: "Totals do NOT match.",
};

export function summaryText(job: string, summary: RunSummary, dirtyFolder?: string): string {
  const { state, seconds, tables, rowsRead, rowsWritten, rowsDirty, verification, resumed } = summary;
  const numbers = (...values: (number | string)[]): string =>
    values.map((value) => (typeof value === "number" ? count(value) : value).padStart(12)).join("");
  const lines = [
    `${job}: ${state} in ${duration(seconds)}${resumed ? ", after resuming" : ""}`,
    `${numbers("read", "written", "dirty")}  table`,
    ...tables.map(
      (it) =>
        `${numbers(it.rowsRead, it.rowsWritten, it.rowsDirty)}  ${it.table}${it.state === "done" ? "" : " (unfinished)"}`,
    ),
    tables.length > 1 && `${numbers(rowsRead, rowsWritten, rowsDirty)}  in all`,
    verification ? VERDICTS[verification.verdict] : state === "succeeded" && "Totals were not checked.",
    dirtyFolder && `Dirty rows are in ${dirtyFolder}`,
    state === "cancelled" && "Run the same command again to resume.",
  ];
  return printable(lines.filter(Boolean).join("\n"));
}

/** Progress and warnings go to stderr, and the closing summary to stdout. */
export class TextReport {
  private readonly live = process.stderr.isTTY ? createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  private phase: RunPhase = "checking";
  private progress?: Progress;
  private lastPlainAt = performance.now();

  show(event: RunEvent): void {
    if (event.event === "phase") this.phase = event.phase;
    else if (event.event === "progress") this.progress = event;
    else if (event.event === "log" && event.level !== "info") {
      this.live?.clear();
      console.error(printable(`warning: ${event.message}`));
    }
    if (this.live) this.live(progressLine(this.phase, this.progress));
    else if (event.event === "progress" && performance.now() - this.lastPlainAt >= PLAIN_PROGRESS_MS) {
      this.lastPlainAt = performance.now();
      console.error(progressLine(this.phase, this.progress));
    }
  }

  finish(job: string, summary: RunSummary, file: string, dirtyFolder?: string): void {
    this.live?.clear();
    if (summary.tables.length > 0) console.log(summaryText(job, summary, dirtyFolder));
    else if (summary.state === "cancelled") console.log(printable(`${job}: cancelled`));
    if (summary.error) console.error(problemText(summary.error, file));
  }
}
