import type { DirtyKey, StreamDirtyStore } from "@driftless/engine";
import { DriftlessError } from "@driftless/spec";
import type { DirtyAnswer, DirtyCall, FromChild } from "../messages.ts";

/** Sending fails only when the parent is gone, and then this process is about to end. */
export function tellParent(message: FromChild): Promise<void> {
  return new Promise((resolve) => process.send?.(message, () => resolve()));
}

/** Each call resolves once the parent has committed it. */
export class ParentDirtyStore implements StreamDirtyStore {
  readonly #waiting = new Map<number, (answer: DirtyAnswer) => void>();
  #calls = 0;

  async add(...args: Parameters<StreamDirtyStore["add"]>): Promise<void> {
    await this.#ask({ method: "add", args });
  }

  async clear(...args: Parameters<StreamDirtyStore["clear"]>): Promise<void> {
    await this.#ask({ method: "clear", args });
  }

  async outstanding(): Promise<DirtyKey[]> {
    return (await this.#ask({ method: "outstanding", args: [] })).outstanding ?? [];
  }

  async supersede(...args: Parameters<StreamDirtyStore["supersede"]>): Promise<void> {
    await this.#ask({ method: "supersede", args });
  }

  answered(call: number, answer: DirtyAnswer): void {
    this.#waiting.get(call)?.(answer);
    this.#waiting.delete(call);
  }

  #ask(request: DirtyCall): Promise<DirtyAnswer> {
    const call = this.#calls++;
    return new Promise((resolve, reject) => {
      this.#waiting.set(call, (answer) =>
        answer.problem ? reject(new DriftlessError(answer.problem)) : resolve(answer),
      );
      void tellParent({ type: "dirty", call, ...request });
    });
  }
}
