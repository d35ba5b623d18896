import { setMaxListeners } from "node:events";
import type { RunSummary } from "@driftless/spec";
import { sumCounters } from "../batch/meter.ts";
import { localThrottle } from "../batch/throttle.ts";
import type { ResolvedJob, StreamHost } from "../host.ts";
import { shardsOf } from "../sessions.ts";
import { ShardHosts, withShardNames } from "./shard-hosts.ts";
import { type Shared, StreamRun } from "./stream-run.ts";

function oneAtATime(): Shared["inTurn"] {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Runs a CDC job in this process, with a stream for each of its sources. It never rejects: the summary says how it ended. */
export async function runStream(resolved: ResolvedJob, host: StreamHost): Promise<RunSummary> {
  const shards = shardsOf(resolved.job);
  // A job with a shard that has stopped must not look as if it flowed.
  const failed = new AbortController();
  const signal = AbortSignal.any([host.signal, failed.signal]);
  setMaxListeners(0, signal);
  const shared = { throttle: localThrottle(resolved.job.speed, signal), inTurn: oneAtATime() };
  const hosts = new ShardHosts({ ...host, signal }, shards);
  const summaries = await Promise.all(
    shards.map(async (shard) => {
      const summary = await new StreamRun(resolved, shards.length > 1 ? hosts.of(shard) : host, shard, shared).toEnd();
      if (summary.state === "failed") failed.abort();
      return { ...summary, tables: withShardNames(shard, summary.tables) };
    }),
  );
  const tables = summaries.flatMap((it) => it.tables);
  const worst =
    summaries.find(({ state }) => state === "failed") ?? summaries.find(({ state }) => state === "cancelled");
  const seconds = Math.max(...summaries.map((it) => it.seconds));
  const summary = { ...(worst ?? (summaries[0] as RunSummary)), ...sumCounters(tables), tables, seconds };
  host.emit({ event: "finished", ...summary });
  return summary;
}
