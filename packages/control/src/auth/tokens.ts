import type { NewToken, Page, PageQuery, TokenResource } from "@driftless/spec";
import type { Apikey } from "../generated/client.ts";
import type { Database } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import { nameAfter, nameCursor, toPage } from "../store/paging.ts";
import { searchable } from "../store/text.ts";
import type { Principal } from "./auth.ts";
import type { AuthLibrary } from "./better-auth.ts";

function toResource({ id, name, start, createdAt, lastRequest }: Apikey): TokenResource {
  return {
    id,
    name: name ?? "",
    start: start ?? "",
    createdAt: createdAt.toISOString(),
    lastUsedAt: lastRequest?.toISOString() ?? null,
  };
}

/** Sorts as the list does: by time, then by id. */
function positionOf({ createdAt, id }: Apikey): string {
  return `${createdAt.toISOString()} ${id}`;
}

/** API tokens. Only their hashes are kept. An administrator sees and revokes all of them, whoever made them. */
export class Tokens {
  readonly #db: Database;
  readonly #library: AuthLibrary;

  constructor(db: Database, library: AuthLibrary) {
    this.#db = db;
    this.#library = library;
  }

  /** Newest first. They are few, so they are paged in memory. */
  async list(query: PageQuery): Promise<Page<TokenResource>> {
    const after = nameAfter(query);
    const rows = (await this.#db.apikey.findMany())
      .filter((row) => after === undefined || positionOf(row) < after)
      .sort((a, b) => (positionOf(a) < positionOf(b) ? 1 : -1));
    return toPage(rows, query, (row) => nameCursor(positionOf(row)), toResource);
  }

  async create(owner: Principal, name: string): Promise<NewToken> {
    const { id, key } = await this.#library.createToken(owner.id, searchable(name));
    return { ...toResource(await this.#db.apikey.findUniqueOrThrow({ where: { id } })), token: key };
  }

  async revoke(id: string): Promise<void> {
    const { count } = await this.#db.apikey.deleteMany({ where: { id: searchable(id) } });
    if (count === 0) throw notFound("token", id);
  }
}
