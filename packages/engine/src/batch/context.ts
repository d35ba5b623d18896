import type { Job, LogLevel, RunPhase, Words, WriteMode } from "@driftless/spec";
import type { Claim, Ledger } from "../contracts/ledger.ts";
import type { KeyRange } from "../contracts/source.ts";
import type { Target } from "../contracts/target.ts";
import type { DirtyStore } from "../host.ts";
import type { TablePlan } from "../plan/table-plan.ts";
import type { Cell } from "../rows/cells.ts";
import type { Column } from "../rows/schema.ts";
import type { DirtyLimit } from "./dirty-limit.ts";
import type { Meter } from "./meter.ts";
import type { RunRecord, TableEntry, Tally } from "./record.ts";
import type { Throttle } from "./throttle.ts";

export interface Chunk {
  number: number;
  range: KeyRange;
  /** Set once it is done. */
  tally?: Tally;
}

export interface TableWork {
  plan: TablePlan;
  entry: TableEntry;
  /** Those cut so far, in key order. */
  chunks: Chunk[];
  /** Tables that must be copied first. Left out: those that the target's foreign keys point at. */
  parents?: TableWork[];
  /** More columns of the target, which get the same cells in every row. */
  constants?: { columns: readonly Column[]; cells: readonly Cell[] };
}

export interface Reporter {
  phase(phase: RunPhase): void;
  log(level: LogLevel, message: Words, table?: string): void;
}

/** What the tasks of one run share. Tasks know nothing else of each other. */
export interface RunContext {
  job: Job;
  write: WriteMode;
  claim: Claim;
  record: RunRecord;
  keepsLedger: boolean;
  ledgerOf(target: Target): Ledger;
  throttle: Throttle;
  meter: Meter;
  dirtyLimit: DirtyLimit;
  dirtyStore: DirtyStore;
  report: Reporter;
}
