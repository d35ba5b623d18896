import type { LogLevel, LogLine, TimelineKind, Words } from "@driftless/spec";
import type { Run } from "../generated/client.ts";
import type { Transaction } from "../store/database.ts";
import { addToTimeline } from "../streams/timeline.ts";

export interface NewLogLine extends Pick<LogLine, "level" | "message" | "zh"> {
  at: Date;
  table?: string;
}

export async function appendLog(db: Transaction, runId: string, lines: readonly NewLogLine[]): Promise<void> {
  if (lines.length === 0) return;
  await db.logLine.createMany({
    data: lines.map(({ at, level, message, zh, table = null }) => ({
      runId,
      at,
      level,
      content: JSON.stringify({ message, zh, table }),
    })),
  });
}

/** A line from the control plane itself, among the engine's. */
export function note(db: Transaction, runId: string, level: LogLevel, { en, zh }: Words): Promise<void> {
  return appendLog(db, runId, [{ at: new Date(), level, message: en, zh }]);
}

/** A note that also goes on the job's timeline, if the run is a stream. */
export async function chronicle(
  tx: Transaction,
  run: Pick<Run, "id" | "jobId" | "kind">,
  kind: TimelineKind,
  message: Words,
  level: LogLevel = "info",
): Promise<void> {
  await note(tx, run.id, level, message);
  if (run.kind === "cdc") await addToTimeline(tx, run.jobId, [{ kind, message }]);
}
