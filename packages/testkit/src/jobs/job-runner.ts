import {
  type Connector,
  preflight,
  type ResolvedJob,
  runBatch,
  runStream,
  type StreamHost,
  trial,
} from "@driftless/engine";
import {
  type DirtyRow,
  type Job,
  type PreflightReport,
  parseEndpoint,
  parseJob,
  type RunEvent,
  type RunSummary,
  type TrialReport,
} from "@driftless/spec";
import { MemoryComparisonStore, MemoryDirtyStore } from "./memory-stores.ts";

/** A URL, or anything that has one. */
type End = string | { url: string };

export type JobSettings = Partial<Omit<Job, "source" | "target">>;
export type HostSettings = Partial<Omit<StreamHost, "signal">>;

export interface JobResult extends RunSummary {
  events: RunEvent[];
  dirty: DirtyRow[];
}

export interface StartedJob {
  /** Grows while the job runs. */
  events: RunEvent[];
  cancel(): void;
  ended: Promise<JobResult>;
}

/** Runs jobs in the test's own process. */
export interface JobRunner {
  start(source: End, target: End, settings?: JobSettings, host?: HostSettings): StartedJob;
  /** Resolves however the run ends. */
  run(source: End, target: End, settings?: JobSettings, host?: HostSettings): Promise<JobResult>;
  /** Rejects unless the run succeeds. */
  copy(source: End, target: End, settings?: JobSettings, host?: HostSettings): Promise<JobResult>;
  preflight(source: End, target: End, settings?: JobSettings): Promise<PreflightReport>;
  trial(source: End, target: End, settings?: JobSettings, rows?: number): Promise<TrialReport>;
}

export function jobRunner(connectors: readonly Connector[]): JobRunner {
  const descriptors = connectors.map(({ descriptor }) => descriptor);
  const urlOf = (end: End): string => (typeof end === "string" ? end : end.url);

  function resolve(source: End, target: End, settings: JobSettings = {}): ResolvedJob {
    const job = parseJob({ name: "test", kind: "batch", source: urlOf(source), target: urlOf(target), ...settings });
    const endpoint = (side: "source" | "target"): ResolvedJob["source"] => parseEndpoint(job[side], descriptors, side);
    const shards = Object.entries(job.shards ?? {}).map(([name, url]) => [
      name,
      parseEndpoint(url, descriptors, "shards"),
    ]);
    return {
      job,
      shards: Object.fromEntries(shards),
      source: endpoint("source"),
      target: endpoint("target"),
      connectors,
    };
  }

  const start: JobRunner["start"] = (source, target, settings, { dirty = new MemoryDirtyStore(), ...host } = {}) => {
    const events: RunEvent[] = [];
    const stop = new AbortController();
    const emit = (event: RunEvent): void => {
      events.push(event);
      host.emit?.(event);
    };
    const comparisons = new MemoryComparisonStore(dirty instanceof MemoryDirtyStore ? dirty : undefined);
    const run = settings?.kind === "cdc" ? runStream : runBatch;
    const ended = run(resolve(source, target, settings), {
      comparisons,
      ...host,
      dirty,
      emit,
      signal: stop.signal,
    }).then((summary) => ({ ...summary, events, dirty: dirty instanceof MemoryDirtyStore ? dirty.rows : [] }));
    return { events, ended, cancel: () => stop.abort() };
  };

  return {
    start,
    run: (...given) => start(...given).ended,
    async copy(...given): Promise<JobResult> {
      const result = await start(...given).ended;
      if (result.state !== "succeeded") throw new Error(`The run ${result.state}: ${JSON.stringify(result.error)}`);
      return result;
    },
    preflight: (source, target, settings) => preflight(resolve(source, target, settings), { sampleRows: 3 }),
    trial: (source, target, settings, rows) => trial(resolve(source, target, settings), { rows }),
  };
}
