import { createHash } from "node:crypto";

/** 128 bits, in the form that PostgreSQL reads as a uuid. `identity` is the row's `dirtyIdentity`. */
export function digestOf(jobId: string, table: string, identity: string): string {
  return createHash("sha256")
    .update(JSON.stringify([jobId, table, identity]))
    .digest("hex")
    .slice(0, 32);
}
