import Big from "big.js";
import { type JSONPath, visit } from "jsonc-parser";
import { literal } from "./session.ts";

/** No number of a document that lacks this can be changed by MySQL's parser. */
const MAY_HOLD_INEXACT = /\d[.eE]\d|\d[eE][+-]|\d{19}/;

/** Its message is the number. */
export class InexactNumber extends Error {}

/** Nothing if the parser keeps the number as it is written, else a SQL literal that does. */
function exactLiteral(token: string): string | undefined {
  const [, whole = "", fraction = "", exponent] = /^-?(\d+)(?:\.(\d+))?([eE].*)?$/.exec(token) ?? [];
  if (!exponent) {
    if (!fraction && BigInt(token) >= -(2n ** 63n) && BigInt(token) < 2n ** 64n) return undefined;
    if (fraction && whole.length + fraction.length <= 15 && (fraction === "0" || !fraction.endsWith("0")))
      return undefined;
    if (String(Number(token)) === token && fraction) return `${token}e0`;
    if (fraction.length <= 30 && whole.length + fraction.length <= 65) return token;
  }
  if (Number.isFinite(Number(token)) && new Big(token).eq(Number(token))) return Number(token).toExponential();
  throw new InexactNumber(token.slice(0, 80));
}

function pathSql(path: JSONPath): string {
  return literal(
    `$${path.map((step) => (typeof step === "number" ? `[${step}]` : `.${JSON.stringify(step)}`)).join("")}`,
  );
}

/**
 * MySQL parses a document's fractions and huge integers as doubles, and long ones inexactly. This gives
 * the arguments of a JSON_SET that puts each such number back as written, or nothing if there is none.
 */
export function exactNumberArguments(json: string): string | undefined {
  if (!MAY_HOLD_INEXACT.test(json)) return undefined;
  const pairs: string[] = [];
  visit(json, {
    onLiteralValue(value, offset, length, _line, _character, path) {
      const token = json.slice(offset, offset + length);
      const exact =
        typeof value === "number" && /^-?\d+(\.\d+)?([eE][+-]?\d+)?$/.test(token) ? exactLiteral(token) : undefined;
      if (exact) pairs.push(`${pathSql(path())}, ${exact}`);
    },
  });
  return pairs.length ? pairs.join(", ") : undefined;
}
