import { type HistoryRange, type HistorySample, words } from "@driftless/spec";
import { actOnJob, goOn } from "../jobs/act-on-job.ts";
import { type JobRow, requireJob } from "../jobs/job-resource.ts";
import { chronicle } from "../runs/run-log.ts";
import { stopRun } from "../runs/steering.ts";
import type { Database, Transaction } from "../store/database.ts";
import type { TaskQueue } from "../tasks/queue.ts";
import { readHistory } from "./history.ts";

type LastRun = NonNullable<JobRow["lastRun"]>;

/** What people do to a CDC job, and what they read of its past. Its position is in the target, and none of this moves it. */
export class Streams {
  readonly #db: Database;
  readonly #queue: TaskQueue;

  constructor(db: Database, queue: TaskQueue) {
    this.#db = db;
    this.#queue = queue;
  }

  pause(name: string, by: string): Promise<void> {
    return this.#act("pause", name, async (tx, job, run) => {
      await chronicle(tx, run, "action", words(`Paused by ${by}.`, `由 ${by} 暂停。`));
      await tx.job.update({ where: { id: job.id }, data: { state: "paused" } });
      await stopRun(tx, run);
    });
  }

  resume(name: string, by: string): Promise<void> {
    return this.#act("resume", name, async (tx, job, run) => {
      await chronicle(tx, run, "action", words(`Resumed by ${by}.`, `由 ${by} 恢复。`));
      await goOn(tx, job, run);
    });
  }

  async history(name: string, range: HistoryRange): Promise<HistorySample[]> {
    return readHistory(this.#db, (await requireJob(this.#db, name)).id, range);
  }

  #act(
    action: "pause" | "resume",
    name: string,
    change: (tx: Transaction, job: JobRow, run: LastRun) => Promise<void>,
  ): Promise<void> {
    // The lifecycle allows these actions only to a job that has run.
    return actOnJob(this.#db, this.#queue, { action, name }, (tx, job) => change(tx, job, job.lastRun as LastRun));
  }
}
