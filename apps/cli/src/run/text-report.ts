import type { Job, Progress, RunEvent, RunPhase, RunSummary, StreamStatus, TotalsVerdict } from "@driftless/spec";
import { createLogUpdate } from "log-update";
import { printable, problemText } from "../problem-text.ts";
import { remedyLine, statusLine, streamSummaryText } from "./stream-text.ts";
import { count, duration } from "./units.ts";

const BAR_WIDTH = 24;
/** Where there is no terminal, as in CI, a line this often shows that the run is alive. */
const PLAIN_PROGRESS_MS = 10_000;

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
  private status?: StreamStatus;
  private lastPlainAt = performance.now();

  show(event: RunEvent): void {
    if (event.event === "phase") this.phase = event.phase;
    else if (event.event === "progress") this.progress = event;
    else if (event.event === "status") this.status = event;
    else if (event.event === "log" && event.level !== "info") this.say(`warning: ${event.message}`);
    else if (event.event === "milestone") this.say([event.message.en, event.statement].filter(Boolean).join("\n  "));
    const measured = event.event === "progress" || event.event === "status";
    if (this.live) this.live(this.line());
    else if (measured && performance.now() - this.lastPlainAt >= PLAIN_PROGRESS_MS) {
      this.lastPlainAt = performance.now();
      console.error(this.line());
    }
  }

  finish({ name, kind }: Job, summary: RunSummary, file: string, dirtyFolder?: string): void {
    this.live?.clear();
    if (kind === "cdc") {
      if (this.status || !summary.error) console.log(streamSummaryText(name, summary, this.status, dirtyFolder));
    } else if (summary.tables.length > 0) console.log(summaryText(name, summary, dirtyFolder));
    else if (summary.state === "cancelled") console.log(printable(`${name}: cancelled`));
    if (!summary.error) return;
    console.error([problemText(summary.error, file), remedyLine(summary.error)].filter(Boolean).join("\n"));
  }

  private say(text: string): void {
    this.live?.clear();
    console.error(printable(text));
  }

  private line(): string {
    const { phase, progress, status } = this;
    return status && phase !== "copying" ? statusLine(phase, status) : progressLine(phase, progress);
  }
}
