import { existsSync } from "node:fs";
import { join } from "node:path";
import { connectors } from "@driftless/connectors";
import { type ResolvedJob, runBatch, runStream, type StreamHost } from "@driftless/engine";
import type { RunEvent, RunSummary } from "@driftless/spec";
import { EXIT } from "../exit-codes.ts";
import { problemText } from "../problem-text.ts";
import { DirtyFiles, fileSafe } from "./dirty-files.ts";
import { exitCode, printJson, refuse } from "./ending.ts";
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
    refuse(thrown, file, json);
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
  // A signal is how a stream or polling is meant to end. One that was to catch up has not done so.
  const endless = (cdc || resolved.job.poll !== undefined) && !untilCaughtUp;
  return endless && ending.state === "cancelled" ? EXIT.done : exitCode(ending);
}
