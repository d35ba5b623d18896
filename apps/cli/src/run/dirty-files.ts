import { createHash } from "node:crypto";
import { appendFile, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { ChunkId, DirtyStore } from "@driftless/engine";
import { type DirtyRow, DriftlessError, words } from "@driftless/spec";

/** Any name becomes one harmless part of a path, and no two names the same one. */
function fileSafe(name: string): string {
  return `${name.replace(/[^\p{L}\p{N}_]/gu, "_").slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/** Keeps a run's dirty rows as JSON Lines, in a folder for the run and a file for each chunk that has any. */
export class DirtyFiles implements DirtyStore {
  private readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  folderOf(runId: string): string {
    return join(this.root, runId.replace(/[^\w-]/g, "_"));
  }

  async add(chunk: ChunkId, _first: number, rows: readonly DirtyRow[]): Promise<void> {
    try {
      await mkdir(this.folderOf(chunk.runId), { recursive: true, mode: 0o700 });
      await appendFile(this.fileOf(chunk), rows.map((row) => `${JSON.stringify(row)}\n`).join(""), { flush: true });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new DriftlessError({
        code: "dirty-unsaved",
        side: "us",
        message: words(
          `Dirty rows cannot be kept in ${this.root} (${code}).`,
          `无法在 ${this.root} 中保存脏数据（${code}）。`,
        ),
        hint: words("Run again from a folder that you can write to.", "请在可写的目录中重新运行。"),
      });
    }
  }

  async clear({ runId, table, chunk }: Pick<ChunkId, "runId"> & Partial<ChunkId>): Promise<void> {
    const folder = this.folderOf(runId);
    const files = await readdir(folder).catch(() => []);
    const start = table === undefined ? "" : `${fileSafe(table)}.${chunk === undefined ? "" : `${chunk}.`}`;
    for (const file of files) if (file.startsWith(start)) await rm(join(folder, file));
  }

  private fileOf({ runId, table, chunk }: ChunkId): string {
    return join(this.folderOf(runId), `${fileSafe(table)}.${chunk}.jsonl`);
  }
}
