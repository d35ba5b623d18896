import { join } from "node:path";
import { connectors } from "@driftless/connectors";
import { type ResolvedJob, runBatch } from "@driftless/engine";
import { type RunEvent, type RunSummary, toProblem } from "@driftless/spec";
import { EXIT } from "../exit-codes.ts";
import { problemText } from "../problem-text.ts";
import { DirtyFiles } from "./dirty-files.ts";
import { loadJobFile } from "./job-file.ts";
import { TextReport } from "./text-report.ts";

export interface RunOptions {
  json?: boolean;
  restart?: boolean;
}

const NOTHING_DONE = {
  rowsRead: 0,
  rowsWritten: 0,
  rowsDirty: 0,
  bytesRead: 0,
  seconds: 0,
  resumed: false,
  tables: [],
};

function printJson(event: RunEvent & { dirtyFolder?: string }): void {
  console.log(JSON.stringify(event));
}

/** A job that is refused for what it says is invalid. One that a server refuses has failed. */
function exitCode({ state, error, runId }: RunSummary): number {
  if (state === "succeeded") return EXIT.done;
  return error?.side === "job" && runId === undefined && error.code !== "superseded" ? EXIT.invalid : EXIT.failed;
}

export async function runCommand(file: string, { json, restart }: RunOptions, signal: AbortSignal): Promise<number> {
  let resolved: ResolvedJob;
  try {
    resolved = await loadJobFile(file, connectors);
  } catch (thrown) {
    const error = toProblem(thrown);
    if (json) printJson({ event: "finished", state: "failed", ...NOTHING_DONE, error });
    console.error(problemText(error, file));
    return EXIT.invalid;
  }

  const dirty = new DirtyFiles(join(".driftless", "dirty"));
  const report = json ? undefined : new TextReport();
  const emit = (event: RunEvent): void => {
    if (event.event !== "finished") report ? report.show(event) : printJson(event);
  };
  const summary = await runBatch(resolved, { dirty, emit, signal, restart });
  const dirtyFolder = summary.rowsDirty > 0 && summary.runId ? dirty.folderOf(summary.runId) : undefined;
  if (report) report.finish(resolved.job.name, summary, file, dirtyFolder);
  else {
    printJson({ event: "finished", ...summary, dirtyFolder });
    if (summary.error) console.error(problemText(summary.error, file));
  }
  return exitCode(summary);
}
