import type { Job } from "@driftless/spec";
import { mysqlDatabase, postgresDatabase, type TestDatabase } from "@driftless/testkit";
import { onTestFinished } from "vitest";

export interface Shop {
  source: TestDatabase;
  target: TestDatabase;
  job: Job;
  /** The target's rows, as `id:note`. */
  notes(): Promise<string[]>;
}

/** A source with these notes, numbered from 1, and an empty target table that takes five characters of each. */
export async function openShop(name: string, notes: string[], more: Partial<Job> = {}): Promise<Shop> {
  const [source, target] = await Promise.all([mysqlDatabase(), postgresDatabase()]);
  onTestFinished(async () => void (await Promise.all([source.close(), target.close()])));
  await source.query(`
    CREATE TABLE orders (id int PRIMARY KEY, note varchar(20));
    INSERT INTO orders VALUES ${notes.map((note, at) => `(${at + 1}, '${note}')`)}`);
  await target.query("CREATE TABLE orders (id int PRIMARY KEY, note varchar(5))");
  return {
    source,
    target,
    job: { name, kind: "batch", source: source.url, target: target.url, ...more },
    notes: async () => (await target.query("SELECT * FROM orders ORDER BY id")).map(({ id, note }) => `${id}:${note}`),
  };
}
