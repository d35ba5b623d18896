import {
  type ConnectionInput,
  type ConnectionResource,
  DriftlessError,
  descriptorOf,
  type Endpoint,
  formatEndpoint,
  type Page,
  type PageQuery,
  redactEndpoint,
  words,
} from "@driftless/spec";
import type { Prisma } from "../generated/client.ts";
import { lockName } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import { nameAfter, nameCursor, toPage } from "../store/paging.ts";
import type { Store } from "../store/store.ts";
import { readEndpoint } from "./endpoints.ts";

const WITH_JOBS = { sourceOf: { select: { name: true } }, targetOf: { select: { name: true } } } as const;
type ConnectionRow = Prisma.ConnectionGetPayload<{ include: typeof WITH_JOBS }>;

function usedBy({ sourceOf, targetOf }: ConnectionRow): string[] {
  return [...new Set([...sourceOf, ...targetOf].map(({ name }) => name))].sort();
}

/** Saved connections. Nothing that is returned from here holds a secret. */
export class Connections {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async list(query: PageQuery): Promise<Page<ConnectionResource>> {
    const rows = await this.#store.db.connection.findMany({
      where: { name: { gt: nameAfter(query) } },
      include: WITH_JOBS,
      orderBy: { name: "asc" },
      take: query.limit + 1,
    });
    return toPage(
      rows,
      query,
      (row) => nameCursor(row.name),
      (row) => this.#toResource(row),
    );
  }

  async get(name: string): Promise<ConnectionResource> {
    const row = await this.#store.db.connection.findUnique({ where: { name }, include: WITH_JOBS });
    if (!row) throw notFound("connection", name);
    return this.#toResource(row);
  }

  put(name: string, input: ConnectionInput): Promise<{ connection: ConnectionResource; created: boolean }> {
    const { db, vault, descriptors } = this.#store;
    return db.$transaction(async (tx) => {
      await lockName(tx, "connection", name);
      const saved = await tx.connection.findUnique({ where: { name } });
      const field = "url" in input ? "url" : "options";
      const endpoint = readEndpoint(this.#store, input, field, () => (saved ? vault.open(saved.sealed) : undefined));
      const shown = JSON.stringify(redactEndpoint(endpoint, descriptorOf(endpoint.connector, descriptors)));
      const data = { shown, sealed: vault.seal(endpoint) };
      const row = await tx.connection.upsert({
        where: { name },
        create: { name, ...data },
        update: data,
        include: WITH_JOBS,
      });
      return { connection: this.#toResource(row), created: !saved };
    });
  }

  async delete(name: string): Promise<void> {
    await this.#store.db.$transaction(async (tx) => {
      // Waits for any job that is being saved with this connection.
      await tx.$executeRaw`SELECT FROM "Connection" WHERE name = ${name} FOR UPDATE`;
      const row = await tx.connection.findUnique({ where: { name }, include: WITH_JOBS });
      if (!row) throw notFound("connection", name);
      const jobs = usedBy(row);
      if (jobs.length > 0) throw inUse(jobs);
      await tx.connection.delete({ where: { name } });
    });
  }

  #toResource(row: ConnectionRow): ConnectionResource {
    const shown: Endpoint = JSON.parse(row.shown);
    const url = formatEndpoint(shown, descriptorOf(shown.connector, this.#store.descriptors));
    return { name: row.name, ...shown, url, usedBy: usedBy(row), updatedAt: row.updatedAt.toISOString() };
  }
}

function inUse(jobs: string[]): DriftlessError {
  const list = jobs.slice(0, 10).join(", ") + (jobs.length > 10 ? ", …" : "");
  return new DriftlessError({
    code: "connection-in-use",
    side: "job",
    message: words(`The connection is used by these jobs: ${list}.`, `以下任务正在使用该连接：${list}。`),
    hint: words("Give them another connection, or delete them first.", "请为它们改用其他连接，或先删除它们。"),
  });
}
