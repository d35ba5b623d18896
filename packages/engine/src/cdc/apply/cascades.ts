import { type Words, words } from "@driftless/spec";
import type { RowsPiece } from "../../contracts/log.ts";
import { Absence, type ChangeBatch, Operation, sliceRows } from "../../rows/batch.ts";
import { batchOf, type Cell, cellsOf, placesOf, rowsWhere, sameCell } from "../../rows/cells.ts";
import { type TableRef, tableName } from "../../rows/schema.ts";
import type { Edge } from "../members.ts";
import { mayMeetDirtyRow } from "./dirty-links.ts";
import { completeImages } from "./images.ts";
import { absenceAt, changesOf, lacksAny, pick, rowKey } from "./keys.ts";
import type { Sink } from "./sink.ts";
import { comparesOtherwise } from "./spellings.ts";
import { project, type Transaction } from "./transaction.ts";

const PAGE_ROWS = 5000;
const COMPUTED = words("A cascade changed rows that have a generated column.", "级联修改了含有生成列的行。");

const THROUGH_DIRTY = words(
  "A cascade may have passed through one of its dirty rows.",
  "级联可能经过了它的某个脏数据行。",
);

/** Deletes the child's rows that hold any of the values, or with `replacement` gives them that. */
interface Effect {
  child: Sink;
  by: number[];
  values: Cell[][];
  replacement?: Cell[];
}

function unfollowable(parent: TableRef): Words {
  const name = tableName(parent);
  return words(
    `A change to "${name}" cascaded to it in a way that cannot be followed.`,
    `“${name}”的变更级联到了该表，但无法跟随。`,
  );
}

/** Whether the change that begins at this row deletes a row, or may change values, that the foreign key points at. */
export function triggers({ cascade }: Pick<Edge, "cascade">, batch: ChangeBatch, row: number): boolean {
  const { operations, cascades } = batch.changes;
  if (!cascades[row]) return false;
  if (operations[row] === Operation.delete) return cascade.onDelete !== undefined;
  if (operations[row] !== Operation.before || !cascade.onUpdate) return false;
  return placesOf(batch.columns, cascade.parentColumns).some((place) => {
    if (place < 0) return true;
    if (absenceAt(batch, row + 1, place) === Absence.leftOut) return false;
    return lacksAny(batch, row, [place]) || rowKey(batch, row, [place]) !== rowKey(batch, row + 1, [place]);
  });
}

/**
 * Applies a piece. Tables go one by one and folded, except around a change that cascades: the tables that
 * foreign keys tie together are first brought up to it, so that it finds the children that it found in the source.
 */
export async function applyPiece(transaction: Transaction, { batches }: RowsPiece): Promise<void> {
  const { members } = transaction;
  const tables = batches.map(({ ref, batch }) => ({ ref, batch, edges: members.edgesFrom(ref), done: 0 }));
  const tied = tables.filter(({ ref }) => members.isTied(ref));
  const advance = async (table: (typeof tables)[number], sequence: number): Promise<void> => {
    const { batch, done } = table;
    while (table.done < batch.rows && (batch.changes.sequence[table.done] as number) < sequence) table.done++;
    const sink = table.done > done ? await transaction.sink(table.ref) : undefined;
    if (sink)
      await transaction.apply(sink, table.done - done === batch.rows ? batch : sliceRows(batch, done, table.done));
  };
  const causes = tied
    .flatMap((table) =>
      rowsWhere(table.batch, (row) => table.edges.some((edge) => triggers(edge, table.batch, row))).map((row) => ({
        table,
        row,
        sequence: table.batch.changes.sequence[row] as number,
        deletes: table.batch.changes.operations[row] === Operation.delete,
      })),
    )
    .sort((left, right) => left.sequence - right.sequence);

  for (let at = 0; at < causes.length; ) {
    const { table, row, sequence, deletes } = causes[at] as (typeof causes)[number];
    let run = 1;
    const continues = (next = causes[at + run]): boolean =>
      next?.table === table && next.deletes && next.sequence === sequence + run;
    while (deletes && continues()) run++;
    at += run;
    for (const other of tied) await advance(other, sequence);
    table.done = row + (deletes ? run : 2);
    await applyWithCascades(transaction, table.ref, sliceRows(table.batch, row, table.done));
  }
  for (const table of tables) await advance(table, Infinity);
}

