import type { Scope } from "../scope.ts";
import type { Collation } from "../server-lookup.ts";
import { isStrict } from "../settings.ts";
import type { Literal } from "../syntax/columns.ts";
import { unsure } from "../unsure.ts";

function spellings(written: string): string[] {
  const name = written.toLowerCase();
  return [name, name.replace(/^utf8(?=_|$)/, "utf8mb3"), name.replace(/^utf8mb3/, "utf8")];
}

export function collationNamed({ server }: Scope, name: string | undefined): Collation {
  return spellings(name ?? "").flatMap((it) => server.collation(it) ?? [])[0] ?? unsure();
}

function defaultOf({ server, settings }: Scope, charset: string): Collation {
  const names = spellings(charset);
  const own = server.collations.filter((it) => names.includes(it.charset));
  const preferred = own.flatMap(({ id }) => settings.preferredCollations.get(id) ?? [])[0];
  if (preferred !== undefined) return server.collation(preferred) ?? unsure();
  return own.find(({ isDefault }) => isDefault) ?? unsure();
}

/** `inherited` is the name of the collation that holds where nothing is written. */
export function collationFor(
  scope: Scope,
  { charset, collation, binaryCollation }: { charset?: string; collation?: string; binaryCollation?: boolean },
  inherited: string,
): Collation {
  const base = (): Collation => (charset === undefined ? collationNamed(scope, inherited) : defaultOf(scope, charset));
  if (binaryCollation) return collation === undefined ? collationNamed(scope, `${base().charset}_bin`) : unsure();
  if (collation === undefined) return base();
  return collationNamed(scope, /^uca1400_/i.test(collation) ? `${base().charset}_${collation}` : collation);
}

/**
 * A string's text, if it reaches a column of this character set unchanged. On its way it is converted from the client's
 * character set to the connection's, or else its bytes are taken as the introducer says.
 */
export async function storedText(scope: Scope, { text, introducer }: Literal, charset: string): Promise<string> {
  const { server, settings } = scope;
  const [client = "", connection = ""] = [settings.client, settings.connection].map(
    (id) => server.collation(id)?.charset,
  );
  const through = introducer ?? connection;
  const ascii = /^[\0-\x7f]*$/.test(text);
  const keepsAscii = /^(utf8|latin1|ascii)/.test(through) || (through === "binary" && charset === "binary");
  const sameBytes = (through === client && client !== "binary") || (ascii && keepsAscii);
  const converted = introducer === undefined && connection === "utf8mb4" && client !== "binary";
  const inUtf8 = client.startsWith("utf8") && (through.startsWith("utf8") || through === "binary");
  const fitsClient = !/[\u{10000}-\u{10ffff}]/u.test(text) || ![client, through].some((it) => /^utf8(mb3)?$/.test(it));
  if (text.includes("\ufffd") || client === "swe7" || !fitsClient) unsure();
  if (charset === "binary") return (ascii ? sameBytes : inUtf8) ? text : unsure();
  const arrives = sameBytes || converted || (inUtf8 && through !== "binary");
  return arrives && (await server.holds(text, charset)) ? text : unsure();
}

/** Whether a collation may take two labels for the same. Strict mode refuses such a list. */
export function hasLookAlikes(labels: readonly string[], { settings }: Scope): boolean {
  if (isStrict(settings)) return false;
  const plain = labels.every((label) => /^[ -~]*$/.test(label));
  return !plain || new Set(labels.map((label) => label.toLowerCase())).size < labels.length;
}
