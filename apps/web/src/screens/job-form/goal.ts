import type { Job } from "@driftless/spec";

/** A group of settings with nothing in it is left out of the job. */
export function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.values(group).some((value) => value !== undefined) ? group : undefined;
}

/**
 * Takes out the settings that the other kind has no field for. A table's `where` stays, and preflight names it:
 * dropping it unseen would copy rows that were meant to stay behind.
 */
export function changeGoal({ dirty }: Job, kind: Job["kind"]): Partial<Job> {
  if (kind === "cdc") return { kind, write: undefined, verify: undefined };
  return { kind, cdc: undefined, dirty: unlessEmpty({ ...dirty, window: undefined }) };
}
