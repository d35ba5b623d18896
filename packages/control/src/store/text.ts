/** For text that is only searched by: PostgreSQL can neither hold nor compare NUL or half a surrogate pair. */
export function searchable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, "\uFFFD");
}

export function parseOrNull<Value>(json: string | null): Value | null {
  return json === null ? null : JSON.parse(json);
}