async function applyWithCascades(transaction: Transaction, ref: TableRef, given: ChangeBatch): Promise<void> {
  const { members, context } = transaction;
  const edges = members.edgesFrom(ref);
  const sink = await transaction.sink(ref);
  const shows = ({ cascade }: Edge, batch: ChangeBatch): boolean => {
    const places = placesOf(batch.columns, cascade.parentColumns);
    const lacking = (row: number): boolean =>
      batch.changes.operations[row] !== Operation.after && lacksAny(batch, row, places);
    return !places.includes(-1) && rowsWhere(batch, lacking).length === 0;
  };
  let batch = given;
  if (sink?.link.key.length && !edges.every((edge) => shows(edge, given))) {
    batch = await completeImages(sink, project(sink, given), {
      log: context.log,
      doubts: members.doubts,
      keySuffices: false,
    });
  }
  const effects: Effect[] = [];
  for (const edge of edges) {
    const rows = rowsWhere(batch, (row) => triggers(edge, batch, row));
    const child = rows.length > 0 || batch.rows < given.rows ? await transaction.sink(edge.child) : undefined;
    if (!child) continue;
    const by = placesOf(child.link.columns, edge.cascade.columns);
    if (batch.rows < given.rows || !shows(edge, batch) || by.includes(-1) || !members.canCascade(ref, child.link))
      members.lose(edge.child, unfollowable(ref));
    else effects.push(...(await effectsOf(transaction, edge, { child, by }, batch, rows)));
  }
  if (sink) await transaction.apply(sink, batch);
  for (const effect of effects) if (members.own(effect.child.link.definition.ref)) await cascade(transaction, effect);
}

/** Works out what the parent's rows do to one child, before they are applied. */
async function effectsOf(
  transaction: Transaction,
  edge: Edge,
  { child, by }: Pick<Effect, "child" | "by">,
  batch: ChangeBatch,
  rows: readonly number[],
): Promise<Effect[]> {
  const { onDelete, onUpdate, parentColumns } = edge.cascade;
  const places = placesOf(batch.columns, parentColumns);
  const valuesAt = (row: number): Cell[] => pick(cellsOf(batch, row), places);
  const referenced = rows.filter((row) => !valuesAt(row).includes(null));
  const others = pick(child.link.fits, by).some(comparesOtherwise)
    ? await transaction.members.spellingsOf(edge).of(transaction, child.link, referenced.map(valuesAt))
    : [];
  const nulls = by.map(() => null);
  const deletion: Effect = { child, by, values: [], replacement: onDelete === "cascade" ? undefined : nulls };
  const effects = [deletion];
  for (const [at, row] of referenced.entries()) {
    const values = [valuesAt(row), ...(others[at] ?? [])];
    if (batch.changes.operations[row] === Operation.delete) {
      deletion.values.push(...values);
      continue;
    }
    const now = valuesAt(row + 1).map((cell, part) =>
      lacksAny(batch, row + 1, [places[part] as number]) ? (valuesAt(row)[part] as Cell) : cell,
    );
    effects.push({ child, by, values, replacement: onUpdate === "cascade" ? now : nulls });
  }
  return effects;
}

async function cascade(transaction: Transaction, { child, by, values, replacement }: Effect): Promise<void> {
  const { link } = child;
  const { doubts } = transaction.members;
  if (values.length === 0 || !transaction.context.policy.operations.has(replacement ? "update" : "delete")) return;
  const passesOn = transaction.members.edgesFrom(link.definition.ref).length > 0;
  if (passesOn && (await mayMeetDirtyRow(transaction.context, link, pick(link.columns, by), values)))
    return transaction.members.lose(link.definition.ref, THROUGH_DIRTY);
  const keyed = link.key.length > 0;
  const replaced = (cells: Cell[]): Cell[] =>
    cells.map((cell, place) => (by.includes(place) ? (replacement?.[by.indexOf(place)] as Cell) : cell));
  // A row whose key the cascade changes may have moved into a chunk that was already copied.
  if (replacement && !replacement.includes(null) && by.some((place) => link.key.includes(place)))
    doubts?.addMatch(link, by, replacement);
  // Changes to a doubted value are left to its count, so the target may lack the rows that the cascade met.
  const unseen = keyed ? [] : (doubts?.matching(link, by, values) ?? []);
  for (const cells of unseen.flatMap((row) => (replacement ? [row, replaced(row)] : [row]))) doubts?.add(link, cells);
  for (const edge of unseen.length > 0 ? transaction.members.edgesFrom(link.definition.ref) : [])
    transaction.members.lose(edge.child, unfollowable(link.definition.ref));
  // Pages end because each row stops matching, which a new value that only differs in letter case does not ensure.
  const limit = keyed && (!replacement || replacement.includes(null)) ? PAGE_ROWS : undefined;
  for (let more = true; more; ) {
    const found = await child.find(by, batchOf(pick(link.columns, by), values), { limit, flag: link.own[0] });
    more = found.length === limit;
    const images = found.flatMap(({ cells }) => {
      if (!replacement) return [cells];
      const after = replaced(cells);
      return cells.every((cell, place) => sameCell(cell, after[place] as Cell)) ? [] : [cells, after];
    });
    if (images.length === 0) return;
    if (keyed) for (const cells of images) doubts?.addIfAhead(link, pick(cells, link.key));
    // A generated column may depend on the foreign key, and only the source can compute it.
    const readAgain = (cells: Cell[]): boolean => keyed && doubts?.isAhead(link, pick(cells, link.key)) === true;
    if (replacement && link.columns.some(({ generated }) => generated) && !images.every(readAgain))
      return transaction.members.lose(link.definition.ref, COMPUTED);
    const operations = images.map((_, at) =>
      replacement ? (at % 2 ? Operation.after : Operation.before) : Operation.delete,
    );
    await applyWithCascades(transaction, link.definition.ref, changesOf(batchOf(link.columns, images), operations));
  }
}
