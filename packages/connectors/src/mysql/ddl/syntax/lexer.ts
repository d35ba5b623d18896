export interface Token {
  /** A `word` is bare and a `name` is quoted. `hex` and `bits` hold only their digits. */
  kind: "word" | "name" | "string" | "number" | "hex" | "bits" | "symbol";
  /** Without quotes or escapes. */
  text: string;
  start: number;
  end: number;
}

export interface Dialect {
  mariadb: boolean;
  version: number;
  ansiQuotes: boolean;
  backslashEscapes: boolean;
  /** MariaDB's MSSQL mode quotes names in square brackets. */
  bracketQuotes?: boolean;
}

const ESCAPES: Record<string, string> = {
  0: "\0",
  b: "\b",
  n: "\n",
  r: "\r",
  t: "\t",
  Z: "\x1a",
  "%": "\\%",
  _: "\\_",
};

const BLANK = /[ \t-\r]+|(?:#|--(?![!-~\x80-\uffff]))[^\n]*/y;
const EXECUTABLE = /\/\*(M?)!(\d{5,6})?/y;
const WORD = /[\w$\x80-\uffff]+/y;
const LITERALS: [Token["kind"], RegExp][] = [
  ["hex", /[xX]'([\da-fA-F]*)'|0x([\da-fA-F]+)(?![\w$\x80-\uffff])/y],
  ["bits", /[bB]'([01]*)'|0b([01]+)(?![\w$\x80-\uffff])/y],
  // A name may begin with digits, but an exponent or a point ends a number whatever follows.
  ["number", /((?:\d+(?:\.\d*)?|\.\d+)[eE][+-]?\d+|\d+\.\d*|\.\d+|\d+(?![\w$\x80-\uffff]))/y],
];

function matchAt(pattern: RegExp, sql: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(sql);
}

function isExecuted([, mariadbOnly, digits]: RegExpExecArray, { mariadb, version }: Dialect): boolean {
  const since = Number(digits ?? 0);
  if (mariadbOnly) return mariadb && since <= version;
  // MariaDB passes over what is meant for MySQL 5.7 and later.
  return since <= version && !(mariadb && since >= 50_700 && since <= 99_999);
}

function quoted(sql: string, start: number, kind: "name" | "string", escapes: boolean): Token {
  const close = sql[start] === "[" ? "]" : sql[start];
  let [text, from] = ["", start + 1];
  for (let at = from; at < sql.length; at++) {
    const escaped = escapes && sql[at] === "\\";
    if (!escaped && sql[at] !== close) continue;
    text += sql.slice(from, at);
    const next = sql[at + 1] ?? "";
    if (!escaped && next !== close) return { kind, text, start, end: at + 1 };
    text += (escaped && ESCAPES[next]) || next;
    from = ++at + 1;
  }
  return { kind, text: text + sql.slice(from), start, end: sql.length };
}

function tokenAt(sql: string, start: number, previous: Token | undefined, dialect: Dialect): Token {
  const first = sql[start] as string;
  if (first === "`" || (first === '"' && dialect.ansiQuotes) || (first === "[" && dialect.bracketQuotes))
    return quoted(sql, start, "name", false);
  if (first === "'" || first === '"') return quoted(sql, start, "string", dialect.backslashEscapes);
  // In `shop.1e3` the point qualifies a name, and what follows it is one.
  const touching = previous?.end === start ? previous : undefined;
  const qualifies = first === "." && (touching?.kind === "word" || touching?.kind === "name");
  const qualified = touching?.kind === "symbol" && touching.text === ".";
  for (const [kind, pattern] of qualifies || qualified ? [] : LITERALS) {
    const match = matchAt(pattern, sql, start);
    if (match) return { kind, text: match[1] ?? match[2] ?? "", start, end: start + match[0].length };
  }
  const word = matchAt(WORD, sql, start)?.[0];
  if (word === undefined) return { kind: "symbol", text: first, start, end: start + 1 };
  return { kind: qualified ? "name" : "word", text: word, start, end: start + word.length };
}

/** Takes any text. Comments are left out, apart from the inside of those that the server executes. */
export function* tokensOf(sql: string, dialect: Dialect): Generator<Token, void> {
  let previous: Token | undefined;
  let executing = false;
  for (let at = 0; at < sql.length; ) {
    const blank = matchAt(BLANK, sql, at);
    if (blank) {
      at += blank[0].length;
    } else if (sql.startsWith("/*", at)) {
      const opening = matchAt(EXECUTABLE, sql, at);
      if (opening && isExecuted(opening, dialect)) {
        executing = true;
        at += opening[0].length;
      } else {
        const close = sql.indexOf("*/", at + 2);
        at = close < 0 ? sql.length : close + 2;
      }
    } else if (executing && sql.startsWith("*/", at)) {
      executing = false;
      at += 2;
    } else {
      previous = tokenAt(sql, at, previous, dialect);
      at = previous.end;
      yield previous;
    }
  }
}
