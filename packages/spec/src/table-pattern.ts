/** What each `*` of the pattern matched, or undefined. Each takes the least that it can, in linear time. */
export function matchPattern(pattern: string, name: string): string[] | undefined {
  const [head = "", ...rest] = pattern.split("*");
  const tail = rest.pop();
  if (tail === undefined || !name.startsWith(head) || !name.slice(head.length).endsWith(tail)) return undefined;
  let middle = name.slice(head.length, name.length - tail.length);
  const matched: string[] = [];
  for (const piece of rest) {
    const at = middle.indexOf(piece);
    if (at < 0) return undefined;
    matched.push(middle.slice(0, at));
    middle = middle.slice(at + piece.length);
  }
  return [...matched, middle];
}
