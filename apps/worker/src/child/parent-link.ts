import type { ComparisonStore, StreamDirtyStore } from "@driftless/engine";
import { DriftlessError } from "@driftless/spec";
import type { FromChild, StoreAnswer, Stores } from "../messages.ts";

/** Sending fails only when the parent is gone, and then this process is about to end. */
export function tellParent(message: FromChild): Promise<void> {
  return new Promise((resolve) => process.send?.(message, () => resolve()));
}

/** Each call resolves once the parent has committed it. */
export class ParentStores {
  readonly dirty: StreamDirtyStore = {
    add: this.#remote("add"),
    clear: this.#remote("clear"),
    outstanding: this.#remote("outstanding"),
    supersede: this.#remote("supersede"),
  };
  readonly comparisons: ComparisonStore = {
    load: this.#remote("load"),
    save: this.#remote("save"),
    knownDirty: this.#remote("knownDirty"),
  };
  readonly #waiting = new Map<number, (answer: StoreAnswer) => void>();
  #calls = 0;

  answered(call: number, answer: StoreAnswer): void {
    this.#waiting.get(call)?.(answer);
    this.#waiting.delete(call);
  }

  #remote<Method extends keyof Stores>(method: Method): Stores[Method] {
    const ask = (...args: unknown[]): Promise<unknown> =>
      new Promise((resolve, reject) => {
        const call = this.#calls++;
        this.#waiting.set(call, ({ problem, result }) =>
          problem ? reject(new DriftlessError(problem)) : resolve(result),
        );
        void tellParent({ type: "store", call, method, args });
      });
    return ask as Stores[Method];
  }
}
