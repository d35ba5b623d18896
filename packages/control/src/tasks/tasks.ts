import type { ComparisonStore, StreamDirtyStore, VerifyHost } from "@driftless/engine";
import { type RequestResource, words } from "@driftless/spec";
import { fencedDirtyStore } from "../dirty/dirty-store.ts";
import { expireDirtyRows } from "../dirty/retention.ts";
import type { Run, Task } from "../generated/client.ts";
import { type JobWithEndpoints, resolveVersion } from "../jobs/endpoints.ts";
import { isEndless } from "../lifecycle/facts.ts";
import { requestsOf } from "../requests/request-store.ts";
import { chronicleRoutine } from "../runs/run-log.ts";
import { requireRun } from "../runs/run-resource.ts";
import type { Store } from "../store/store.ts";
import { fencedComparisonStore } from "../verifications/comparison-store.ts";
import { orderOf } from "../verifications/own-comparison.ts";
import { lastVerifiedAt } from "../verifications/reports.ts";
import { expireVerifications } from "../verifications/retention.ts";
import { fenced, LEASE_MS, type Lease } from "./lease.ts";
import type { Line, TaskQueue, Ticket } from "./queue.ts";
import { type Report, writeReport } from "./reports.ts";
import { type Outcome, settle } from "./settle.ts";

const LEASE_SECONDS = LEASE_MS / 1000;
const OFFERS_PER_ROUND = 500;

/** All that a task's process needs. It holds secrets, so it goes down a pipe and nowhere else. */
export interface Assignment extends JobWithEndpoints {
  runId: string;
  continuing: boolean;
  requests: RequestResource[];
  /** Given, the task verifies the job instead of running it. */
  verification?: Pick<VerifyHost, "id" | "repair">;
  verifiedAt?: number;
}

/** What workers do to tasks. Leases run on the database's clock, so workers' clocks need not agree. */
export class Tasks {
  readonly #store: Store;
  readonly #queue: TaskQueue;

  constructor(store: Store, queue: TaskQueue) {
    this.#store = store;
    this.#queue = queue;
  }

