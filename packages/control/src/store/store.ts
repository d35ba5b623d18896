import type { ConnectorDescriptor } from "@driftless/spec";
import type { Vault } from "../secrets/vault.ts";
import type { Database, Transaction } from "./database.ts";

/** What it takes to read saved jobs and connections. `db` may be a transaction. */
export interface Reader {
  db: Transaction;
  vault: Vault;
  descriptors: readonly ConnectorDescriptor[];
}

export interface Store extends Reader {
  db: Database;
}
