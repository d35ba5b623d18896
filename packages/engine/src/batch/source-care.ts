import { setTimeout as sleep } from "node:timers/promises";
import { type Job, secondsOf, type Words, words } from "@driftless/spec";
import type { SourceLoad } from "../contracts/source.ts";
import type { Channel } from "./channel.ts";
import type { RunContext } from "./context.ts";

const ASK_EVERY_MS = 1000;

function strainOf(
  { maxRunningThreads = Infinity, maxReplicaLag }: NonNullable<Job["speed"]>,
  load: SourceLoad,
): Words | undefined {
  const { threads, lagSeconds } = load;
  if (threads > maxRunningThreads) {
    return words(
      `The source has ${threads} running threads, and the job's limit is ${maxRunningThreads}.`,
      `源端有 ${threads} 个运行中的线程，任务的上限是 ${maxRunningThreads}。`,
    );
  }
  if (!maxReplicaLag || lagSeconds === null || lagSeconds <= secondsOf(maxReplicaLag)) return undefined;
  if (lagSeconds === Infinity) return words("The source's replication has stopped.", "源端的复制已停止。");
  const late = Math.ceil(lagSeconds);
  return words(
    `The source's replication is ${late} s late, and the job's limit is ${maxReplicaLag}.`,
    `源端的复制延迟为 ${late} 秒，任务的上限是 ${maxReplicaLag}。`,
  );
}

/**
 * Gives a function that resolves once a source may be asked for another chunk. Chunks under way go on, since
 * a paused one would hold its snapshot all the longer. `ownThreads` counts those, which are no reason to wait.
 */
export function sourceCare(
  { job: { speed = {} }, meter, report }: Pick<RunContext, "job" | "report"> & { meter: { slowedBy?: Words } },
  channel: Channel,
  signal: AbortSignal,
): (shard: string, ownThreads: () => number) => Promise<void> {
  const calmAt = new Map<string, number>();
  return async (shard, ownThreads) => {
    if (!speed.maxRunningThreads && !speed.maxReplicaLag) return;
    while (performance.now() - (calmAt.get(shard) ?? -Infinity) >= ASK_EVERY_MS) {
      const load = await channel.run(async () => (await channel.source(shard)).load());
      const strain = strainOf(speed, { ...load, threads: load.threads - ownThreads() });
      if (strain && !meter.slowedBy) report.log("info", words(`Holding back. ${strain.en}`, `暂缓读取：${strain.zh}`));
      meter.slowedBy = strain;
      if (strain) await sleep(ASK_EVERY_MS, undefined, { signal });
      else calmAt.set(shard, performance.now());
    }
  };
}
