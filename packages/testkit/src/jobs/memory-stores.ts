import { isDeepStrictEqual } from "node:util";
import type { ChunkId, ComparisonStore, DirtyKey, KnownDirtyRow, StreamDirtyStore } from "@driftless/engine";
import { type Difference, type DirtyRow, dirtyIdentity } from "@driftless/spec";

export class MemoryDirtyStore implements StreamDirtyStore {
  private kept: (ChunkId & { row: DirtyRow; superseded?: boolean })[] = [];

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

  async outstanding(): Promise<DirtyKey[]> {
    return this.kept.filter(({ superseded }) => !superseded).map(({ row: { table, key } }) => ({ table, key }));
  }

  async supersede(table: string, keys?: readonly DirtyRow["key"][]): Promise<void> {
    for (const entry of this.kept) {
      if (entry.table === table && (keys?.some((key) => isDeepStrictEqual(key, entry.row.key)) ?? true))
        entry.superseded = true;
    }
  }
}

export class MemoryComparisonStore implements ComparisonStore {
  /** Of every verification so far. */
  readonly differences: Difference[] = [];
  readonly known: KnownDirtyRow[] = [];
  private readonly states = new Map<string, Record<string, string>>();
  private readonly dirty?: MemoryDirtyStore;

  constructor(dirty?: MemoryDirtyStore) {
    this.dirty = dirty;
  }

  async load(id: string): Promise<Record<string, string>> {
    return { ...this.states.get(id) };
  }

  async save(id: string, part: string, state: string, differences: readonly Difference[]): Promise<void> {
    this.states.set(id, { ...this.states.get(id), [part]: state });
    this.differences.push(...differences);
  }

  async knownDirty(table: string, identities: readonly string[]): Promise<KnownDirtyRow[]> {
    const known = [...this.known, ...(this.dirty?.rows ?? []).map((row) => ({ row }))];
    return known.filter(({ row }) => row.table === table && identities.includes(dirtyIdentity(row)));
  }
}
