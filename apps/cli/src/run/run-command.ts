import { existsSync } from "node:fs";
import { join } from "node:path";
import { connectors } from "@driftless/connectors";
import { type ResolvedJob, runBatch, runStream, type StreamHost } from "@driftless/engine";
import { type RunEvent, type RunSummary, remedyFor, toProblem } from "@driftless/spec";
import { EXIT } from "../exit-codes.ts";
import { problemText } from "../problem-text.ts";
import { DirtyFiles, fileSafe } from "./dirty-files.ts";
import { loadJobFile } from "./job-file.ts";
import { type RequestFlags, requestsOf } from "./requests.ts";
import { StreamDirtyFiles } from "./stream-dirty-files.ts";
import { TextReport } from "./text-report.ts";

export interface RunOptions extends RequestFlags {
  json?: boolean;
  restart?: boolean;
  untilCaughtUp?: boolean;
}

const DIRTY_ROOT = join(".driftless", "dirty");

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
  if (error && remedyFor(error)) return EXIT.failed;
  return error?.side === "job" && runId === undefined && error.code !== "superseded" ? EXIT.invalid : EXIT.failed;
}

type Host = Omit<StreamHost, "dirty">;
type Ending = RunSummary & { dirtyFolder?: string };

async function copy(resolved: ResolvedJob, host: Host): Promise<Ending> {
  const dirty = new DirtyFiles(DIRTY_ROOT);
  const summary = await runBatch(resolved, { ...host, dirty });
  return {
    ...summary,
    dirtyFolder: summary.rowsDirty > 0 && summary.runId ? dirty.folderOf(summary.runId) : undefined,
  };
}

async function stream(resolved: ResolvedJob, host: Host): Promise<Ending> {
  // A checkpoint belongs to a job's name in one target, and so do its dirty rows.
  const { job, target } = resolved;
  const identity = JSON.stringify([job.name, target.connector, target.options.database, target.options.schema]);
  const dirty = new StreamDirtyFiles(join(DIRTY_ROOT, fileSafe(job.name, identity)));
  const summary = await runStream(resolved, { ...host, dirty });
  return { ...summary, dirtyFolder: existsSync(dirty.folder) ? dirty.folder : undefined };
}

export async function runCommand(file: string, options: RunOptions, signal: AbortSignal): Promise<number> {
  const { json, restart, untilCaughtUp } = options;
  let resolved: ResolvedJob;
  let requests: Host["requests"];
  try {
    resolved = await loadJobFile(file, connectors);
    requests = requestsOf(options, resolved.job);
  } catch (thrown) {
    const error = toProblem(thrown);
    if (json) printJson({ event: "finished", state: "failed", ...NOTHING_DONE, error });
    console.error(problemText(error, file));
    return EXIT.invalid;
  }

  const report = json ? undefined : new TextReport();
  const emit = (event: RunEvent): void => {
    if (event.event !== "finished") report ? report.show(event) : printJson(event);
  };
  const cdc = resolved.job.kind === "cdc";
  const ending = await (cdc ? stream : copy)(resolved, { emit, signal, restart, requests, untilCaughtUp });
  if (report) report.finish(resolved.job, ending, file, ending.dirtyFolder);
  else {
    printJson({ event: "finished", ...ending });
    if (ending.error) console.error(problemText(ending.error, file));
  }
  // A signal is how an endless stream is meant to end. One that was to catch up has not done so.
  return cdc && !untilCaughtUp && ending.state === "cancelled" ? EXIT.done : exitCode(ending);
}
