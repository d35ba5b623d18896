import { type RunEvent, type RunSummary, remedyFor, type TrialReport, toProblem } from "@driftless/spec";
import { EXIT } from "../exit-codes.ts";
import { problemText } from "../problem-text.ts";

export const NOTHING_DONE = {
  rowsRead: 0,
  rowsWritten: 0,
  rowsDirty: 0,
  bytesRead: 0,
  seconds: 0,
  resumed: false,
  tables: [],
};

export function printJson(event: (RunEvent & { dirtyFolder?: string }) | (TrialReport & { event: "trial" })): void {
  console.log(JSON.stringify(event));
}

/** A job that is refused for what it says is invalid. One that a server refuses has failed. */
export function exitCode({ state, error, runId }: Pick<RunSummary, "state" | "error" | "runId">): number {
  if (state === "succeeded") return EXIT.done;
  if (error && remedyFor(error)) return EXIT.failed;
  return error?.side === "job" && runId === undefined && error.code !== "superseded" ? EXIT.invalid : EXIT.failed;
}

/** Reports an error that came before any work. */
export function refuse(thrown: unknown, file: string, json: boolean | undefined): void {
  const error = toProblem(thrown);
  if (json) printJson({ event: "finished", state: "failed", ...NOTHING_DONE, error });
  console.error(problemText(error, file));
}