  /** Of any number of workers with the same ticket, one gets a lease. */
  claim(ticket: Ticket, worker: string): Promise<Lease | undefined> {
    return this.#store.db.$transaction(async (tx) => {
      const [lease] = await tx.$queryRaw<Pick<Lease, "taskId" | "epoch" | "runId">[]>`
        UPDATE "Task" SET state = 'leased', epoch = epoch + 1, worker = ${worker},
          "leaseUntil" = clock_timestamp() + make_interval(secs => ${LEASE_SECONDS})
        WHERE id = ${ticket.id}::uuid AND epoch = ${ticket.epoch} AND state = 'ready'
        RETURNING id AS "taskId", epoch, "runId"`;
      if (!lease) return undefined;
      const [run] = await tx.$queryRaw<[Pick<Run, "id" | "jobId" | "jobVersion" | "kind" | "polls">]>`
        UPDATE "Run" SET state = 'running', phase = 'checking', attempt = attempt + 1, "restartRequested" = false,
          "startedAt" = coalesce("startedAt", now()), "heartbeatAt" = now()
        WHERE id = ${lease.runId}::uuid RETURNING id, "jobId", "jobVersion", kind, polls`;
      if (run.kind !== "verify")
        await tx.jobRequest.updateMany({ where: { jobId: run.jobId, given: false }, data: { given: true } });
      await chronicleRoutine(tx, run, "restart", words(`Taken by worker ${worker}.`, `由 worker ${worker} 接手。`));
      return { ...lease, jobId: run.jobId, jobVersion: run.jobVersion, kind: run.kind, endless: isEndless(run) };
    });
  }

  async assignment(lease: Lease): Promise<Assignment> {
    const { runId, jobId, jobVersion } = lease;
    const { db } = this.#store;
    const run = await requireRun(db, runId);
    const common = {
      ...(await resolveVersion(this.#store, jobId, jobVersion)),
      runId,
      continuing: run.attempt > 1,
    };
    if (run.kind === "verify")
      return { ...common, requests: [], verification: await fenced(db, lease, (tx) => orderOf(tx, lease)) };
    const requests = await requestsOf(db, { jobId, given: true });
    return { ...common, requests, verifiedAt: await lastVerifiedAt(db, jobId, common.job) };
  }

  /** Extends the lease, and says what is wanted of its holder. */
  async renew({ taskId, epoch }: Lease): Promise<"go-on" | "cancel" | "restart" | "lost"> {
    const [run] = await this.#store.db.$queryRaw<Pick<Run, "cancelRequested" | "restartRequested">[]>`
      WITH renewed AS (
        UPDATE "Task" SET "leaseUntil" = clock_timestamp() + make_interval(secs => ${LEASE_SECONDS})
        WHERE id = ${taskId}::uuid AND epoch = ${epoch} RETURNING "runId"
      )
      UPDATE "Run" SET "heartbeatAt" = now() FROM renewed WHERE id = renewed."runId"
      RETURNING "cancelRequested", "restartRequested"`;
    if (!run) return "lost";
    if (run.cancelRequested) return "cancel";
    return run.restartRequested ? "restart" : "go-on";
  }

  report(lease: Lease, report: Report): Promise<void> {
    return fenced(this.#store.db, lease, (tx) => writeReport(tx, lease, report));
  }

  dirtyStore(lease: Lease): StreamDirtyStore {
    return fencedDirtyStore(this.#store.db, lease);
  }

  comparisonStore(lease: Lease): ComparisonStore {
    return fencedComparisonStore(this.#store.db, lease);
  }

  /** Deletes the verifications and dirty rows that are past their retention, in short steps, until `until` aborts. */
  async expire(until?: AbortSignal): Promise<void> {
    for (const step of [expireVerifications, expireDirtyRows]) while (!until?.aborted && (await step(this.#store.db)));
  }

  /** Does nothing if the task has already changed hands. */
  async release({ taskId, epoch }: Lease, outcome: Outcome): Promise<void> {
    await this.#store.db.$transaction(async (tx) => {
      const [task] = await tx.$queryRaw<Task[]>`
        SELECT * FROM "Task" WHERE id = ${taskId}::uuid AND epoch = ${epoch} FOR UPDATE`;
      if (task) await settle(tx, task, outcome);
    });
    // A stream that is started again is not flowing until then, so it does not wait for the control loop.
    const where = { id: taskId, kind: "stream", state: "ready", crashes: 0 } as const;
    this.#queue.offerSoon(await this.#store.db.task.findMany({ where }));
  }

  /**
   * One round of the control loop: takes back every lapsed lease, then makes the pool's queue match the database.
   * Every worker runs it, and none is the leader.
   */
  async reconcile(pool: string): Promise<void> {
    while (await this.#takeBackOneLapsed());
    const ready = await this.#store.db.$queryRaw<(Ticket & Line)[]>`
      SELECT id, epoch, pool, kind FROM "Task"
      WHERE state = 'ready' AND pool = ${pool} AND ("notBefore" IS NULL OR "notBefore" <= now())
      ORDER BY id LIMIT ${OFFERS_PER_ROUND}`;
    await this.#queue.offer(ready);
  }

  #takeBackOneLapsed(): Promise<boolean> {
    return this.#store.db.$transaction(async (tx) => {
      const [task] = await tx.$queryRaw<Task[]>`
        SELECT * FROM "Task" WHERE state = 'leased' AND "leaseUntil" < now() LIMIT 1 FOR UPDATE SKIP LOCKED`;
      if (!task) return false;
      const cause = words(`Worker ${task.worker} stopped answering.`, `worker ${task.worker} 不再响应。`);
      await settle(tx, task, { kind: "crashed", cause });
      return true;
    });
  }
}
