/**
 * A cascade is carried out through the target's rows, and a dirty row is not among them. So the record keeps
 * what each dirty row's foreign keys point at, and a cascade that may have passed through one is not followed.
 */
import { type DirtyRow, keyText } from "@driftless/spec";
import type { TableDefinition } from "../../contracts/log.ts";
import { batchOf, type Cell } from "../../rows/cells.ts";
import { displayRow } from "../../rows/display.ts";
import type { Column } from "../../rows/schema.ts";
import type { StreamContext } from "../context.ts";
import type { Link } from "../link.ts";
import type { Entry } from "../state/record.ts";
import { collatedKeys } from "./keys.ts";

/** A row beyond these may point at anything. */
const MOST_ROWS = 1000;

/** `isWhole` is false for a row whose image lacks values. */
export function noteDirtyLinks(
  { roster, store }: StreamContext,
  definition: TableDefinition | undefined,
  rows: readonly DirtyRow[],
  isWhole: (row: DirtyRow) => boolean = () => true,
): void {
  if (!definition?.cascades.length || definition.key.length === 0) return;
  const entry = roster.get(definition.ref) as Entry;
  const names = definition.cascades.flatMap(({ columns }) => columns);
  const links = new Map(entry.dirtyLinks);
  for (const row of rows) {
    const values = row.values.filter(({ column }) => names.includes(column));
    links.delete(keyText(row.key));
    if (isWhole(row))
      links.set(keyText(row.key), Object.fromEntries(values.map(({ column, value }) => [column, value])));
  }
  entry.dirtyLinks = [...links].slice(-MOST_ROWS);
  store.touch();
}

/** Whether a dirty row of the table may hold one of the values in these columns. */
export async function mayMeetDirtyRow(
  { roster, dirt, log }: StreamContext,
  link: Link,
  columns: readonly Column[],
  values: readonly Cell[][],
): Promise<boolean> {
  const links = new Map((roster.get(link.definition.ref) as Entry).dirtyLinks);
  const held: Cell[][] = [];
  for (const key of dirt.keysOf(link.name)) {
    const texts = columns.map(({ name }) => links.get(keyText(key))?.[name]);
    if (texts.includes(undefined)) return true;
    if (!texts.includes(null)) held.push(texts.map((text) => Buffer.from(text as string)));
  }
  if (held.length === 0) return false;
  const batch = batchOf(columns, values);
  const shown = values.map((_, row) => displayRow(batch, row).map(({ value }) => Buffer.from(value ?? "")));
  const keys = new Set(await collatedKeys(log, columns, held));
  return (await collatedKeys(log, columns, shown)).some((key) => keys.has(key));
}
