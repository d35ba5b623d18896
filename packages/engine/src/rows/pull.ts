import type { RowBatch } from "./batch.ts";
import { BatchBuilder, type BatchLimits } from "./builder.ts";
import type { Column } from "./schema.ts";

/** A query whose rows arrive by themselves, unless its socket is paused. */
export interface RowFeed {
  /** Settles after the last row. */
  run(builder: BatchBuilder): Promise<void>;
  pause(): void;
  resume(): void;
  /** Called when the consumer stops before the last row. */
  abandon(): void;
}

/**
 * Turns a feed into batches, with backpressure. It reads one batch ahead of the consumer, and none
 * ahead of an oversized one, so memory stays within a few rows however large the rows are.
 */
export async function* pullBatches(
  columns: readonly Column[],
  limits: BatchLimits,
  feed: RowFeed,
): AsyncGenerator<RowBatch> {
  const ready: RowBatch[] = [];
  let ended: { error?: unknown } | undefined;
  let wake = (): void => {};
  const builder = new BatchBuilder(columns, limits, (batch) => {
    ready.push(batch);
    feed.pause();
    wake();
  });
  const end = (outcome: { error?: unknown }): void => {
    ended = outcome;
    wake();
  };
  feed.run(builder).then(
    () => {
      builder.flush();
      end({});
    },
    (error: unknown) => end({ error }),
  );
  try {
    while (true) {
      if (ended && "error" in ended) throw ended.error;
      const batch = ready.shift();
      if (ready.length === 0 && (!batch || batch.data.length <= limits.bytes)) feed.resume();
      if (batch) {
        yield batch;
        builder.reuse(batch);
      } else if (ended) return;
      else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    // The session's next reply would never be read from a socket that is left paused.
    if (ended) feed.resume();
    else feed.abandon();
  }
}
