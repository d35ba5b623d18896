export interface Piece {
  /** Where it starts in the value. */
  at: number;
  text: string;
  /** The text stands for a character that cannot be seen. */
  escape: boolean;
}

const NAMED: Record<string, string> = { "\0": "\\0", "\t": "\\t", "\n": "\\n", "\r": "\\r", " ": "␣" };

/** Controls, format characters, and any separator but the plain space. A joiner within an emoji is seen. */
const UNSEEN = /(?! |\u200d\p{Extended_Pictographic})[\p{Cc}\p{Cf}\p{Z}]| /gu;

function nameOf(character: string): string {
  return NAMED[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Cuts a value into plain text and the characters that would not show, spaces at either end among them. */
export function valuePieces(value: string): Piece[] {
  const start = value.length - value.trimStart().length;
  const end = value.trimEnd().length;
  const pieces: Piece[] = [];
  let at = 0;
  for (const { 0: character, index } of value.matchAll(UNSEEN)) {
    if (character === " " && index >= start && index < end) continue;
    if (index > at) pieces.push({ at, text: value.slice(at, index), escape: false });
    pieces.push({ at: index, text: nameOf(character), escape: true });
    at = index + character.length;
  }
  if (at < value.length) pieces.push({ at, text: value.slice(at), escape: false });
  return pieces;
}

export type Span = readonly [from: number, to: number];

/** The stretch of `value` that is left once the start and the end that it shares with `other` are taken off. */
export function differingSpan(value: string, other: string): Span {
  const [ours, theirs] = [Array.from(value), Array.from(other)];
  const most = Math.min(ours.length, theirs.length);
  let start = 0;
  while (start < most && ours[start] === theirs[start]) start++;
  let end = 0;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  return [ours.slice(0, start).join("").length, ours.slice(0, ours.length - end).join("").length];
}
