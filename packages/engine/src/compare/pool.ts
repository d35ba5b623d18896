import pLimit, { type LimitFunction } from "p-limit";
import type { Channel } from "../batch/channel.ts";

/** Runs each task on a channel that is free, and again after a passing fault. */
export class Pool {
  readonly size: number;
  private readonly idle: Channel[];
  private readonly limit: LimitFunction;

  constructor(size: number, open: () => Channel) {
    this.size = size;
    this.idle = Array.from({ length: size }, open);
    this.limit = pLimit(size);
  }

  get busy(): number {
    return this.limit.activeCount;
  }

  run<Result>(task: (channel: Channel) => Promise<Result>, retries?: number): Promise<Result> {
    return this.limit(async () => {
      const channel = this.idle.pop() as Channel;
      return channel.run(() => task(channel), retries).finally(() => this.idle.push(channel));
    });
  }
}
