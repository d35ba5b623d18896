import type { DirtyStore } from "@driftless/engine";
import { DriftlessError, type Problem } from "@driftless/spec";
import type { DirtyCall, FromChild } from "../messages.ts";

/** Sending fails only when the parent is gone, and then this process is about to end. */
export function tellParent(message: FromChild): Promise<void> {
  return new Promise((resolve) => process.send?.(message, () => resolve()));
}

/** Each call resolves once the parent has committed it. */
export class ParentDirtyStore implements DirtyStore {
  readonly #waiting = new Map<number, (problem: Problem | undefined) => void>();
  #calls = 0;

  add(...args: Parameters<DirtyStore["add"]>): Promise<void> {
    return this.#ask({ method: "add", args });
  }

  clear(...args: Parameters<DirtyStore["clear"]>): Promise<void> {
    return this.#ask({ method: "clear", args });
  }

  answered(call: number, problem: Problem | undefined): void {
    this.#waiting.get(call)?.(problem);
    this.#waiting.delete(call);
  }

  #ask(request: DirtyCall): Promise<void> {
    const call = this.#calls++;
    return new Promise((resolve, reject) => {
      this.#waiting.set(call, (problem) => (problem ? reject(new DriftlessError(problem)) : resolve()));
      void tellParent({ type: "dirty", call, ...request });
    });
  }
}
