import { createHash } from "node:crypto";
import type { Cell } from "../../rows/cells.ts";
import type { Column } from "../../rows/schema.ts";
import { pick, valueKey } from "../apply/keys.ts";
import type { Link } from "../link.ts";

/** What is to be read again from one table. Without a key, a whole row stands for one. */
export interface TableDoubts {
  link: Link;
  keys: Map<string, Cell[]>;
  /** Also the rows that hold these values. */
  matches: { by: readonly number[]; values: Cell[] }[];
}

export function identityColumns({ key, columns }: Link): readonly Column[] {
  return key.length > 0 ? pick(columns, key) : columns;
}

/**
 * A copied row may be ahead of the replay: it shows changes that are yet to be replayed. Whole images do such a row
 * no harm. A cascade, a partial image that moves or edits it, and any change to a table without a key can, so
 * those put the row in doubt. It is then read again, which leaves it, and it alone, ahead for a little longer.
 */
export class Doubts {
  private readonly copied: Set<string>;
  /** By table, hashes of the keys that were read again. A false match only costs another read. */
  private readonly readAgain = new Map<string, Set<number>>();
  private readonly pending = new Map<string, TableDoubts>();
  /** By table, the pending values that have been doubted anew since `watch`. */
  private recent?: Map<string, Set<string>>;

  constructor(copiedTables: Iterable<string>) {
    this.copied = new Set(copiedTables);
  }

  get size(): number {
    return [...this.pending.values()].reduce((sum, { keys, matches }) => sum + keys.size + matches.length, 0);
  }

  get settled(): boolean {
    return this.copied.size + this.readAgain.size + this.pending.size === 0;
  }

  anyAhead({ name }: Link): boolean {
    return this.copied.has(name) || this.readAgain.has(name) || this.pending.has(name);
  }

  isAhead(link: Link, key: readonly Cell[]): boolean {
    if (this.copied.has(link.name) || !this.anyAhead(link)) return this.copied.has(link.name);
    const text = valueKey(identityColumns(link), key);
    return Boolean(this.pending.get(link.name)?.keys.has(text) || this.readAgain.get(link.name)?.has(hash(text)));
  }

  add(link: Link, key: readonly Cell[]): void {
    // Copied, or one small key would keep a whole batch alive.
    const own = key.map((cell) => cell && Buffer.from(cell));
    const text = valueKey(identityColumns(link), key);
    this.of(link).keys.set(text, own);
    this.recent?.set(link.name, (this.recent.get(link.name) ?? new Set<string>()).add(text));
  }

  addIfAhead(link: Link, key: readonly Cell[]): boolean {
    const ahead = this.isAhead(link, key);
    if (ahead) this.add(link, key);
    return ahead;
  }

  addMatch(link: Link, by: readonly number[], values: Cell[]): void {
    if (this.anyAhead(link)) this.of(link).matches.push({ by, values });
  }

  tables(): Link[] {
    return [...this.pending.values()].map(({ link }) => link);
  }

  take({ name }: Link): TableDoubts {
    const taken = this.pending.get(name) as TableDoubts;
    this.pending.delete(name);
    return taken;
  }

  /** The table's pending rows whose columns `by` hold one of the values. */
  matching(link: Link, by: readonly number[], values: readonly Cell[][]): Cell[][] {
    const columns = pick(link.columns, by);
    const wanted = new Set(values.map((cells) => valueKey(columns, cells)));
    const rows = [...(this.pending.get(link.name)?.keys.values() ?? [])];
    return rows.filter((cells) => wanted.has(valueKey(columns, pick(cells, by))));
  }

  watch(): void {
    this.recent = new Map();
  }

  /** Ends the watch, and takes the values that nothing touched during it. */
  takeQuiet(): TableDoubts[] {
    const { recent } = this;
    this.recent = undefined;
    return this.tables().map((link) => {
      const taken = this.take(link);
      for (const text of recent?.get(link.name) ?? []) {
        const cells = taken.keys.get(text);
        if (taken.keys.delete(text)) this.add(link, cells as Cell[]);
      }
      return taken;
    });
  }

  wasReadAgain({ name }: Link, keys: Iterable<string>): void {
    const hashes = this.readAgain.get(name) ?? new Set();
    for (const key of keys) hashes.add(hash(key));
    this.readAgain.set(name, hashes);
  }

  /** The replay has passed all that the copy could have seen. */
  passedCopy(): void {
    this.copied.clear();
  }

  /** The replay has passed all that was read again. */
  passedReads(): void {
    this.readAgain.clear();
  }

  private of(link: Link): TableDoubts {
    const doubts = this.pending.get(link.name) ?? { link, keys: new Map(), matches: [] };
    this.pending.set(link.name, doubts);
    return doubts;
  }
}

function hash(text: string): number {
  return createHash("sha1").update(text).digest().readUIntBE(0, 6);
}
