/** For text that is only searched by: PostgreSQL can neither hold nor compare NUL or half a surrogate pair. */
export function searchable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, "\uFFFD");
}

/** For a `search` column, and for what is looked for in one. Folding here keeps the database's locale out of it. */
export function searchText(parts: readonly (string | null | undefined)[]): string {
  // Lowering a whole word would give its last sigma another form than the same letter has in a part of the word.
  return searchable(parts.join("\n")).toLowerCase().replaceAll("ς", "σ");
}

/** Prisma hands `contains` to LIKE as it is. */
export function escapeLike(text: string): string {
  return text.replace(/[\\%_]/g, "\\$&");
}

export function parseOrNull<Value>(json: string | null): Value | null {
  return json === null ? null : JSON.parse(json);
}
