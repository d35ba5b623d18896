import type { TestDatabase } from "../servers/database.ts";
import type { Item, Store, TableShape } from "./store.ts";

export function sqlStore(database: TestDatabase): Store & TestDatabase {
  const mysql = database.url.startsWith("mysql:");
  const mark = mysql ? "`" : '"';
  const quote = (name: string): string => mark + name.replaceAll(mark, mark + mark) + mark;
  return {
    ...database,
    url: `${database.url}?tls=disable`,
    // As a whole word: settings such as READ COMMITTED and ON COMMIT DROP are no commits.
    isCommit: (packet) => /(?<! )COMMIT\b/.test(packet.toString("latin1")),

    async create(table: string, rows: readonly Item[], { keyless, nameLength }: TableShape = {}): Promise<void> {
      const name = nameLength === undefined ? "text" : `varchar(${nameLength}) NOT NULL`;
      await database.query(
        `CREATE TABLE ${quote(table)} (id bigint ${keyless ? "" : "PRIMARY KEY"}, name ${name}, amount decimal(12,2) NOT NULL)`,
      );
      if (rows.length === 0) return;
      const tuples = rows.map((_, row) => `(${[1, 2, 3].map((place) => (mysql ? "?" : `$${3 * row + place}`))})`);
      const values = rows.flatMap((row) => [row.id, row.name, row.amount]);
      await database.query(`INSERT INTO ${quote(table)} VALUES ${tuples}`, values);
    },

    async items(table: string): Promise<Item[]> {
      const rows = await database.query(`SELECT id, name, amount FROM ${quote(table)} ORDER BY id, name`);
      return rows.map((row) => ({ ...row, id: Number(row.id) }) as Item);
    },
  };
}
