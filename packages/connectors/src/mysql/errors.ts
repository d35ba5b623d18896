import {
  type Column,
  cellBytes,
  KEY_OF_ANOTHER_SHARD,
  type Load,
  type LogicalType,
  type Rejection,
  type RowBatch,
} from "@driftless/engine";
import type { DirtyReason } from "@driftless/spec";
import type { FaultKind } from "../sql/faults.ts";

/** What the server said, as an error or a warning. */
export interface Condition {
  errno: number;
  message: string;
}

export function conditionOf(error: unknown): Condition | undefined {
  const { errno, sqlMessage } = error as { errno?: unknown; sqlMessage?: unknown };
  return typeof errno === "number" && errno > 0 && typeof sqlMessage === "string"
    ? { errno, message: sqlMessage }
    : undefined;
}

function lookUp<Key extends string>(table: Partial<Record<Key, number[]>>, errno: number): Key | undefined {
  return (Object.keys(table) as Key[]).find((key) => table[key]?.includes(errno));
}

const FAULT_KINDS: Partial<Record<FaultKind, number[]>> = {
  login: [1045, 1130, 1251, 1698, 1820, 1862, 3118, 4151],
  database: [1044, 1049],
  tls: [3159],
  privilege: [1142, 1143, 1227, 1345, 1370],
  "read-only": [1290, 1792, 1836],
  // Shutdown, a killed query or session, a network error or time-out.
  lost: [1053, 1152, 1158, 1159, 1160, 1161, 1317, 1927, 3169, 4031],
  // Too many connections, a full disk, a lock wait, a deadlock, a table rebuilt under a snapshot.
  busy: [1021, 1040, 1114, 1203, 1205, 1213, 1226, 1412],
};

export function faultKindOf({ errno }: Condition): FaultKind {
  return lookUp(FAULT_KINDS, errno) ?? "other";
}

/** Raised on purpose by an upsert that met another row than the one with its key. */
export const WRONG_ROW_ERRNO = 1242;

export const DATA_TRUNCATED = 1265;
const INCORRECT_VALUE = 1292;

const DIRTY_REASONS: Record<DirtyReason, number[]> = {
  "too-long": [1118, 1406],
  "out-of-range": [1264, 1690, 3616, 3617, 3732],
  "not-convertible": [
    1265, 1267, 1270, 1271, 1292, 1300, 1366, 1367, 1411, 1416, 1525, 3037, 3140, 3141, 3157, 3548, 3643, 3854, 3988,
    4078, 4079,
  ],
  "key-conflict": [1062, 1586, WRONG_ROW_ERRNO],
  "null-not-allowed": [1048, 1263],
  constraint: [1216, 1217, 1451, 1452, 1526, 1644, 3819, 4025],
};

/** These name no column, only a kind of value. */
const KINDS_AT_FAULT: Partial<Record<LogicalType["kind"], number[]>> = {
  geometry: [1416, 3037, 3548, 3616, 3617, 3732],
  json: [3141, 3157],
};

function onlyColumnOfKind(errno: number, { columns }: Load, batch: RowBatch): Column | undefined {
  const kind = lookUp(KINDS_AT_FAULT, errno);
  const suspects = columns.filter(({ type }, index) => type.kind === kind && cellBytes(batch, 0, index) !== null);
  return suspects.length === 1 ? suspects[0] : undefined;
}

function namedColumn({ message }: Condition, { table, columns }: Load): Column | undefined {
  const index = table.indexes.find(({ name }) => message.endsWith(`.${name}'`) || message.endsWith(`key '${name}'`));
  if (message.startsWith("Duplicate entry"))
    return columns.find(({ name }) => index?.parts.length === 1 && index.parts[0]?.column === name);
  const spellings = (name: string): string[] => [
    `olumn '${name}'`,
    `.\`${name}\` at row`,
    `.${name}'.`,
    `KEY (\`${name}\`)`,
  ];
  return columns.find(({ name }) => spellings(name).some((spelling) => message.includes(spelling)));
}

/** Some errors mean more in some types. Only well-formed times are sent, so an incorrect one is outside the range. */
function reasonIn(column: Column | undefined, errno: number): DirtyReason | undefined {
  const kind = column?.type.kind;
  if (errno === DATA_TRUNCATED && kind === "text") return "too-long";
  return errno === INCORRECT_VALUE && (kind === "instant" || kind === "duration") ? "out-of-range" : undefined;
}

/** Undefined when it is no row's fault. */
export function rejectionOf(condition: Condition, load: Load, batch: RowBatch): Rejection | undefined {
  const reason = lookUp(DIRTY_REASONS, condition.errno);
  if (!reason) return undefined;
  if (condition.errno === WRONG_ROW_ERRNO && load.owner) return KEY_OF_ANOTHER_SHARD;
  if (condition.errno === WRONG_ROW_ERRNO)
    return {
      reason,
      message: "A row with another key already holds one of this row's unique values",
      zh: "另一个主键不同的行已占用该行的某个唯一值",
    };
  const column = namedColumn(condition, load) ?? onlyColumnOfKind(condition.errno, load, batch);
  return {
    reason: reasonIn(column, condition.errno) ?? reason,
    column: column?.name,
    message: condition.message.replace(/ at row \d+$/, ""),
  };
}

export function isBadValue({ errno }: Condition): boolean {
  return ["out-of-range", "not-convertible"].includes(lookUp(DIRTY_REASONS, errno) ?? "");
}

export const NO_SUCH_TABLE = 1146;
