import { unsure } from "../unsure.ts";
import type { Token } from "./lexer.ts";

export interface WrittenName {
  schema?: string;
  name: string;
}

/** A keyword in capitals, or a symbol. Empty for anything else, so a quoted name is never taken for either. */
export function keywordOf(token: Token | undefined): string {
  if (token?.kind === "symbol") return token.text;
  return token?.kind === "word" && /^\w+$/.test(token.text) ? token.text.toUpperCase() : "";
}

/** Walks over tokens. A phrase is keywords and symbols with spaces between. What is not as expected throws `Unsure`. */
export class Cursor {
  private readonly tokens: readonly Token[];
  private at = 0;

  constructor(tokens: readonly Token[]) {
    this.tokens = tokens;
  }

  get done(): boolean {
    return this.at >= this.tokens.length;
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.at + ahead];
  }

  next(): Token {
    return this.tokens[this.at++] ?? unsure();
  }

  /** A cursor of its own over what is left. */
  fork(): Cursor {
    return new Cursor(this.tokens.slice(this.at));
  }

  rest(): Token[] {
    const rest = this.tokens.slice(this.at);
    this.at = this.tokens.length;
    return rest;
  }

  /** The first of the phrases that comes next. */
  sees(...phrases: string[]): string | undefined {
    return phrases.find((phrase) => phrase.split(" ").every((word, ahead) => keywordOf(this.peek(ahead)) === word));
  }

  take(...phrases: string[]): string | undefined {
    const phrase = this.sees(...phrases);
    if (phrase) this.at += phrase.split(" ").length;
    return phrase;
  }

  expect(...phrases: string[]): string {
    return this.take(...phrases) ?? unsure();
  }

  expectEnd(): void {
    if (!this.done) unsure();
  }

  /** A string will do: it names a character set, and a table if `SET STATEMENT` hid the mode that it was read in. */
  name(): string {
    const { kind, text } = this.next();
    return kind === "word" || kind === "name" || kind === "string" ? text : unsure();
  }

  tableName(): WrittenName {
    this.take(".");
    const first = this.name();
    return this.take(".") ? { schema: first, name: this.name() } : { name: first };
  }

  integer(): number {
    const { kind, text } = this.next();
    return kind === "number" && /^\d+$/.test(text) ? Number(text) : unsure();
  }

  /** What the next pair of parentheses holds. */
  group(): Cursor {
    this.expect("(");
    const start = this.at;
    for (let depth = 1; depth > 0; ) {
      const symbol = keywordOf(this.next());
      if (symbol === "(") depth++;
      if (symbol === ")") depth--;
    }
    return new Cursor(this.tokens.slice(start, this.at - 1));
  }

  /** Passes one token, or one pair of parentheses. */
  skip(): void {
    if (this.sees("(")) this.group();
    else this.next();
  }

  /** What is left, cut at the commas outside parentheses. */
  items(): Cursor[] {
    const items: Cursor[] = [];
    while (!this.done) {
      const start = this.at;
      while (!this.done && !this.sees(",")) this.skip();
      items.push(new Cursor(this.tokens.slice(start, this.at)));
      this.take(",");
    }
    return items;
  }

  /** Moves past the first of the phrases to come outside parentheses, or else to the end. */
  seek(...phrases: string[]): string | undefined {
    for (; !this.done; this.skip()) {
      const phrase = this.take(...phrases);
      if (phrase) return phrase;
    }
    return undefined;
  }
}
