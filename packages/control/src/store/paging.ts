import { DriftlessError, type Page, type PageQuery, words } from "@driftless/spec";

function invalidCursor(): DriftlessError {
  return new DriftlessError({
    code: "request-invalid",
    side: "job",
    field: "cursor",
    message: words("The cursor is not one that this list gave.", "该游标不是此列表返回的。"),
    hint: words("Pass the previous page's nextCursor unchanged.", "请原样传入上一页的 nextCursor。"),
  });
}

export function numberAfter({ cursor }: Pick<PageQuery, "cursor">, maxDigits = 18): bigint | undefined {
  if (!cursor) return undefined;
  if (!/^\d+$/.test(cursor) || cursor.length > maxDigits) throw invalidCursor();
  return BigInt(cursor);
}

/** What is not a number gives one that no row has. */
export function rowId(id: string): bigint {
  return /^[1-9]\d{0,17}$/.test(id) ? BigInt(id) : -1n;
}

export function nameCursor(name: string): string {
  return Buffer.from(name).toString("base64url");
}

export function nameAfter({ cursor }: PageQuery): string | undefined {
  if (!cursor) return undefined;
  const name = Buffer.from(cursor, "base64url").toString();
  if (nameCursor(name) !== cursor || name.includes("\0")) throw invalidCursor();
  return name;
}

/** `rows` must have been asked for with one more than the limit: that one tells whether a next page exists. */
export function toPage<Row, Item>(
  rows: readonly Row[],
  { limit }: PageQuery,
  cursorOf: (row: Row) => string,
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), nextCursor: last === undefined ? null : cursorOf(last) };
}
