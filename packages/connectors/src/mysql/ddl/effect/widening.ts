/** Whether every value that a column can hold has the same canonical bytes in its new type. */
import type { Column, LogicalType, TypeOf } from "@driftless/engine";
import type { Scope } from "../scope.ts";
import { hasMode, isStrict } from "../settings.ts";
import { collationNamed, hasLookAlikes } from "./collations.ts";
import { lobBytes } from "./column-type.ts";

/** Each character of these has a place in utf8mb4, and takes at most this many times its bytes there. */
const GROWTH_IN_UTF8MB4: Record<string, number> = { utf8: 1, utf8mb3: 1, latin1: 3 };

function growth({ native: from }: Column, { native: to }: Column): number | undefined {
  if (from?.charset === to?.charset) return 1;
  return to?.charset === "utf8mb4" ? GROWTH_IN_UTF8MB4[from?.charset ?? ""] : undefined;
}

function keepsString(from: Column, to: Column, scope: Scope): boolean {
  const [old, next] = [from.type, to.type] as [TypeOf<"text" | "binary">, TypeOf<"text" | "binary">];
  const factor = growth(from, to);
  if (factor === undefined || [from, to].some(({ declared }) => declared.startsWith("vector"))) return false;
  // BINARY pads with zeros, which are part of the value. CHAR loses spaces, and in one mode gains them.
  if (next.padded && (!old.padded || old.kind === "binary")) return false;
  if (old.padded && old.kind === "text" && hasMode(scope.settings, "PAD_CHAR_TO_FULL_LENGTH")) return false;
  const [oldBytes, nextBytes] = [lobBytes(from.declared), lobBytes(to.declared)];
  if (nextBytes === undefined) return (oldBytes ?? old.length ?? 0) <= (next.length ?? 0);
  const width = from.native?.collation ? collationNamed(scope, from.native.collation).width : 1;
  // No value is longer than a packet, which is a quarter of the largest LOB.
  return to.declared.startsWith("long") || (oldBytes ?? (old.length ?? 0) * width) * factor <= nextBytes;
}

function keepsLabels(from: Column, to: Column, scope: Scope): boolean {
  const [old, next] = [from.type, to.type] as [TypeOf<"enum" | "set">, TypeOf<"enum" | "set">];
  const sameBytes = growth(from, to) === 1 || old.labels.every((label) => /^[ -~]*$/.test(label));
  if (!sameBytes || growth(from, to) === undefined || hasLookAlikes(next.labels, scope)) return false;
  const positions = new Map(next.labels.map((label, at) => [label, at]));
  const places = old.labels.map((label) => positions.get(label) ?? -1);
  if (places.includes(-1)) return false;
  if (old.kind === "enum") return true;
  // A set prints its members in the order of the labels, and an empty one cannot be told from none.
  return !positions.has("") && places.every((place, at) => place > (places[at - 1] ?? -1));
}

function keepsNumber(old: TypeOf<"integer" | "decimal">, next: LogicalType): boolean {
  if ((next.kind !== "integer" && next.kind !== "decimal") || (next.unsigned && !old.unsigned)) return false;
  if (next.kind === "integer")
    return old.kind === "integer" && old.bits + Number(old.unsigned && !next.unsigned) <= next.bits;
  const [digits, scale] =
    old.kind === "integer"
      ? [String(2n ** BigInt(old.unsigned ? old.bits : old.bits - 1)).length, 0]
      : [(old.precision ?? 0) - (old.scale ?? 0), old.scale ?? 0];
  return scale <= (next.scale ?? 0) && digits <= (next.precision ?? 0) - (next.scale ?? 0);
}

function hasSameType(from: Column, to: Column): boolean {
  return from.declared === to.declared && from.native?.collation === to.native?.collation;
}

export function keepsValues(from: Column, to: Column, scope: Scope): boolean {
  const [old, next] = [from.type, to.type];
  if ((from.nullable && !to.nullable) || from.native?.srid !== to.native?.srid) return false;
  if (hasSameType(from, to)) return true;
  // MariaDB notes in a comment that a column is compressed or in an old format.
  if (from.declared.endsWith("*/")) return false;
  if (old.kind === "integer" || old.kind === "decimal") return keepsNumber(old, next);
  if (old.kind !== next.kind) return false;
  switch (old.kind) {
    case "float": {
      const { bits, scale } = next as TypeOf<"float">;
      const signed = !to.declared.includes("unsigned") || from.declared.includes("unsigned");
      return scale === undefined && old.bits <= bits && signed;
    }
    case "text":
    case "binary":
      return keepsString(from, to, scope);
    case "enum":
    case "set":
      return keepsLabels(from, to, scope);
    case "datetime":
    case "instant":
    case "duration":
      // A date that the mode does not allow, such as one with a zero day, is copied as zero unless the mode is strict.
      return old.precision <= (next as typeof old).precision && (old.kind === "duration" || isStrict(scope.settings));
    default:
      return false;
  }
}

/** Whether an expression over the column gives what it gave. A wider number prints, rounds and overflows otherwise. */
export function computesAlike(from: Column, to: Column): boolean {
  const lengthened = [from, to].every(({ declared }) => declared.startsWith("varchar"));
  return hasSameType(from, to) || (lengthened && from.native?.collation === to.native?.collation);
}

/** Whether the same values count as equal, as they must in the key that identifies a row. */
export function comparesAlike(from: Column, to: Column): boolean {
  const rules = ({ native }: Column): string | undefined => native?.collation?.replace(/^utf8(mb[34])?_/, "utf8_");
  return rules(from) === rules(to);
}
