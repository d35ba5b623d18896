import type { MysqlSession, ServerFacts } from "../session.ts";
import type { Transcriber } from "./strings.ts";
import { type CodeTable, gb18030Supplement, KNOWN, ONE_WAY, SUBSTITUTE, tabulated, UNICODE_SETS } from "./transcode.ts";

export interface Charset {
  /** Of one character. */
  maxBytes: number;
  transcribe: Transcriber;
}

/** The range of each byte of some characters. */
type Shape = readonly (readonly [first: number, last: number])[];

const ONE_BYTE: Shape = [[0, 0xff]];
const TWO_BYTES: Shape = [
  [0x80, 0xff],
  [0x20, 0xff],
];
const EUC_THREE_BYTES: Shape = [
  [0x8f, 0x8f],
  [0xa1, 0xfe],
  [0xa1, 0xfe],
];
const GB18030_FIRST_PLANE: Shape = [
  [0x81, 0x84],
  [0x30, 0x39],
  [0x81, 0xfe],
  [0x30, 0x39],
];
const LONG_SHAPES: Record<string, Shape> = {
  ujis: EUC_THREE_BYTES,
  eucjpms: EUC_THREE_BYTES,
  gb18030: GB18030_FIRST_PLANE,
};
/** From here on MariaDB numbers collations that several sets share, and lists the numbers elsewhere. */
const SHARED_COLLATIONS_SINCE = 101_001;

export function charsetName(name: string): string {
  return name === "utf8" ? "utf8mb3" : name;
}

/** Gives each character of the shape: its bytes, its code point, and whether it converts back. */
function conversionsSql(charset: string, shape: Shape): string {
  const tables = shape.map(([first, last], place) => {
    const rows = Array.from({ length: last - first + 1 }, (_, index) => `SELECT ${first + index} AS n`);
    return `(${rows.join(" UNION ALL ")}) AS b${place}`;
  });
  const bytes = `CHAR(${shape.map((_, place) => `b${place}.n`).join(", ")})`;
  const stored = `CONVERT(${bytes} USING ${charset})`;
  const unicode = `CONVERT(${stored} USING utf32)`;
  return `SELECT HEX(${bytes}), HEX(${unicode}), HEX(CONVERT(${unicode} USING ${charset})) FROM ${tables.join(", ")}
    WHERE HEX(${stored}) = HEX(${bytes}) AND CHAR_LENGTH(${unicode}) = 1`;
}

/** A server's character sets, each asked for once. Its tables differ from the standards, and from other servers'. */
export class Charsets {
  private readonly session: MysqlSession;
  private readonly facts: ServerFacts;
  private readonly loaded = new Map<string, Charset | undefined>();
  private collations?: ReadonlyMap<number, string>;

  constructor(session: MysqlSession, facts: ServerFacts) {
    this.session = session;
    this.facts = facts;
  }

  /** Undefined for one that cannot be read exactly. */
  async named(name: string): Promise<Charset | undefined> {
    if (!this.loaded.has(name)) this.loaded.set(name, await this.load(charsetName(name)));
    return this.loaded.get(name);
  }

  /** The set of each collation, by its number. */
  async byCollation(): Promise<ReadonlyMap<number, string>> {
    if (this.collations) return this.collations;
    const shared = this.facts.mariadb && this.facts.version >= SHARED_COLLATIONS_SINCE;
    const { rows } = await this.session.query(
      `SELECT ID, CHARACTER_SET_NAME FROM information_schema.${shared ? "COLLATION_CHARACTER_SET_APPLICABILITY" : "COLLATIONS"}`,
    );
    this.collations = new Map(rows.map(([id, name]) => [Number(id), charsetName(name ?? "")]));
    return this.collations;
  }

  private async load(name: string): Promise<Charset | undefined> {
    const { rows } = await this.session.query(
      "SELECT CHARACTER_SET_NAME, MAXLEN FROM information_schema.CHARACTER_SETS",
    );
    const listed = rows.find(([candidate]) => charsetName(candidate ?? "") === name);
    if (!listed) return undefined;
    const maxBytes = Number(listed[1]);
    const unicode = UNICODE_SETS.get(name);
    if (unicode) return { maxBytes, transcribe: unicode };
    const long = LONG_SHAPES[name];
    if (maxBytes > 2 && !long) return undefined;
    const table = await this.codeTable(name, [ONE_BYTE, ...(maxBytes > 1 ? [TWO_BYTES] : []), ...(long ? [long] : [])]);
    return { maxBytes, transcribe: tabulated(table, name === "gb18030" ? gb18030Supplement : undefined) };
  }

  private async codeTable(name: string, shapes: readonly Shape[]): Promise<CodeTable> {
    const table: CodeTable = { short: new Int32Array(0x1_0000), long: new Map() };
    for (const shape of shapes) {
      for (const [bytes, unicode, back] of (await this.session.query(conversionsSql(name, shape))).rows) {
        const point = Number.parseInt(unicode as string, 16);
        const substitute = point === 0x3f || point === 0xfffd;
        // A byte that only begins longer characters is no character itself.
        if (substitute && back !== bytes && shape === ONE_BYTE) continue;
        const entry = KNOWN | point | (back === bytes ? 0 : ONE_WAY) | (substitute ? SUBSTITUTE : 0);
        const code = Number.parseInt(bytes as string, 16);
        if (shape.length > 2) table.long.set(code, entry);
        else table.short[code] = entry;
      }
    }
    return table;
  }
}
