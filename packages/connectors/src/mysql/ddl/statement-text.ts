/** A statement as people are shown it. It is rebuilt from its tokens, so it has no comments. */
import { keywordOf } from "./syntax/cursor.ts";
import type { Token } from "./syntax/lexer.ts";

const LONGEST_TEXT = 2000;
/** Tables of the FEDERATED, CONNECT and Spider engines hold a login in an option or in their comment. */
const SECRET_OPTION = /^(CONNECTION|OPTION_LIST|\w*PASSWORD)$/;
const SECRET_TEXT = /password\s*["'=]|pwd\s*=|:\/\/.*@/is;

function rebuilt(sql: string, tokens: readonly Token[], hides: (token: Token, at: number) => boolean): string {
  let text = "";
  for (const [at, token] of tokens.entries()) {
    if (text.length > LONGEST_TEXT) break;
    if (at > 0 && tokens[at - 1]?.end !== token.start) text += " ";
    text += hides(token, at) ? "?" : sql.slice(token.start, token.end);
  }
  const shown = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).replace(/[\ud800-\udbff]$/, "")}…` : text;
  // PostgreSQL, where it is kept, stores no NUL.
  return shown.replaceAll("\0", "\\0");
}

export function schemaText(sql: string, tokens: readonly Token[]): string {
  return rebuilt(sql, tokens, ({ kind, text }, at) => {
    if (kind !== "string") return false;
    const option = keywordOf(tokens[keywordOf(tokens[at - 1]) === "=" ? at - 2 : at - 1]);
    return SECRET_OPTION.test(option) || SECRET_TEXT.test(text.slice(0, LONGEST_TEXT));
  });
}

/** Any value may be a password, so none is shown. */
export function textWithoutValues(sql: string, tokens: readonly Token[]): string {
  return rebuilt(sql, tokens, ({ kind }) => kind !== "word" && kind !== "name" && kind !== "symbol");
}

/** Only the kind of statement, such as CREATE USER. */
export function openingWords(tokens: readonly Token[]): string {
  return tokens.slice(0, 2).map(keywordOf).join(" ").trim().slice(0, LONGEST_TEXT);
}
