import { DriftlessError, words } from "@driftless/spec";
import type { Channel } from "./channel.ts";
import type { Chunk, RunContext, TableWork } from "./context.ts";
import { decodeRange } from "./record.ts";

/** Asks the source where the table's next chunk ends, and stores that before anyone copies it. */
export async function cutChunk(run: RunContext, channel: Channel, { plan, entry, chunks }: TableWork): Promise<Chunk> {
  const after = chunks.at(-1)?.range.upTo ?? null;
  const { selection, chunkRows, name } = plan;
  const upTo =
    selection.table.key.length === 0 ? null : await (await channel.source()).nextBound(selection, after, chunkRows);
  if (upTo && JSON.stringify(upTo) === JSON.stringify(after)) {
    throw new DriftlessError({
      code: "split-stuck",
      side: "source",
      field: plan.field,
      message: words(
        `The key of "${name}" does not advance from one chunk to the next.`,
        `“${name}”的主键在分块之间没有前进。`,
      ),
      hint: words(
        "Copy a view of the table, which is read as one chunk, and report its key's types.",
        "请改为复制该表的视图（视图作为单个分块读取），并反馈其主键类型。",
      ),
    });
  }
  const key = { runId: run.record.runId, table: entry.number, chunk: chunks.length };
  const stored = await run.ledgerOf(await channel.target()).addChunk(run.claim, key, JSON.stringify({ after, upTo }));
  return { number: key.chunk, range: decodeRange(stored) };
}
