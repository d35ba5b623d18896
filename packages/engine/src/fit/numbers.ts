import { words } from "@driftless/spec";
import Big from "big.js";
import type { LogicalType, TypeOf } from "../rows/schema.ts";
import { ALWAYS_FITS, type Misfit, misfit, onText, type Rule } from "./rule.ts";

/** No leading zero or space: text such as a postcode would not read back as it was. */
export const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,4})?$/i;
const NON_FINITE = /^(NaN|-?Infinity)$/;
const MYSQL_DIGITS = 65;
const NOT_A_NUMBER = misfit(
  "not-convertible",
  "The value is not a number that the column can hold",
  "值不是该列能容纳的数字",
);

interface ExactRange {
  min: Big;
  max: Big;
  scale: number;
}

/** Undefined for a type with no limits, or one that is not exact. */
function rangeOf(type: LogicalType): ExactRange | undefined {
  if (type.kind === "boolean" || (type.kind === "bit" && type.length === 1))
    return { min: new Big(0), max: new Big(1), scale: 0 };
  if (type.kind === "year") return { min: new Big(0), max: new Big(2155), scale: 0 };
  if (type.kind === "integer") {
    const span = new Big(2).pow(type.unsigned ? type.bits : type.bits - 1);
    return { min: type.unsigned ? new Big(0) : span.neg(), max: span.minus(1), scale: 0 };
  }
  if (type.kind !== "decimal" || type.precision === undefined) return undefined;
  const scale = type.scale ?? 0;
  const max = new Big(`${"9".repeat(type.precision)}e${-scale}`);
  return { min: type.unsigned ? new Big(0) : max.neg(), max, scale };
}

function isNumeric(type: LogicalType): boolean {
  return rangeOf(type) !== undefined || type.kind === "decimal" || type.kind === "float";
}

function mayBeNumeric(type: LogicalType): boolean {
  return isNumeric(type) || type.kind === "text" || type.kind === "enum";
}

function hasNonFinite(type: LogicalType): boolean {
  return "nonFinite" in type && type.nonFinite === true;
}

function parse(
  text: string,
  target: LogicalType,
  check: (value: Big) => Misfit | string | undefined,
): Misfit | string | undefined {
  if (NUMBER.test(text)) return check(new Big(text));
  return hasNonFinite(target) && NON_FINITE.test(text) ? undefined : NOT_A_NUMBER;
}

export function intoExactNumber(source: LogicalType, target: LogicalType): Rule | undefined {
  if (!mayBeNumeric(source)) return undefined;
  const [from, to] = [rangeOf(source), rangeOf(target)];
  if (!to) {
    if (isNumeric(source)) return ALWAYS_FITS;
    return {
      check: onText((text) => parse(text, target, () => undefined)),
      caution: words("Only numbers fit.", "只能容纳数字。"),
    };
  }
  const decimal = target.kind === "decimal";
  const within = from?.min.gte(to.min) && from.max.lte(to.max) && from.scale <= to.scale;
  const yearGap = target.kind === "year" && source.kind !== "year";
  if (within && !yearGap && (hasNonFinite(target) || !hasNonFinite(source))) return ALWAYS_FITS;

  const [min, max] = [to.min.toFixed(), to.max.toFixed()];
  const outside = misfit(
    "out-of-range",
    `The value is outside the column's range, ${min} to ${max}`,
    `值超出该列的范围（${min} 到 ${max}）`,
  );
  const rounded = misfit(
    "out-of-range",
    `The value has more than ${to.scale} decimal places, and would be rounded`,
    `值的小数超过 ${to.scale} 位，会被舍入`,
  );
  const check = onText((text) =>
    parse(text, target, (value) => {
      if (value.lt(to.min) || value.gt(to.max) || (yearGap && value.gt(0) && value.lt(1901))) return outside;
      if (!value.eq(0) && value.c.length - value.e - 1 > to.scale) return rounded;
      // Integer and bit columns parse no exponent or fraction, and MySQL's decimals only so many digits.
      return decimal && text.length <= MYSQL_DIGITS ? undefined : value.toFixed();
    }),
  );
  if (within && !yearGap) return { check, caution: words("NaN and infinity do not fit.", "无法容纳 NaN 和无穷大。") };
  const caution = decimal
    ? words(
        `Only numbers of up to ${to.max.e + 1} digits before the point and ${to.scale} after it fit.`,
        `只能容纳整数部分不超过 ${to.max.e + 1} 位、小数不超过 ${to.scale} 位的数。`,
      )
    : words(`Only whole numbers from ${min} to ${max} fit.`, `只能容纳 ${min} 到 ${max} 之间的整数。`);
  return { check, caution };
}

/** How MySQL rounds for DOUBLE(M,D). The result prints to D places, but need not be the double nearest to them. */
function withPlaces(value: number, scale: number): number {
  const [whole, unit] = [Math.floor(value), Number(`1e${scale}`)];
  return whole + Math.round((value - whole) * unit) / unit;
}

export function intoFloat(source: LogicalType, target: TypeOf<"float">): Rule | undefined {
  if (!mayBeNumeric(source)) return undefined;
  const { scale } = target;
  if (source.kind === "float" && source.bits <= target.bits && (scale === undefined || scale === source.scale)) {
    if (target.nonFinite || !source.nonFinite) return ALWAYS_FITS;
  }
  const store = target.bits === 32 ? Math.fround : Number;
  const rounded = misfit(
    "out-of-range",
    "The column's floating-point type would round the value",
    "该列的浮点类型会舍入此值",
  );
  const check = onText((text) =>
    parse(text, target, (value) => {
      if (scale !== undefined && store(withPlaces(Number(text), scale)) === Number(text)) return undefined;
      const stored = store(scale === undefined ? Number(text) : Number(Number(text).toFixed(scale)));
      if (!Number.isFinite(stored)) return rounded;
      if (source.kind === "float") return stored === Number(text) ? undefined : rounded;
      // A decimal survives if the float, printed to as many digits, reads the same. Zeros before the point count.
      const digits = Math.max(value.c.length, /e/i.test(text) ? 1 : value.e + 1);
      return value.eq(stored.toPrecision(Math.min(digits, 100))) ? undefined : rounded;
    }),
  );
  return { check, caution: words("Only finite numbers that need no rounding fit.", "只能容纳无需舍入的有限数值。") };
}
