import { firstRow, type TextRow } from "../../sql/session.ts";
import { literal, type MysqlSession, quote, type ServerFacts } from "../session.ts";

export interface Collation {
  id: number;
  name: string;
  charset: string;
  isDefault: boolean;
  /** The most bytes that a character takes. */
  width: number;
}

/** A conversion's bytes go to the server in hexadecimal, and must fit in a packet. */
const LONGEST_CONVERSION = 256 * 1024;

/** What a statement's reader may ask the server: nothing here is about a table. */
export class ServerLookup {
  readonly facts: ServerFacts;
  readonly collations: readonly Collation[];
  /** With lower_case_table_names = 2 names are compared in lower case, but kept as they were written. */
  readonly storesLowerCase: boolean;
  private readonly session: MysqlSession;

  private constructor(session: MysqlSession, facts: ServerFacts, collations: Collation[], storesLowerCase: boolean) {
    this.session = session;
    this.facts = facts;
    this.collations = collations;
    this.storesLowerCase = storesLowerCase;
  }

  static async load(session: MysqlSession, facts: ServerFacts): Promise<ServerLookup> {
    // Since MariaDB 10.10 one collation serves several character sets, with a number and a full name for each.
    const [name, view] =
      facts.mariadb && facts.version >= 101_000
        ? ["FULL_COLLATION_NAME", "COLLATION_CHARACTER_SET_APPLICABILITY"]
        : ["COLLATION_NAME", "COLLATIONS"];
    const { rows } = await session.query(
      `SELECT ID, ${name}, CHARACTER_SET_NAME, IS_DEFAULT, MAXLEN
       FROM information_schema.${view} JOIN information_schema.CHARACTER_SETS USING (CHARACTER_SET_NAME)`,
    );
    const collations = rows.map(([id, name, charset, isDefault, width]) => ({
      id: Number(id),
      name: name as string,
      charset: charset as string,
      isDefault: isDefault === "Yes",
      width: Number(width),
    }));
    const [lowerCase] = await firstRow(session, "SELECT @@lower_case_table_names");
    return new ServerLookup(session, facts, collations, lowerCase === "1");
  }

  collation(idOrName: number | string | undefined): Collation | undefined {
    return this.collations.find(({ id, name }) => id === idOrName || name === idOrName);
  }

  /** Undefined unless the text converts back to the same bytes. */
  async decode(bytes: Buffer, charset: string): Promise<string | undefined> {
    if (bytes.length > LONGEST_CONVERSION) return undefined;
    const hex = bytes.toString("hex").toUpperCase();
    const [text, back] = await firstRow(
      this.session,
      `SELECT s, HEX(CONVERT(s USING ${quote(charset)}))
       FROM (SELECT CONVERT(CONVERT(x'${hex}' USING ${quote(charset)}) USING utf8mb4) AS s) converted`,
    );
    return back === hex ? (text ?? undefined) : undefined;
  }

  /** Whether the text is the same after a stay in the character set. */
  async holds(text: string, charset: string): Promise<boolean> {
    if (charset === "utf8mb4" || (charset !== "swe7" && /^[\0-[\]-}]*$/.test(text))) return true;
    if (text.length > LONGEST_CONVERSION / 4) return false;
    const sql = `SELECT CONVERT(CONVERT(${literal(text)} USING ${quote(charset)}) USING utf8mb4)`;
    return (await firstRow(this.session, sql))[0] === text;
  }

  /** Undefined for a zone that the server does not know. */
  async toUtc(time: string, zone: string): Promise<string | undefined> {
    const sql = `SELECT CAST(CONVERT_TZ(${literal(time)}, ${literal(zone)}, '+00:00') AS DATETIME)`;
    return (await firstRow(this.session, sql))[0] ?? undefined;
  }

  /** A database's collation and the server's engine as they are today, which the log does not record. */
  todaysDefaults(schema: string): Promise<TextRow> {
    return firstRow(
      this.session,
      `SELECT (SELECT DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ${literal(schema)} LIMIT 1),
         LOWER(@@global.default_storage_engine)`,
    );
  }
}
