import {
  type HistoryRange,
  type HistorySample,
  type JobAction,
  type Page,
  type RequestResource,
  type StreamRequest,
  type TimelineEntry,
  type TimelineQuery,
  words,
} from "@driftless/spec";
import { findJob, type JobRow, jobFacts, lockJob } from "../jobs/job-resource.ts";
import { isActive, requireJobAction } from "../lifecycle.ts";
import { chronicle } from "../runs/run-log.ts";
import { keepRunning, stopRun } from "../runs/steering.ts";
import type { Database, Transaction } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import type { TaskQueue } from "../tasks/queue.ts";
import { readHistory } from "./history.ts";
import { checkRequest, requestWords, saveRequest } from "./requests.ts";
import { readTimeline } from "./timeline.ts";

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

  /** A running stream takes it at once, and so does one that stopped to wait for it. Any other takes it when it next starts. */
  request(name: string, request: StreamRequest, by: string): Promise<RequestResource> {
    return this.#act(request.action, name, async (tx, job, run) => {
      await checkRequest(tx, run.id, request);
      await chronicle(tx, run, "action", requestWords(request, by));
      const awaited = jobFacts(job).awaits === request.action && request.table === undefined;
      if (awaited || (isActive(run.state) && !run.cancelRequested)) await goOn(tx, job, run);
      return saveRequest(tx, job.id, request);
    });
  }

  async timeline(name: string, query: TimelineQuery): Promise<Page<TimelineEntry>> {
    return readTimeline(this.#db, await this.#idOf(name), query);
  }

  async history(name: string, range: HistoryRange): Promise<HistorySample[]> {
    return readHistory(this.#db, await this.#idOf(name), range);
  }

  async #idOf(name: string): Promise<string> {
    const job = await findJob(this.#db, name);
    if (!job) throw notFound("job", name);
    return job.id;
  }

  async #act<Result>(
    action: JobAction,
    name: string,
    change: (tx: Transaction, job: JobRow, run: LastRun) => Promise<Result>,
  ): Promise<Result> {
    const { result, ready } = await this.#db.$transaction(async (tx) => {
      const job = await lockJob(tx, name);
      if (!job) throw notFound("job", name);
      requireJobAction(action, jobFacts(job));
      // The lifecycle allows these actions only to a job that has run.
      const run = job.lastRun as LastRun;
      const result = await change(tx, job, run);
      return { result, ready: await tx.task.findMany({ where: { runId: run.id, state: "ready" } }) };
    });
    this.#queue.offerSoon(ready);
    return result;
  }
}

async function goOn(tx: Transaction, job: JobRow, run: LastRun): Promise<void> {
  await tx.job.update({ where: { id: job.id }, data: { state: "online" } });
  await keepRunning(tx, run, job.version);
}
