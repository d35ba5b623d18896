import { type Page, type PageQuery, type RunAction, type RunBrief, type RunResource, words } from "@driftless/spec";
import type { Job, Run } from "../generated/client.ts";
import { jobFacts, requireJob } from "../jobs/job-resource.ts";
import { requireJobAction, requireRunAction } from "../lifecycle.ts";
import { forgetApprovals } from "../requests/request-store.ts";
import { type Database, databaseNow, lockName, type Transaction } from "../store/database.ts";
import { notFound } from "../store/not-found.ts";
import { numberAfter, toPage } from "../store/paging.ts";
import { DEFAULT_POOL, type TaskQueue } from "../tasks/queue.ts";
import { chronicle, chronicleRoutine } from "./run-log.ts";
import { BULKY_RUN_COLUMNS, requireRun, runFacts, toRunBrief, toRunResource } from "./run-resource.ts";
import { keepRunning, stopRun, taskKindOf } from "./steering.ts";

/** What people do to runs. Each action only records the wanted state; the workers make it so. */
export class Runs {
  readonly #db: Database;
  readonly #queue: TaskQueue;

  constructor(db: Database, queue: TaskQueue) {
    this.#db = db;
    this.#queue = queue;
  }

  async get(id: string): Promise<RunResource> {
    const { job } = await requireRun(this.#db, id);
    const run = await this.#db.run.findUnique({ where: { id } });
    if (!run) throw notFound("run", id);
    return toRunResource(run, job, await databaseNow(this.#db));
  }

  async list(jobName: string, query: PageQuery): Promise<Page<RunBrief>> {
    const job = await this.#db.job.findUnique({ where: { name: jobName } });
    if (!job) throw notFound("job", jobName);
    const before = numberAfter(query, 9);
    const rows = await this.#db.run.findMany({
      where: { jobId: job.id, number: { lt: before === undefined ? undefined : Number(before) } },
      omit: BULKY_RUN_COLUMNS,
      orderBy: { number: "desc" },
      take: query.limit + 1,
    });
    const now = await databaseNow(this.#db);
    return toPage(
      rows,
      query,
      (run) => String(run.number),
      (run) => toRunBrief(run, job, now),
    );
  }

  async start(jobName: string, by: string): Promise<RunResource> {
    const { run, job, task } = await this.#db.$transaction(async (tx) => {
      await lockName(tx, "job", jobName);
      const saved = await requireJob(tx, jobName);
      requireJobAction("run", jobFacts(saved));
      const number = (saved.lastRun?.number ?? 0) + 1;
      const run = await tx.run.create({
        data: { jobId: saved.id, number, jobVersion: saved.version, kind: saved.kind, polls: saved.polls },
      });
      await forgetApprovals(tx, run);
      const task = await tx.task.create({ data: { runId: run.id, kind: taskKindOf(saved), pool: DEFAULT_POOL } });
      const job = await tx.job.update({ where: { id: saved.id }, data: { lastRunId: run.id } });
      await chronicleRoutine(tx, run, "action", words(`Started by ${by}.`, `由 ${by} 启动。`));
      return { run, job, task };
    });
    this.#queue.offerSoon([task]);
    return toRunResource(run, job, run.createdAt);
  }

  cancel(id: string, by: string): Promise<RunResource> {
    return this.#act("cancel", id, async (tx, run) => {
      await chronicle(tx, run, "action", words(`Cancelled by ${by}.`, `由 ${by} 取消。`));
      return stopRun(tx, run);
    });
  }

  /** Goes on under the job's current version, so that a limit can be raised first. */
  async resume(id: string, by: string): Promise<RunResource> {
    const run = await this.#act("resume", id, async (tx, ended) => {
      const { version } = ended.job;
      const line = words(
        `Resumed by ${by}, with version ${version} of the job.`,
        `由 ${by} 继续，使用任务的第 ${version} 版。`,
      );
      await chronicle(tx, ended, "action", line);
      return keepRunning(tx, ended, ended.job);
    });
    this.#queue.offerSoon(await this.#db.task.findMany({ where: { runId: id } }));
    return run;
  }

  /** Runs `change` if the action is allowed, while neither a person nor a worker can change the run's state. */
  #act(
    action: RunAction,
    id: string,
    change: (tx: Transaction, run: Pick<Run, "id" | "jobId" | "kind" | "state"> & { job: Job }) => Promise<Run>,
  ): Promise<RunResource> {
    return this.#db.$transaction(async (tx) => {
      await lockName(tx, "job", (await requireRun(tx, id)).job.name);
      await tx.$executeRaw`SELECT FROM "Task" WHERE "runId" = ${id}::uuid ORDER BY id FOR UPDATE`;
      const run = await requireRun(tx, id);
      requireRunAction(action, runFacts(run, run.job));
      return toRunResource(await change(tx, run), run.job, await databaseNow(tx));
    });
  }
}
