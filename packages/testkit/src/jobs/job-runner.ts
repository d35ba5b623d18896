import {
  type ChunkId,
  type Connector,
  type DirtyStore,
  preflight,
  type ResolvedJob,
  type RunHost,
  runBatch,
} from "@driftless/engine";
import {
  type DirtyRow,
  type Job,
  type PreflightReport,
  parseEndpoint,
  parseJob,
  type RunEvent,
  type RunSummary,
} from "@driftless/spec";

/** A URL, or anything that has one. */
type End = string | { url: string };

export type JobSettings = Partial<Omit<Job, "source" | "target">>;
export type HostSettings = Partial<Omit<RunHost, "signal">>;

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
}

export class MemoryDirtyStore implements DirtyStore {
  private kept: (ChunkId & { row: DirtyRow })[] = [];

  get rows(): DirtyRow[] {
    return this.kept.toSorted((left, right) => left.chunk - right.chunk).map(({ row }) => row);
  }

  async add(chunk: ChunkId, _first: number, rows: readonly DirtyRow[]): Promise<void> {
    for (const row of rows) this.kept.push({ ...chunk, row });
  }

  async clear(scope: Partial<ChunkId>): Promise<void> {
    const parts = Object.keys(scope) as (keyof ChunkId)[];
    this.kept = this.kept.filter((entry) => parts.some((part) => entry[part] !== scope[part]));
  }
}

export function jobRunner(connectors: readonly Connector[]): JobRunner {
  const descriptors = connectors.map(({ descriptor }) => descriptor);
  const urlOf = (end: End): string => (typeof end === "string" ? end : end.url);

  function resolve(source: End, target: End, settings: JobSettings = {}): ResolvedJob {
    const job = parseJob({ name: "test", kind: "batch", source: urlOf(source), target: urlOf(target), ...settings });
    const endpoint = (side: "source" | "target"): ResolvedJob["source"] => parseEndpoint(job[side], descriptors, side);
    return { job, source: endpoint("source"), target: endpoint("target"), connectors };
  }

  const start: JobRunner["start"] = (source, target, settings, { dirty = new MemoryDirtyStore(), ...host } = {}) => {
    const events: RunEvent[] = [];
    const stop = new AbortController();
    const emit = (event: RunEvent): void => {
      events.push(event);
      host.emit?.(event);
    };
    const ended = runBatch(resolve(source, target, settings), { ...host, dirty, emit, signal: stop.signal }).then(
      (summary) => ({ ...summary, events, dirty: dirty instanceof MemoryDirtyStore ? dirty.rows : [] }),
    );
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
  };
}
