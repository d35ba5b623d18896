import { isUtf8 } from "node:buffer";
import { words } from "@driftless/spec";
import { visit } from "jsonc-parser";
import { holdsBytes, type LogicalType, type TypeOf } from "../rows/schema.ts";
import { ALWAYS_FITS, misfit, onText, type Rule, type ValueCheck } from "./rule.ts";

const SPACE = 0x20;

/** The most characters that a value of the type can have, where that is known. */
export function textLength(type: LogicalType): number | undefined {
  if (type.kind === "text") return type.length ?? type.maxBytes;
  if (type.kind === "bit") return type.length;
  if (type.kind === "enum") return Math.max(1, ...type.labels.map((label) => [...label].length));
  return type.kind === "uuid" ? 36 : undefined;
}

function countCharacters(data: Buffer, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) if (((data[at] as number) & 0xc0) !== 0x80) count++;
  return count;
}

export function intoText(source: LogicalType, target: TypeOf<"text">): Rule | undefined {
  if (source.kind === "geometry") return undefined;
  const { length = Infinity, maxBytes = Infinity } = target;
  const longest = textLength(source) ?? Infinity;
  const widest = Math.min(4 * longest, (source.kind === "text" && source.maxBytes) || Infinity);
  const trims = target.padded && !(source.kind === "text" && source.padded);
  const raw = source.kind === "binary";
  if (longest <= length && widest <= maxBytes && !trims && !raw) return ALWAYS_FITS;
  const check: ValueCheck = (data, start, end) => {
    if (raw && !isUtf8(data.subarray(start, end)))
      return misfit("not-convertible", "The bytes are not UTF-8 text", "这些字节不是 UTF-8 文本");
    if (end - start > maxBytes)
      return misfit(
        "too-long",
        `The value has ${end - start} bytes; the column holds ${maxBytes}`,
        `值有 ${end - start} 字节，该列最多容纳 ${maxBytes} 字节`,
      );
    const characters = end - start > length ? countCharacters(data, start, end) : 0;
    if (characters > length)
      return misfit(
        "too-long",
        `The value has ${characters} characters; the column holds ${length}`,
        `值有 ${characters} 个字符，该列最多容纳 ${length} 个`,
      );
    if (trims && end > start && data[end - 1] === SPACE) {
      return misfit(
        "not-convertible",
        "The value ends in a space, which a fixed-width column would lose",
        "值以空格结尾，定长列会丢失该空格",
      );
    }
    return undefined;
  };
  if (longest > length)
    return { check, caution: words(`Only up to ${length} characters fit.`, `最多容纳 ${length} 个字符。`) };
  if (widest > maxBytes)
    return { check, caution: words(`Only up to ${maxBytes} bytes fit.`, `最多容纳 ${maxBytes} 字节。`) };
  if (raw) return { check, caution: words("Only UTF-8 text fits.", "只能容纳 UTF-8 文本。") };
  return { check, caution: words("Text that ends in a space does not fit.", "无法容纳以空格结尾的文本。") };
}

export function intoBinary(source: LogicalType, { length, padded }: TypeOf<"binary">): Rule | undefined {
  if (!holdsBytes(source) && source.kind !== "text" && source.kind !== "json") return undefined;
  if (length === undefined) return ALWAYS_FITS;
  if (
    source.kind === "binary" &&
    (padded ? source.padded && source.length === length : (source.length ?? Infinity) <= length)
  ) {
    return ALWAYS_FITS;
  }
  const check: ValueCheck = (_, start, end) => {
    if (end - start > length)
      return misfit(
        "too-long",
        `The value has ${end - start} bytes; the column holds ${length}`,
        `值有 ${end - start} 字节，该列最多容纳 ${length} 字节`,
      );
    if (padded && end - start < length)
      return misfit("not-convertible", `The value would be padded to ${length} bytes`, `值会被填充到 ${length} 字节`);
    return undefined;
  };
  const exactly = words(`Only values of exactly ${length} bytes fit.`, `只能容纳正好 ${length} 字节的值。`);
  return { check, caution: padded ? exactly : words(`Only up to ${length} bytes fit.`, `最多容纳 ${length} 字节。`) };
}

/** MySQL pads bits with zeros. That keeps a fixed-width value's number, but a varying one's length is part of it. */
export function intoBits(source: TypeOf<"bit">, { length = Infinity, varying }: TypeOf<"bit">): Rule {
  const longest = source.length ?? Infinity;
  if (varying ? longest <= length : longest === length && !source.varying) return ALWAYS_FITS;
  const check: ValueCheck = (_, start, end) => {
    if (end - start > length)
      return misfit(
        "too-long",
        `The value has ${end - start} bits; the column holds ${length}`,
        `值有 ${end - start} 位，该列最多容纳 ${length} 位`,
      );
    if (source.varying && !varying && end - start < length)
      return misfit("not-convertible", `The value would be padded to ${length} bits`, `值会被填充到 ${length} 位`);
    return undefined;
  };
  return { check, caution: words(`The column holds ${length} bits.`, `该列容纳 ${length} 位。`) };
}

/** MySQL reads a number as a label's position, and matches labels in any letter case and order. */
export function intoLabels(source: LogicalType, target: TypeOf<"enum" | "set">): Rule | undefined {
  if (holdsBytes(source)) return undefined;
  if (source.kind === target.kind && source.labels.every((label, index) => target.labels[index] === label))
    return ALWAYS_FITS;
  const check = onText((text) => {
    const given = target.kind === "set" ? text.split(",") : [text];
    if (
      target.labels.filter((label) => given.includes(label)).join(",") === text &&
      (text !== "" || target.kind === "set")
    ) {
      return undefined;
    }
    return target.labels.includes(text)
      ? undefined
      : misfit("not-convertible", "The value is not among the column's labels", "值不在该列定义的枚举值之中");
  });
  return { check, caution: words("Only the column's own labels fit.", "只能容纳该列定义的枚举值。") };
}

function repeatsKey(json: string): boolean {
  const open: Set<string>[] = [];
  let repeats = false;
  visit(json, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty: (key) => {
      repeats ||= open.at(-1)?.has(key) === true;
      open.at(-1)?.add(key);
    },
  });
  return repeats;
}

export function intoJson(source: LogicalType, target: TypeOf<"json">): Rule | undefined {
  if (source.kind !== "json" && source.kind !== "text") return undefined;
  const caution = words("Only JSON with no repeated key fits.", "只能容纳没有重复键的 JSON。");
  if (source.kind === "json" && (target.keepsText || !source.keepsText)) return ALWAYS_FITS;
  if (target.keepsText) return { caution: words("Only JSON fits.", "只能容纳 JSON。") };
  const repeated = misfit(
    "not-convertible",
    "The JSON repeats a key, of which the column would keep one",
    "JSON 中有重复的键，该列只会保留其中一个",
  );
  const check = onText((text) => {
    try {
      return repeatsKey(text) ? repeated : undefined;
    } catch (error) {
      if (error instanceof RangeError)
        return misfit("not-convertible", "The JSON is nested too deeply", "JSON 嵌套过深");
      throw error;
    }
  });
  return { check, caution };
}
