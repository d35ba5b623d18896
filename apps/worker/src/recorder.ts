import { isLeaseLost, type Lease, positionsIn, type Report, type Tasks } from "@driftless/control";
import { problem, type RunEvent, type TableProgress, toProblem, words } from "@driftless/spec";
import type { DirtyAnswer, DirtyCall } from "./messages.ts";
import type { Warn } from "./output.ts";

/** Samples thin out as a run ages, so that a run of days keeps a few thousand. */
const SAMPLES_PER_AGE = 600;

const DIRTY_NOT_KEPT = problem({
  code: "dirty-rows-not-kept",
  side: "us",
  retryable: true,
  message: words(
    "Dirty rows could not be saved in Driftless's own database.",
    "无法将脏数据保存到 Driftless 自己的数据库。",
  ),
  hint: words(
    "Check that it is running and has room, then resume the run.",
    "请确认它正在运行且空间充足，然后继续该运行。",
  ),
});

/**
 * Writes what one task reports to the control plane. Events are gathered between flushes, and writes go one at a
 * time, so that no task can take the connections that leases are renewed over.
 */
export class Recorder {
  readonly #tasks: Tasks;
  readonly #lease: Lease;
  readonly #warn: Warn;
  readonly #startedAt = Date.now();
  #pending: Report | undefined;
  #tables: readonly TableProgress[] = [];
  #sampledAt = 0;
  #writes: Promise<unknown> = Promise.resolve();

  constructor(tasks: Tasks, lease: Lease, warn: Warn) {
    this.#tasks = tasks;
    this.#lease = lease;
    this.#warn = warn;
  }

  event(event: RunEvent): void {
    const at = new Date();
    this.#pending ??= { logs: [], samples: [] };
    if (event.event === "log") this.#pending.logs.push({ ...event, at });
    if (event.event === "phase") this.#pending.phase = event.phase;
    // Each round that succeeds ends with this phase, and later rounds have no other.
    if (event.event === "phase" && event.phase === "polling") {
      this.#pending.positions = positionsIn(this.#tables, true);
      this.#pending.polledAt = at;
    }
    if (event.event === "milestone") {
      this.#pending.milestones ??= [];
      this.#pending.milestones.push(event);
    }
    if (event.event === "status") {
      const { event: _, ...status } = event;
      this.#pending.status = status;
    }
    if (event.event !== "progress") return;
    const { event: _, ...progress } = event;
    this.#tables = progress.tables;
    this.#pending.progress = progress;
    this.#pending.positions = positionsIn(progress.tables, false);
    if (at.getTime() - this.#sampledAt >= (at.getTime() - this.#startedAt) / SAMPLES_PER_AGE) {
      this.#sampledAt = at.getTime();
      this.#pending.samples.push({
        at,
        rowsPerSecond: progress.rowsPerSecond,
        bytesPerSecond: progress.bytesPerSecond,
      });
    }
  }

  dirty(call: DirtyCall): Promise<DirtyAnswer> {
    const store = this.#tasks.dirtyStore(this.#lease);
    return this.#inTurn(async () => {
      try {
        if (call.method === "outstanding") return { outstanding: await store.outstanding() };
        if (call.method === "add") await store.add(...call.args);
        else if (call.method === "clear") await store.clear(...call.args);
        // The pipe turns an undefined argument into null.
        else await store.supersede(call.args[0], call.args[1] ?? undefined);
        return {};
      } catch (error) {
        if (isLeaseLost(error)) return { problem: toProblem(error) };
        this.#warn(error);
        return { problem: DIRTY_NOT_KEPT };
      }
    });
  }

  /** Never rejects: what could not be written waits for the next flush. */
  flush(): Promise<void> {
    return this.#inTurn(async () => {
      const report = this.#pending;
      this.#pending = undefined;
      if (!report) return;
      try {
        await this.#tasks.report(this.#lease, report);
      } catch (error) {
        if (isLeaseLost(error)) return;
        this.#warn(error);
        this.#putBack(report);
      }
    });
  }

  /** Not its status, which written later would pass for a fresh one. */
  #putBack({ status: _, ...report }: Report): void {
    const { logs = [], samples = [], milestones = [], ...latest } = this.#pending ?? {};
    this.#pending = {
      ...report,
      ...latest,
      logs: [...report.logs, ...logs],
      samples: [...report.samples, ...samples],
      milestones: [...(report.milestones ?? []), ...milestones],
    };
  }

  #inTurn<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = this.#writes.then(write);
    this.#writes = result;
    return result;
  }
}
