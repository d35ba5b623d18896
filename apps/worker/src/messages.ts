import type { Assignment } from "@driftless/control";
import type { DirtyKey, StreamDirtyStore } from "@driftless/engine";
import type { Problem, RunEvent } from "@driftless/spec";

type DirtyMethod = keyof StreamDirtyStore;
export type DirtyCall = {
  [Method in DirtyMethod]: { method: Method; args: Parameters<StreamDirtyStore[Method]> };
}[DirtyMethod];

export interface DirtyAnswer {
  problem?: Problem;
  outstanding?: DirtyKey[];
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
  | ({ type: "dirty-done"; call: number } & DirtyAnswer);

export type FromChild =
  /** It is loaded, and listening. */
  | { type: "ready" }
  | { type: "alive" }
  | { type: "event"; event: RunEvent }
  | ({ type: "dirty"; call: number } & DirtyCall);

export const EXIT_LEASE_LAPSED = 75;
