import type { TableDefinition } from "@driftless/engine";
import { words } from "@driftless/spec";
import type { Unsuited } from "./contract.ts";
import { bitAt } from "./cursor.ts";
import { unsuited } from "./plan.ts";

const MAY_HAVE_CHANGED = words(
  "may have changed in an update that MariaDB logged without it, as binlog_row_image was not FULL",
  "可能已被某次更新修改，但 binlog_row_image 不是 FULL，MariaDB 没有记录该列",
);

/**
 * MySQL leaves out of an after image only what did not change. MariaDB also leaves out virtual columns that did,
 * and it logs a REPLACE as an update without the columns that went back to their defaults.
 */
export function doubtfulOmission(definition: TableDefinition, presentAfter: Buffer): Unsuited | undefined {
  const { columns, indexes, key, defaults } = definition;
  const omitted = columns.filter((_, at) => !bitAt(presentAfter, 0, at));
  // A REPLACE logs each column of the key, unless it relies on that column's constant default.
  const isPlainUpdate =
    !indexes.some(({ unique }) => unique) ||
    omitted.some(({ name, hasDefault }) => key.includes(name) && !(hasDefault && Object.hasOwn(defaults, name)));
  const doubtful = omitted.find(({ generated }) => generated || !isPlainUpdate);
  return doubtful && unsuited(doubtful.name, MAY_HAVE_CHANGED);
}
