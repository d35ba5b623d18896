import { Operation } from "@driftless/engine";
import { Cursor, malformed } from "./cursor.ts";
import { inflated } from "./mariadb.ts";

/** The header of an event with rows. */
export interface RowsEvent {
  /** Of each row's first image. */
  operation: number;
  /** After images may hold edits to JSON. */
  partial: boolean;
  cascades: boolean;
  /** A bit for each column that the first image holds, and for an update each that the second holds. */
  present: Buffer;
  presentAfter: Buffer;
  rows: Buffer;
}

const OPERATIONS = [Operation.insert, Operation.before, Operation.delete];
/** Each is the first of three types, in the order of `OPERATIONS`. */
const FAMILIES = [
  { first: 23, extraHeader: false, compressed: false },
  { first: 30, extraHeader: true, compressed: false },
  { first: 166, extraHeader: false, compressed: true },
  { first: 169, extraHeader: true, compressed: true },
];
const UPDATE = 31;
const PARTIAL_UPDATE = 39;
const NO_FOREIGN_KEY_CHECKS = 1 << 1;
/** MySQL 9.6 on: the SQL layer carried out the foreign keys' actions, so their rows are in the log too. */
const CASCADES_LOGGED = 1 << 4;

export function readRowsEvent(type: number, body: Buffer, columns: number, mariadb: boolean): RowsEvent {
  const partial = type === PARTIAL_UPDATE;
  const plain = partial ? UPDATE : type;
  const family = FAMILIES.find(({ first }) => plain >= first && plain < first + OPERATIONS.length);
  if (!family) throw malformed();
  const operation = OPERATIONS[plain - family.first] as number;
  const cursor = new Cursor(body, 6);
  const flags = cursor.integer(2);
  if (family.extraHeader) cursor.skip(cursor.integer(2) - 2);
  if (cursor.packed() !== columns) throw malformed();
  const present = cursor.take((columns + 7) >> 3);
  const presentAfter = operation === Operation.before ? cursor.take(present.length) : present;
  const rest = body.subarray(cursor.at);
  const cascades = (flags & (NO_FOREIGN_KEY_CHECKS | (mariadb ? 0 : CASCADES_LOGGED))) === 0;
  return { operation, partial, cascades, present, presentAfter, rows: family.compressed ? inflated(rest) : rest };
}
