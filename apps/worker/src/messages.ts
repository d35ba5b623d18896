import type { Assignment } from "@driftless/control";
import type { ComparisonStore, StreamDirtyStore } from "@driftless/engine";
import type { Problem, RunEvent } from "@driftless/spec";

/** All that the engine keeps with us. */
export type Stores = StreamDirtyStore & ComparisonStore;

export interface StoreCall {
  method: keyof Stores;
  args: unknown[];
}

export interface StoreAnswer {
  problem?: Problem;
  result?: unknown;
}

/**
 * What a worker and a task's process say to each other. The worker does all the writing to the control plane, so the
 * process needs neither its libraries nor its keys.
 */
export type ToChild =
  | { type: "start"; assignment: Assignment; leaseMs: number }
  /** The lease was extended. A process that does not hear this for `leaseMs` ends itself. */
  | { type: "renewed" }
  /** `cancelled`: a person has stopped the run, so no other process will go on with it. */
  | { type: "stop"; cancelled: boolean }
  | ({ type: "store-done"; call: number } & StoreAnswer);

export type FromChild =
  /** It is loaded, and listening. */
  | { type: "ready" }
  | { type: "alive" }
  | { type: "event"; event: RunEvent }
  | ({ type: "store"; call: number } & StoreCall);

export const EXIT_LEASE_LAPSED = 75;
