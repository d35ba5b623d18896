import type { Source } from "../contracts/source.ts";

/** A session to the job's sources. It holds until another shard's is asked for. */
export interface Reader {
  source(shard: string): Promise<Source>;
  close(): void;
}

/** One reader, and the means to have a few more for a while. */
export interface Readers extends Pick<Reader, "source"> {
  more?: { count: number; open(): Reader };
}

/** Fewer are not worth a connection. */
const ITEMS_PER_READER = 16;

/** Asks about many tables at once. It ends only when every reader is idle, so a failure leaves none in use. */
export async function overReaders<Item, Result>(
  readers: Readers,
  items: readonly Item[],
  ask: (item: Item, reader: Pick<Reader, "source">) => Promise<Result>,
): Promise<Result[]> {
  const { more } = readers;
  const count = Math.min(more?.count ?? 0, Math.floor(items.length / ITEMS_PER_READER));
  const extra = more ? Array.from({ length: count }, more.open) : [];
  const queue = [...items.entries()].reverse();
  const results: Result[] = [];
  const outcomes = await Promise.allSettled(
    [readers, ...extra].map(async (reader) => {
      try {
        for (let next = queue.pop(); next; next = queue.pop()) results[next[0]] = await ask(next[1], reader);
      } finally {
        queue.length = 0;
      }
    }),
  );
  for (const reader of extra) reader.close();
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return results;
}
