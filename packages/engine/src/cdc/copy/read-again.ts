import { type Selection, type Source, WHOLE_TABLE } from "../../contracts/source.ts";
import { Operation } from "../../rows/batch.ts";
import { batchOf, type Cell, placesOf, rowsOf } from "../../rows/cells.ts";
import { changesOf, pick, valueKey } from "../apply/keys.ts";
import { insertPlain } from "../apply/mirror.ts";
import type { Transaction } from "../apply/transaction.ts";
import type { Link } from "../link.ts";
import { type Doubts, identityColumns, type TableDoubts } from "./doubts.ts";

const SCAN_LIMITS = { bytes: 1024 * 1024, rows: Infinity };

export const selectionOf = ({ definition, columns }: Link): Selection => ({ table: definition, columns });

/** Reads doubted rows of tables that have a key, parents first, and writes them as they are now. */
export async function readKeysAgain(transaction: Transaction, source: Source, doubts: Doubts): Promise<void> {
  const number = ({ definition }: Link): number => transaction.context.roster.get(definition.ref)?.copy?.number ?? 0;
  const done = new Set<string>();
  for (;;) {
    const [link] = doubts
      .tables()
      .filter(({ key }) => key.length > 0)
      .sort((left, right) => number(left) - number(right));
    if (!link) return;
    const { keys, matches } = doubts.take(link);
    const sink = await transaction.sink(link.definition.ref);
    const keyOf = (cells: readonly Cell[]): string => valueKey(identityColumns(link), pick(cells, link.key));
    for (const key of keys.keys()) if (done.has(link.name + key)) keys.delete(key);
    if (!sink || keys.size + matches.length === 0) continue;

    const before = await sink.find(link.key, batchOf(identityColumns(link), [...keys.values()]));
    const now = new Map<string, Cell[]>();
    for (const { by, tuples } of [
      { by: link.key, tuples: [...keys.values()] },
      ...matches.map((it) => ({ by: it.by, tuples: [it.values] })),
    ]) {
      for (const cells of await source.find(selectionOf(link), pick(link.columns, by), tuples))
        now.set(keyOf(cells), cells);
    }
    const gone = before.map(({ cells }) => cells).filter((cells) => !now.has(keyOf(cells)));
    const images = [...gone, ...now.values()];
    await doubtChildren(transaction, doubts, link, [...before.map(({ cells }) => cells), ...now.values()]);
    const operations = images.map((_, at) => (at < gone.length ? Operation.delete : Operation.insert));
    await transaction.write(sink, changesOf(batchOf(link.columns, images), operations));
    const read = [...keys.keys(), ...now.keys()];
    doubts.wasReadAgain(link, read);
    for (const key of read) done.add(link.name + key);
  }
}

/** A cascade could not pass through a row that is ahead, so its children must be ahead too. */
async function doubtChildren(transaction: Transaction, doubts: Doubts, parent: Link, rows: Cell[][]): Promise<void> {
  if (parent.definition.cascades.length === 0) return;
  for (const { child, cascade } of transaction.members.edgesFrom(parent.definition.ref)) {
    const sink = await transaction.sink(child);
    const places = placesOf(parent.columns, cascade.parentColumns);
    const by = placesOf(sink?.link.columns ?? [], cascade.columns);
    if (!sink || [...places, ...by].includes(-1)) continue;
    const { link } = sink;
    const values = rows.map((cells) => pick(cells, places)).filter((cells) => !cells.includes(null));
    for (const { cells } of await sink.find(by, batchOf(pick(link.columns, by), values))) {
      doubts.add(link, link.key.length > 0 ? pick(cells, link.key) : cells);
    }
  }
}

/** Counts doubted values of a table without a key, in one scan, and gives the target as many. */
export async function recount(transaction: Transaction, source: Source, { link, keys }: TableDoubts): Promise<void> {
  const sink = await transaction.sink(link.definition.ref);
  if (!sink || keys.size === 0) return;
  await sink.removeCopies(batchOf(link.columns, [...keys.values()]), true);
  for await (const batch of source.read(selectionOf(link), WHOLE_TABLE, SCAN_LIMITS)) {
    await insertPlain(
      sink,
      batchOf(
        link.columns,
        rowsOf(batch).filter((cells) => keys.has(valueKey(link.columns, cells))),
      ),
    );
  }
  await transaction.keepDirty(sink);
}

/** Counts every doubted value as it is now, which leaves them all ahead. */
export async function countValuesAgain(transaction: Transaction, source: Source, doubts: Doubts): Promise<void> {
  for (const link of doubts.tables()) {
    const taken = doubts.take(link);
    await recount(transaction, source, taken);
    doubts.wasReadAgain(link, taken.keys.keys());
  }
}
