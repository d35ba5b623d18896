import { grouped, type Pattern, type Words, words } from "@driftless/spec";
import Big from "big.js";
import type { Pairing } from "../pairing.ts";
import type { Clues } from "./clues.ts";
import { shownText } from "./show.ts";

const MOST_COLUMNS = 10;
/** A way of differing is worth a word if this share of a column's differences have it. */
const TELLING_SHARE = 0.5;

const SPELLINGS: Record<string, Words> = {
  empty: words("one side has NULL and the other an empty text", "一端是 NULL，另一端是空字符串"),
  null: words("the target has NULL", "目标端是 NULL"),
  space: words("only white space at the start or the end differs", "仅首尾空白不同"),
  case: words("only the letter case differs", "仅大小写不同"),
  cut: words("the target's text is cut short", "目标端的文本被截断"),
  garbled: words(
    "the target has ? or \uFFFD, which points at a character set",
    "目标端出现 ? 或 \uFFFD，可能是字符集问题",
  ),
};

const UNITS: [seconds: number, en: string, zh: string][] = [
  [86_400, "day", "天"],
  [3600, "hour", "小时"],
  [60, "minute", "分钟"],
];

function offsetText(way: string): Words {
  const [amount = "", unit] = way.split(" ");
  const [size, ahead] = [new Big(amount).abs(), !amount.startsWith("-")];
  if (unit === "n")
    return words(
      `the target's value is ${size.toFixed()} ${ahead ? "greater" : "less"}`,
      `目标端的值${ahead ? "大" : "小"} ${size.toFixed()}`,
    );
  const [seconds, en, zh] = UNITS.find(([length]) => size.mod(length).eq(0)) ?? [1, "second", "秒"];
  const count = size.div(seconds).toFixed();
  const zone =
    size.mod(900).eq(0) && size.lt(86_400) ? words(", which points at a time zone", "，可能是时区问题") : words("", "");
  return words(
    `the target's time is ${count} ${en}${count === "1" ? "" : "s"} ${ahead ? "later" : "earlier"}${zone.en}`,
    `目标端的时间${ahead ? "晚" : "早"} ${count} ${zh}${zone.zh}`,
  );
}

function columnPatterns(column: string, { rows, ways }: Clues["columns"][string], changed: number): Pattern[] {
  const [count, all] = [grouped(rows), grouped(changed)];
  const message =
    changed === 1
      ? words(`The changed row differs in "${column}".`, `不一致的那一行在“${column}”上不同。`)
      : words(
          `"${column}" differs in ${count} of ${all} changed rows.`,
          `${all} 行不一致的数据中，有 ${count} 行的“${column}”不同。`,
        );
  const [way = "", most = 0] = Object.entries(ways).sort((left, right) => right[1] - left[1])[0] ?? [];
  const spelling = SPELLINGS[way];
  // Any two numbers are some distance apart.
  if (most < TELLING_SHARE * rows || (!spelling && most < 2)) return [{ kind: "column", column, message }];
  const how = spelling ?? offsetText(way);
  const share = most === rows ? words("each", "每一处") : words(grouped(most), `${grouped(most)} 处`);
  const told =
    rows === 1
      ? words(`In "${column}", ${how.en}.`, `“${column}”中，${how.zh}。`)
      : words(
          `In ${share.en} of the differences in "${column}", ${how.en}.`,
          `“${column}”的${share.zh}差异中，${how.zh}。`,
        );
  return [
    { kind: "column", column, message },
    { kind: spelling ? "spelling" : "offset", column, message: told },
  ];
}

/** One difference has nothing in common with another, so ranges need two. */
export function patternsOf(pairing: Pairing, clues: Clues, counts: { changed: number; differing: number }): Pattern[] {
  const nameAt = (place: string | number): string => pairing.names[Number(place)] as string;
  const columns = Object.entries(clues.columns).sort((left, right) => right[1].rows - left[1].rows);
  const patterns = columns
    .slice(0, MOST_COLUMNS)
    .flatMap(([place, it]) => columnPatterns(nameAt(place), it, counts.changed));
  if (counts.differing < 2) return patterns;
  const [lead = 0] = pairing.key;
  const ranges = clues.keys.map((range) =>
    [...new Set(range)].map((end) => shownText(pairing, lead, end).slice(0, 100)),
  );
  if (ranges.length > 0) {
    const list = (to: string, and: string): string => ranges.map((ends) => ends.join(to)).join(and);
    const column = nameAt(lead);
    const message = words(
      `The differences lie at "${column}" ${list(" to ", ", ")}.`,
      `差异位于“${column}” ${list(" 至 ", "、")}。`,
    );
    patterns.push({ kind: "keys", column, message });
  }
  for (const [place, [first, last]] of Object.entries(clues.spans)) {
    const column = nameAt(place);
    const message =
      first === last
        ? words(`In the differing rows, "${column}" is ${first}.`, `差异行的“${column}”均为 ${first}。`)
        : words(
            `In the differing rows, "${column}" runs from ${first} to ${last}.`,
            `差异行的“${column}”介于 ${first} 与 ${last} 之间。`,
          );
    patterns.push({ kind: "time-span", column, message });
  }
  return patterns;
}
