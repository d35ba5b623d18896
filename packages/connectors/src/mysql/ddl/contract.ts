import type { Definitions, SchemaChange } from "@driftless/engine";

/** A QUERY event, other than one that controls a transaction. */
export interface LoggedStatement {
  /** In the client's character set. */
  sql: Buffer;
  /** The session's default database. Empty without one. */
  schema: string;
  /** The event's status variables, which give sql_mode, the collations and the time zone. */
  statusVariables: Buffer;
}

export type StatementMeaning = { text: string } & (
  | { kind: "schema"; changes: SchemaChange[] }
  /** It changed rows that the log does not show, perhaps those of a followed table. */
  | { kind: "opaque" }
  | { kind: "harmless" }
);

/** It may ask the server about character sets and constants, but never about a table: the log may be far behind. */
export type StatementReader = (statement: LoggedStatement, definitions: Definitions) => Promise<StatementMeaning>;
