/** Runs statements on a real server, reads them back from its binlog, and holds what they are said to mean against it. */
import type { ChangeLog, Column, LogPiece, OpenContext, SchemaChange, TableDefinition } from "@driftless/engine";
import type { TestDatabase } from "@driftless/testkit";
import { expect } from "vitest";
import type { TextRow } from "../../../sql/session.ts";
import { openMysqlLog } from "../../binlog/index.ts";
import { selectionSql } from "../../select.ts";
import { MysqlSession } from "../../session.ts";
import { contextOf } from "./context.ts";

/** By the name of each of the database's tables that a statement touched. */
export type Verdicts = Record<string, SchemaChange["kind"]>;

const SENTINEL = "end_of_statement";

/**
 * As it is stored, and without what a statement cannot tell: statistics, an index's expression as the server prints it,
 * a database's collation, and a FLOAT's default once the server may have rounded it.
 */
function comparable(definition: TableDefinition | undefined, ours: TableDefinition): string {
  const indexes = definition?.indexes.map((index, at) =>
    index.special && !ours.indexes[at]?.special?.definition ? { ...index, special: {} } : index,
  );
  const known = (ours.native as { collation: string }).collation !== "";
  const native = known ? definition?.native : { ...(definition?.native as object), collation: "" };
  const forgotten = ours.columns.filter(({ name, declared }) => declared === "float" && !(name in ours.defaults));
  const defaults = { ...definition?.defaults, ...Object.fromEntries(forgotten.map(({ name }) => [name, undefined])) };
  return JSON.stringify({ ...definition, indexes, native, defaults, averageRowBytes: undefined }, null, 1);
}

function printedRows(rows: readonly TextRow[], columns: readonly Column[]): string[] {
  const cell = (hex: string | null | undefined, { type }: Column): string | null | undefined => {
    const text = hex && Buffer.from(hex, "hex").toString("latin1");
    const hasFraction = ["decimal", "datetime", "instant", "duration"].includes(type.kind) && text?.includes(".");
    return hasFraction ? text?.replace(/\.?0*$/, "") : text;
  };
  return rows.map((row) => JSON.stringify(columns.map((column, at) => cell(row[at], column)))).sort();
}

export class Judge {
  readonly database: TestDatabase;
  readonly tables = new Map<string, TableDefinition>();
  private readonly rows = new Map<string, TextRow[]>();
  private readonly log: ChangeLog;
  private readonly reader: MysqlSession;
  private pieces?: AsyncGenerator<LogPiece, void>;
  private readonly stop = new AbortController();

  private constructor(database: TestDatabase, log: ChangeLog, reader: MysqlSession) {
    this.database = database;
    this.log = log;
    this.reader = reader;
  }

  static async open(database: TestDatabase): Promise<Judge> {
    const context: OpenContext = contextOf(database);
    const judge = new Judge(database, await openMysqlLog(context), await MysqlSession.open(context));
    const { tables, log, reader, stop } = judge;
    await reader.query("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'");
    judge.pieces = log.read({
      from: await log.locate("now"),
      definitions: { get: (ref) => (ref.schema ? undefined : tables.get(ref.name)), all: () => tables.values() },
      limits: { rows: 1000, bytes: 1 << 20 },
      signal: stop.signal,
    });
    return judge;
  }

  close(): void {
    this.stop.abort();
    this.log.close();
    this.reader.close();
  }

  /** Starts again from the tables that the script makes, in a session with the server's own settings. */
  async given(script: string): Promise<void> {
    const names = [...this.tables.keys()].map((name) => this.reader.table({ name }));
    this.tables.clear();
    await this.database.query(`SET NAMES utf8mb4, sql_mode = DEFAULT, time_zone = DEFAULT, foreign_key_checks = 0,
      explicit_defaults_for_timestamp = DEFAULT; DROP TABLE IF EXISTS ${[...names, "none"].join(", ")};
      SET foreign_key_checks = 1; ${script || "DO 0"}`);
    await this.changesLogged();
    for (const [name] of (await this.reader.query("SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'")).rows)
      await this.learn(name as string);
  }

  /** The script holds one statement that is logged. One that the server refuses throws the driver's error. */
  async run(script: string): Promise<Verdicts> {
    await this.database.query(script);
    const changes = await this.changesLogged();
    for (const name of new Set([...this.tables.keys(), ...changes.map(({ ref }) => ref.name)])) {
      const [before, rowsBefore = []] = [this.tables.get(name), this.rows.get(name)];
      const change = changes.find(({ ref }) => ref.name === name);
      const now = await this.learn(name);
      const about = `${name} after ${script}`;
      if (change?.kind === "dropped") expect(now, about).toBeUndefined();
      const ours = change && "definition" in change ? change.definition : before;
      if (!ours || change?.kind === "replaced" || change?.kind === "dropped") continue;
      expect(comparable(ours, ours), about).toBe(comparable(now, ours));
      const origins = change?.kind === "altered" ? change.origins : ours.columns.map((column) => column.name);
      const predicted = (!change || change.kind === "altered" ? rowsBefore : []).map((row) =>
        ours.columns.map((column, at) => {
          const from = before?.columns.findIndex((old) => old.name === origins[at]) ?? -1;
          return (from < 0 ? ours.defaults[column.name] : row[from]) as string | null;
        }),
      );
      expect(printedRows(predicted, ours.columns), about).toEqual(printedRows(this.rows.get(name) ?? [], ours.columns));
    }
    return Object.fromEntries(changes.map(({ ref, kind }) => [ref.name, kind]));
  }

  private async learn(name: string): Promise<TableDefinition | undefined> {
    const table = await this.log.define({ name });
    if (!table) return void this.tables.delete(name);
    const { value, from } = selectionSql(this.reader.table(table.ref), true);
    // Each value comes as the snapshot reader gets it, with text in UTF-8.
    const cells = table.columns.map((column) => {
      const converted = column.native?.charset && !column.mayBeUndecodable;
      return `HEX(CAST(${converted ? `CONVERT(${value(column)} USING utf8mb4)` : value(column)} AS BINARY))`;
    });
    this.rows.set(name, (await this.reader.query(`SELECT ${cells.join(", ")} FROM ${from}`)).rows);
    this.tables.set(name, table);
    return table;
  }

  /** Other tests write to the same log, and a harmless statement leaves no piece, so a known one marks the end. */
  private async changesLogged(): Promise<SchemaChange[]> {
    await this.reader.query(`DROP TABLE IF EXISTS ${SENTINEL}`);
    const changes: SchemaChange[] = [];
    for (;;) {
      const piece = (await this.pieces?.next())?.value;
      if (!piece) throw new Error("The log ended");
      const own = piece.kind === "schema" ? piece.changes.filter(({ ref }) => ref.schema === undefined) : [];
      if (own.some(({ ref }) => ref.name === SENTINEL)) return changes;
      changes.push(...own);
    }
  }
}
